//! Holds one device against another, bit for bit.

use anyhow::Result;
use bayesfab_design::pipeline::Pipeline;
use bayesfab_pipeline::{Kernel, Program};

use super::{Batch, Loaded};
use crate::{Device, Session, entropy};

/// Programs that run one after another from one seed, each going on from the last one's state.
pub struct Trial<'a> {
    pub name: String,
    pub design: &'a Pipeline,
    pub programs: Vec<Program>,
    /// For each program, if its buffers hold that many.
    pub rounds: usize,
    pub seed: u64,
}

impl<'a> Trial<'a> {
    /// Two batches of one round, after the chains' start if there are chains.
    pub fn of_kernel(design: &'a Pipeline, kernel: &Kernel, seed: u64) -> Self {
        let programs = kernel
            .start()
            .into_iter()
            .chain([kernel.program(), kernel.program()])
            .collect();
        Self {
            name: kernel.to_string(),
            design,
            programs,
            rounds: 1,
            seed,
        }
    }

    fn batches<D: Device>(&self, session: &mut Session<D>) -> Result<Vec<Batch>> {
        let states = entropy::expand(self.seed, 0, self.design.seed_bytes());
        session.despite_resets(|session| {
            let run = |(index, program)| {
                let loaded = Loaded::new(self.design, program);
                loaded.run(
                    session,
                    (index == 0).then_some(&states),
                    self.rounds.min(loaded.most_rounds()),
                )
            };
            self.programs.iter().enumerate().map(run).collect()
        })
    }

    /// The clocks that it took, or the first thing in which the device differs from its reference.
    pub fn compare<A: Device, B: Device>(
        &self,
        reference: &mut Session<A>,
        device: &mut Session<B>,
    ) -> Result<Result<u64, String>> {
        let (expected, found) = (self.batches(reference)?, self.batches(device)?);
        let difference = expected
            .iter()
            .zip(&found)
            .find_map(|(expected, found)| self.difference(expected, found));
        Ok(match difference {
            None => Ok(found.iter().map(|batch| batch.cycles).sum()),
            Some(difference) => Err(format!(
                "in {}, with seed {}, {difference}",
                self.name, self.seed
            )),
        })
    }

    fn difference(&self, expected: &Batch, found: &Batch) -> Option<String> {
        for (lane, (expected, found)) in expected.buffers.iter().zip(&found.buffers).enumerate() {
            if let Some(at) = expected
                .iter()
                .zip(found)
                .position(|(expected, found)| expected != found)
            {
                let [found, expected] = [found[at], expected[at]].map(|word| {
                    format!("{:e} ({word:#x})", self.design.format.decode_result(word))
                });
                let (result, thread) = (at / self.design.threads, at % self.design.threads);
                return Some(format!(
                    "result {result} of lane {lane}, thread {thread} is {found}, where the golden model has {expected}"
                ));
            }
        }
        (expected.lost != found.lost).then(|| {
            format!(
                "{} candidates are lost, where the golden model loses {}",
                found.lost, expected.lost
            )
        })
    }
}
