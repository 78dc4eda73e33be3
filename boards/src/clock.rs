//! The clocks at which a design can run and still talk to the host.

use serde::{Deserialize, Serialize};

use crate::{Board, Pll};

/// A receiver needs this many clocks to find the middle of a bit.
pub(crate) const MIN_CLOCKS_PER_BIT: u32 = 8;
/// The FPGA's share of the mismatch that a UART frame survives.
pub(crate) const BAUD_TOLERANCE: f64 = 0.01;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Clock {
    pub hz: f64,
    /// The UART's divider.
    pub clocks_per_bit: u32,
    pub pll: Pll,
}

impl Board {
    /// Every distinct legal PLL output under the chip's ceiling that divides down to the baud
    /// rate, slowest first. A valid board has at least one.
    pub fn clocks(&self) -> Vec<Clock> {
        let chip = self.chip();
        let mut clocks: Vec<_> = Pll::settings(chip.family, self.oscillator_hz)
            .into_iter()
            .filter_map(|pll| self.clock_from(pll))
            .filter(|clock| clock.hz <= chip.ceiling_hz)
            .collect();
        // The sort is stable, so the preferred setting for each frequency survives.
        clocks.sort_by(|a, b| a.hz.total_cmp(&b.hz));
        clocks.dedup_by_key(|clock| clock.hz);
        clocks
    }

    fn clock_from(&self, pll: Pll) -> Option<Clock> {
        let hz = pll.output_hz(self.oscillator_hz);
        let baud = f64::from(self.baud);
        let divider = (hz / baud).round();
        let usable = divider >= f64::from(MIN_CLOCKS_PER_BIT)
            && (hz / divider - baud).abs() <= baud * BAUD_TOLERANCE;
        usable.then_some(Clock {
            hz,
            clocks_per_bit: divider as u32,
            pll,
        })
    }
}
