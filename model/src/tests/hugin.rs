use itertools::Itertools;
use proptest::prelude::*;

use super::damage::{damaged, errors};
use super::{farm, seeded};
use crate::{Format, InputError, Network, parse_network};

const FARM: &str = r#"net { node_size = (80 40); HR_Desc = "50% \"wet\"; }"; }
node Soil { label = "The soil"; states = ("clay" "sand"); }
discrete node Water { states = ("low" "mid" "high"); }
node Crop { states = ("good" "poor"); }
potential (Soil) { data = ( 30 70 ); }
potential (Water |) { data = ( 0.2 0.5 0.3 ); experience = 12; fading = 1; }
potential (Crop | Soil Water) {
  data = (((0.1 0.9) (6 4) (0.35 0.65))  % Soil=clay (
          ((0.05 0.95) (0.45 0.55) (4 1)));
}
"#;

fn parse(text: &str) -> Result<Network, InputError> {
    parse_network("farm.net", text, Format::Hugin)
}

#[test]
fn every_spelling_gives_the_same_network_as_bif() {
    let body = FARM.split_once('\n').unwrap().1;
    let model = "model_nodes = (); model_data = (if (a == 1, \"x\", \"y\")); data";
    for text in [
        FARM.to_owned(),
        FARM.replace('\n', "\r"),
        FARM.replace("potential", "POTENTIAL"),
        FARM.replace("\"clay\" \"sand\"", "clay, sand"),
        FARM.replace(") (", " "),
        FARM.replace("data", model),
        format!("class farm {{ inputs = (); node_size = (1 2);\n{body} }} % end"),
    ] {
        assert_eq!(parse(&text), Ok(farm()), "{text}");
    }
}

#[test]
fn subtypes_name_unlabelled_states_and_an_empty_potential_is_uniform() {
    for (attributes, states) in [
        ("subtype = boolean;", ["false", "true"]),
        ("subtype = number; state_values = (1 2.5);", ["1", "2.5"]),
        (
            r#"states = ("" "big"); subtype = interval; state_values = (-infinity 0 9);"#,
            ["-infinity - 0", "big"],
        ),
        ("states = ([0;1.5[ [1.5;3] );", ["[0;1.5[", "[1.5;3]"]),
        (r#"states = ("" "");"#, ["0", "1"]),
        (r#"states = ("<5%" "a\\\"b");"#, ["<5%", "a\\\"b"]),
    ] {
        let network = parse(&format!("node A {{ {attributes} }} potential (A) {{ }}")).unwrap();
        assert_eq!(network.variables()[0].states, states);
        assert_eq!(network.variables()[0].table, [0.5, 0.5]);
    }
}

#[test]
fn unsupported_nodes() {
    insta::assert_snapshot!(errors(
        parse,
        FARM,
        &[
            ("node Crop", "discrete decision Crop"),
            ("node Crop", "utility Crop"),
            ("node Crop", "continuous node Crop"),
            ("node Crop", "function Crop"),
            ("node Crop", "temporal Before : Soil"),
            ("node Crop", "instance Plot : Field (a = Soil)"),
            ("data = ( 30 70 )", "model_data = ( Distribution (3, 7) )"),
            ("(Crop | Soil", "(Crop Soil |"),
            (FARM, "class a { } class b { }"),
        ]
    ));
}

#[test]
fn faults() {
    insta::assert_snapshot!(errors(
        parse,
        FARM,
        &[
            ("(6 4)", "(0 0)"),
            ("(6 4)", "(6 -4)"),
            ("(6 4) (0.35 0.65)", "(6 4 0.35) (0.65)"),
            ("30 70", "0,3 0,7"),
            ("30 70 );", "30 70 ); data = (1 1);"),
            ("data", "dta"),
            ("\"The soil\";", "\"The soil\""),
            ("\"poor\"", "\"poor"),
            (
                "\"poor\");",
                "\"poor\"); subtype = interval; state_values = (0 1);"
            ),
            ("potential (Soil) { data = ( 30 70 ); }", ""),
        ]
    ));
}

#[test]
fn limits() {
    let declare = |index| format!("node v{index} {{ subtype = boolean; }}\n");
    let parents = (1..60).map(|index| format!("v{index}")).join(" ");
    let huge_table = (0..60).map(declare).join("") + &format!("potential (v0 | {parents}) {{ }}");
    insta::assert_snapshot!(errors(
        parse,
        FARM,
        &[(FARM, &huge_table), ("30", &"(".repeat(10_000))]
    ));
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn damage_never_panics(text in damaged(FARM)) {
        let _ = parse(&text);
    }
}
