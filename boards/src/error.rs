//! Why a board was refused. Every error here is bad input.

use std::io;
use std::path::PathBuf;

use thiserror::Error;

#[derive(Debug, Error)]
pub enum BoardError {
    #[error(
        "the board {name:?} is not supported; did you mean {nearest}?\n\
         help: `bayesfab boards` lists them all, and a path that ends in .toml names your own"
    )]
    Unknown { name: String, nearest: String },

    #[error(
        "cannot read the board file {}: {cause}\n\
         help: give the path of a UTF-8 TOML file, or a name from `bayesfab boards`",
        path.display()
    )]
    Unreadable { path: PathBuf, cause: io::Error },

    #[error("{}:{line}: {cause}\nhelp: {remedy}", path.display())]
    Invalid {
        path: PathBuf,
        line: usize,
        cause: String,
        remedy: String,
    },
}

/// A rule that a [`Board`](crate::Board) breaks.
#[derive(Clone, Debug, PartialEq, Error)]
#[error("the board's `{key}` is wrong: {cause}\nhelp: {remedy}")]
pub struct Fault {
    /// The dotted path of the value at fault, such as `leds.1.pin`.
    pub key: String,
    pub cause: String,
    pub remedy: String,
}

impl Fault {
    pub(crate) fn new(key: &str, cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self {
            key: key.to_owned(),
            cause: cause.into(),
            remedy: remedy.into(),
        }
    }
}

/// The candidate that `typed` most resembles, whatever its case.
pub(crate) fn nearest<'a>(typed: &str, candidates: &[&'a str]) -> &'a str {
    let typed = typed.to_lowercase();
    let likeness =
        |name: &str| strsim::normalized_damerau_levenshtein(&typed, &name.to_lowercase());
    candidates
        .iter()
        .min_by(|a, b| likeness(b).total_cmp(&likeness(a)))
        .expect("there is a candidate")
}
