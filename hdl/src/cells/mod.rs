//! Circuits of fixed shape, written in rust-hdl. Each function gives one as a [`Module`].
//!
//! rust-hdl copies expressions into Verilog token by token, so every mix of operators here is
//! bracketed, and every number is a [`Literal`] of the right width.

mod accept;
mod crc;
mod framer;
mod health;
mod lfsr;
mod merge;
mod roulette;
mod run_control;
mod tally;
mod uart;

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex};

use rust_hdl::prelude::*;

pub use accept::accept;
pub use framer::framer;
pub use health::{ENTROPY_SAMPLES, entropy_sampler};
pub use lfsr::{SEED_BITS, lfsr};
pub use merge::{EXPONENT_BITS, merge};
pub use roulette::{LEVEL_BITS, roulette};
pub use run_control::{CYCLE_BITS, run_control};
pub use tally::{COUNTER_BITS, tally};
pub use uart::{uart_period_bits, uart_receiver, uart_transmitter};

use crate::module::PREFIX;
use crate::{Area, Module, Port};

/// The number `VALUE` in `WIDTH` bits. A bare number would be 32 bits wide in Verilog.
struct Literal<const WIDTH: usize, const VALUE: u64>(Constant<Bits<WIDTH>>);

impl<const WIDTH: usize, const VALUE: u64> Literal<WIDTH, VALUE> {
    fn val(&self) -> Bits<WIDTH> {
        self.0.val()
    }
}

impl<const WIDTH: usize, const VALUE: u64> Default for Literal<WIDTH, VALUE> {
    fn default() -> Self {
        Self(Constant::new(VALUE.into()))
    }
}

impl<const WIDTH: usize, const VALUE: u64> Logic for Literal<WIDTH, VALUE> {
    fn update(&mut self) {}
}

impl<const WIDTH: usize, const VALUE: u64> Block for Literal<WIDTH, VALUE> {
    fn connect_all(&mut self) {}

    fn update_all(&mut self) {}

    fn has_changed(&self) -> bool {
        false
    }

    fn accept(&self, name: &str, probe: &mut dyn Probe) {
        self.0.accept(name, probe);
    }
}

/// What rust-hdl cannot tell about a block.
struct Datasheet<'a> {
    name: &'a str,
    about: &'a str,
    /// As Yosys maps it.
    area: Area,
    /// The stages of the pipelined ports.
    stages: &'a [(&'a str, usize)],
}

/// Emits a block once under the datasheet's name, which must tell its variants apart.
fn emit<B: Block>(datasheet: &Datasheet, block: impl FnOnce() -> B) -> Arc<Module> {
    static EMITTED: LazyLock<Mutex<HashMap<String, Arc<Module>>>> = LazyLock::new(Mutex::default);
    let name = format!("{PREFIX}{}", datasheet.name);
    let mut emitted = EMITTED.lock().expect("emitting a cell never panics");
    let module = emitted.entry(name.clone()).or_insert_with(|| {
        let mut block = block();
        block.connect_all();
        let mut defines = ModuleDefines::default();
        block.accept(&name, &mut defines);
        let mut reader = PortReader {
            depth: 0,
            stages: datasheet.stages,
            ports: Vec::new(),
        };
        block.accept(&name, &mut reader);
        let lines: Vec<_> = defines
            .defines()
            .trim()
            .lines()
            .map(|line| line.trim_end().to_owned())
            .collect();
        let verilog = format!("// {}\n{}\n", datasheet.about, lines.join("\n"));
        Arc::new(Module {
            name,
            verilog,
            ports: reader.ports,
            area: datasheet.area,
            children: Vec::new(),
        })
    });
    module.clone()
}

struct PortReader<'a> {
    depth: usize,
    stages: &'a [(&'a str, usize)],
    ports: Vec<Port>,
}

impl Probe for PortReader<'_> {
    fn visit_start_scope(&mut self, _name: &str, _node: &dyn Block) {
        self.depth += 1;
    }

    fn visit_atom(&mut self, name: &str, signal: &dyn Atom) {
        if self.depth == 1 && signal.kind().is_parameter() {
            self.ports.push(Port {
                name: name.into(),
                width: signal.bits(),
                is_input: signal.kind() == AtomKind::InputParameter,
                stage: self
                    .stages
                    .iter()
                    .find(|(port, _)| *port == name)
                    .map(|&(_, stage)| stage),
            });
        }
    }

    fn visit_end_scope(&mut self, _name: &str, _node: &dyn Block) {
        self.depth -= 1;
    }
}

/// Runs a block in rust-hdl's simulator for `$clocks` clocks with its inputs as they are.
#[cfg(test)]
macro_rules! tick {
    ($block:expr, $clocks:expr) => {
        for _ in 0..$clocks {
            for level in [false, true] {
                $block.clock.next = Clock { clk: level };
                assert!(simulate(&mut $block, 100), "the block does not settle");
            }
        }
    };
}
#[cfg(test)]
use tick;
