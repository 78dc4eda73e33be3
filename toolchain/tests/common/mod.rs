//! A small project for any board.

use std::fs;
use std::path::Path;

use bayesfab_boards::{Board, Clock, Family};
use bayesfab_toolchain::{Flow, Placer};
use itertools::Itertools;

/// Writes a project whose top module has the board's ports, a PLL that drives `clock`, a ring of
/// three stages that drives `noise`, and `logic`, which must drive `o_uart`.
pub fn write_project(dir: &Path, board: &Board, clock: &Clock, logic: &str) {
    let (constraints_name, constraints) = board.constraints();
    let ports = constraints
        .split([' ', '"'])
        .filter_map(|word| match word.split_once('_')?.0 {
            "i" => Some(format!("input {word}")),
            "o" => Some(format!("output {word}")),
            _ => None,
        })
        .unique()
        .join(", ");
    let (pll, ring) = (pll(board, clock), ring(board));
    let top = format!(
        "module top({ports});\nwire clock, feedback;\n{pll}\n{ring}\n{logic}\nendmodule\n{INVERTER}"
    );

    let flow = Flow {
        router: Default::default(),
        board,
        seed: 1,
        placer: Placer::Heap,
        sources: vec!["rtl/top.v".to_owned()],
    };
    fs::create_dir_all(dir.join("rtl")).unwrap();
    let design = [
        (constraints_name, constraints),
        ("rtl/top.v".to_owned(), top),
    ];
    for (name, text) in flow.files().into_iter().chain(design) {
        fs::write(dir.join(name), text).unwrap();
    }
}

const INVERTER: &str =
    "(* keep_hierarchy *) module inverter(input a, output y); assign y = ~a; endmodule\n";

fn pll(board: &Board, clock: &Clock) -> String {
    let pll = board.pll(clock);
    let attributes = pll
        .attributes
        .iter()
        .map(|(name, value)| format!("(* {name}={value} *)"))
        .join(" ");
    let parameters = pll
        .parameters
        .iter()
        .map(|(name, value)| format!(".{name}({value})"))
        .join(", ");
    let ports = [
        (pll.reference_port, "i_oscillator"),
        (pll.clock_port, "clock"),
    ]
    .into_iter()
    .chain(
        pll.feedback
            .into_iter()
            .flat_map(|(output, input)| [(output, "feedback"), (input, "feedback")]),
    )
    .chain(
        pll.tied
            .iter()
            .map(|&(port, high)| (port, if high { "1'b1" } else { "1'b0" })),
    )
    .map(|(port, net)| format!(".{port}({net})"))
    .join(", ");
    format!(
        "{attributes} {} #({parameters}) pll({ports});",
        pll.primitive
    )
}

fn ring(board: &Board) -> String {
    let (cell, input, output) = match board.chip().family {
        Family::Ecp5 => ("LUT4 #(.INIT(16'h5555))", "A", "Z"),
        Family::Ice40 => ("SB_LUT4 #(.LUT_INIT(16'h5555))", "I0", "O"),
    };
    let stage = |n| {
        format!(
            "(* keep *) {cell} ring_stage{n}(.{input}(ring[{n}]), .{output}(ring[{}]));",
            (n + 1) % 3
        )
    };
    format!(
        "wire [2:0] ring; wire noise = ring[0];\n{}",
        (0..3).map(stage).join("\n")
    )
}
