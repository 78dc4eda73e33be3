//! Compiles a density and a way of sampling it into a program for the lanes.

mod assemble;
mod code;
mod exercises;
mod form;
mod kernels;
mod lower;
mod moments;
mod repeats;
mod schedule;
mod variates;

pub use assemble::Program;
pub use exercises::exercises;
pub use kernels::{Chains, Kernel, Moves};
pub use lower::Algebra;
pub use moments::Moments;
