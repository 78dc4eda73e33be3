//! Holds a project's RTL against the golden model, through the top level's UART pins.

use std::path::Path;

use anyhow::{Result, anyhow};
use bayesfab_design::Design;
use bayesfab_host::Session;
use bayesfab_host::fabric::{Query, Trial};
use bayesfab_host::link::Link;
use bayesfab_model::Evidence;
use itertools::Itertools;
use rand::{Rng, SeedableRng};

use crate::{Bench, Golden, Simulator, compile};

const SEEDS_EACH: u64 = 2;
/// The candidates of each run: enough for a table entry that is used once in thousands to show.
const CANDIDATES: usize = 100_000;
const MAX_PICKS: usize = 4_000;

#[derive(Default)]
pub struct Verified {
    pub evidence_sets: usize,
    pub runs: usize,
    pub cycles: u64,
}

struct Verifier<'a> {
    design: &'a Design,
    bench: Bench,
    clocks_per_bit: u32,
    waveform: &'a Path,
    golden: Session<Golden>,
}

/// On a mismatch the error says where, and a waveform of the shortest failing run is left behind.
pub fn verify(
    design: &Design,
    bench: Bench,
    clocks_per_bit: u32,
    waveform: &Path,
    progress: &mut dyn FnMut(&str),
) -> Result<Verified> {
    progress("compiling the RTL");
    let program = compile(&bench)?;
    let golden = Session::open(Golden::new(design), design.hash())?;
    let mut verifier = Verifier {
        design,
        bench,
        clocks_per_bit,
        waveform,
        golden,
    };
    let mut rtl = match verifier.connect(Simulator::start(&program, clocks_per_bit, None)?) {
        Ok(rtl) => rtl,
        Err(error) => {
            return Err(verifier.failure(&format!("the RTL fails its handshake: {error}"), None));
        }
    };
    let mut verified = Verified::default();
    for evidence in verifier.evidence_sets()? {
        // Evidence that is drawn at random may be impossible.
        let Ok(query) = Query::new(design, &evidence) else {
            continue;
        };
        verified.evidence_sets += 1;
        for _ in 0..SEEDS_EACH {
            verified.runs += 1;
            progress(&format!(
                "run {}, with {} observations",
                verified.runs,
                evidence.iter().count()
            ));
            let picks = (CANDIDATES / design.fabric.shape.groups / design.fabric.shape.batch())
                .min(MAX_PICKS);
            let trial = Trial {
                query: &query,
                seed: verified.runs as u64,
                picks,
            };
            if let Some((trial, fault)) = verifier.shortest_failure(&mut rtl, trial) {
                let variables = design.network.variables();
                let observed = evidence.iter().map(|(variable, state)| {
                    format!(
                        "{}={}",
                        variables[variable].name, variables[variable].states[state]
                    )
                });
                let run = format!(
                    "seed {}, {} cycles, evidence [{}]",
                    trial.seed,
                    trial.cycles(),
                    observed.format(", ")
                );
                progress("recording a waveform");
                return Err(verifier.failure(
                    &format!("the RTL differs from the golden model: {fault}\nrun: {run}"),
                    Some(trial),
                ));
            }
            verified.cycles += u64::from(trial.cycles());
        }
    }
    Ok(verified)
}

impl Verifier<'_> {
    /// Shakes hands at the board's own baud rate, and then speeds the link up.
    fn connect(&self, simulator: Simulator) -> Result<Session<Link<Simulator>>> {
        let mut session = Session::open(Link::open(simulator)?, self.design.hash())?;
        session.device.line.hasten_link()?;
        Ok(session)
    }

    /// No evidence; then all, and a half, of a draw from the prior; then a few states at random.
    fn evidence_sets(&mut self) -> Result<Vec<Evidence>> {
        let (design, none) = (self.design, Evidence::none(&self.design.network));
        let draw = Trial {
            query: &Query::new(design, &none)?,
            seed: 0,
            picks: 256,
        }
        .last_draw(&mut self.golden)?;
        let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(0);
        let mut sets = vec![none; 4];
        let observables = design.fabric.observables().count();
        for variable in design.fabric.observables() {
            let typical = draw.as_ref().map_or(0, |draw| draw[variable]);
            sets[1].set(variable, typical);
            if rng.random() {
                sets[2].set(variable, typical);
            }
            if rng.random_range(0..observables) < 2 {
                sets[3].set(
                    variable,
                    rng.random_range(0..design.fabric.nodes[variable].states()),
                );
            }
        }
        sets.dedup();
        Ok(sets)
    }

    /// The shortest start of the trial that fails, and how.
    fn shortest_failure<'t>(
        &mut self,
        rtl: &mut Session<Link<Simulator>>,
        trial: Trial<'t>,
    ) -> Option<(Trial<'t>, String)> {
        let mut fault_in = |trial: Trial| match trial.compare(&mut self.golden, rtl) {
            Ok(mismatch) => mismatch.map(|mismatch| mismatch.to_string()),
            Err(error) => Some(error.to_string()),
        };
        let (mut passing, mut failing) = (0, (trial, fault_in(trial)?));
        while failing.0.picks > passing + 1 {
            let shorter = Trial {
                picks: passing.midpoint(failing.0.picks),
                ..trial
            };
            match fault_in(shorter) {
                Some(fault) => failing = (shorter, fault),
                None => passing = shorter.picks,
            }
        }
        Some(failing)
    }

    fn failure(&mut self, fault: &str, trial: Option<Trial>) -> anyhow::Error {
        match self.record(trial) {
            Ok(()) => anyhow!("{fault}\nwaveform: {}", self.waveform.display()),
            Err(error) => anyhow!("{fault}\nno waveform could be recorded: {error}"),
        }
    }

    /// Records the trial, or else the handshake. Either is expected to fail again.
    fn record(&mut self, trial: Option<Trial>) -> Result<()> {
        self.bench
            .options
            .extend(["--trace", "--no-trace-params"].map(String::from));
        let mut simulator = Simulator::start(
            &compile(&self.bench)?,
            self.clocks_per_bit,
            Some(self.waveform),
        )?;
        let Some(trial) = trial else {
            simulator.record()?;
            self.connect(simulator).ok();
            return Ok(());
        };
        let mut rtl = self.connect(simulator)?;
        // The first pass loads the tables, which would swamp the waveform.
        trial.compare(&mut self.golden, &mut rtl).ok();
        rtl.device.line.record()?;
        trial.compare(&mut self.golden, &mut rtl).ok();
        Ok(())
    }
}
