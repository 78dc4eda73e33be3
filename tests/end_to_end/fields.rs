//! Fields and graphs on the Gibbs fabric, against enumeration.

use bayesfab_model::{Field, read_field, read_network};
use itertools::Itertools;
use rand::{Rng, SeedableRng};
use serde_json::Value;

use crate::support::Workshop;

type Table = (Vec<usize>, Vec<f64>);

fn markov(sizes: &[usize], tables: &[Table]) -> String {
    let list = |items: Vec<String>| format!("{} {}\n", items.len(), items.join(" "));
    let scopes = tables
        .iter()
        .map(|(scope, _)| list(scope.iter().map(usize::to_string).collect()));
    let entries = tables
        .iter()
        .map(|(_, table)| list(table.iter().map(f64::to_string).collect()));
    let sizes = list(sizes.iter().map(usize::to_string).collect());
    format!(
        "MARKOV\n{sizes}{}\n{}",
        tables.len(),
        scopes.chain(entries).join("")
    )
}

fn random_field(sizes: &[usize], scopes: &[&[usize]]) -> String {
    let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(1);
    let table = |scope: &&[usize]| {
        let size: usize = scope.iter().map(|&variable| sizes[variable]).product();
        (
            scope.to_vec(),
            (0..size).map(|_| rng.random_range(0.2..4.0)).collect(),
        )
    };
    markov(sizes, &scopes.iter().map(table).collect_vec())
}

/// Several sizes of variable and of factor, with scopes out of order.
fn mixed() -> String {
    random_field(
        &[2, 3, 2, 4, 1, 2],
        &[
            &[0],
            &[1, 0],
            &[3, 1, 2],
            &[3, 4],
            &[5, 3],
            &[5, 0],
            &[0, 1],
        ],
    )
}

/// An odd ring, which takes three colours.
fn ring() -> String {
    let edges = (0..9).map(|node| [node, (node + 1) % 9]).collect_vec();
    random_field(&[2; 9], &edges.iter().map(|edge| &edge[..]).collect_vec())
}

/// Ten spins that are bound so tightly that a plain chain never turns them over.
fn magnet() -> String {
    let bond = |(a, b)| (vec![a, b], vec![20.0, 1.0, 1.0, 20.0]);
    let bonds = (0..10).tuple_combinations().map(bond);
    markov(
        &[2; 10],
        &bonds.chain([(vec![0], vec![1.0, 4.0])]).collect_vec(),
    )
}

fn workshop_with(name: &str, text: &str) -> Workshop {
    let workshop = Workshop::new();
    workshop.write(name, text);
    workshop
}

fn field(workshop: &Workshop, name: &str) -> Field {
    read_field(&workshop.path(name), None).unwrap().unwrap()
}

fn all_states(field: &Field) -> impl Iterator<Item = Vec<usize>> {
    field
        .names
        .cardinalities()
        .into_iter()
        .map(|count| 0..count)
        .multi_cartesian_product()
}

fn worst_error(field: &Field, observed: &[(usize, usize)], answer: &Value) -> f64 {
    let states = all_states(field).filter(|states| {
        observed
            .iter()
            .all(|&(variable, state)| states[variable] == state)
    });
    let weighted = states
        .map(|states| (field.ln_weight(&states).exp(), states))
        .collect_vec();
    let total: f64 = weighted.iter().map(|(weight, _)| weight).sum();
    let mut worst = 0.0f64;
    for (variable, marginal) in answer["marginals"].as_object().unwrap() {
        for (state, estimate) in marginal.as_object().unwrap() {
            let [variable, state] = [variable, state].map(|name| name.parse::<usize>().unwrap());
            let matching = weighted
                .iter()
                .filter(|(_, states)| states[variable] == state);
            let exact = matching.map(|(weight, _)| weight).sum::<f64>() / total;
            worst = worst.max((estimate.as_f64().unwrap() - exact).abs());
        }
    }
    worst
}

#[test]
fn marginals_are_right_in_both_layouts_and_follow_the_evidence() {
    for (text, options) in [
        (mixed(), ""),
        (mixed(), "--temperatures 4"),
        (ring(), "--temperatures 1"),
    ] {
        let workshop = workshop_with("f.uai", &text);
        let field = field(&workshop, "f.uai");
        let run = |more: &str| {
            workshop.json(&format!(
                "run f.uai --seed 1 --tolerance 0.005 {options} {more}"
            ))
        };
        assert!(worst_error(&field, &[], &run("")) < 0.005);
        let given = run("--observe 0=1 --uai-result f.MAR");
        assert!(worst_error(&field, &[(0, 1)], &given) < 0.005);
        assert!(
            worst_error(&field, &[(0, 0)], &given) > 0.005,
            "the control"
        );
        assert!(
            workshop
                .read("f.MAR")
                .starts_with(&format!("MAR\n{} 2 0 1 ", field.names.variables().len()))
        );
    }
}

#[test]
fn tempering_finds_the_weight_of_each_mode_where_plain_chains_admit_defeat() {
    let workshop = workshop_with("f.uai", &magnet());
    let (field, tempered) = (
        field(&workshop, "f.uai"),
        workshop.json("run f.uai --seed 1 --draws f.csv"),
    );
    let ones = workshop
        .read("f.csv")
        .lines()
        .filter(|line| line.starts_with("1,1,1,"))
        .count();
    assert!((740..860).contains(&ones), "{ones} of 1000");
    assert!(tempered["temperatures"].as_u64() > Some(1));
    assert!(worst_error(&field, &[], &tempered) < 0.01);
    let plain = workshop.bayesfab("run f.uai --seed 1 --temperatures 1 --cycles 2000000 --json");
    assert!(worst_error(&field, &[], &serde_json::from_str(&plain.stdout).unwrap()) > 0.1);
    assert!(plain.failure(3).contains("have not mixed"));
}

#[test]
fn zeros_are_pruned_or_sampled_or_owned_up_to() {
    let never_both = |a, b| (vec![a, b], vec![1.0, 2.0, 3.0, 0.0]);
    let tables = [
        never_both(0, 1),
        never_both(1, 2),
        (vec![3, 2], vec![0.0, 0.0, 1.0, 2.0, 3.0, 1.0]),
    ];
    let workshop = workshop_with("f.uai", &markov(&[2, 2, 2, 3], &tables));
    assert!(
        worst_error(
            &field(&workshop, "f.uai"),
            &[],
            &workshop.json("run f.uai --seed 1")
        ) < 0.01
    );
    assert!(
        workshop
            .bayesfab("run f.uai --observe 0=1 --observe 1=1")
            .failure(2)
            .contains("impossible")
    );
    workshop.write(
        "equal.uai",
        &markov(&[2, 2], &[(vec![0, 1], vec![1.0, 0.0, 0.0, 3.0])]),
    );
    assert!(
        workshop
            .bayesfab("run equal.uai --seed 1")
            .failure(3)
            .contains("zeros")
    );
    let network = [
        (vec![0], vec![0.25, 0.75]),
        (vec![0, 1], vec![1.0, 0.0, 0.0, 1.0]),
    ];
    workshop.write("network.uai", &markov(&[2, 2], &network));
    let drawn = workshop.json("run network.uai --seed 1");
    assert!(worst_error(&field(&workshop, "equal.uai"), &[], &drawn) < 0.01);
}

#[test]
fn the_best_state_is_found_for_fields_graphs_and_networks() {
    let workshop = workshop_with("f.uai", &mixed());
    workshop.write(
        "g.gset",
        "\u{feff}5 6\r\n1 2 1\r\n2 3 2 # heavy\r\n\r\n3 4 1\r\n4 5 1\r\n5 1 1\r\n1 3 -1\r\n",
    );
    let pump = Field::try_from(&read_network(&workshop.path("pump.bif"), None).unwrap()).unwrap();
    for (name, field) in [
        ("f.uai", field(&workshop, "f.uai")),
        ("g.gset", field(&workshop, "g.gset")),
        ("pump.bif", pump),
    ] {
        let best = all_states(&field)
            .map(|states| field.ln_weight(&states))
            .fold(f64::MIN, f64::max);
        let found = &workshop.json(&format!("run {name} --map --seed 1"))["best"];
        assert!(
            (found["log_weight"].as_f64().unwrap() - best).abs() < 1e-9,
            "{name}"
        );
        assert_eq!(found["cut"].as_i64(), field.is_graph.then_some(5));
    }
}

#[test]
fn uai_files_read_as_users_save_them() {
    let bayes = "\u{feff}BAYES # two\r\n2\r\n2 2\r\n2\r\n2 1 0\r\n1 1\r\n\r\n4 0.9 0.1 0.2 0.8\r\n2 0.3 0.7\r\n";
    let workshop = workshop_with("b.uai", bayes);
    let network = read_network(&workshop.path("b.uai"), None).unwrap();
    assert_eq!(network.variables()[0].parents, [1]);
    assert_eq!(network.variables()[0].table, [0.9, 0.1, 0.2, 0.8]);
    workshop.write(
        "huge.uai",
        "MARKOV 1 2 2 1 0 1 0 2 1e400 3e400 2 1e300 1e300",
    );
    let answer = workshop.json("run huge.uai --seed 1");
    assert!((answer["marginals"]["0"]["1"].as_f64().unwrap() - 0.75).abs() < 0.01);
}

#[test]
fn faulty_files_are_refused_at_their_line() {
    let workshop = Workshop::new();
    for (name, text, place, cause) in [
        ("f.uai", "", "1:1", "the file ends"),
        ("f.uai", "FIELD 1 2 0", "1:1", "kind of UAI model"),
        ("f.uai", "MARKOV\n99999999999", "2:1", "not supported"),
        ("f.uai", "MARKOV 1 2 1\n1 1", "2:3", "a variable's index"),
        ("f.uai", "MARKOV 1 2 1\n2 0 0", "2:5", "duplicate"),
        ("f.uai", "MARKOV 1 2 1 1 0\n3 1 1 1", "2:1", "needs 2"),
        ("f.uai", "MARKOV 1 2 1 1 0\n2 1 -1", "2:5", "at least zero"),
        (
            "f.uai",
            "MARKOV 1 2 1 1 0\n2 1 1 7",
            "2:7",
            "follows the last table",
        ),
        ("f.uai", "BAYES 1 2 1 1 0\n2 0.5 0.9", "2:3", "sums to"),
        ("g.gset", "2 2\n1 2 1", "1:3", "announces 2 edges"),
        ("g.gset", "2 1\n0 1 1", "2:1", "a node"),
        ("g.gset", "2 1\n1 2 nan", "2:5", "weight"),
    ] {
        workshop.write(name, text);
        let message = workshop.bayesfab(&format!("run {name}")).failure(2);
        assert!(
            message.contains(&format!("{name}:{place}: ")) && message.contains(cause),
            "{message}"
        );
    }
}

#[test]
fn both_layouts_are_clean_and_match_their_golden_models() {
    for (text, options) in [
        (mixed(), "--board ulx3s-25f --fill 10 --temperatures 3"),
        (ring(), "--board icebreaker --fill 50 --temperatures 1"),
    ] {
        let workshop = workshop_with("f.uai", &text);
        workshop.json(&format!("gen f.uai --out p {options}"));
        workshop.lint("p", "top");
        assert_eq!(workshop.json("verify p")["evidence_sets"], 2);
    }
}
