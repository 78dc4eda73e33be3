//! A pilot run of Hamiltonian Monte Carlo, for posteriors whose mass is not near a mode. It only
//! shapes the proposal.

use bayesfab_density::Evaluator;
use rand::Rng;

use super::climb::Spot;
use super::linear::{Triangle, along, cholesky, dot, moments, times, transposed_times, triangle};
use super::proposal::normals;

/// The shares of the run after which the metric is estimated again. The rest is kept.
const WINDOWS: [f64; 6] = [0.01, 0.02, 0.03, 0.05, 0.08, 0.14];
const ACCEPTANCE: f64 = 0.8;
const MOST_LEAPS: usize = 48;

struct Chains<'a, 'b> {
    evaluator: &'a mut Evaluator<'b>,
    spots: Vec<Spot>,
    /// The Cholesky factor of the covariance so far.
    metric: Triangle,
    leap: f64,
}

/// About `count` draws, within about so many gradients.
pub fn draws(
    evaluator: &mut Evaluator,
    spots: Vec<Spot>,
    metric: Triangle,
    count: usize,
    gradients: usize,
    rng: &mut impl Rng,
) -> Vec<Vec<f64>> {
    let mut chains = Chains {
        evaluator,
        spots,
        metric,
        leap: 0.1,
    };
    let mut stretch = |chains: &mut Chains, share: f64| {
        chains.run(
            (share * count as f64) as usize,
            (share * gradients as f64) as usize,
            rng,
        )
    };
    for share in WINDOWS {
        let points = stretch(&mut chains, share);
        chains.learn(&points[points.len() / 3..]);
    }
    stretch(&mut chains, 1.0)
}

impl Chains<'_, '_> {
    fn run(&mut self, count: usize, gradients: usize, rng: &mut impl Rng) -> Vec<Vec<f64>> {
        let (mut points, mut spent) = (Vec::new(), 0);
        while points.len() < 6 * self.spots.len() || points.len() < count && spent < gradients {
            let (chain, leaps) = (
                points.len() % self.spots.len(),
                ((rng.random_range(0.8..2.6) / self.leap).ceil() as usize).min(MOST_LEAPS),
            );
            let chance = self.step(chain, leaps, rng);
            let gain = 2.0 / (1.0 + points.len() as f64 / 10.0).sqrt();
            self.leap = (self.leap * (gain * (chance - ACCEPTANCE)).exp()).min(1.0);
            points.push(self.spots[chain].point.clone());
            spent += leaps;
        }
        points
    }

    /// Gives the chance that the step had of being accepted.
    fn step(&mut self, chain: usize, leaps: usize, rng: &mut impl Rng) -> f64 {
        let (mut spot, mut momentum) = (self.spots[chain].clone(), normals(self.metric.len(), rng));
        let (before, leap) = (
            spot.height - dot(&momentum, &momentum) / 2.0,
            self.leap * rng.random_range(0.5..1.2),
        );
        let mut force = transposed_times(&self.metric, &spot.slope);
        for _ in 0..leaps {
            momentum = along(&momentum, &force, leap / 2.0);
            let Some(next) = Spot::at(
                self.evaluator,
                along(&spot.point, &times(&self.metric, &momentum), leap),
            ) else {
                return 0.0;
            };
            force = transposed_times(&self.metric, &next.slope);
            (spot, momentum) = (next, along(&momentum, &force, leap / 2.0));
        }
        let chance = (spot.height - dot(&momentum, &momentum) / 2.0 - before)
            .exp()
            .min(1.0);
        if rng.random::<f64>() < chance {
            self.spots[chain] = spot;
        }
        chance
    }

    /// Correlations are shrunk while there are few points for them.
    fn learn(&mut self, points: &[Vec<f64>]) {
        let (count, dimension) = (points.len() as f64, self.metric.len());
        let (_, covariance) = moments(points, &vec![1.0; points.len()], count);
        let trust = if count > 10.0 * dimension as f64 {
            1.0 - 1e-9
        } else {
            count / (count + 4.0 * dimension as f64)
        };
        if let Some(metric) = cholesky(&triangle(dimension, |row, column| {
            covariance[row][column] * if row == column { 1.0 } else { trust }
        })) {
            self.metric = metric;
        }
    }
}
