//! Functions of all the numbers in a value.

use bayesfab_density::Real;
use itertools::Itertools;

use super::Body::General;
use super::{Builtin, Typing, known};
use crate::failure::{Failure, Outcome};
use crate::value::{Kind, Value};

pub(super) fn named(name: &str) -> Option<Builtin> {
    Some(match name {
        "sum" => General(1, 1, |args| reduce(args, |xs| xs.iter().copied().sum()))
            .typed(Typing::IfAllAre),
        "prod" => General(1, 1, |args| {
            reduce(args, |xs| xs.iter().fold(Real::ONE, |a, &b| a * b))
        })
        .typed(Typing::IfAllAre),
        "min" => {
            General(1, 2, |args| extreme(args, f64::INFINITY, Real::min)).typed(Typing::IfAllAre)
        }
        "max" => General(1, 2, |args| extreme(args, f64::NEG_INFINITY, Real::max))
            .typed(Typing::IfAllAre),
        "mean" => General(1, 1, |args| reduce(args, mean)).real(),
        "variance" => General(1, 1, |args| reduce(args, variance)).real(),
        "sd" => General(1, 1, |args| reduce(args, |xs| variance(xs).sqrt())).real(),
        "dot_self" => General(1, 1, |args| reduce(args, sum_of_squares)).real(),
        "norm1" => General(1, 1, |args| {
            reduce(args, |xs| xs.iter().map(|x| x.abs()).sum())
        })
        .real(),
        "norm2" => General(1, 1, |args| reduce(args, |xs| sum_of_squares(xs).sqrt())).real(),
        "dot_product" => General(2, 2, |args| {
            Ok(Value::real(pairs(args)?.map(|(x, y)| x * y).sum()))
        })
        .real(),
        "squared_distance" => General(2, 2, |args| squared_distance(args).map(Value::real)).real(),
        "distance" => General(2, 2, |args| Ok(Value::real(squared_distance(args)?.sqrt()))).real(),
        "log_sum_exp" => General(1, 2, |args| match args {
            [a, b] => a.zip(b, |x, y| Ok(x.ln_add_exp(y))),
            _ => reduce(args, |xs| log_sum_exp(xs.iter().copied())),
        })
        .real(),
        "log_mix" => General(2, 3, log_mix).real(),
        "log_softmax" => General(1, 1, |args| rearrange(args, |xs| Ok(log_softmax(xs)))).real(),
        "softmax" => General(1, 1, |args| {
            rearrange(args, |xs| {
                Ok(log_softmax(xs).into_iter().map(Real::exp).collect())
            })
        })
        .real(),
        "cumulative_sum" => General(1, 1, |args| rearrange(args, |xs| Ok(running_totals(xs))))
            .typed(Typing::IfFirstIs),
        "sort_asc" => {
            General(1, 1, |args| rearrange(args, |xs| sorted(xs, 1.0))).typed(Typing::IfFirstIs)
        }
        "sort_desc" => {
            General(1, 1, |args| rearrange(args, |xs| sorted(xs, -1.0))).typed(Typing::IfFirstIs)
        }
        "sort_indices_asc" => General(1, 1, |args| sort_indices(args, 1.0)).typed(Typing::Always),
        "sort_indices_desc" => General(1, 1, |args| sort_indices(args, -1.0)).typed(Typing::Always),
        _ => return None,
    })
}

pub(crate) fn log_sum_exp<'t>(terms: impl Iterator<Item = Real<'t>>) -> Real<'t> {
    terms.fold(f64::NEG_INFINITY.into(), Real::ln_add_exp)
}

pub(crate) fn log_softmax<'t>(xs: &[Real<'t>]) -> Vec<Real<'t>> {
    let total = log_sum_exp(xs.iter().copied());
    xs.iter().map(|&x| x - total).collect()
}

fn reduce<'t>(
    arguments: &[Value<'t>],
    function: fn(&[Real<'t>]) -> Real<'t>,
) -> Outcome<Value<'t>> {
    Ok(Value::real(function(arguments[0].items())))
}

fn rearrange<'t>(
    arguments: &[Value<'t>],
    function: fn(&[Real<'t>]) -> Outcome<Vec<Real<'t>>>,
) -> Outcome<Value<'t>> {
    Ok(Value::list(
        arguments[0].kind(),
        function(arguments[0].sequence()?)?,
    ))
}

fn extreme<'t>(
    arguments: &[Value<'t>],
    of_none: f64,
    better: fn(Real<'t>, Real<'t>) -> Real<'t>,
) -> Outcome<Value<'t>> {
    if let [a, b] = arguments {
        return Ok(Value::real(better(a.scalar()?, b.scalar()?)));
    }
    match arguments[0].items().iter().copied().reduce(better) {
        None if arguments[0].kind().is_int() => Err(Failure::rejection(
            "an empty array of ints has no extreme",
            "check its size first",
        )),
        best => Ok(Value::real(best.unwrap_or(of_none.into()))),
    }
}

fn mean<'t>(xs: &[Real<'t>]) -> Real<'t> {
    xs.iter().copied().sum::<Real>() / xs.len() as f64
}

fn variance<'t>(xs: &[Real<'t>]) -> Real<'t> {
    let mean = mean(xs);
    xs.iter().map(|&x| (x - mean).square()).sum::<Real>() / (xs.len().max(2) - 1) as f64
}

fn sum_of_squares<'t>(xs: &[Real<'t>]) -> Real<'t> {
    xs.iter().map(|x| x.square()).sum()
}

fn running_totals<'t>(xs: &[Real<'t>]) -> Vec<Real<'t>> {
    let add = |total: &mut Real<'t>, &x| {
        *total = *total + x;
        Some(*total)
    };
    xs.iter().scan(Real::ZERO, add).collect()
}

fn pairs<'t>(arguments: &[Value<'t>]) -> Outcome<impl Iterator<Item = (Real<'t>, Real<'t>)>> {
    let [a, b] = [&arguments[0], &arguments[1]];
    if a.sizes() != b.sizes() || a.sizes().len() > 1 {
        return Err(b.mismatch(format!("a vector as long as {}", a.shape())));
    }
    Ok(a.items().iter().copied().zip(b.items().iter().copied()))
}

fn squared_distance<'t>(arguments: &[Value<'t>]) -> Outcome<Real<'t>> {
    Ok(pairs(arguments)?.map(|(x, y)| (x - y).square()).sum())
}

fn log_mix<'t>(arguments: &[Value<'t>]) -> Outcome<Value<'t>> {
    if let [weight, a, b] = arguments {
        let weight = weight.scalar()?;
        return Ok(Value::real(
            (weight.ln() + a.scalar()?).ln_add_exp(weight.ln_1m() + b.scalar()?),
        ));
    }
    let (weights, densities) = (arguments[0].sequence()?, &arguments[1]);
    if densities.sizes().last() != Some(&weights.len()) || weights.is_empty() {
        return Err(densities.mismatch("one log density for each weight"));
    }
    let mix =
        |row: &[Real<'t>]| log_sum_exp(weights.iter().zip(row).map(|(weight, &x)| weight.ln() + x));
    Ok(Value::real(
        densities.items().chunks(weights.len()).map(mix).sum(),
    ))
}

/// The positions of `xs` in ascending order of `sign` times their values.
fn order(xs: &[Real], sign: f64) -> Outcome<impl Iterator<Item = usize> + use<>> {
    let keys: Vec<f64> = xs.iter().map(|&x| known(x * sign)).try_collect()?;
    Ok((0..xs.len()).sorted_by(|&a, &b| keys[a].total_cmp(&keys[b])))
}

fn sorted<'t>(xs: &[Real<'t>], sign: f64) -> Outcome<Vec<Real<'t>>> {
    Ok(order(xs, sign)?.map(|at| xs[at]).collect())
}

fn sort_indices<'t>(arguments: &[Value<'t>], sign: f64) -> Outcome<Value<'t>> {
    let indices = order(arguments[0].sequence()?, sign)?.map(|at| Real::datum((at + 1) as f64));
    Ok(Value::list(Kind::Int, indices.collect()))
}
