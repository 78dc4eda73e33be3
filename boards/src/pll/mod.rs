//! PLL settings within the documented limits, and the primitive that realises one.

mod ecp5;
mod ice40;

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

pub use self::ecp5::Ecp5Pll;
pub use self::ice40::Ice40Pll;
use crate::{Board, Clock, Family};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "family", rename_all = "lowercase")]
pub enum Pll {
    Ecp5(Ecp5Pll),
    Ice40(Ice40Pll),
}

/// All that is needed to write the PLL's Verilog instance.
#[derive(Clone, Debug, PartialEq)]
pub struct PllInstance {
    pub primitive: &'static str,
    /// Names and Verilog literals, quotes included.
    pub attributes: Vec<(&'static str, String)>,
    /// Names and Verilog literals, quotes included.
    pub parameters: Vec<(&'static str, String)>,
    /// Takes `i_oscillator`, which must drive nothing else.
    pub reference_port: &'static str,
    pub clock_port: &'static str,
    pub lock_port: &'static str,
    /// An output and the input to which it must be wired.
    pub feedback: Option<(&'static str, &'static str)>,
    /// Inputs held at a constant level.
    pub tied: Vec<(&'static str, bool)>,
}

impl Board {
    /// The PLL that makes `clock`, which is one of [`Board::clocks`].
    pub fn pll(&self, clock: &Clock) -> PllInstance {
        match clock.pll {
            Pll::Ecp5(pll) => pll.instance(self.oscillator_hz),
            Pll::Ice40(pll) => pll.instance(self.oscillator_hz, self.oscillator_on_pll_pad),
        }
    }
}

impl Pll {
    /// The oscillator frequencies from which the family's PLL can run.
    pub(crate) fn reference_range_hz(family: Family) -> RangeInclusive<f64> {
        match family {
            Family::Ecp5 => ecp5::DETECTOR_HZ,
            Family::Ice40 => ice40::DETECTOR_HZ,
        }
    }

    /// Every legal setting, those with the fastest phase detector (and least jitter) first.
    pub(crate) fn settings(family: Family, oscillator_hz: u32) -> Vec<Pll> {
        match family {
            Family::Ecp5 => Ecp5Pll::settings(oscillator_hz).map(Pll::Ecp5).collect(),
            Family::Ice40 => Ice40Pll::settings(oscillator_hz).map(Pll::Ice40).collect(),
        }
    }

    pub(crate) fn output_hz(&self, oscillator_hz: u32) -> f64 {
        match self {
            Pll::Ecp5(pll) => pll.output_hz(oscillator_hz),
            Pll::Ice40(pll) => pll.output_hz(oscillator_hz),
        }
    }
}

/// Rounds only once, so that equal ratios give equal frequencies.
fn scale(hz: u32, multiplier: u32, divider: u32) -> f64 {
    f64::from(hz) * f64::from(multiplier) / f64::from(divider)
}

fn quoted(text: impl std::fmt::Display) -> String {
    format!("\"{text}\"")
}
