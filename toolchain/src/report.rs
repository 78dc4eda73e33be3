//! What a routed design uses, and how fast it runs.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

pub(crate) const NEXTPNR_REPORT: &str = "nextpnr.json";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    pub used: u32,
    pub available: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Report {
    /// On iCE40, logic cells: one that holds only a flip-flop counts too.
    pub luts: Usage,
    pub flip_flops: Usage,
    pub block_rams: Usage,
    pub multipliers: Usage,
    /// The clock that nextpnr derived from the PLL. It rounds periods, so this is not exact.
    pub constrained_hz: f64,
    /// The fastest clock that the routed design allows.
    pub achieved_hz: f64,
    /// Ring oscillator stages that survived synthesis.
    pub ring_cells: u32,
}

#[derive(Deserialize)]
struct NextpnrReport {
    utilization: BTreeMap<String, Usage>,
    fmax: BTreeMap<String, ClockMhz>,
}

#[derive(Deserialize)]
struct ClockMhz {
    constraint: f64,
    achieved: f64,
}

impl Report {
    /// Reads a project's `build` folder. Of several clocks, it reports the one with least margin.
    pub(crate) fn read(build: &Path) -> Result<Self> {
        let path = build.join(NEXTPNR_REPORT);
        let report: NextpnrReport = serde_json::from_str(&read(&path)?)
            .with_context(|| format!("{} is not a report of nextpnr's", path.display()))?;
        let margin = |clock: &ClockMhz| clock.achieved / clock.constraint;
        let clock = (report.fmax.values())
            .min_by(|a, b| margin(a).total_cmp(&margin(b)))
            .with_context(|| format!("{} shows no timed clock", path.display()))?;
        let usage = |ecp5_cell, ice40_cell| {
            let cells = &report.utilization;
            cells
                .get(ecp5_cell)
                .or(cells.get(ice40_cell))
                .copied()
                .unwrap_or_default()
        };
        let luts = usage("TRELLIS_COMB", "ICESTORM_LC");
        Ok(Self {
            luts,
            // nextpnr does not count an iCE40's flip-flops. Both families have one for each LUT.
            flip_flops: Usage {
                used: yosys_count(&build.join("flip_flops.txt"))?,
                ..luts
            },
            block_rams: usage("DP16KD", "ICESTORM_RAM"),
            multipliers: usage("MULT18X18D", "ICESTORM_DSP"),
            constrained_hz: clock.constraint * 1e6,
            achieved_hz: clock.achieved * 1e6,
            ring_cells: yosys_count(&build.join("ring_cells.txt"))?,
        })
    }

    pub(crate) fn meets_timing(&self) -> bool {
        self.achieved_hz >= self.constrained_hz
    }
}

/// Reads `5 objects.`, the output of `select -count`.
fn yosys_count(path: &Path) -> Result<u32> {
    let count = read(path)?
        .split_whitespace()
        .next()
        .and_then(|word| word.parse().ok());
    count.with_context(|| format!("{} holds no count", path.display()))
}

fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}
