//! The ECP5's `EHXPLLL`.
//!
//! CLKOP only closes the loop, at the phase detector's frequency, and CLKOS clocks the design.
//! Taking both from CLKOP would leave only multiples of that frequency.

use std::ops::RangeInclusive;

use itertools::iproduct;
use serde::{Deserialize, Serialize};

use super::{PllInstance, quoted, scale};

/// The data sheet's floor. `ecppll` goes down to 3.125 MHz, but slow detectors can fail to lock.
pub(super) const DETECTOR_HZ: RangeInclusive<f64> = 10e6..=400e6;
const VCO_HZ: RangeInclusive<f64> = 400e6..=800e6;
const OUTPUT_HZ: RangeInclusive<f64> = 10e6..=400e6;
const DIVIDERS: RangeInclusive<u32> = 1..=128;

/// The output is the oscillator × `clkop_div` / (`clki_div` × `clkos_div`).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Ecp5Pll {
    pub clki_div: u32,
    pub clkop_div: u32,
    pub clkos_div: u32,
}

impl Ecp5Pll {
    pub(super) fn settings(oscillator_hz: u32) -> impl Iterator<Item = Self> {
        let inputs =
            DIVIDERS.filter(move |&div| DETECTOR_HZ.contains(&scale(oscillator_hz, 1, div)));
        let mut loops: Vec<_> = iproduct!(inputs, DIVIDERS)
            .map(|(clki_div, clkop_div)| {
                (
                    clki_div,
                    clkop_div,
                    scale(oscillator_hz, clkop_div, clki_div),
                )
            })
            .filter(|(_, _, vco_hz)| VCO_HZ.contains(vco_hz))
            .collect();
        // Like ecppll, keep the VCO away from its limits where there is a choice.
        let middle_hz = VCO_HZ.start().midpoint(*VCO_HZ.end());
        loops.sort_by_key(|&(clki_div, _, vco_hz)| (clki_div, (vco_hz - middle_hz).abs() as u64));
        iproduct!(loops, DIVIDERS)
            .map(|((clki_div, clkop_div, _), clkos_div)| Self {
                clki_div,
                clkop_div,
                clkos_div,
            })
            .filter(move |pll| OUTPUT_HZ.contains(&pll.output_hz(oscillator_hz)))
    }

    pub(super) fn output_hz(&self, oscillator_hz: u32) -> f64 {
        scale(
            oscillator_hz,
            self.clkop_div,
            self.clki_div * self.clkos_div,
        )
    }

    pub(super) fn instance(&self, oscillator_hz: u32) -> PllInstance {
        let mhz = |hz: f64| quoted(hz.round() / 1e6);
        PllInstance {
            primitive: "EHXPLLL",
            attributes: vec![
                ("FREQUENCY_PIN_CLKI", mhz(oscillator_hz.into())),
                (
                    "FREQUENCY_PIN_CLKOP",
                    mhz(scale(oscillator_hz, 1, self.clki_div)),
                ),
                ("FREQUENCY_PIN_CLKOS", mhz(self.output_hz(oscillator_hz))),
                // The loop filter that ecppll gives every setting.
                ("ICP_CURRENT", quoted(12)),
                ("LPF_RESISTOR", quoted(8)),
                ("MFG_ENABLE_FILTEROPAMP", quoted(1)),
                ("MFG_GMCREF_SEL", quoted(2)),
            ],
            parameters: vec![
                ("PLLRST_ENA", quoted("DISABLED")),
                ("INTFB_WAKE", quoted("DISABLED")),
                ("STDBY_ENABLE", quoted("DISABLED")),
                ("DPHASE_SOURCE", quoted("DISABLED")),
                ("OUTDIVIDER_MUXA", quoted("DIVA")),
                ("OUTDIVIDER_MUXB", quoted("DIVB")),
                ("CLKI_DIV", self.clki_div.to_string()),
                ("FEEDBK_PATH", quoted("CLKOP")),
                ("CLKFB_DIV", 1.to_string()),
                ("CLKOP_ENABLE", quoted("ENABLED")),
                ("CLKOP_DIV", self.clkop_div.to_string()),
                // A coarse phase of one less than the divider means no shift.
                ("CLKOP_CPHASE", (self.clkop_div - 1).to_string()),
                ("CLKOP_FPHASE", 0.to_string()),
                ("CLKOS_ENABLE", quoted("ENABLED")),
                ("CLKOS_DIV", self.clkos_div.to_string()),
                ("CLKOS_CPHASE", (self.clkos_div - 1).to_string()),
                ("CLKOS_FPHASE", 0.to_string()),
            ],
            reference_port: "CLKI",
            clock_port: "CLKOS",
            lock_port: "LOCK",
            feedback: Some(("CLKOP", "CLKFB")),
            tied: vec![
                ("RST", false),
                ("STDBY", false),
                ("PHASESEL0", false),
                ("PHASESEL1", false),
                ("PHASEDIR", true),
                ("PHASESTEP", true),
                ("PHASELOADREG", true),
                ("PLLWAKESYNC", false),
                ("ENCLKOP", false),
            ],
        }
    }
}
