//! The iCE40's `SB_PLL40_CORE` and `SB_PLL40_PAD`, with simple feedback.

use std::ops::RangeInclusive;

use itertools::iproduct;
use serde::{Deserialize, Serialize};

use super::{PllInstance, quoted, scale};

pub(super) const DETECTOR_HZ: RangeInclusive<f64> = 10e6..=133e6;
const VCO_HZ: RangeInclusive<f64> = 533e6..=1066e6;
const OUTPUT_HZ: RangeInclusive<f64> = 16e6..=275e6;
/// The phase detector frequencies at which icepll steps `FILTER_RANGE` up from 1.
const FILTER_STEPS_HZ: [f64; 5] = [17e6, 26e6, 44e6, 66e6, 101e6];

/// The output is the oscillator × (`divf` + 1) / ((`divr` + 1) × 2^`divq`).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Ice40Pll {
    pub divr: u32,
    pub divf: u32,
    pub divq: u32,
}

impl Ice40Pll {
    pub(super) fn settings(oscillator_hz: u32) -> impl Iterator<Item = Self> {
        iproduct!(0..=15, 0..=127, 1..=6)
            .map(|(divr, divf, divq)| Self { divr, divf, divq })
            .filter(move |pll| {
                DETECTOR_HZ.contains(&pll.detector_hz(oscillator_hz))
                    && VCO_HZ.contains(&pll.vco_hz(oscillator_hz))
                    && OUTPUT_HZ.contains(&pll.output_hz(oscillator_hz))
            })
    }

    fn detector_hz(&self, oscillator_hz: u32) -> f64 {
        scale(oscillator_hz, 1, self.divr + 1)
    }

    fn vco_hz(&self, oscillator_hz: u32) -> f64 {
        scale(oscillator_hz, self.divf + 1, self.divr + 1)
    }

    pub(super) fn output_hz(&self, oscillator_hz: u32) -> f64 {
        self.vco_hz(oscillator_hz) / f64::from(1 << self.divq)
    }

    pub(super) fn instance(&self, oscillator_hz: u32, on_pad: bool) -> PllInstance {
        let detector_hz = self.detector_hz(oscillator_hz);
        let filter_range = 1 + FILTER_STEPS_HZ.partition_point(|&step| step <= detector_hz);
        let (primitive, reference_port) = if on_pad {
            ("SB_PLL40_PAD", "PACKAGEPIN")
        } else {
            ("SB_PLL40_CORE", "REFERENCECLK")
        };
        PllInstance {
            primitive,
            attributes: Vec::new(),
            parameters: vec![
                ("FEEDBACK_PATH", quoted("SIMPLE")),
                ("DIVR", format!("4'd{}", self.divr)),
                ("DIVF", format!("7'd{}", self.divf)),
                ("DIVQ", format!("3'd{}", self.divq)),
                ("FILTER_RANGE", format!("3'd{filter_range}")),
            ],
            reference_port,
            clock_port: "PLLOUTGLOBAL",
            lock_port: "LOCK",
            feedback: None,
            tied: vec![("RESETB", true), ("BYPASS", false)],
        }
    }
}
