//! What only Yosys and nextpnr themselves can show, on the smallest designs that show it.

mod common;

use std::fs;

use bayesfab_boards::Board;
use bayesfab_toolchain::{Outcome, Usage, implement};
use common::write_project;
use tempfile::TempDir;

const COUNTER: &str = "reg [31:0] count = 0;
    always @(posedge clock) count <= count + (noise ^ i_uart);
    inverter last(count[31], o_uart);";

#[test]
fn a_loop_outside_the_ring_fails_synthesis_even_across_modules() {
    for name in ["ulx3s-25f", "icestick"] {
        let (dir, board) = (TempDir::new().unwrap(), Board::find(name).unwrap());
        let logic = "inverter looped(o_uart & i_uart, o_uart);";
        write_project(dir.path(), &board, &board.clocks()[0], logic);
        let error = implement(dir.path(), &mut |_| {}).unwrap_err().to_string();
        assert!(
            error.contains("combinational loop outside its ring"),
            "{name}: {error}"
        );
        assert!(!dir.path().join("build/top.json").exists());
    }
}

#[test]
fn a_bitstream_survives_a_move_but_not_a_missed_clock() {
    let (root, board) = (TempDir::new().unwrap(), Board::find("icestick").unwrap());
    let (first, moved) = (root.path().join("first"), root.path().join("with space"));
    let clocks = board.clocks();
    write_project(&first, &board, &clocks[0], COUNTER);
    let met = implement(&first, &mut |_| {}).unwrap();
    let Outcome::Met(report) = &met else {
        panic!("{met:?}")
    };
    assert!(
        (report.constrained_hz / 24e6 - 1.0).abs() < 2e-3,
        "{report:?}"
    );
    assert_eq!(
        report.flip_flops,
        Usage {
            used: 32,
            available: 1280
        }
    );
    assert_eq!(report.ring_cells, 3);

    fs::rename(&first, &moved).unwrap();
    write_project(&moved, &board, &clocks[0], COUNTER);
    assert_eq!(
        implement(&moved, &mut |step| panic!("repeated {step}")).unwrap(),
        met
    );
    assert!(moved.join("build/top.bin").exists());

    write_project(&moved, &board, clocks.last().unwrap(), COUNTER);
    let missed = implement(&moved, &mut |_| {}).unwrap();
    assert!(
        matches!(&missed, Outcome::Missed(report) if report.achieved_hz < 270e6),
        "{missed:?}"
    );
    for product in ["top.bin", "top.asc", "bitstream.sha256"] {
        assert!(!moved.join("build").join(product).exists(), "{product}");
    }
}
