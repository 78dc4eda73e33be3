//! The Gibbs fabric's compiler, from a field to a program or to cells, and its golden arithmetic.

mod cells;
mod graph;
pub mod golden;
mod program;
mod terms;

pub use cells::flatten;
pub use program::Program;
pub use terms::Scale;
