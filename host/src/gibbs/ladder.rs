//! The temperatures of parallel tempering, and their tuning by equal rejection rates
//! (Syed, Bouchard-Côté, Deligiannidis and Doucet's non-reversible scheme).

use bayesfab_design::gibbs::{Lanes, Rung};
use itertools::Itertools;

use super::Query;
use super::driver::Batch;

/// A swap's temperature is in units this much coarser than an update's.
const SWAP_UNIT: f64 = (1 << (Lanes::UPDATE_SHIFT - Lanes::SWAP_SHIFT)) as f64;
/// How many temperatures are tried for one whose swap temperature is nearly whole.
const NUDGES: u32 = 16;
/// Keeps rungs apart where no swap was ever refused.
const MIN_REJECTION: f64 = 0.02;

/// Multiples of the field's own temperature, from 1 up. The chip holds as many ladders as fit.
#[derive(Clone, Debug)]
pub(super) struct Ladder(Vec<f64>);

impl Ladder {
    pub fn geometric(query: &Query, count: usize) -> Self {
        let hottest = query.scale.map_or(1.0, |scale| scale.hottest);
        let rung = |index| hottest.powf(index as f64 / (count - 1).max(1) as f64);
        Self((0..count).map(rung).collect())
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// The chains at the field's own temperature.
    pub fn copies(&self, query: &Query) -> usize {
        query.design.chains() / self.count()
    }

    /// The settings of all lanes. Those beyond the last whole ladder are not counted.
    pub fn rungs(&self, query: &Query) -> Vec<Rung> {
        let cold = query.scale.map_or(1.0, |scale| scale.cold);
        let mut ladder = vec![Rung {
            temperature: cold as u32,
            swap_temperature: 0,
            is_counted: true,
        }];
        for multiple in &self.0[1..] {
            let lower = ladder.last_mut().expect("it has its first rung");
            let (temperature, swap_temperature) =
                step_up(lower.temperature, (multiple * cold) as u32);
            lower.swap_temperature = swap_temperature;
            ladder.push(Rung {
                temperature,
                ..Rung::default()
            });
        }
        let mut rungs = ladder.repeat(self.copies(query));
        rungs.resize(query.design.chains(), Rung::default());
        rungs
    }

    /// For each pair of neighbouring rungs, the share of its swaps that a batch refused.
    pub fn rejections(&self, batch: &Batch, rounds: u64) -> Vec<f64> {
        let ladders = batch.tallies.chunks_exact(self.count());
        let offers = ladders.len() as f64 * rounds as f64 / 2.0;
        let swaps = |rung: usize| ladders.clone().map(|tallies| tallies[rung]).sum::<u64>() as f64;
        (0..self.count() - 1)
            .map(|rung| (1.0 - swaps(rung) / offers).max(MIN_REJECTION))
            .collect()
    }

    /// The chains that came from the coldest rung to the hottest, in all ladders.
    pub fn round_trips(&self, batch: &Batch) -> u64 {
        let ladders = batch.tallies.chunks_exact(self.count());
        ladders.filter_map(|tallies| tallies[1..].last()).sum()
    }

    /// `count` rungs between the same ends, spaced so that all pairs should refuse alike.
    pub fn respaced(&self, rejections: &[f64], count: usize) -> Self {
        let barrier: f64 = rejections.iter().sum();
        let rung = |index: usize| {
            let mut rest = barrier * index as f64 / (count - 1) as f64;
            for (pair, &rejection) in self.0.windows(2).zip(rejections) {
                if rest <= rejection {
                    return pair[0] * (pair[1] / pair[0]).powf(rest / rejection);
                }
                rest -= rejection;
            }
            self.0[self.count() - 1]
        };
        Self((0..count).map(rung).collect())
    }
}

/// A temperature near `wanted`, and the swap temperature between it and `lower`. Swaps keep the
/// distribution only if that is exact, so of several near ones the least rounded is taken.
fn step_up(lower: u32, wanted: u32) -> (u32, u32) {
    let first = wanted.saturating_sub(NUDGES / 2).max(lower + 1);
    let swap =
        |upper: u32| f64::from(lower) * f64::from(upper) / f64::from(upper - lower) / SWAP_UNIT;
    let rounding = |upper: u32| (swap(upper).round() / swap(upper) - 1.0).abs();
    let usable = (first..=Lanes::MAX_TEMPERATURE)
        .filter(|&upper| swap(upper) < f64::from(Lanes::MAX_TEMPERATURE));
    let nearest = usable
        .take(NUDGES as usize)
        .sorted_by(|&a, &b| rounding(a).total_cmp(&rounding(b)))
        .next();
    // At the top of the range, equal temperatures make any swap right.
    nearest.map_or((lower, Lanes::MAX_TEMPERATURE), |upper| {
        (upper, (swap(upper).round() as u32).max(1))
    })
}
