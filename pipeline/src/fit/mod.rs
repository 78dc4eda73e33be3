//! Fits the proposal in f64. Its pilot draws shape the proposal, and never enter an estimate.
//!
//! A first proposal comes from the modes or, where that serves badly, from Hamiltonian Monte Carlo.
//! Importance sampling then refines it, and picks its tails and its number of components.

mod climb;
mod hamiltonian;
mod linear;
mod mixture;
mod modes;
mod proposal;

use bayesfab_density::{Density, Evaluator};
use itertools::Itertools;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use climb::Spot;
use linear::triangle;
use mixture::{Cloud, thinned};
use modes::{MOST_MODES, Survey};
use proposal::ln_sum;
pub use proposal::{Component, Proposal};

/// The operations of the density that each stage may spend: a few tenths of a second.
const EFFORT: usize = 80_000_000;
/// Pilots have heavy tails, to see what a narrower proposal would miss.
const PILOT_DOF: usize = 4;
const DOFS: [usize; 4] = [4, 8, 14, 30];
/// A pilot with a larger share of effective draws can be refined as it is.
const USABLE: f64 = 0.1;
const MOST_SPLITS: usize = 3;
const MOST_WIDENINGS: usize = 3;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fit {
    pub proposal: Proposal,
    /// The share of its draws that should be effective.
    pub efficiency: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Trouble {
    /// The density never falls along a line in these coordinates.
    Improper(Vec<usize>),
    /// No point with any density was found.
    NoSupport,
    /// There are this many modes of some mass, or more.
    ManyModes(usize),
}

/// Draws of one proposal, with their log densities under it and under the posterior.
struct Pilot {
    cloud: Cloud,
    ln_posterior: Vec<f64>,
    ln_proposal: Vec<f64>,
}

struct Fitter<'a> {
    evaluator: Evaluator<'a>,
    cost: usize,
    rng: ChaCha8Rng,
}

/// The same density always gives the same fit.
pub fn fit(density: &Density) -> Result<Fit, Trouble> {
    let (cost, dimension) = (density.cost(), density.graph.dimension);
    let mut fitter = Fitter {
        evaluator: Evaluator::new(density),
        cost,
        rng: ChaCha8Rng::seed_from_u64(0),
    };
    let climbs = (EFFORT / (cost * (200 + 20 * dimension))).clamp(12, 96);
    let survey = modes::survey(&mut fitter.evaluator, climbs, &mut fitter.rng)?;
    let peaks = survey
        .modes
        .iter()
        .filter(|mode| mode.is_peak)
        .map(|mode| &mode.laplace)
        .collect_vec();
    if peaks.len() > MOST_MODES {
        return Err(Trouble::ManyModes(peaks.len()));
    }
    let laplace = of_modes(if peaks.is_empty() {
        vec![&survey.modes[0].laplace]
    } else {
        peaks
    });
    let (mut pilot, mut start, mut chain_draws) = (fitter.pilot(&laplace), laplace, None);
    // A covariance from fewer effective draws than this would cost more than it gains.
    let teaches =
        |pilot: &Pilot| pilot.cloud.effective_size() > (2 * dimension * (dimension + 10)) as f64;
    if (pilot.efficiency() < USABLE || !teaches(&pilot))
        && let Some((proposal, cloud)) = fitter.by_hamiltonian(&survey, &start)
    {
        let other = fitter.pilot(&proposal);
        if other.efficiency() > pilot.efficiency() || pilot.cloud.effective_size() < 20.0 {
            (start, pilot) = (proposal, other);
        }
        chain_draws = Some(cloud);
    }
    if teaches(&pilot)
        && let Some(better) = pilot.cloud.improve(start.clone(), 4)
    {
        (pilot, start) = (fitter.pilot(&better), better);
    }
    let teacher =
        chain_draws.filter(|cloud| cloud.effective_size() > 2.0 * pilot.cloud.effective_size());
    let mut best = fitter.choose(start, &teacher.unwrap_or(pilot.cloud));

    // A long or bent tail comes into view a piece at a time.
    for _ in 0..MOST_WIDENINGS {
        let mut wider = Proposal {
            dof: PILOT_DOF,
            ..best.proposal.clone()
        };
        wider
            .components
            .iter_mut()
            .for_each(|component| component.widen(1.0 + 1.5 / dimension as f64));
        let pilot = fitter.pilot(&wider);
        let efficiency = pilot.efficiency_of(&best.proposal);
        if efficiency > 0.7 * best.efficiency && efficiency > 2.0 * USABLE || !teaches(&pilot) {
            break;
        }
        best = fitter.choose(wider, &pilot.cloud);
    }
    Ok(best)
}

/// Every mode gets some weight, in case its mass is misjudged.
fn of_modes(modes: Vec<&Component>) -> Proposal {
    let (total, count) = (
        ln_sum(modes.iter().map(|mode| mode.weight)),
        modes.len() as f64,
    );
    let component = |mode: &Component| Component {
        weight: 0.8 * (mode.weight - total).exp() + 0.2 / count,
        ..mode.clone()
    };
    Proposal {
        components: modes.iter().copied().map(component).collect(),
        dof: PILOT_DOF,
    }
}

impl Pilot {
    fn efficiency(&self) -> f64 {
        self.cloud.effective_size() / self.cloud.points.len() as f64
    }

    /// The share of effective draws that another proposal would have.
    fn efficiency_of(&self, proposal: &Proposal) -> f64 {
        let ln_other = proposal.ln_densities(self.cloud.points.iter().map(Vec::as_slice));
        let ln_weights = self
            .ln_posterior
            .iter()
            .zip(&self.ln_proposal)
            .map(|(posterior, proposal)| posterior - proposal);
        let ln_squares = itertools::izip!(ln_weights.clone(), &self.ln_posterior, ln_other)
            .map(|(weight, posterior, other)| weight + posterior - other);
        let efficiency =
            (2.0 * ln_sum(ln_weights) - ln_sum(ln_squares)).exp() / self.cloud.points.len() as f64;
        if efficiency.is_finite() {
            efficiency
        } else {
            0.0
        }
    }
}

impl Fitter<'_> {
    fn pilot(&mut self, proposal: &Proposal) -> Pilot {
        let dimension = proposal.dimension();
        let count = (EFFORT / 2 / (self.cost + 10 * dimension * dimension))
            .clamp(1500 + 10 * dimension, 12_000);
        let points = (0..count)
            .map(|_| proposal.draw(&mut self.rng))
            .collect_vec();
        let ln_posterior = points
            .iter()
            .map(|point| self.evaluator.log_density(point))
            .collect_vec();
        let ln_proposal = proposal.ln_densities(points.iter().map(Vec::as_slice));
        let ln_weights = ln_posterior
            .iter()
            .zip(&ln_proposal)
            .map(|(posterior, proposal)| posterior - proposal)
            .collect_vec();
        Pilot {
            cloud: Cloud::new(points, &ln_weights),
            ln_posterior,
            ln_proposal,
        }
    }

    /// With one peak the chains start there, and with several at each. A funnel's neck would trap
    /// them, so without a peak they start near zero.
    fn by_hamiltonian(&mut self, survey: &Survey, laplace: &Proposal) -> Option<(Proposal, Cloud)> {
        let dimension = laplace.dimension();
        let (count, gradients) = (
            3_000 + 100 * dimension,
            (4 * EFFORT / (self.cost + dimension * dimension)).max(30_000),
        );
        let mut run = |spots: Vec<Spot>, metric, evaluator: &mut Evaluator, share: usize| {
            let points = hamiltonian::draws(
                evaluator,
                spots,
                metric,
                count / share,
                gradients / share,
                &mut self.rng,
            );
            Cloud::new(points.clone(), &vec![0.0; points.len()])
        };
        let mut clouds = Vec::new();
        if survey.modes[0].is_peak {
            for peak in &laplace.components {
                let spots = vec![Spot::at(&mut self.evaluator, peak.centre.clone())?; 2];
                clouds.push((
                    peak.weight,
                    run(
                        spots,
                        peak.factor.clone(),
                        &mut self.evaluator,
                        laplace.components.len(),
                    ),
                ));
            }
        } else {
            let identity = triangle(dimension, |row, column| f64::from(row == column));
            clouds.push((
                1.0,
                run(
                    survey.starts.iter().take(4).cloned().collect(),
                    identity,
                    &mut self.evaluator,
                    1,
                ),
            ));
        }
        let outline = |(weight, cloud): &(f64, Cloud)| {
            Some(Component {
                weight: *weight,
                ..cloud.outline()?
            })
        };
        let proposal = Proposal {
            components: clouds.iter().map(outline).collect::<Option<_>>()?,
            dof: 2 * PILOT_DOF,
        };
        let ln_weights = clouds
            .iter()
            .flat_map(|(weight, cloud)| {
                cloud.weights.iter().map(move |share| (weight * share).ln())
            })
            .collect_vec();
        Some((
            proposal,
            Cloud::new(
                clouds
                    .into_iter()
                    .flat_map(|(_, cloud)| cloud.points)
                    .collect(),
                &ln_weights,
            ),
        ))
    }

    /// The variant with the most effective draws for the chip's work, judged on draws that it has not seen.
    fn choose(&mut self, start: Proposal, teacher: &Cloud) -> Fit {
        let (judge, dimension) = (self.pilot(&start), start.dimension());
        let noise = teacher.effective_size().sqrt().recip();
        let merit = |proposal: &Proposal| {
            let entries = proposal
                .components
                .iter()
                .flat_map(|component| component.factor.iter().flatten())
                .filter(|&&entry| entry != 0.0)
                .count();
            let weighing = if proposal.components.len() > 1 {
                entries + 4 * dimension * proposal.components.len()
            } else {
                0
            };
            judge.efficiency_of(proposal)
                / (self.cost / 3 + 6 * dimension + proposal.dof + entries + weighing) as f64
        };
        let best_tails = |shape: &Proposal| {
            let fitted = DOFS.iter().flat_map(|&dof| {
                let unfitted = Proposal {
                    dof,
                    ..shape.clone()
                };
                teacher
                    .improve(unfitted.clone(), 2)
                    .into_iter()
                    .chain([unfitted])
            });
            let variants = fitted
                .cartesian_product([0.0, 4.0 * noise])
                .cartesian_product([1.0, 1.0 + 0.3 / (dimension as f64).sqrt()])
                .map(|((mut proposal, least), widening)| {
                    for component in &mut proposal.components {
                        component.factor = thinned(&component.factor, least);
                        component.widen(widening);
                    }
                    (merit(&proposal), proposal)
                });
            variants.max_by(|a, b| a.0.total_cmp(&b.0))
        };
        let mut best = best_tails(&start)
            .filter(|(fitted, _)| *fitted > merit(&start) / 2.0)
            .unwrap_or((merit(&start), start));
        for _ in 0..MOST_SPLITS {
            let has_points =
                teacher.effective_size() > (30 * dimension * (best.1.components.len() + 1)) as f64;
            let split = (has_points && judge.efficiency_of(&best.1) < 0.8)
                .then(|| teacher.improve(teacher.split(&best.1), 12));
            match split.flatten().and_then(|shape| best_tails(&shape)) {
                Some(finer) if finer.0 > 1.05 * best.0 => best = finer,
                _ => break,
            }
        }
        Fit {
            efficiency: judge.efficiency_of(&best.1),
            proposal: best.1,
        }
    }
}
