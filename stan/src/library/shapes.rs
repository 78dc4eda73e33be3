//! Sizes, slices, repetition, joining and reshaping.

use bayesfab_density::Real;
use itertools::Itertools;

use super::Body::General;
use super::{Builtin, Typing};
use crate::failure::Outcome;
use crate::value::{Kind, Pick, Value};

pub(super) fn named(name: &str) -> Option<Builtin> {
    sizes(name)
        .map(|body| General(1, 1, body).typed(Typing::Always))
        .or_else(|| parts(name))
        .or_else(|| builders(name))
}

fn sizes(name: &str) -> Option<super::General> {
    Some(match name {
        "rows" => |args| Ok(Value::count(args[0].grid()?[0])),
        "cols" => |args| Ok(Value::count(args[0].grid()?[1])),
        "num_elements" => |args| Ok(Value::count(args[0].items().len())),
        "size" => |args| {
            Ok(Value::count(if args[0].array_rank() > 0 {
                args[0].sizes()[0]
            } else {
                args[0].items().len()
            }))
        },
        "dims" => |args| {
            let x = &args[0];
            let (array, own) = x.sizes().split_at(x.array_rank());
            let own = match (x.kind(), own) {
                (Kind::Vector, &[rows]) => vec![rows, 1],
                (Kind::RowVector, &[columns]) => vec![1, columns],
                _ => own.to_vec(),
            };
            Ok(Value::list(
                Kind::Int,
                array
                    .iter()
                    .chain(&own)
                    .map(|&size| Real::datum(size as f64))
                    .collect(),
            ))
        },
        _ => return None,
    })
}

fn parts(name: &str) -> Option<Builtin> {
    let body = match name {
        "head" => General(2, 2, |args| args[0].indexed(&[run(1, &args[1])?])),
        "tail" => General(2, 2, |args| {
            args[0].indexed(&[run(length(&args[0]) - args[1].int()? + 1, &args[1])?])
        }),
        "segment" => General(3, 3, |args| {
            args[0].indexed(&[run(args[1].int()?, &args[2])?])
        }),
        "row" => General(2, 2, |args| args[0].indexed(&[one(&args[1])?])),
        "col" => General(2, 2, |args| {
            args[0].indexed(&[Pick::Range(1, None), one(&args[1])?])
        }),
        "block" => General(5, 5, |args| {
            args[0].indexed(&[
                run(args[1].int()?, &args[3])?,
                run(args[2].int()?, &args[4])?,
            ])
        }),
        "sub_col" => General(4, 4, |args| {
            args[0].indexed(&[run(args[1].int()?, &args[3])?, one(&args[2])?])
        }),
        "sub_row" => General(4, 4, |args| {
            args[0].indexed(&[one(&args[1])?, run(args[2].int()?, &args[3])?])
        }),
        "reverse" => General(1, 1, |args| {
            let backwards = (1..=length(&args[0]))
                .rev()
                .map(|index| Real::datum(index as f64));
            args[0].indexed(&[Pick::Many(Value::list(Kind::Int, backwards.collect()))])
        }),
        "to_array_1d" => General(1, 1, |args| Ok(flattened(Kind::Real, &args[0]))),
        "rep_array" => General(2, 4, |args| {
            let (item, items) = (&args[0], args[0].items());
            let sizes = [&size_list(&args[1..])?, item.sizes()].concat();
            Value::from_fn(item.kind(), &sizes, |at| items[at % items.len()])
        }),
        _ => return None,
    };
    Some(body.typed(Typing::IfFirstIs))
}

fn builders(name: &str) -> Option<Builtin> {
    let body = match name {
        "rep_vector" => General(2, 2, |args| {
            filled(Kind::Vector, args[0].scalar()?, &args[1..])
        }),
        "rep_row_vector" => General(2, 2, |args| {
            filled(Kind::RowVector, args[0].scalar()?, &args[1..])
        }),
        "rep_matrix" => General(2, 3, rep_matrix),
        "zeros_vector" => General(1, 1, |args| filled(Kind::Vector, Real::ZERO, args)),
        "zeros_row_vector" => General(1, 1, |args| filled(Kind::RowVector, Real::ZERO, args)),
        "zeros_array" => General(1, 1, |args| filled(Kind::Real, Real::ZERO, args)),
        "ones_vector" => General(1, 1, |args| filled(Kind::Vector, Real::ONE, args)),
        "ones_row_vector" => General(1, 1, |args| filled(Kind::RowVector, Real::ONE, args)),
        "ones_array" => General(1, 1, |args| filled(Kind::Real, Real::ONE, args)),
        "zeros_int_array" => {
            return Some(
                General(1, 1, |args| filled(Kind::Int, Real::ZERO, args)).typed(Typing::Always),
            );
        }
        "ones_int_array" => {
            return Some(
                General(1, 1, |args| filled(Kind::Int, Real::ONE, args)).typed(Typing::Always),
            );
        }
        "linspaced_vector" => General(3, 3, |args| linspaced(Kind::Vector, args)),
        "linspaced_row_vector" => General(3, 3, |args| linspaced(Kind::RowVector, args)),
        "linspaced_array" => General(3, 3, |args| linspaced(Kind::Real, args)),
        "to_vector" => General(1, 1, |args| Ok(flattened(Kind::Vector, &args[0]))),
        "to_row_vector" => General(1, 1, |args| Ok(flattened(Kind::RowVector, &args[0]))),
        "to_array_2d" => General(1, 1, |args| {
            Ok(Value::new(
                Kind::Real,
                &args[0].grid()?,
                args[0].items().to_vec(),
            ))
        }),
        "to_matrix" => General(1, 4, to_matrix),
        "append_row" => General(2, 2, |args| append_row(&args[0], &args[1])),
        "append_col" => General(2, 2, |args| {
            let [a, b] = [&args[0], &args[1]].map(|x| {
                if x.is_scalar() {
                    Ok(x.clone())
                } else {
                    x.transposed()
                }
            });
            append_row(&a?, &b?)?.transposed()
        }),
        "append_array" => return Some(General(2, 2, append_array).typed(Typing::IfAllAre)),
        _ => return None,
    };
    Some(body.real())
}

fn length(value: &Value) -> i64 {
    value.sizes().first().map_or(0, |&size| size as i64)
}

fn one<'t>(index: &Value) -> Outcome<Pick<'t>> {
    index.int().map(Pick::One)
}

fn run<'t>(first: i64, count: &Value) -> Outcome<Pick<'t>> {
    Ok(Pick::Range(first, Some(first + count.size()? as i64 - 1)))
}

fn size_list(sizes: &[Value]) -> Outcome<Vec<usize>> {
    sizes.iter().map(Value::size).try_collect()
}

fn filled<'t>(kind: Kind, item: Real<'t>, sizes: &[Value]) -> Outcome<Value<'t>> {
    Value::from_fn(kind, &size_list(sizes)?, |_| item)
}

fn linspaced<'t>(kind: Kind, arguments: &[Value<'t>]) -> Outcome<Value<'t>> {
    let (count, low, high) = (
        arguments[0].size()?,
        arguments[1].scalar()?,
        arguments[2].scalar()?,
    );
    Value::from_fn(kind, &[count], |at| {
        if at + 1 == count {
            high
        } else {
            low + (high - low) * Real::datum(at as f64 / (count - 1) as f64)
        }
    })
}

fn rep_matrix<'t>(arguments: &[Value<'t>]) -> Outcome<Value<'t>> {
    let (item, items) = (&arguments[0], arguments[0].items());
    match (item.kind(), item.sizes(), &size_list(&arguments[1..])?[..]) {
        (_, [], [_, _]) => filled(Kind::Matrix, items[0], &arguments[1..]),
        (Kind::Vector, &[rows], &[columns]) => {
            Value::from_fn(Kind::Matrix, &[rows, columns], |at| items[at / columns])
        }
        (Kind::RowVector, &[columns], &[rows]) => {
            Value::from_fn(Kind::Matrix, &[rows, columns], |at| items[at % columns])
        }
        _ => Err(item.mismatch("a number with two sizes, or a vector with one")),
    }
}

/// Stan flattens a matrix by columns, and an array by rows.
fn flattened<'t>(kind: Kind, value: &Value<'t>) -> Value<'t> {
    let items = value.items();
    match value.kind() {
        Kind::Matrix => Value::list(kind, value.column_major().map(|at| items[at]).collect()),
        _ => Value::list(kind, items.to_vec()),
    }
}

fn to_matrix<'t>(arguments: &[Value<'t>]) -> Outcome<Value<'t>> {
    let source = &arguments[0];
    let (sizes, by_columns) = match (source.sizes(), &size_list(&arguments[1..])?[..]) {
        (&[rows, columns], []) => {
            return Ok(Value::new(
                Kind::Matrix,
                &[rows, columns],
                source.items().to_vec(),
            ));
        }
        (_, []) => (source.grid()?, true),
        (_, &[rows, columns]) => ([rows, columns], true),
        (_, &[rows, columns, by_columns]) => ([rows, columns], by_columns != 0),
        _ => return Err(source.mismatch("no sizes or two")),
    };
    let ([rows, columns], flat) = (sizes, flattened(Kind::Vector, source));
    if rows * columns != flat.items().len() {
        return Err(source.mismatch(format!("{rows} times {columns} numbers")));
    }
    Value::from_fn(Kind::Matrix, &sizes, |at| {
        flat.items()[if by_columns {
            at % columns * rows + at / columns
        } else {
            at
        }]
    })
}

fn append_row<'t>(top: &Value<'t>, bottom: &Value<'t>) -> Outcome<Value<'t>> {
    let items = [top.items(), bottom.items()].concat();
    let is_column = |x: &Value| x.is_scalar() || (x.kind() == Kind::Vector && x.array_rank() == 0);
    if is_column(top) && is_column(bottom) {
        return Value::from_fn(Kind::Vector, &[items.len()], |at| items[at]);
    }
    let ([upper, columns], [lower, width]) = (top.grid()?, bottom.grid()?);
    if columns != width {
        return Err(bottom.mismatch("a value whose size matches along the join"));
    }
    Value::from_fn(Kind::Matrix, &[upper + lower, columns], |at| items[at])
}

fn append_array<'t>(arguments: &[Value<'t>]) -> Outcome<Value<'t>> {
    let [a, b] = [&arguments[0], &arguments[1]];
    let kind = a.kind().promoted();
    match (a.sizes(), b.sizes()) {
        ([first, inner @ ..], [second, rest @ ..])
            if inner == rest && kind == b.kind().promoted() =>
        {
            let items = [a.items(), b.items()].concat();
            Value::from_fn(kind, &[&[first + second], inner].concat(), |at| items[at])
        }
        _ => Err(b.mismatch(format!(
            "an array with elements like those of {}",
            a.shape()
        ))),
    }
}
