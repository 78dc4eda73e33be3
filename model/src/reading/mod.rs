//! What readers of every format share: files, numbers as written, and assembling a network.

mod builder;
pub(crate) mod file;
mod probability;
mod table;

pub(crate) use builder::{Declaration, NetworkBuilder};
pub(crate) use probability::Probability;
pub(crate) use table::TableBuilder;

use crate::error::Span;

/// The name of a variable or state, and where the file gives it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Name<'a> {
    pub text: &'a str,
    pub span: Span,
}
