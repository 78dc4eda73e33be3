//! Holds a Gibbs fabric's RTL against the golden model, through the top level's UART pins.

use anyhow::Result;
use bayesfab_design::gibbs::GibbsDesign;
use bayesfab_host::Session;
use bayesfab_host::gibbs::{Query, compare};
use bayesfab_model::Evidence;

use crate::rig::Rtl;
use crate::{GoldenGibbs, Rig, Verified};

/// With evidence, one variable in this many is observed.
const OBSERVED_EVERY: usize = 3;

/// Samples and anneals with no evidence, and then with some, as far as the design takes each.
pub fn verify_gibbs(
    design: &GibbsDesign,
    mut rig: Rig,
    progress: &mut dyn FnMut(&str),
) -> Result<Verified> {
    progress("compiling the RTL");
    let mut rtl = rig.start()?;
    let mut golden = Session::open(GoldenGibbs::new(design), rig.hash)?;
    let none = Evidence::none(&design.field.names);
    let mut some = none.clone();
    for (variable, domain) in design
        .field
        .reduce(&none)?
        .domains
        .iter()
        .enumerate()
        .step_by(OBSERVED_EVERY)
    {
        some.set(variable, domain[variable % domain.len()]);
    }
    let mut verified = Verified::default();
    let first = Query::new(design, &none, design.seeks_best)?;
    // Evidence that is picked blindly may be impossible.
    for query in std::iter::once(first).chain(Query::new(design, &some, design.seeks_best)) {
        verified.evidence_sets += 1;
        progress(&format!("evidence set {}", verified.evidence_sets));
        match compare(&query, &mut golden, &mut rtl).unwrap_or_else(|error| Err(error.to_string()))
        {
            Ok(work) => {
                verified.runs += work.runs;
                verified.cycles += work.cycles;
            }
            Err(fault) => {
                progress("recording a waveform");
                let mut replay = |rtl: &mut Rtl| _ = compare(&query, &mut golden, rtl);
                let fault = format!("the RTL differs from the golden model: {fault}");
                return Err(rig.failure(&fault, Some(&mut replay)));
            }
        }
    }
    Ok(verified)
}
