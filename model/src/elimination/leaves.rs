//! Eliminates variables that only one factor mentions.
//!
//! An unobserved leaf of a Bayesian network sums to a constant, which no longer ties its parents
//! together. Repeating this leaves only the ancestors of the evidence, often a far narrower graph.

use super::mentions;
use crate::Factor;
use crate::factor::Reduction;

/// Logarithms this close differ only by the rounding of a row's sum.
const FLAT: f64 = 8.0 * f64::EPSILON;

/// Takes factors whose largest value is 1, and returns the logarithms of the scales taken out.
pub(super) fn peel(
    factors: &mut [Factor],
    reduction: Reduction,
    cardinalities: &[usize],
) -> Vec<f64> {
    let mentions = mentions(factors, cardinalities.len());
    let mut counts: Vec<_> = mentions.iter().map(Vec::len).collect();
    let mut ln_scales = Vec::new();
    let mut pending: Vec<_> = (0..factors.len()).collect();
    while let Some(index) = pending.pop() {
        let factor = &mut factors[index];
        let shared: Vec<_> = factor
            .scope
            .iter()
            .copied()
            .filter(|&variable| counts[variable] > 1)
            .collect();
        if shared.len() < factor.scope.len() {
            *factor = factor.reduce_to(&shared, reduction, cardinalities);
            ln_scales.push(factor.take_scale());
        }
        if factor.ln_values.iter().all(|&ln_value| ln_value >= -FLAT) {
            *factor = Factor::constant(&[], 0.0, cardinalities);
            for variable in shared {
                counts[variable] -= 1;
                if counts[variable] == 1 {
                    pending.extend(&mentions[variable]);
                }
            }
        }
    }
    ln_scales
}
