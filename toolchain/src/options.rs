//! Every option that tunes synthesis, placement and routing.

use bayesfab_boards::{Board, Family};
use serde::{Deserialize, Serialize};

/// One of nextpnr's placement algorithms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Placer {
    Heap,
    Static,
}

/// One of nextpnr's routers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Router {
    /// The default. On a large design it can stall on its last few connections.
    #[default]
    Router1,
    Router2,
}

/// The Yosys command that maps the design.
pub(crate) fn synthesis(board: &Board) -> String {
    match board.chip().family {
        // Wide LUTs take more slices than they save time, and block the flip-flops beside them.
        Family::Ecp5 => "synth_ecp5 -nowidelut".to_owned(),
        // nextpnr does not time an SB_MAC16. Only the pipeline multiplies, with registers on both
        // sides and at a clock well below the block's 50 MHz.
        Family::Ice40 => {
            let timing_model = match board.device.nextpnr_flag() {
                "--up5k" => "u -dsp",
                "--lp8k" => "lp",
                _ => "hx",
            };
            format!("synth_ice40 -device {timing_model}")
        }
    }
}

pub(crate) fn nextpnr(board: &Board, placer: Placer, router: Router) -> String {
    let (device, package) = (board.device.nextpnr_flag(), &board.package);
    let speed = board
        .speed_grade
        .map(|grade| format!(" --speed {grade}"))
        .unwrap_or_default();
    let placer = match placer {
        Placer::Heap => "heap",
        Placer::Static => "static",
    };
    let router = match router {
        Router::Router1 => "",
        Router::Router2 => " --router router2",
    };
    format!("{device} --package {package}{speed} --placer {placer}{router}")
}
