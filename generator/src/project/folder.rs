//! Replaces a project's generated files without touching anybody's work.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Component, Path};

use anyhow::{Context, Result};
use bayesfab_model::InputError;
use sha2::{Digest, Sha256};

const SEAL: &str = "# Written by bayesfab, which keeps it up to date. Checksum of the rest: ";

pub(super) fn read(path: &Path) -> Result<String, InputError> {
    fs::read_to_string(path)
        .map_err(|error| InputError::new(format!("cannot read {}: {error}", path.display())))
}

/// Line ends and a byte-order mark do not count, since editors and version control change them.
pub(super) fn checksum(text: &str) -> String {
    let mut digest = Sha256::new();
    text.trim_start_matches('\u{feff}')
        .lines()
        .for_each(|line| digest.update(format!("{line}\n")));
    format!("{:x}", digest.finalize())[..16].into()
}

/// The manifest cannot list its own checksum, so it carries it in its first line.
pub(super) fn seal(text: &str) -> String {
    format!("{SEAL}{}\n{text}", checksum(text))
}

fn is_sealed(text: &str) -> bool {
    text.split_once('\n').is_some_and(|(first, rest)| {
        first
            .trim_end()
            .ends_with(&format!("{SEAL}{}", checksum(rest)))
    })
}

/// Whether something lies at `path` that `is_known` does not recognise.
fn is_foreign(path: &Path, is_known: impl Fn(&str) -> bool) -> bool {
    path.symlink_metadata().is_ok() && !fs::read_to_string(path).is_ok_and(|text| is_known(&text))
}

pub(super) fn edited(
    dir: &Path,
    recorded: &BTreeMap<String, String>,
    manifest: &str,
) -> Vec<String> {
    let changed = recorded
        .iter()
        .filter(|(name, sum)| is_foreign(&dir.join(name), |text| checksum(text) == **sum));
    let manifest = is_foreign(&dir.join(manifest), is_sealed).then(|| manifest.to_owned());
    changed
        .map(|(name, _)| name.clone())
        .chain(manifest)
        .collect()
}

/// Writes `files` and then the manifest, and removes what is `recorded` but no longer generated.
pub(super) fn replace(
    dir: &Path,
    recorded: &BTreeMap<String, String>,
    files: &BTreeMap<String, String>,
    manifest: (&str, &str),
) -> Result<()> {
    let is_as_recorded = |name: &str, text: &str| recorded.get(name) == Some(&checksum(text));
    let clashes = files.iter().filter(|(name, new)| {
        is_foreign(&dir.join(name), |text| {
            is_as_recorded(name, text) || checksum(text) == checksum(new)
        })
    });
    let mut clashes: Vec<_> = clashes.map(|(name, _)| name.as_str()).collect();
    clashes.extend(
        is_foreign(&dir.join(manifest.0), |text| {
            is_sealed(text) || text == manifest.1
        })
        .then_some(manifest.0),
    );
    if !clashes.is_empty() {
        return Err(InputError::new(format!(
            "{} holds files that were added or edited by hand: {}\nhelp: move them away, or choose another folder with `--out`",
            dir.display(),
            clashes.join(", ")
        ))
        .into());
    }
    for name in recorded.keys().filter(|name| !files.contains_key(*name)) {
        let is_inside = Path::new(name)
            .components()
            .all(|part| matches!(part, Component::Normal(_)));
        let path = dir.join(name);
        if is_inside && fs::read_to_string(&path).is_ok_and(|text| is_as_recorded(name, &text)) {
            fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
        }
    }
    for (name, text) in files
        .iter()
        .map(|(name, text)| (name.as_str(), text.as_str()))
        .chain([manifest])
    {
        let path = dir.join(name);
        write(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}

/// An interrupted write leaves the old file, and an unchanged file keeps its time.
fn write(path: &Path, text: &str) -> std::io::Result<()> {
    if fs::read(path).is_ok_and(|old| old == text.as_bytes()) {
        return Ok(());
    }
    fs::create_dir_all(path.parent().expect("a file lies in a folder"))?;
    let partial = path.with_added_extension("bayesfab-partial");
    fs::write(&partial, text)?;
    fs::rename(partial, path)
}
