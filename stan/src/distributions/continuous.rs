//! Distributions of one real number.

use std::f64::consts::{LN_2, PI};

use bayesfab_density::Real;
use rand::distr::Distribution as Sampler;
use rand::{Rng, RngCore};
use rand_distr::{Beta, Cauchy, Exp1, Gamma, Open01, StandardNormal, StudentT, Weibull};
use statrs::function::beta::checked_beta_reg;
use statrs::function::gamma::{checked_gamma_lr, checked_gamma_ur};

use super::univariate::{Tails, Univariate};
use super::{Distribution, Law, Tally};
use crate::domain::Domain::{self, Finite, NotNegative, Number, Positive, Probability};

const LOCATION: (&str, Domain) = ("location", Finite);
const SCALE: (&str, Domain) = ("scale", Positive);
const SHAPE: (&str, Domain) = ("shape", Positive);
const RATE: (&str, Domain) = ("inverse scale", Positive);

pub(super) const fn define(name: &'static str, law: Univariate) -> Distribution {
    Distribution {
        name,
        law: Law::Univariate(law),
    }
}

pub(super) static ALL: &[Distribution] = &[
    define(
        "normal",
        Univariate {
            support: Number,
            parameters: &[LOCATION, SCALE],
            density: |tally, y, p| normal(tally, y - p[0], p[1]),
            tails: |y, p| symmetric(standardised(y, p), Real::ln_phi),
            draw: |p, rng| Some(p[0] + p[1] * standard_normal(rng)),
        },
    ),
    define(
        "std_normal",
        Univariate {
            support: Number,
            parameters: &[],
            density: |tally, y, _| normal(tally, y, Real::ONE),
            tails: |y, _| symmetric(y, Real::ln_phi),
            draw: |_, rng| Some(standard_normal(rng)),
        },
    ),
    define(
        "lognormal",
        Univariate {
            support: Positive,
            parameters: &[LOCATION, SCALE],
            density: |tally, y, p| {
                normal(tally, y.ln() - p[0], p[1]);
                tally.add([-y.ln()]);
            },
            tails: |y, p| symmetric(standardised(y.ln(), p), Real::ln_phi),
            draw: |p, rng| Some((p[0] + p[1] * standard_normal(rng)).exp()),
        },
    ),
    define(
        "student_t",
        Univariate {
            support: Number,
            parameters: &[("degrees of freedom", Positive), LOCATION, SCALE],
            density: |tally, y, p| student_t(tally, p[0], y - p[1], p[2]),
            tails: |y, p| student_t_tails(p[0], standardised(y, &p[1..])),
            draw: |p, rng| Some(p[1] + p[2] * StudentT::new(p[0]).ok()?.sample(rng)),
        },
    ),
    define(
        "cauchy",
        Univariate {
            support: Number,
            parameters: &[LOCATION, SCALE],
            density: |tally, y, p| student_t(tally, Real::ONE, y - p[0], p[1]),
            tails: |y, p| student_t_tails(Real::ONE, standardised(y, p)),
            draw: |p, rng| Some(Cauchy::new(p[0], p[1]).ok()?.sample(rng)),
        },
    ),
    define(
        "logistic",
        Univariate {
            support: Finite,
            parameters: &[LOCATION, SCALE],
            density: |tally, y, p| {
                let z = standardised(y, p);
                tally.add([-p[1].ln(), z - 2.0 * z.softplus()]);
            },
            tails: |y, p| symmetric(standardised(y, p), Real::ln_inv_logit),
            draw: |p, rng| {
                let uniform: f64 = Open01.sample(rng);
                Some(p[0] + p[1] * (uniform / (1.0 - uniform)).ln())
            },
        },
    ),
    define(
        "double_exponential",
        Univariate {
            support: Finite,
            parameters: &[LOCATION, SCALE],
            density: |tally, y, p| {
                tally.add([(-LN_2).into(), -p[1].ln(), -standardised(y, p).abs()])
            },
            tails: |y, p| {
                symmetric(standardised(y, p), |z| {
                    z.select((-z - LN_2).ln_1m_exp(), z - LN_2)
                })
            },
            draw: |p, rng| {
                Some(p[0] + p[1] * (standard_exponential(rng) - standard_exponential(rng)))
            },
        },
    ),
    define(
        "exponential",
        Univariate {
            support: NotNegative,
            parameters: &[RATE],
            density: |tally, y, p| tally.add([p[0].ln(), -(p[0] * y)]),
            tails: |y, p| of_hazard(p[0] * y),
            draw: |p, rng| Some(standard_exponential(rng) / p[0]),
        },
    ),
    define(
        "weibull",
        Univariate {
            support: NotNegative,
            parameters: &[SHAPE, SCALE],
            density: |tally, y, p| {
                tally.add([
                    p[0].ln(),
                    (p[0] - 1.0).times_ln(y),
                    -(p[0] * p[1].ln()),
                    -weibull_hazard(y, p),
                ]);
            },
            tails: |y, p| of_hazard(weibull_hazard(y, p)),
            draw: |p, rng| Some(Weibull::new(p[1], p[0]).ok()?.sample(rng)),
        },
    ),
    define(
        "gamma",
        Univariate {
            support: NotNegative,
            parameters: &[SHAPE, RATE],
            density: |tally, y, p| {
                tally.add([
                    -p[0].lgamma(),
                    p[0] * p[1].ln(),
                    (p[0] - 1.0).times_ln(y),
                    -(p[1] * y),
                ])
            },
            tails: |y, p| gamma_tails(p[0], p[1] * y),
            draw: |p, rng| Some(standard_gamma(p[0], rng)? / p[1]),
        },
    ),
    define(
        "inv_gamma",
        Univariate {
            support: Positive,
            parameters: &[SHAPE, SCALE],
            density: |tally, y, p| {
                tally.add([
                    -p[0].lgamma(),
                    p[0] * p[1].ln(),
                    -((p[0] + 1.0) * y.ln()),
                    -(p[1] / y),
                ])
            },
            tails: |y, p| gamma_tails(p[0], p[1] / y).map(|[lower, upper]| [upper, lower]),
            draw: |p, rng| Some(p[1] / standard_gamma(p[0], rng)?),
        },
    ),
    define(
        "beta",
        Univariate {
            support: Probability,
            parameters: &[("first shape", Positive), ("second shape", Positive)],
            density: |tally, y, p| {
                tally.add([-p[0].lgamma(), -p[1].lgamma(), (p[0] + p[1]).lgamma()]);
                tally.add([(p[0] - 1.0).times_ln(y), (p[1] - 1.0).times_ln(1.0 - y)]);
            },
            tails: |y, p| {
                let (y, a, b) = (y.known()?, p[0].known()?, p[1].known()?);
                of_known(
                    checked_beta_reg(a, b, y).ok()?,
                    checked_beta_reg(b, a, 1.0 - y).ok()?,
                )
            },
            draw: |p, rng| Some(Beta::new(p[0], p[1]).ok()?.sample(rng)),
        },
    ),
    define(
        "uniform",
        Univariate {
            support: Number,
            parameters: &[("lower bound", Finite), ("upper bound", Finite)],
            density: |tally, y, p| {
                if !(tally.unless_ordered(p[0], y) || tally.unless_ordered(y, p[1])) {
                    tally.add([-(p[1] - p[0]).ln()]);
                }
            },
            tails: |y, p| {
                let below = ((y - p[0]) / (p[1] - p[0])).max(Real::ZERO).min(Real::ONE);
                Some([below.ln(), below.ln_1m()])
            },
            draw: |p, rng| (p[0] < p[1]).then(|| p[0] + (p[1] - p[0]) * rng.random::<f64>()),
        },
    ),
];

pub(crate) fn ln_beta<'t>(a: Real<'t>, b: Real<'t>) -> Real<'t> {
    a.lgamma() + b.lgamma() - (a + b).lgamma()
}

fn standardised<'t>(y: Real<'t>, location_and_scale: &[Real<'t>]) -> Real<'t> {
    (y - location_and_scale[0]) / location_and_scale[1]
}

/// The square is kept apart from its scale, so that a sum of them can collapse.
fn normal<'t>(tally: &mut Tally<'t>, residual: Real<'t>, scale: Real<'t>) {
    let (weight, shared) = scale.factored();
    let squared = (residual / weight).square() / shared.square();
    tally.add([-Real::LOG_ROOT_TWO_PI, -scale.ln(), -0.5 * squared]);
}

fn student_t<'t>(tally: &mut Tally<'t>, freedom: Real<'t>, residual: Real<'t>, scale: Real<'t>) {
    let exponent = 0.5 * (freedom + 1.0);
    tally.add([
        (-0.5 * PI.ln()).into(),
        exponent.lgamma() - (0.5 * freedom).lgamma() - 0.5 * freedom.ln(),
        -scale.ln(),
        -(exponent * (residual.square() / (freedom * scale.square())).ln_1p()),
    ]);
}

fn weibull_hazard<'t>(y: Real<'t>, shape_and_scale: &[Real<'t>]) -> Real<'t> {
    match y.known() {
        Some(0.0) => Real::ZERO,
        _ => (shape_and_scale[0] * (y.ln() - shape_and_scale[1].ln())).exp(),
    }
}

fn symmetric<'t>(z: Real<'t>, ln_cdf: fn(Real<'t>) -> Real<'t>) -> Option<Tails<'t>> {
    Some([ln_cdf(z), ln_cdf(-z)])
}

fn of_hazard(cumulative: Real) -> Option<Tails> {
    Some([(-cumulative).ln_1m_exp(), -cumulative])
}

fn of_known<'t>(lower: f64, upper: f64) -> Option<Tails<'t>> {
    Some([lower, upper].map(|probability| Real::datum(probability.ln())))
}

fn student_t_tails<'t>(freedom: Real, z: Real) -> Option<Tails<'t>> {
    let z = z.known()?;
    if z == 0.0 {
        return of_known(0.5, 0.5);
    }
    let freedom = freedom.known()?;
    let far = 0.5 * checked_beta_reg(0.5 * freedom, 0.5, freedom / (freedom + z * z)).ok()?;
    if z > 0.0 {
        of_known(1.0 - far, far)
    } else {
        of_known(far, 1.0 - far)
    }
}

fn gamma_tails<'t>(shape: Real, x: Real) -> Option<Tails<'t>> {
    let (shape, x) = (shape.known()?, x.known()?);
    of_known(
        checked_gamma_lr(shape, x).ok()?,
        checked_gamma_ur(shape, x).ok()?,
    )
}

fn standard_normal(rng: &mut dyn RngCore) -> f64 {
    StandardNormal.sample(rng)
}

fn standard_exponential(rng: &mut dyn RngCore) -> f64 {
    Exp1.sample(rng)
}

pub(super) fn standard_gamma(shape: f64, rng: &mut dyn RngCore) -> Option<f64> {
    Some(Gamma::new(shape, 1.0).ok()?.sample(rng))
}
