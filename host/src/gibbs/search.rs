//! The most probable state, by annealing every lane from its own start.

use std::time::Instant;

use anyhow::Result;
use bayesfab_design::gibbs::{Lanes, Rung, mode};
use itertools::Itertools;

use super::driver::{Batch, Driver, Stage};
use super::{Query, Request, Run};
use crate::{Device, Session};

/// The temperatures of an anneal, before the quench that ends it.
const STEPS: u64 = 32;
/// The first and the last of them, as shares of a typical and of a weak pull on a variable.
const HOT: f64 = 0.4;
const COLD: f64 = 0.12;
const FIRST_SWEEPS: u64 = 1024;
/// The search ends when this many anneals have found the best value, and anneals of twice and
/// four times the length have found no better.
const REPEATS: usize = 8;
const DOUBLINGS: usize = 2;
/// Otherwise it ends before it would pass this many clocks of all lanes together.
const BUDGET: f64 = 1.5e11;

#[derive(Clone, Debug)]
pub struct Best {
    /// Of every variable.
    pub states: Vec<usize>,
    pub ln_weight: f64,
    /// The anneals that found this value, and all that were made.
    pub repeats: usize,
    pub anneals: usize,
}

pub fn search<D: Device>(
    session: &mut Session<D>,
    query: &Query,
    request: Request,
    progress: &mut dyn FnMut(&Run),
) -> Result<Run> {
    let (driver, began) = (
        &mut Driver::new(session, query, request.seed),
        Instant::now(),
    );
    // Scattering, the quench and recalling the state take a sweep each.
    let given = request
        .cycles
        .map(|cycles| (cycles / query.round_cycles).saturating_sub(3));
    let (mut sweeps, mut records, mut fruitless) = (given.unwrap_or(FIRST_SWEEPS), Vec::new(), 0);
    let mut states = Vec::new();
    loop {
        let [found, recalled] = anneal(driver, sweeps)?;
        fruitless += 1;
        if found.records.iter().max() > records.iter().max() {
            (states, fruitless) = (query.decode(&recalled.counts), 0);
        }
        records.extend(found.records);
        let best = Best {
            ln_weight: query.design.field.ln_weight(&states),
            states: states.clone(),
            repeats: records.iter().max_set().len(),
            anneals: records.len(),
        };
        let is_possible = best.ln_weight.is_finite();
        let is_settled = is_possible && best.repeats >= REPEATS && fruitless >= DOUBLINGS;
        let run = Run {
            work: driver.work,
            doubt: (!is_possible).then(|| "no state of any weight was found; check that the evidence is possible, or give more `--cycles`".into()),
            best: Some(best),
            ..Run::default()
        };
        progress(&run);
        // The next anneal would take as long as all so far.
        let is_spent = 2.0 * run.work.cycles as f64 * query.design.chains() as f64 > BUDGET
            || 2 * began.elapsed() > request.time_limit;
        if is_settled || is_spent || given.is_some() {
            return Ok(run);
        }
        sweeps *= 2;
    }
}

/// Gives the lanes' records, and then the counts of the best lane's best state.
pub(super) fn anneal<D: Device>(driver: &mut Driver<D>, sweeps: u64) -> Result<[Batch; 2]> {
    let (scale, lanes) = (
        driver.query.scale.expect("only lanes anneal"),
        driver.query.design.chains(),
    );
    let (hot, cold) = (HOT * scale.typical_pull, COLD * scale.weak_pull);
    let hot = hot.max(cold);
    let all_at = |temperature: f64| {
        let temperature = ((temperature * scale.cold) as u32).min(Lanes::MAX_TEMPERATURE);
        vec![
            Rung {
                temperature,
                ..Rung::default()
            };
            lanes
        ]
    };
    // Until it seeks, a lane takes each state as its best, which clears the last anneal's.
    let mut stages = vec![
        Stage::of_lanes(&all_at(hot), mode::SCATTER, 1),
        Stage::of_lanes(&all_at(hot), 0, 1),
    ];
    let sweeps = sweeps.saturating_sub(1);
    stages.extend((0..STEPS).map(|step| {
        let temperature = hot * (cold / hot).powf(step as f64 / (STEPS - 1) as f64);
        let rounds = sweeps * (step + 1) / STEPS - sweeps * step / STEPS;
        Stage::of_lanes(&all_at(temperature), mode::SEEK, rounds)
    }));
    stages.push(Stage::of_lanes(&all_at(0.0), mode::SEEK, 1 + sweeps / 256).read());
    let batches = driver.start(&stages, |found| {
        let mut rungs = all_at(0.0);
        rungs[found.records.iter().position_max()?].is_counted = true;
        Some(Stage::of_lanes(&rungs, mode::SEEK, 1).read())
    })?;
    Ok(batches.try_into().expect("two stages are read"))
}
