//! What surrounds a core's Verilog: C headers, a testbench and a FuseSoC description.

use askama::Template;
use bayesfab_design::bus::{self, Write, status};
use bayesfab_design::{Design, Fabric, Quantity};
use itertools::Itertools;

/// A query with the golden model's answer, for a core's testbench.
pub struct Example {
    pub evidence: String,
    pub setup: Vec<Write>,
    pub seed: Vec<u8>,
    pub cycles: u32,
    pub counters: Vec<u32>,
    pub last_draw: Vec<u32>,
}

#[derive(Template)]
#[template(path = "core/bayesfab.h", escape = "none")]
struct Registers {
    constants: Vec<(&'static str, u32, &'static str)>,
    variables: Vec<Variable>,
}

/// Names are C string literals.
struct Variable {
    name: String,
    states: Vec<String>,
    counter: usize,
    draw_offset: usize,
    draw_bits: usize,
}

#[derive(Template)]
#[template(path = "core/query.h", escape = "none")]
struct Query<'a> {
    evidence: String,
    example: &'a Example,
}

#[derive(Template)]
#[template(path = "core/Makefile", escape = "none")]
struct Makefile<'a> {
    sources: &'a [String],
}

#[derive(Template)]
#[template(path = "core/bayesfab.core", escape = "none")]
struct FuseSoc<'a> {
    hash: String,
    sources: &'a [String],
}

#[derive(Template)]
#[template(path = "core/README.md", escape = "none")]
struct Readme<'a> {
    fabric: &'a Fabric,
}

pub(super) fn generate(
    design: &Design,
    example: &Example,
    sources: &[String],
) -> [(String, String); 6] {
    let registers = Registers {
        constants: constants(design),
        variables: variables(design),
    };
    [
        ("include/bayesfab.h", registers.to_string()),
        (
            "include/query.h",
            Query {
                evidence: literal(&example.evidence),
                example,
            }
            .to_string(),
        ),
        (
            "sim/testbench.cpp",
            include_str!("../../templates/core/testbench.cpp").into(),
        ),
        ("Makefile", Makefile { sources }.to_string()),
        (
            "bayesfab.core",
            FuseSoc {
                hash: format!("design_{:08x}", design.hash()),
                sources,
            }
            .to_string(),
        ),
        (
            "README.md",
            Readme {
                fabric: &design.fabric,
            }
            .to_string(),
        ),
    ]
    .map(|(name, text)| (name.into(), text))
}

fn constants(design: &Design) -> Vec<(&'static str, u32, &'static str)> {
    let fabric = &design.fabric;
    vec![
        ("VERSION", bus::VERSION, "Reads BAYESFAB_VERSION_VALUE."),
        ("HASH", bus::HASH, "Reads BAYESFAB_HASH_VALUE."),
        ("STATUS", bus::STATUS, "Reads the BAYESFAB_STATUS_ bits."),
        (
            "CYCLES",
            bus::CYCLES,
            "Reads the clocks that the last run took.",
        ),
        (
            "COUNTERS",
            bus::COUNTERS,
            "The first weighted count. Counts are valid while the core is not busy.",
        ),
        (
            "START",
            bus::START,
            "Write a number of clocks, to clear the counters and run for that long.",
        ),
        (
            "SEED",
            bus::SEED,
            "Write one random byte at a time. This also restarts the chain.",
        ),
        ("DRAW", bus::DRAW, "The first word of the chain's state."),
        (
            "SCALE",
            bus::SCALE,
            "Write a signed number: one less halves every count.",
        ),
        (
            "EVIDENCE",
            bus::EVIDENCE,
            "The first observable variable's evidence. The tables must change with it.",
        ),
        (
            "TABLES",
            bus::TABLES,
            "The first word of the tables of log-weights.",
        ),
        ("STATUS_BUSY", status::BUSY, "A run is under way."),
        (
            "STATUS_OVERFLOW",
            status::OVERFLOW,
            "A counter wrapped, so the counts are wrong.",
        ),
        (
            "STATUS_TOO_HEAVY",
            status::TOO_HEAVY,
            "A weight was too heavy to count, so counts and draws are wrong.",
        ),
        (
            "STATUS_CHAIN_STARTED",
            status::CHAIN_STARTED,
            "The chain has a state.",
        ),
        ("VERSION_VALUE", bus::IDENTITY, "The protocol."),
        ("HASH_VALUE", design.hash(), "The design."),
        (
            "SEED_BYTES",
            fabric.seed_bytes() as u32,
            "The bytes that seed every generator.",
        ),
        (
            "WARM_UP",
            fabric.warm_up as u32,
            "The clocks of each run before it counts anything.",
        ),
        (
            "PERIOD",
            fabric.shape.period as u32,
            "The clocks between draws. A run is cut to a multiple of this.",
        ),
        ("MAX_CYCLES", bus::MAX_CYCLES, "The longest run."),
        (
            "DRAW_BITS",
            fabric.draw_bits() as u32,
            "The width of a draw.",
        ),
    ]
}

fn variables(design: &Design) -> Vec<Variable> {
    let counters = design.fabric.counter_offsets();
    let mut draw_end = 0;
    let variable = |(index, variable): (usize, &bayesfab_model::Variable)| {
        let (draw_offset, draw_bits) = (draw_end, design.fabric.nodes[index].state_bits());
        draw_end += draw_bits;
        let states = variable.states.iter().map(|state| literal(state)).collect();
        Variable {
            name: literal(&variable.name),
            states,
            counter: counters[&Quantity::State(index)],
            draw_offset,
            draw_bits,
        }
    };
    design
        .network
        .declared_variables()
        .iter()
        .enumerate()
        .map(variable)
        .collect()
}

/// Any text as a C string. A question mark could begin a trigraph.
fn literal(text: &str) -> String {
    let escaped = text.bytes().map(|byte| match byte {
        b' '..=b'~' if !b"\"\\?".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    });
    format!("\"{}\"", escaped.format(""))
}

fn rows<T: std::fmt::Display>(numbers: &[T]) -> String {
    numbers
        .chunks(12)
        .map(|row| format!("    {},", row.iter().format(", ")))
        .join("\n")
}
