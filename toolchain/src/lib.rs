//! The external tools: finding them, building a bitstream with them, and loading it.

mod flash;
mod flow;
mod freshness;
mod implement;
mod make;
mod options;
mod report;
mod tools;
mod transcript;

pub use flash::{Storage, Written, flash};
pub use flow::{Flow, bitstream_path};
pub use implement::{Outcome, implement};
pub use options::{Placer, Router};
pub use report::{Report, Usage};
pub use tools::{Found, Tool, ToolStatus, doctor, require};
