//! The program memory, and the sequencer that fetches one instruction in every `threads` clocks.

use std::sync::Arc;

use bayesfab_design::pipeline::{Control, Field, Flow, Pipeline};
use bayesfab_hdl::{Memory, Module, Netlist, Storage, Target, Wire, WritePort, bits_for};
use itertools::Itertools;

use super::block::{OPERANDS, register_address_bits};
use super::pick;
use crate::rtl::relay;

const ABOUT: &str = "\
Fetches and issues instructions, and runs their loops.
  i_start     goes back to address zero
  i_running   high for `threads` clocks for each instruction; an idle one follows the last
  i_write     stores i_word at i_address
  o_issue     high for one clock; the instruction is steady from then for six clocks at least";

/// No run is long enough for a loop of more turns.
const COUNT_BITS: usize = 22;
/// An ECP5's blocks waste no bits at this depth.
const BANK_BITS: usize = 11;

pub(super) fn sequencer(design: &Pipeline, target: Target) -> Arc<Module> {
    let mut module = Netlist::new("sequencer", ABOUT, target);
    let netlist = &mut module;
    let (start, running) = (netlist.input("i_start", 1), netlist.input("i_running", 1));
    let (slot, is_live) = slots(netlist, design.threads, &running);
    let bits = bits_for(design.program_words);
    let (code, stream, reading) = (
        netlist.state("code", bits),
        netlist.state("stream", bits),
        netlist.state("reading", bits),
    );
    let word = memory(netlist, design, &reading.staged(0));

    netlist.comment(
        "Fetching: the control word and the destination, and then each operand from where it lies.",
    );
    let round_trip = 2 + word.stage();
    let mut capture = |name: &str, asked: usize, value: Wire| {
        let arrives = netlist.delayed(&slot, asked + round_trip);
        netlist.hold(name, &arrives, &value.unstaged())
    };
    let control = capture("control", 0, word.resize(Control::BITS).when(&is_live));
    let destination = capture("destination", 1, word.resize(COUNT_BITS));
    let asks = [1, 2, 3].map(|operand| round_trip + operand);
    let operands = asks.map(|asked| capture("operand", asked, word.clone()));
    let (mut code_asks, mut stream_asks) =
        (vec![slot.clone(), netlist.delayed(&slot, 1)], Vec::new());
    for (operand, asked) in asks.into_iter().enumerate() {
        let (asks, is_streamed) = (
            netlist.delayed(&slot, asked),
            control.slice(Field::Source(operand).bits()).top(),
        );
        code_asks.push(&asks & &!&is_streamed);
        stream_asks.push(&asks & &is_streamed);
    }
    let takes_code = netlist.register("takes_code", &Wire::join(&code_asks).any());
    let takes_stream = netlist.register("takes_stream", &Wire::join(&stream_asks).any());
    netlist.update(&reading, None, &takes_stream.choose(&stream, &code));

    netlist.comment("Loops.");
    let fetched = asks[2] + round_trip;
    assert!(
        fetched + 2 < design.threads,
        "an instruction takes longer to fetch than to run"
    );
    let (ends, flow) = (
        netlist.delayed(&slot, fetched),
        control.slice(Field::Flow.bits()),
    );
    let [opens_rows, closes_rows, opens_steps, closes_steps, restarts] = [
        Flow::OpenRows,
        Flow::CloseRows,
        Flow::OpenSteps,
        Flow::CloseSteps,
        Flow::Restart,
    ]
    .map(|kind| {
        netlist.register(
            &format!("{kind:?}").to_lowercase(),
            &(&ends & &flow.is(kind as u64)),
        )
    });
    let (repeats_rows, first_row) = repeat(
        netlist,
        "rows",
        [&opens_rows, &closes_rows],
        &destination,
        &code,
    );
    let (repeats_steps, first_step) = repeat(
        netlist,
        "steps",
        [&opens_steps, &closes_steps],
        &destination,
        &code,
    );
    let rewinds = netlist.wire("rewinds", &(&start | &restarts));
    let next = repeats_rows
        .choose(
            &first_row,
            &repeats_steps.choose(&first_step, &code.incremented()),
        )
        .when(&!&rewinds);
    netlist.update(
        &code,
        Some(&Wire::join([&takes_code, &repeats_rows, &repeats_steps, &rewinds]).any()),
        &next,
    );
    netlist.update(
        &stream,
        Some(&(&takes_stream | &opens_rows)),
        &opens_rows.choose(&operands[0].resize(bits), &stream.incremented()),
    );

    let issue = netlist.delayed(&slot, fetched + 1);
    netlist.output("o_issue", &issue);
    netlist.output("o_control", &control);
    netlist.output(
        "o_destination",
        &destination.resize(register_address_bits(design)),
    );
    for (port, operand) in OPERANDS.iter().zip(&operands) {
        netlist.output(&port.replacen("i_", "o_", 1), operand);
    }
    module.finish()
}

/// A pulse at the start of each fetch, and whether that fetch is within the run.
fn slots(netlist: &mut Netlist, threads: usize, running: &Wire) -> (Wire, Wire) {
    let (phase, is_live) = (
        netlist.state("phase", bits_for(threads)),
        netlist.state("is_live", 1),
    );
    let is_between = netlist.wire("is_between", &phase.is(0));
    let begins = netlist.wire("begins", &(&is_between & &(running | &is_live)));
    let advances = is_between.choose(&begins, &!&phase.is(threads as u64 - 1));
    netlist.update(&phase, None, &phase.incremented().when(&advances));
    netlist.update(&is_live, Some(&begins), running);
    (netlist.register("slot", &begins), is_live)
}

/// Whether a loop goes round again now, and where it starts.
fn repeat(
    netlist: &mut Netlist,
    name: &str,
    [opens, closes]: [&Wire; 2],
    count: &Wire,
    code: &Wire,
) -> (Wire, Wire) {
    let left = netlist.state(&format!("{name}_left"), COUNT_BITS);
    let has_more = netlist.register(&format!("has_more_{name}"), &left.any());
    let repeats = netlist.register(&format!("repeats_{name}"), &(closes & &has_more));
    netlist.update(
        &left,
        Some(&(opens | &repeats)),
        &opens.choose(count, &left.minus(&Wire::constant(COUNT_BITS, 1))),
    );
    (repeats, netlist.hold(&format!("{name}_start"), opens, code))
}

fn memory(netlist: &mut Netlist, design: &Pipeline, reading: &Wire) -> Wire {
    netlist.comment("The memory for instructions and data.");
    let (width, bits) = (design.format.bits(), reading.width());
    let (write, address, data) = (
        netlist.input("i_write", 1),
        netlist.input("i_address", bits),
        netlist.input("i_word", width),
    );
    let (data, writing) = (
        relay(netlist, "word", &data),
        relay(netlist, "writing", &address),
    );
    let bank_bits = if netlist.target() == Target::Ecp5 {
        BANK_BITS.min(bits)
    } else {
        bits
    };
    let near = relay(netlist, "bank_reading", &reading.resize(bank_bits));
    let bank = |first: usize| {
        let bits = bits_for(design.program_words - first).min(bank_bits);
        let enable = relay(
            netlist,
            "bank_write",
            &(&write & &address.above(bank_bits).is((first >> bank_bits) as u64)),
        );
        let port = WritePort {
            enable,
            address: writing.resize(bits),
            data: data.clone(),
        };
        netlist.ram(
            Memory {
                name: "bank",
                width,
                storage: Storage::BlockRam,
            },
            &port,
            &near.resize(bits),
        )
    };
    let words = (0..design.program_words)
        .step_by(1 << bank_bits)
        .map(bank)
        .collect_vec();
    pick(netlist, "fetched", words, &reading.above(bank_bits))
}
