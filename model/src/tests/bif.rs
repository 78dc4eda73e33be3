use std::fmt::Write;

use proptest::prelude::*;

use super::{FARM, farm, parse, rng, seeded};
use crate::Network;

#[test]
fn reads_rows_with_the_first_parent_slowest() {
    let network = farm();
    let crop = &network.variables()[2];
    assert_eq!(network.name(), "farm");
    assert_eq!(crop.parents, [0, 1]);
    assert_eq!(
        crop.table,
        [
            0.1, 0.9, 0.6, 0.4, 0.35, 0.65, 0.05, 0.95, 0.45, 0.55, 0.8, 0.2
        ]
    );
}

#[test]
fn reads_the_javabayes_dialect() {
    let text = r#"// A farm
        network "farm" { property "credal-set; none" ; }
        variable "Soil" { //2 values
            type discrete[2] { "clay" "sand" };
            property "position = (73, 165)" ;
        }
        variable Water{ property url = http://example.org/{a} ; type discrete[3] { low mid high }; }
        variable "Crop" { type discrete[2] {"good""poor"}; }
        probability ( "Soil" ) { table 0.3 0.7 ; }
        probability ( Water ) { default .2 5e-1 3.0E-01/* the rest */; }
        probability ( "Crop" Soil Water ) {
            property source = survey;
            table 0.1 0.6 0.35 0.05 0.45 0.8
                  0.9 0.4 0.65 0.95 0.55 0.2 ;
        }"#;
    assert_eq!(parse(text).unwrap(), farm());
}

#[test]
fn layout_does_not_matter() {
    let (declarations, tables) = FARM.split_at(FARM.find("probability").unwrap());
    let first_row = "  (clay, low) 0.1, 0.9;\n";
    for text in [
        format!("\u{feff}{}", FARM.replace('\n', " // note\r\n")),
        format!("{tables}{declarations}"),
        FARM.replace('\n', ""),
        FARM.replace(',', " "),
        FARM.replace("network farm {\n}", ""),
        FARM.replace("variable", "VARIABLE")
            .replace("table", "Table"),
        FARM.replace(first_row, "")
            .replace("0.8, 0.2;", &format!("0.8, 0.2;{first_row}")),
        FARM.replace("(sand, low)", "default"),
    ] {
        assert_eq!(parse(&text), Ok(farm()), "{text}");
    }
}

#[test]
fn reads_odd_unquoted_names() {
    for name in [
        "<3", ">=8.5", "on/auto", "12+", "0", "雨", "very wet", "table", "f(x)", "(0_5]", "[0_5)",
        "it's",
    ] {
        for (old, variable, state) in [("sand", 0, 1), ("mid", 1, 1)] {
            let network = parse(&FARM.replace(old, name)).unwrap();
            assert_eq!(network.variables()[variable].states[state], name);
            assert_eq!(network.variables()[2], farm().variables()[2]);
        }
        let network = parse(&FARM.replace("Water", name)).unwrap();
        assert_eq!(network.find_variable(name), Ok(1));
    }
}

#[test]
fn quoted_names_may_hold_any_symbol() {
    let name = "(0, 2]; {a|b} // c";
    let network = parse(&FARM.replace("mid", &format!("\"{name}\""))).unwrap();
    assert_eq!(network.variables()[1].states[1], name);
}

#[test]
fn rounding_is_judged_by_the_digits_written() {
    let water = |row| {
        parse(&FARM.replace("0.2, 0.5, 0.3", row))
            .map(|network| network.variables()[1].table.clone())
    };
    for row in [
        "0.33, 0.33, 0.33",
        "0.3334, 0.3334, 0.3334",
        "33e-2, 33e-2, 33e-2",
        "0.33333334, 0.33333334, 0.33333334",
    ] {
        assert!(
            water(row)
                .unwrap()
                .iter()
                .all(|value| (value - 1.0 / 3.0).abs() < 1e-15)
        );
    }
    for row in [
        "0.3, 0.3, 0.3",
        "0.3300, 0.3300, 0.3300",
        "0.5, 0.3, 0.18",
        "0.99, 0, 0.0",
        "0, 0, 0",
        "20, 50, 30",
    ] {
        assert!(
            water(row).unwrap_err().to_string().contains("sums to"),
            "{row}"
        );
    }
}

#[test]
fn a_deep_chain_needs_no_stack() {
    const LENGTH: usize = 30_000;
    let mut text = String::new();
    for index in 0..LENGTH {
        let parent = if index + 1 < LENGTH {
            format!("| v{}", index + 1)
        } else {
            String::new()
        };
        writeln!(
            text,
            "variable v{index} {{ type discrete [2] {{ a, b }}; }}"
        )
        .unwrap();
        writeln!(
            text,
            "probability (v{index} {parent}) {{ default 0.5, 0.5; }}"
        )
        .unwrap();
    }
    assert!(
        parse(&text)
            .unwrap()
            .topological_order()
            .iter()
            .copied()
            .eq((0..LENGTH).rev())
    );
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn written_networks_read_back_exactly(seed: u64, size in 1..10usize) {
        let network = Network::random(&mut rng(seed), size);
        prop_assert_eq!(parse(&network.to_bif()), Ok(network));
    }

    #[test]
    fn damaged_files_never_panic(
        edits in prop::collection::vec((0..FARM.len(), 0..12usize, r#"[(){}\[\],;|"/*\n\r\t 0-9e.é雨\x00\u{301}-]{0,4}|.{0,90}"#), 1..4),
    ) {
        let mut text: Vec<char> = FARM.chars().collect();
        for (at, removed, inserted) in edits {
            text.splice(at.min(text.len())..(at + removed).min(text.len()), inserted.chars());
        }
        if let Err(error) = parse(&String::from_iter(text)) {
            prop_assert!(error.to_string().starts_with("farm.bif"));
        }
    }
}
