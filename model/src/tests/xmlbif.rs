use itertools::Itertools;
use proptest::prelude::*;

use super::damage::{damaged, errors};
use super::{farm, seeded};
use crate::{Format, InputError, Network, parse_network, read_network};

const FARM: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE BIF [ <!ELEMENT BIF ( NETWORK )*> ]>
<BIF VERSION="0.3"><NETWORK>
<NAME>farm</NAME>
<VARIABLE TYPE="nature"><NAME>Soil</NAME>
  <OUTCOME>clay</OUTCOME><OUTCOME>sand</OUTCOME><PROPERTY>at = (1, 2)</PROPERTY></VARIABLE>
<VARIABLE><NAME>Water</NAME>
  <OUTCOME>low</OUTCOME><OUTCOME>mid</OUTCOME><OUTCOME>high</OUTCOME></VARIABLE>
<VARIABLE><NAME>Crop</NAME><OUTCOME>good</OUTCOME><OUTCOME>poor</OUTCOME></VARIABLE>
<DEFINITION><FOR>Soil</FOR><TABLE>0.3 0.7</TABLE></DEFINITION>
<DEFINITION><FOR>Water</FOR><TABLE>0.2 0.5 0.3</TABLE></DEFINITION>
<DEFINITION><FOR>Crop</FOR><GIVEN>Soil</GIVEN><GIVEN>Water</GIVEN><TABLE>
  0.1 0.9 0.6 0.4 0.35 0.65 <!-- sand -->
  0.05 0.95 0.45 0.55 0.8 0.2
</TABLE></DEFINITION>
</NETWORK></BIF>
"#;
const DTD: &str = "<!ELEMENT BIF ( NETWORK )*>";

fn parse(text: &str) -> Result<Network, InputError> {
    parse_network("farm.xml", text, Format::XmlBif)
}

fn with_entities(declarations: &str) -> String {
    FARM.replace(DTD, declarations).replace("clay", "&e0;")
}

#[test]
fn every_spelling_gives_the_same_network_as_bif() {
    let spellings = [
        FARM.to_owned(),
        format!("\n {}", FARM.replace('\n', "\r\n")),
        FARM.replace("OUTCOME", "outcome").replace("BIF", "Bif"),
        FARM.replace("<NAME>farm</NAME>", "<NAME/><PROPERTY>a & b</PROPERTY>"),
        FARM.replace("clay", "\n c&#108;<!-- -->a<![CDATA[y]]> "),
        with_entities("<!-- <!ENTITY e0 'no'> --><!ENTITY e0 'c&e1;'><!ENTITY e1 \"lay\">"),
    ];
    for text in spellings {
        assert_eq!(parse(&text), Ok(farm()), "{text}");
    }
}

#[test]
fn the_declaration_chooses_the_encoding() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("farm.XMLBIF");
    let first_state = |bytes: &[u8]| {
        std::fs::write(&path, bytes).unwrap();
        read_network(&path, None).map(|network| network.variables()[0].states[0].clone())
    };
    let declaring = |label| FARM.replace("UTF-8", label).replace("clay", "lö&amp;ß");
    let latin1 = |text: String| text.chars().map(|c| c as u8).collect_vec();
    let utf16 = format!("\u{feff}{}", declaring("UTF-16"));
    for bytes in [
        latin1(declaring("ISO-8859-1")),
        declaring("US-ASCII").into_bytes(),
        utf16.encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ] {
        assert_eq!(first_state(&bytes).unwrap(), "lö&ß");
    }
    assert!(first_state(&latin1(declaring("UTF-8"))).is_err());
}

#[test]
fn faults() {
    insta::assert_snapshot!(errors(
        parse,
        FARM,
        &[
            ("nature", "decision"),
            ("0.45 0.55", "0.45 0,55"),
            ("0.45 0.55", "0.45 0.35"),
            ("0.3 0.7", "0.3"),
            ("<GIVEN>Water", "<GIVEN>water"),
            ("<FOR>Soil</FOR>", ""),
            ("<DEFINITION>", "<PROBABILITY/><DEFINITION>"),
            ("clay", "cl<b>a</b>y"),
            ("</NETWORK>", "</NETWORK><NETWORK/>"),
            ("</NETWORK></BIF>", ""),
            ("</TABLE>", "</TABEL>"),
            (FARM, "<smile/>"),
        ]
    ));
}

#[test]
fn limits() {
    let tenfold = |level| {
        format!(
            "<!ENTITY e{level} '{}'>",
            format!("&e{};", level + 1).repeat(10)
        )
    };
    let laughs = (0..12).map(tenfold).join("") + "<!ENTITY e12 'ha'>";
    insta::assert_snapshot!(errors(
        parse,
        FARM,
        &[
            (FARM, &with_entities(&laughs)),
            (FARM, &with_entities("<!ENTITY e0 '&e0;'>")),
            (FARM, &with_entities("<!ENTITY e0 SYSTEM 'soil.txt'>")),
            ("clay", &"<a>".repeat(10_000)),
        ]
    ));
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn damage_never_panics(text in damaged(&with_entities("<!ENTITY e0 'clay'>"))) {
        let _ = parse(&text);
    }
}
