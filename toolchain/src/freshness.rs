//! Whether a bitstream still belongs to its project's sources.

use std::fs;
use std::path::Path;

use anyhow::{Result, anyhow};
use sha2::{Digest, Sha256};

/// The Makefile's `sha256sum` listing of the bitstream and all that went into it.
pub(crate) const RECORD: &str = "build/bitstream.sha256";

/// Compares contents rather than times, which copying a folder scrambles.
pub(crate) fn check(dir: &Path, bitstream: &str) -> Result<()> {
    let refuse = |cause: &str| {
        let (path, dir) = (dir.join(bitstream), dir.display());
        Err(anyhow!(
            "the bitstream {} {cause}; run `bayesfab build {dir}`",
            path.display()
        ))
    };
    if !dir.join(bitstream).is_file() {
        return refuse("is missing");
    }
    let record = fs::read_to_string(dir.join(RECORD)).unwrap_or_default();
    let entries: Vec<_> = record
        .lines()
        .filter_map(|line| line.split_once("  "))
        .collect();
    if !entries.iter().any(|&(_, file)| file == bitstream) {
        return refuse("has no record of its sources");
    }
    let changed = entries.into_iter().find(|&(digest, file)| {
        !fs::read(dir.join(file))
            .is_ok_and(|bytes| format!("{:x}", Sha256::digest(bytes)) == digest)
    });
    match changed {
        None => Ok(()),
        Some((_, file)) if file == bitstream => refuse("has changed since it was built"),
        Some((_, file)) => refuse(&format!("is older than its sources: {file} has changed")),
    }
}
