//! Turns repeated rows into one row and a count.

use crate::OrderedMap;
use crate::graph::{Binary, Loop, Op, Rows};

/// Merges equal rows, if that leaves at most half of them.
pub(super) fn merge_repeats((mut sum, rows): (Loop, Rows)) -> (Loop, Rows) {
    if !sum.carries.is_empty() {
        return (sum, rows);
    }
    let mut repeats = OrderedMap::<Vec<u64>, (usize, f64)>::default();
    for row in 0..rows.count {
        let values = rows.columns.iter().map(|column| column[row].to_bits());
        let picks = rows.indices.iter().map(|indices| indices[row] as u64);
        repeats
            .entry(values.chain(picks).collect())
            .or_insert((row, 0.0))
            .1 += 1.0;
        if 2 * repeats.len() > rows.count {
            return (sum, rows);
        }
    }
    let (kept, counts): (Vec<usize>, Vec<f64>) = repeats.into_values().unzip();
    let mut columns = keep(&rows.columns, &kept);
    sum.body.push(Op::Column(columns.len()));
    sum.body
        .push(Op::Binary(Binary::Multiply, sum.body.len() - 1, sum.term));
    sum.term = sum.body.len() - 1;
    columns.push(counts);
    let indices = keep(&rows.indices, &kept);
    (
        sum,
        Rows {
            count: kept.len(),
            columns,
            indices,
        },
    )
}

fn keep<T: Copy>(columns: &[Vec<T>], rows: &[usize]) -> Vec<Vec<T>> {
    let shorten = |column: &Vec<T>| rows.iter().map(|&row| column[row]).collect();
    columns.iter().map(shorten).collect()
}
