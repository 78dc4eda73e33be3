use proptest::prelude::*;
use rand::Rng;

use super::{enumerate, farm, rng, seeded};
use crate::elimination::ln_sum;
use crate::{Evidence, Network, Variable, check_possible, exact};

#[test]
fn the_posterior_follows_bayes_rule() {
    let mut evidence = Evidence::none(&farm());
    evidence.set(2, 0);
    let marginals = exact::marginals(&farm(), &evidence).unwrap();
    assert!((marginals[0][0] - 0.1275 / 0.46).abs() < 1e-14);
    assert_eq!(marginals[2], [1.0, 0.0]);
}

/// Three coins, whether each pair of them differs, and a bystander.
fn coins() -> Network {
    let variable = |name: &str, parents: &[usize]| Variable {
        name: name.to_owned(),
        states: vec!["no".to_owned(), "yes".to_owned()],
        parents: parents.to_vec(),
        table: if parents.is_empty() {
            vec![0.5; 2]
        } else {
            vec![1.0, 0.0, 0.0, 1.0, 0.0, 1.0, 1.0, 0.0]
        },
    };
    let roots = ["A", "B", "C", "Rain"].map(|name| variable(name, &[]));
    let pairs = [
        variable("AB", &[0, 1]),
        variable("BC", &[1, 2]),
        variable("AC", &[0, 2]),
    ];
    Network::new("coins".to_owned(), roots.into_iter().chain(pairs).collect()).unwrap()
}

#[test]
fn impossible_evidence_names_only_the_conflict() {
    let network = coins();
    let refusal = |observations: [&str; 4]| {
        let mut evidence = Evidence::none(&network);
        for observation in observations {
            evidence.observe(&network, observation).unwrap();
        }
        check_possible(&network, &evidence).unwrap_err()
    };
    let by_propagation = refusal(["A=no", "B=no", "Rain=yes", "AB=yes"]);
    let by_elimination = refusal(["Rain=yes", "AB=yes", "BC=yes", "AC=yes"]);
    insta::assert_snapshot!(format!("{by_propagation}\n\n{by_elimination}"));
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn inference_agrees_with_enumeration(seed: u64, size in 1..8usize) {
        let mut rng = rng(seed);
        let network = Network::random(&mut rng, size);
        let cardinalities = network.cardinalities();
        let mut evidence = Evidence::none(&network);
        for (variable, &count) in cardinalities.iter().enumerate() {
            if rng.random_bool(0.3) {
                evidence.set(variable, rng.random_range(0..count));
            }
        }
        let mut joint = enumerate(&cardinalities, &network.factors(&Evidence::none(&network)));
        joint.retain(|(states, _)| evidence.iter().all(|(variable, state)| states[variable] == state));
        let total: f64 = joint.iter().map(|(_, ln_weight)| ln_weight.exp()).sum();

        let marginals = exact::marginals(&network, &evidence);
        prop_assert_eq!(marginals.is_some(), total > 0.0);
        prop_assert_eq!(check_possible(&network, &evidence).is_ok(), total > 0.0);
        let sum = ln_sum(&cardinalities, &network.factors(&evidence)).ln_value.exp();
        prop_assert!((sum - total).abs() <= 1e-12 * total);
        for (variable, marginal) in marginals.iter().flatten().enumerate() {
            for (state, probability) in marginal.iter().enumerate() {
                let matching = joint.iter().filter(|(states, _)| states[variable] == state);
                let expected = matching.map(|(_, ln_weight)| ln_weight.exp()).sum::<f64>() / total;
                prop_assert!((probability - expected).abs() <= 1e-12 * expected);
            }
        }
    }
}
