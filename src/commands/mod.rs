//! One function for each subcommand.

mod answer;
mod board;
mod generate;
mod gibbs;
mod pipeline;
mod project;
mod run;
mod survey;

pub use board::{entropy, flash, serve};
pub use generate::generate;
pub use project::{build, verify};
pub use run::run;
pub use survey::{boards, doctor};
