//! Distributions of one count.

use bayesfab_density::Real;
use rand::RngCore;
use rand::distr::Distribution as Sampler;
use rand_distr::{Binomial, Poisson};

use super::continuous::{define, standard_gamma};
use super::univariate::Univariate;
use super::{Distribution, Tally};
use crate::domain::Domain::{self, Bit, Count, Finite, NotNegative, Number, Positive, Probability};

const TRIALS: (&str, Domain) = ("number of trials", Count);
const CHANCE: (&str, Domain) = ("probability", Probability);
const LOG_ODDS: (&str, Domain) = ("log odds", Number);
const PRECISION: (&str, Domain) = ("precision", Positive);

/// Their tails are sums of their masses.
const fn counting(
    name: &'static str,
    support: Domain,
    parameters: &'static [(&'static str, Domain)],
    density: for<'t> fn(&mut Tally<'t>, Real<'t>, &[Real<'t>]),
    draw: fn(&[f64], &mut dyn RngCore) -> Option<f64>,
) -> Distribution {
    define(
        name,
        Univariate {
            support,
            parameters,
            density,
            tails: |_, _| None,
            draw,
        },
    )
}

pub(super) static ALL: &[Distribution] = &[
    counting(
        "bernoulli",
        Bit,
        &[CHANCE],
        |tally, y, p| binomial(tally, y, Real::ONE, p[0]),
        |p, rng| successes(1.0, p[0], rng),
    ),
    counting(
        "bernoulli_logit",
        Bit,
        &[LOG_ODDS],
        |tally, y, p| binomial_logit(tally, y, Real::ONE, p[0]),
        |p, rng| successes(1.0, Real::from(p[0]).inv_logit().known()?, rng),
    ),
    counting(
        "binomial",
        Count,
        &[TRIALS, CHANCE],
        |tally, y, p| binomial(tally, y, p[0], p[1]),
        |p, rng| successes(p[0], p[1], rng),
    ),
    counting(
        "binomial_logit",
        Count,
        &[TRIALS, LOG_ODDS],
        |tally, y, p| binomial_logit(tally, y, p[0], p[1]),
        |p, rng| successes(p[0], Real::from(p[1]).inv_logit().known()?, rng),
    ),
    counting(
        "poisson",
        Count,
        &[("rate", NotNegative)],
        |tally, y, p| poisson(tally, y, p[0], y.times_ln(p[0])),
        |p, rng| events(p[0], rng),
    ),
    counting(
        "poisson_log",
        Count,
        &[("log rate", Finite)],
        |tally, y, p| poisson(tally, y, p[0].exp(), y * p[0]),
        |p, rng| events(p[0].exp(), rng),
    ),
    counting(
        "neg_binomial_2",
        Count,
        &[("mean", Positive), PRECISION],
        |tally, y, p| negative_binomial(tally, y, p[0].ln(), p[1]),
        |p, rng| dispersed_events(p[0], p[1], rng),
    ),
    counting(
        "neg_binomial_2_log",
        Count,
        &[("log mean", Finite), PRECISION],
        |tally, y, p| negative_binomial(tally, y, p[0], p[1]),
        |p, rng| dispersed_events(p[0].exp(), p[1], rng),
    ),
];

pub(crate) fn ln_choose<'t>(n: Real<'t>, k: Real<'t>) -> Real<'t> {
    (n + 1.0).lgamma() - (k + 1.0).lgamma() - (n - k + 1.0).lgamma()
}

fn binomial<'t>(tally: &mut Tally<'t>, y: Real<'t>, trials: Real<'t>, chance: Real<'t>) {
    if let Some(log_odds) = chance.log_odds() {
        binomial_logit(tally, y, trials, log_odds);
    } else if !tally.unless_ordered(y, trials) {
        tally.add([
            orderings(trials, y),
            y.times_ln(chance) + (trials - y).times_ln(1.0 - chance),
        ]);
    }
}

/// Only the softplus needs a row of its own: the rest is linear, and collapses over the data.
fn binomial_logit<'t>(tally: &mut Tally<'t>, y: Real<'t>, trials: Real<'t>, log_odds: Real<'t>) {
    if log_odds.known().is_some_and(f64::is_infinite) {
        binomial(tally, y, trials, log_odds.inv_logit());
    } else if !tally.unless_ordered(y, trials) {
        tally.add([
            orderings(trials, y),
            y * log_odds - trials * log_odds.softplus(),
        ]);
    }
}

fn orderings<'t>(trials: Real<'t>, y: Real<'t>) -> Real<'t> {
    if matches!(trials, Real::Literal(1.0)) {
        Real::ZERO
    } else {
        ln_choose(trials, y)
    }
}

fn poisson<'t>(tally: &mut Tally<'t>, y: Real<'t>, rate: Real<'t>, y_ln_rate: Real<'t>) {
    tally.add([-(y + 1.0).lgamma(), y_ln_rate - rate]);
}

fn negative_binomial<'t>(
    tally: &mut Tally<'t>,
    y: Real<'t>,
    ln_mean: Real<'t>,
    precision: Real<'t>,
) {
    let log_odds = ln_mean - precision.ln();
    tally.add([
        (y + precision).lgamma() - precision.lgamma() - (y + 1.0).lgamma(),
        y * log_odds - (y + precision) * log_odds.softplus(),
    ]);
}

fn successes(trials: f64, chance: f64, rng: &mut dyn RngCore) -> Option<f64> {
    Some(Binomial::new(trials as u64, chance).ok()?.sample(rng) as f64)
}

fn events(rate: f64, rng: &mut dyn RngCore) -> Option<f64> {
    if rate == 0.0 {
        Some(0.0)
    } else {
        Some(Poisson::new(rate).ok()?.sample(rng))
    }
}

fn dispersed_events(mean: f64, precision: f64, rng: &mut dyn RngCore) -> Option<f64> {
    events(mean / precision * standard_gamma(precision, rng)?, rng)
}
