//! Constants, and functions that apply to each element.

use std::f64::consts::{E, LN_2, LN_10, PI, SQRT_2};

use bayesfab_density::Real;
use statrs::function::{erf, gamma};

use super::Body::{Binary, Constant, General, OfKnown, Unary};
use super::{Builtin, Typing, known};
use crate::distributions::{ln_beta, ln_choose};
use crate::failure::Outcome;
use crate::value::{Operator, Value};

pub(super) fn named(name: &str) -> Option<Builtin> {
    let body = match name {
        "pi" => Constant(PI),
        "e" => Constant(E),
        "sqrt2" => Constant(SQRT_2),
        "positive_infinity" => Constant(f64::INFINITY),
        "negative_infinity" => Constant(f64::NEG_INFINITY),
        "not_a_number" => Constant(f64::NAN),
        "machine_precision" => Constant(f64::EPSILON),

        "abs" => return Some(Unary(|x| x.abs()).typed(Typing::IfFirstIs)),
        "fabs" => Unary(|x| x.abs()),
        "square" => Unary(|x| x.square()),
        "sqrt" => Unary(|x| x.sqrt()),
        "cbrt" => Unary(|x| {
            x.fold(f64::cbrt)
                .unwrap_or_else(|| with_sign_of(x, (x.abs().ln() / 3.0).exp()))
        }),
        "inv" => Unary(|x| x.recip()),
        "inv_sqrt" => Unary(|x| x.sqrt().recip()),
        "inv_square" => Unary(|x| x.square().recip()),
        "exp" => Unary(|x| x.exp()),
        "exp2" => Unary(|x| Real::from(2.0).pow(x)),
        "expm1" => Unary(|x| x.fold(f64::exp_m1).unwrap_or_else(|| x.exp() - 1.0)),
        "log" => Unary(|x| x.ln()),
        "log2" => General(0, 1, |args| logarithm(args, f64::log2, LN_2)),
        "log10" => General(0, 1, |args| logarithm(args, f64::log10, LN_10)),
        "log1p" => Unary(|x| x.ln_1p()),
        "log1m" => Unary(|x| x.ln_1m()),
        "log1p_exp" => Unary(|x| x.softplus()),
        "log1m_exp" => Unary(|x| x.ln_1m_exp()),
        "logit" => Unary(|x| x.log_odds().unwrap_or_else(|| x.ln() - x.ln_1m())),
        "inv_logit" => Unary(|x| x.inv_logit()),
        "log_inv_logit" => Unary(|x| x.ln_inv_logit()),
        "log1m_inv_logit" => Unary(|x| (-x).ln_inv_logit()),
        "inv_cloglog" => Unary(|x| 1.0 - (-x.exp()).exp()),
        "sinh" => Unary(|x| {
            x.fold(f64::sinh)
                .unwrap_or_else(|| 0.5 * (x.exp() - (-x).exp()))
        }),
        "cosh" => Unary(|x| 0.5 * (x.exp() + (-x).exp())),
        "tanh" => Unary(|x| x.tanh()),
        "asinh" => Unary(|x| {
            x.fold(f64::asinh)
                .unwrap_or_else(|| with_sign_of(x, (x.abs() + (x * x + 1.0).sqrt()).ln()))
        }),
        "atanh" => Unary(|x| 0.5 * (x.ln_1p() - x.ln_1m())),
        "lgamma" => Unary(|x| x.lgamma()),
        "tgamma" => Unary(|x| x.fold(gamma::gamma).unwrap_or_else(|| x.lgamma().exp())),
        "Phi" => Unary(|x| x.ln_phi().exp()),
        "Phi_approx" => Unary(|x| (x * (0.07056 * x.square() + 1.5976)).inv_logit()),
        "erf" => Unary(|x| {
            x.fold(erf::erf)
                .unwrap_or_else(|| 2.0 * (x * SQRT_2).ln_phi().exp() - 1.0)
        }),
        "erfc" => Unary(|x| 2.0 * (x * -SQRT_2).ln_phi().exp()),
        "step" => Unary(|x| (-x).select(Real::ZERO, Real::ONE)),

        "sin" => OfKnown(f64::sin),
        "cos" => OfKnown(f64::cos),
        "tan" => OfKnown(f64::tan),
        "asin" => OfKnown(f64::asin),
        "acos" => OfKnown(f64::acos),
        "atan" => OfKnown(f64::atan),
        "floor" => OfKnown(f64::floor),
        "ceil" => OfKnown(f64::ceil),
        "round" => OfKnown(f64::round),
        "trunc" => OfKnown(f64::trunc),
        "digamma" => OfKnown(gamma::digamma),
        "inv_Phi" => OfKnown(inverse_phi),

        "pow" => Binary(|x, y| x.pow(y)),
        "fmin" => Binary(|x, y| x.min(y)),
        "fmax" => Binary(|x, y| x.max(y)),
        "fdim" => Binary(|x, y| (x - y).max(Real::ZERO)),
        "hypot" => Binary(|x, y| (x * x + y * y).sqrt()),
        "lmultiply" | "multiply_log" => Binary(|x, y| x.times_ln(y)),
        "log_diff_exp" => Binary(|x, y| x + (y - x).ln_1m_exp()),
        "lbeta" => Binary(ln_beta),
        "lchoose" | "binomial_coefficient_log" => Binary(ln_choose),
        "fmod" => General(2, 2, |args| of_known_pairs(args, |x, y| x % y)),
        "atan2" => General(2, 2, |args| of_known_pairs(args, f64::atan2)),
        "fma" => General(3, 3, |args| {
            Operator::Add.apply(
                &Operator::ElementMultiply.apply(&args[0], &args[1])?,
                &args[2],
            )
        }),
        _ => return giving_ints(name),
    };
    Some(body.real())
}

fn giving_ints(name: &str) -> Option<Builtin> {
    let body = match name {
        "int_step" => Unary(|x| x.select(Real::ONE, Real::ZERO)),
        "to_int" => OfKnown(f64::trunc),
        "is_nan" => OfKnown(|x| x.is_nan().into()),
        "is_inf" => OfKnown(|x| x.is_infinite().into()),
        "choose" => General(2, 2, |args| {
            of_known_pairs(args, |n, k| {
                ln_choose(n.into(), k.into())
                    .known()
                    .map_or(f64::NAN, |log| log.exp().round())
            })
        }),
        _ => return None,
    };
    Some(body.typed(Typing::Always))
}

fn with_sign_of<'t>(x: Real<'t>, magnitude: Real<'t>) -> Real<'t> {
    x.select(magnitude, -magnitude)
}

/// A logarithm in another base. With no argument, it is the natural logarithm of that base.
fn logarithm<'t>(
    arguments: &[Value<'t>],
    exact: fn(f64) -> f64,
    ln_base: f64,
) -> Outcome<Value<'t>> {
    let Some(x) = arguments.first() else {
        return Ok(Value::real(ln_base.into()));
    };
    x.like(x.kind(), |at| {
        Ok(x.broadcast(at)
            .fold(exact)
            .unwrap_or_else(|| x.broadcast(at).ln() / ln_base))
    })
}

fn of_known_pairs<'t>(
    arguments: &[Value<'t>],
    function: fn(f64, f64) -> f64,
) -> Outcome<Value<'t>> {
    arguments[0].zip(&arguments[1], |x, y| {
        Ok(Real::datum(function(known(x)?, known(y)?)))
    })
}

fn inverse_phi(p: f64) -> f64 {
    if (0.0..=1.0).contains(&p) {
        -SQRT_2 * erf::erfc_inv(2.0 * p)
    } else {
        f64::NAN
    }
}
