//! Samplers without a chip: the bit-exact golden model, and the RTL in Verilator.

mod golden;
mod simulator;
mod verify;
mod verilator;
mod virtual_board;

pub use golden::Golden;
pub use simulator::Simulator;
pub use verify::{Verified, verify};
pub use verilator::{Bench, compile};
pub use virtual_board::VirtualBoard;
