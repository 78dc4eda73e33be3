//! Input files, plain or gzipped.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};
use flate2::read::MultiGzDecoder;

use crate::InputError;
use crate::error::Fault;

const MAX_MEBIBYTES: u64 = 64;
const MAX_BYTES: u64 = MAX_MEBIBYTES << 20;

/// The extension in lower case, looking past `.gz`; empty if there is none.
pub(crate) fn extension(path: &Path) -> String {
    without_gz(path)
        .extension()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase()
}

/// The file's name without its extension and `.gz`.
pub(crate) fn stem(path: &Path) -> String {
    without_gz(path)
        .file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

/// Bytes that do not decode become U+FFFD, which is harmless in a comment and refused in a name.
pub fn read_text(path: &Path) -> Result<String, InputError> {
    read_encoded(path, |_| UTF_8)
}

/// For a format whose files state their own encoding. A byte order mark overrides that.
pub(crate) fn read_encoded(
    path: &Path,
    encoding: fn(&[u8]) -> &'static Encoding,
) -> Result<String, InputError> {
    let refuse = |cause, remedy| Fault::new(cause, remedy).in_file(&path.display().to_string(), "");
    let bytes = read_bytes(path).map_err(|error| {
        let remedy = if is_gzipped(path) && path.is_file() {
            "check that it is a complete gzip file, or drop .gz from its name"
        } else {
            "check the path and the file's permissions"
        };
        refuse(format!("cannot read the file: {error}"), remedy)
    })?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(refuse(
            format!("more than {MAX_MEBIBYTES} MiB of text is not supported"),
            "check that this is the right file, or write its numbers with fewer digits",
        ));
    }
    Ok(encoding(&bytes).decode(&bytes).0.into_owned())
}

/// Stops one byte past the limit.
fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let reader: Box<dyn Read> = if is_gzipped(path) {
        Box::new(MultiGzDecoder::new(file))
    } else {
        Box::new(file)
    };
    let mut bytes = Vec::new();
    reader.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn is_gzipped(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("gz"))
}

fn without_gz(path: &Path) -> &Path {
    match path.file_stem() {
        Some(stem) if is_gzipped(path) => Path::new(stem),
        _ => path,
    }
}
