//! Holds a pipeline's RTL against the golden model, through the top level's UART pins.

use anyhow::Result;
use bayesfab_design::pipeline::Pipeline;
use bayesfab_host::Session;
use bayesfab_host::pipeline::Trial;
use bayesfab_pipeline::{Kernel, exercises};

use crate::rig::Rtl;
use crate::{GoldenPipeline, Rig, Verified};

/// The operands that each exercise of the arithmetic should see.
const OPERANDS: usize = 220;

/// Runs exercises of the arithmetic, and then the kernels, each of which must fit the design.
pub fn verify_pipeline(
    design: &Pipeline,
    kernels: &[Kernel],
    mut rig: Rig,
    progress: &mut dyn FnMut(&str),
) -> Result<Verified> {
    progress("compiling the RTL");
    let (mut rtl, mut golden) = (
        rig.start()?,
        Session::open(GoldenPipeline::new(design), rig.hash)?,
    );
    let exercises = (0..)
        .zip(exercises(design.format))
        .map(|(seed, (name, program))| Trial {
            name,
            design,
            programs: vec![program],
            rounds: OPERANDS.div_ceil(design.width()),
            seed,
        });
    let mut verified = Verified::default();
    for trial in exercises.chain(
        kernels
            .iter()
            .map(|kernel| Trial::of_kernel(design, kernel, 1)),
    ) {
        progress(&trial.name);
        match trial
            .compare(&mut golden, &mut rtl)
            .unwrap_or_else(|error| Err(error.to_string()))
        {
            Ok(cycles) => {
                (verified.runs, verified.cycles) = (verified.runs + 1, verified.cycles + cycles)
            }
            Err(fault) => {
                progress("recording a waveform");
                let mut replay = |rtl: &mut Rtl| _ = trial.compare(&mut golden, rtl);
                return Err(rig.failure(
                    &format!("the RTL differs from the golden model: {fault}"),
                    Some(&mut replay),
                ));
            }
        }
    }
    Ok(verified)
}
