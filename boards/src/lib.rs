//! FPGA boards as data: their chips, pins, serial bridges, clocks and pin constraints.

mod board;
mod catalogue;
mod chip;
mod clock;
mod constraints;
mod error;
mod file;
mod pll;
mod ports;
mod validate;

pub use board::{Board, IoStandard, Loader, LoaderTarget, Polarity, Signal, UsbBridge};
pub use chip::{Chip, Device, Family};
pub use clock::Clock;
pub use error::{BoardError, Fault};
pub use pll::{Ecp5Pll, Ice40Pll, Pll, PllInstance};
