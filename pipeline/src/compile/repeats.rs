//! Takes the weights off a loop's rows where nearly all are the same.

use bayesfab_density::{Binary, Loop, Op, Rows};
use itertools::Itertools;

/// A few rows that occur twice give every row a weight, which costs each a word and an instruction.
/// This writes those rows out again and makes the weight constant, if that adds few.
pub fn written_out(sum: &Loop, rows: &Rows) -> Option<Rows> {
    let Op::Binary(Binary::Multiply, factor, _) = sum.body[sum.term] else {
        return None;
    };
    let Op::Column(column) = sum.body[factor] else {
        return None;
    };
    let uses = sum
        .body
        .iter()
        .flat_map(|op| op.operands())
        .filter(|&node| node == factor)
        .count();
    let unit = rows.columns[column]
        .iter()
        .copied()
        .min_by(|a, b| a.abs().total_cmp(&b.abs()))?;
    let counts = rows.columns[column]
        .iter()
        .map(|weight| weight / unit)
        .collect_vec();
    let are_few = counts
        .iter()
        .all(|&count| count >= 1.0 && count.fract() == 0.0)
        && counts.iter().sum::<f64>() <= 1.1 * rows.count as f64;
    if uses > 1 || !sum.carries.is_empty() || !are_few {
        return None;
    }
    let order = counts
        .iter()
        .enumerate()
        .flat_map(|(row, &count)| std::iter::repeat_n(row, count as usize))
        .collect_vec();
    let mut columns = rows
        .columns
        .iter()
        .map(|entries| order.iter().map(|&row| entries[row]).collect_vec())
        .collect_vec();
    columns[column].fill(unit);
    let indices = rows
        .indices
        .iter()
        .map(|entries| order.iter().map(|&row| entries[row]).collect())
        .collect();
    Some(Rows {
        count: order.len(),
        columns,
        indices,
    })
}
