use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;

use super::{FARM, farm};
use crate::{Format, Network, read_network};

fn read(name: &str, bytes: &[u8], format: Option<Format>) -> Result<Network, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, bytes).unwrap();
    read_network(&path, format).map_err(|error| error.to_string())
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn the_extension_or_an_override_chooses_the_format() {
    let text = FARM.as_bytes();
    assert_eq!(read("farm.BIF", text, None), Ok(farm()));
    assert_eq!(read("farm.bif.GZ", &gzip(text), None), Ok(farm()));
    assert_eq!(
        read("farm.net", text, Some("Bif".parse().unwrap())),
        Ok(farm())
    );
    assert!(
        read("farm.dne.gz", text, None)
            .unwrap_err()
            .contains("`dne` is not a supported model format")
    );
    assert!(
        read("farm", text, None)
            .unwrap_err()
            .contains("--format bif")
    );
}

#[test]
fn a_cut_or_oversized_gzip_is_refused() {
    let whole = gzip(FARM.as_bytes());
    assert!(
        read("farm.bif.gz", &whole[..whole.len() - 4], None)
            .unwrap_err()
            .contains("complete gzip file")
    );
    let huge = gzip(&[b' '; 1 << 20]).repeat(1000);
    assert!(
        read("farm.bif.gz", &huge, None)
            .unwrap_err()
            .contains("more than 64 MiB")
    );
}

#[test]
fn other_encodings_matter_only_in_names() {
    assert_eq!(
        read(
            "farm.bif",
            &[b"// caf\xe9\n", FARM.as_bytes()].concat(),
            None
        ),
        Ok(farm())
    );
    let latin1 = b"variable caf\xe9 { type discrete [1] { a }; }";
    assert!(
        read("farm.bif", latin1, None)
            .unwrap_err()
            .contains("not UTF-8")
    );
}
