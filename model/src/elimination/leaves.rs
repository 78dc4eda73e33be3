//! Eliminates variables that only one factor mentions.
//!
//! An unobserved leaf of a Bayesian network sums to a constant, which no longer ties its parents
//! together. Repeating this leaves only the ancestors of the evidence, often a far narrower graph.

use itertools::Itertools;

use super::mentions;
use crate::Factor;
use crate::factor::Reduction;

/// Logarithms this close differ only by the rounding of a row's sum.
const FLAT: f64 = 8.0 * f64::EPSILON;

/// Returns the logarithms of the scales taken out of the factors.
pub(super) fn peel(
    factors: &mut [Factor],
    reduction: Reduction,
    cardinalities: &[usize],
) -> Vec<f64> {
    let mentions = mentions(factors, cardinalities.len());
    let mut counts: Vec<_> = mentions.iter().map(Vec::len).collect();
    let mut leaves: Vec<_> = counts.iter().positions(|&count| count == 1).collect();
    let mut ln_scales = Vec::new();
    while let Some(leaf) = leaves.pop() {
        let owner = mentions[leaf]
            .iter()
            .find(|&&index| factors[index].scope.contains(&leaf));
        let Some(&owner) = owner else { continue };
        let rest: Vec<_> = factors[owner]
            .scope
            .iter()
            .copied()
            .filter(|&variable| variable != leaf)
            .collect();
        let mut reduced = factors[owner].reduce_to(&rest, reduction, cardinalities);
        ln_scales.push(reduced.take_scale());
        if reduced.ln_values.iter().all(|&ln_value| ln_value >= -FLAT) {
            reduced = Factor::constant(&[], 0.0, cardinalities);
            for variable in rest {
                counts[variable] -= 1;
                match counts[variable] {
                    // No factor is left to sum over this variable's states.
                    0 if reduction == Reduction::SUM => {
                        ln_scales.push((cardinalities[variable] as f64).ln())
                    }
                    1 => leaves.push(variable),
                    _ => {}
                }
            }
        }
        factors[owner] = reduced;
    }
    ln_scales
}
