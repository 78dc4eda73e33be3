//! What each layout computes, bit for bit, with no regard to its pipeline.

mod flat;
mod lanes;

pub use flat::Rings;
pub use lanes::Machine;
