use itertools::Itertools;
use proptest::prelude::*;
use rand::Rng;

use super::{enumerate, rng, seeded};
use crate::elimination::{WORK_BUDGET, bound, ln_max, ln_sum};
use crate::factor::{LN_ZERO, Reduction, table_size};
use crate::{Bound, Evidence, Factor, Network};

/// Two binary variables that gain `strength` by agreeing.
fn coupling(left: usize, right: usize, strength: f64) -> Factor {
    Factor {
        scope: vec![left, right],
        ln_values: vec![strength, 0.0, 0.0, strength],
    }
}

#[test]
fn variables_in_no_scope_are_not_summed() {
    assert_eq!(
        ln_sum(&[3], &[]),
        Bound {
            ln_value: 0.0,
            exact: true
        }
    );
    assert!((ln_sum(&[2, 7, 2], &[coupling(0, 2, 0.0)]).ln_value - 4f64.ln()).abs() < 1e-15);
}

#[test]
fn extreme_values_neither_underflow_nor_overflow() {
    for scale in [-5000.0, 5000.0] {
        let factors = [vec![scale, 0.0], vec![0.0, scale]].map(|ln_values| Factor {
            scope: vec![0],
            ln_values,
        });
        assert!((ln_sum(&[2], &factors).ln_value - scale - 2f64.ln()).abs() < 1e-12);
        assert_eq!(ln_max(&[2], &factors).ln_value, scale);
    }
}

#[test]
fn a_long_ring_matches_its_closed_form() {
    const LENGTH: usize = 10_000;
    let factors: Vec<_> = (0..LENGTH)
        .map(|index| coupling(index, (index + 1) % LENGTH, 0.5))
        .collect();
    let bound = ln_sum(&[2; LENGTH], &factors);
    assert!(bound.exact);
    assert!((bound.ln_value / (LENGTH as f64 * (0.5f64.exp() + 1.0).ln()) - 1.0).abs() < 1e-14);
}

#[test]
fn a_complete_graph_gets_a_useful_upper_bound() {
    const SIZE: usize = 40;
    const STRENGTH: f64 = 0.05;
    let factors: Vec<_> = (0..SIZE)
        .tuple_combinations()
        .map(|(left, right)| coupling(left, right, STRENGTH))
        .collect();
    let (mut sum, mut ways) = (0.0, 1.0);
    for ones in 0..=SIZE {
        sum += ways * (STRENGTH * (factors.len() - ones * (SIZE - ones)) as f64).exp();
        ways *= (SIZE - ones) as f64 / (ones + 1) as f64;
    }
    let bound = ln_sum(&[2; SIZE], &factors);
    assert!(!bound.exact);
    assert!(
        (1.0..1.1).contains(&(bound.ln_value / sum.ln())),
        "{bound:?} against {}",
        sum.ln()
    );
    assert!((ln_max(&[2; SIZE], &factors).ln_value - STRENGTH * factors.len() as f64).abs() < 1e-8);
}

#[test]
fn unobserved_descendants_cost_nothing_however_wide() {
    let network = Network::random(&mut rng(2), 1000);
    let bound = ln_sum(
        &network.cardinalities(),
        &network.factors(&Evidence::none(&network)),
    );
    assert!(bound.exact && bound.ln_value.abs() < 1e-12, "{bound:?}");
}

/// Every variable is in some scope; scopes may be empty or repeat a variable.
fn random_factors(rng: &mut impl Rng, cardinalities: &[usize]) -> Vec<Factor> {
    let spread = [0.0, 1.0, 5.0, 2000.0][rng.random_range(0..4)];
    let zeros = [0.0, 0.05, 0.2][rng.random_range(0..3)];
    let factor = |index: usize| {
        let mut scope: Vec<_> = (0..rng.random_range(0..4))
            .map(|_| rng.random_range(0..cardinalities.len()))
            .collect();
        scope.extend((index < cardinalities.len()).then_some(index));
        let value = |_| {
            if rng.random_bool(zeros) {
                LN_ZERO
            } else {
                spread * rng.random_range(-1.0..1.0)
            }
        };
        Factor {
            ln_values: (0..table_size(&scope, cardinalities)).map(value).collect(),
            scope,
        }
    };
    (0..cardinalities.len() + 3).map(factor).collect()
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn results_match_or_bound_enumeration(seed: u64, cardinalities in prop::collection::vec(1..5usize, 1..9)) {
        let factors = random_factors(&mut rng(seed), &cardinalities);
        let ln_weights: Vec<_> = enumerate(&cardinalities, &factors).into_iter().map(|(_, ln_weight)| ln_weight).collect();
        let max = ln_weights.iter().copied().fold(LN_ZERO, f64::max);
        let nonzero = ln_weights.iter().filter(|&&ln_weight| ln_weight != LN_ZERO);
        let sum = max + nonzero.map(|ln_weight| (ln_weight - max).exp()).sum::<f64>().ln();
        for (reduction, truth) in [(Reduction::SUM, sum), (Reduction::Max, max)] {
            for budget in [0, 2000, 10_000, WORK_BUDGET] {
                let Bound { ln_value, exact } = bound(&cardinalities, &factors, reduction, budget);
                if exact || budget == WORK_BUDGET {
                    let is_close = truth.is_finite() && (ln_value - truth).abs() <= 1e-12 * truth.abs().max(1.0);
                    prop_assert!(exact && (ln_value == truth || is_close), "{ln_value} is not {truth}");
                } else {
                    prop_assert!(ln_value >= truth, "{ln_value} does not bound {truth}");
                }
            }
        }
    }
}
