use itertools::Itertools;
use proptest::prelude::*;

use super::{farm, rng, seeded};
use crate::{Network, Variable};

#[test]
fn faulty_variables_are_refused() {
    let edits: [fn(&mut Variable); 7] = [
        |soil| soil.parents = vec![3],
        |soil| soil.table = vec![1.0],
        |soil| soil.table = vec![0.3, 0.69],
        |soil| soil.table = vec![f64::NAN, 1.0],
        |soil| soil.states.clear(),
        |soil| soil.name = "two\nlines".to_owned(),
        |soil| (soil.parents, soil.table) = (vec![0], vec![0.5; 4]),
    ];
    let errors = edits.map(|edit| {
        let mut variables = farm().variables().to_vec();
        edit(&mut variables[0]);
        Network::new("farm".to_owned(), variables).unwrap_err()
    });
    insta::assert_snapshot!(errors.iter().join("\n\n"));
}

#[test]
fn deserialising_checks_the_network() {
    let json = serde_json::to_string(&farm())
        .unwrap()
        .replace("0.7", "0.8");
    assert!(
        serde_json::from_str::<Network>(&json)
            .unwrap_err()
            .to_string()
            .contains("sums to 1.1")
    );
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn serde_keeps_every_bit(seed: u64) {
        let network = Network::random(&mut rng(seed), 8);
        let json = serde_json::to_string(&network).unwrap();
        prop_assert_eq!(serde_json::from_str::<Network>(&json).unwrap(), network);
    }

    #[test]
    fn parents_come_before_children(seed: u64) {
        let network = Network::random(&mut rng(seed), 12);
        let order = network.topological_order();
        prop_assert!(order.iter().copied().sorted().eq(0..12));
        for (turn, &variable) in order.iter().enumerate() {
            prop_assert!(network.variables()[variable].parents.iter().all(|parent| order[..turn].contains(parent)));
        }
    }
}
