//! Draws from the arbiter's Markov chain.

use anyhow::{Result, bail, ensure};
use bayesfab_design::Fabric;
use bayesfab_design::bus::{self, Read, status};

use super::run::RESCALE;
use super::{Query, Run};
use crate::{Device, Job, Session, entropy};

/// The job number whose seed the chain takes. No run has this many jobs.
const CHAIN_JOB: u64 = u64::MAX;
/// Draws lie this many of the chain's usual holding times apart, and the first ten times as far.
const HOLDING_TIMES: f64 = 5.0;
const MAX_STEPS: f64 = 1e5;

/// `count` states of every variable, thinned by position so that they are nearly independent.
pub fn draws<D: Device>(
    session: &mut Session<D>,
    query: &Query,
    run: &Run,
    seed: u64,
    count: usize,
) -> Result<Vec<Vec<usize>>> {
    let fabric = &query.design.fabric;
    let Some(posterior) = &run.posterior else {
        return Ok(Vec::new());
    };
    let steps = (HOLDING_TIMES * run.picks as f64 / posterior.effective_samples)
        .min(MAX_STEPS)
        .ceil() as usize;
    let states = entropy::expand(seed, CHAIN_JOB, fabric.seed_bytes());
    for scale in (0..16).map(|step| run.scale - step * RESCALE) {
        let setup = query.setup(scale);
        let chain = session.despite_resets(|session| {
            let mut draws = Vec::new();
            for index in 0..count {
                let steps = if index == 0 { 10 * steps } else { steps };
                let cycles = fabric.cycles(steps);
                let flags = session
                    .run_once(Job {
                        setup: &setup,
                        seed: (index == 0).then_some(&states),
                        cycles,
                        words: 0,
                    })?
                    .status;
                if flags & status::TOO_HEAVY != 0 {
                    return Ok(None);
                }
                if flags & status::CHAIN_STARTED != 0 {
                    draws.push(read_draw(session, fabric)?);
                }
            }
            Ok(Some(draws))
        });
        if let Some(draws) = chain? {
            return Ok(draws);
        }
    }
    bail!("the device reports an overflow at every scale; try `bayesfab verify`, or another board")
}

/// The chain's state now.
pub(super) fn read_draw<D: Device>(
    session: &mut Session<D>,
    fabric: &Fabric,
) -> Result<Vec<usize>> {
    let words = session.exchange(&[], 0, Read::words(bus::DRAW, fabric.draw_words()))?;
    let mut bits = words
        .iter()
        .flat_map(|word| (0..32).map(move |bit| (word >> bit & 1) as usize));
    let state = |node: &bayesfab_design::Node| {
        let state = bits
            .by_ref()
            .take(node.state_bits())
            .enumerate()
            .map(|(place, bit)| bit << place)
            .sum();
        ensure!(
            state < node.states(),
            "the device drew a state that does not exist"
        );
        Ok(state)
    };
    fabric.nodes.iter().map(state).collect()
}
