//! Elaborates a design into modules. From the outside in:
//!
//! `top` (a board's pins) or `core` (Wishbone) holds the `sampler` (registers and run control),
//! which holds `group`s (an arbiter and counters), which hold `block`s of lanes.

mod block;
mod core;
mod counters;
mod draws;
pub(crate) mod gibbs;
mod group;
pub(crate) mod pipeline;
mod randomness;
mod sampler;
mod top;
mod tournament;
mod weights;

use bayesfab_design::{Design, Fabric, Form, Storage};
use bayesfab_hdl::{self as hdl, Netlist, Target, Wire};

pub(crate) use self::core::core;
pub(crate) use top::top;
pub(crate) use tournament::MATCH_LATENCY;
pub(crate) use weights::{add_up, table_latency};

/// Clocks from an address to its word, at the most. The framer and the Wishbone port wait this long.
const READ_LATENCY: usize = 20;

#[derive(Clone, Copy)]
pub(crate) struct Elaborator<'a> {
    pub design: &'a Design,
    pub target: Target,
}

impl<'a> Elaborator<'a> {
    fn fabric(&self) -> &'a Fabric {
        &self.design.fabric
    }

    /// The variable's name for use in a signal's, which the netlist makes legal.
    fn name(&self, variable: usize) -> String {
        let name = &self.design.network.variables()[variable].name;
        let legible = name.chars().any(|letter| letter.is_ascii_alphanumeric());
        if legible {
            name.chars().take(48).collect()
        } else {
            format!("variable{variable}")
        }
    }
}

/// A register on the way across a large chip. An iCE40 is too small and slow to need one.
fn relay(netlist: &mut Netlist, name: &str, wire: &Wire) -> Wire {
    match netlist.target() {
        Target::Ecp5 => netlist.register(name, wire),
        Target::Ice40 => netlist.wire(name, wire),
    }
}

/// An input port and its relay.
fn relayed_input(netlist: &mut Netlist, name: &str, width: usize) -> Wire {
    let input = netlist.input(&format!("i_{name}"), width);
    relay(netlist, name, &input)
}

pub(crate) fn storage(storage: Storage) -> hdl::Storage {
    match storage {
        Storage::Luts => hdl::Storage::Luts,
        Storage::BlockRam => hdl::Storage::BlockRam,
    }
}

pub(crate) fn form(form: Form) -> hdl::DrawForm {
    match form {
        Form::Direct => hdl::DrawForm::Direct,
        Form::Thresholds(place) => hdl::DrawForm::Thresholds(storage(place)),
    }
}

pub(crate) fn widened(words: &[u32]) -> Vec<u64> {
    words.iter().map(|&word| word.into()).collect()
}
