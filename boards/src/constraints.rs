//! Pin constraints, from the templates in `constraints/`.

use askama::Template;

use crate::ports::{Port, Pull};
use crate::{Board, Family};

#[derive(Template)]
#[template(path = "ecp5.lpf", config = "src/askama.toml", escape = "none")]
struct Lpf<'a> {
    board: &'a Board,
    ports: Vec<Port<'a>>,
}

#[derive(Template)]
#[template(path = "ice40.pcf", config = "src/askama.toml", escape = "none")]
struct Pcf<'a> {
    board: &'a Board,
    ports: Vec<Port<'a>>,
}

impl Board {
    /// The name and text of the constraints file.
    ///
    /// The top module's ports are the scalars `i_oscillator`, `i_uart`, `o_uart`, `o_led0`…,
    /// `i_button`, `o_high0`… and `i_pulled0`…, as far as the board has them.
    pub fn constraints(&self) -> (String, String) {
        let (board, ports) = (self, self.ports());
        match self.chip().family {
            Family::Ecp5 => ("top.lpf".to_owned(), Lpf { board, ports }.to_string()),
            Family::Ice40 => ("top.pcf".to_owned(), Pcf { board, ports }.to_string()),
        }
    }
}
