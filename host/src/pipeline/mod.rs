//! Runs on the pipeline engine.

mod batch;
mod compare;

pub use batch::{Batch, Loaded};
pub use compare::Trial;
