//! Whole states, from chains like those of a finished run.

use anyhow::{Context, Result};
use bayesfab_design::gibbs::mode;
use itertools::Itertools;

use super::driver::{COUNTED_PER_WARM_UP, Driver, Stage};
use super::{Query, Run};
use crate::{Device, Session};

/// `count` states of every variable, about an autocorrelation time apart. The design must have lanes.
pub fn draws<D: Device>(
    session: &mut Session<D>,
    query: &Query,
    run: &Run,
    seed: u64,
    count: usize,
) -> Result<Vec<Vec<usize>>> {
    let ((ladder, rounds), estimate) = run
        .batch
        .as_ref()
        .zip(run.estimate.as_ref())
        .context("there is no chain to draw from")?;
    let (rungs, gap) = (
        ladder.rungs(query),
        (*rounds as f64 / estimate.mixing.max(1.0)).ceil() as u64,
    );
    let mut stages = vec![
        Stage::of_lanes(&rungs, mode::SCATTER, 1),
        Stage::of_lanes(&rungs, 0, rounds.div_ceil(COUNTED_PER_WARM_UP)),
    ];
    // The counts of one lane over one sweep spell out its state.
    let cold = rungs.iter().positions(|rung| rung.is_counted).collect_vec();
    for &lane in cold.iter().cycle().take(count) {
        if lane == cold[0] {
            stages.push(Stage::of_lanes(&rungs, 0, gap));
        }
        let mut alone = rungs.clone();
        cold.iter()
            .for_each(|&other| alone[other].is_counted = other == lane);
        stages.push(Stage::of_lanes(&alone, 0, 1).read());
    }
    let batches = Driver::new(session, query, !seed).start(&stages, |_| None)?;
    Ok(batches
        .iter()
        .map(|batch| query.decode(&batch.counts))
        .collect())
}
