use bayesfab_design::bus::{Read, Write};

use super::frame;

/// A USB frame out and another back, with the bridge's latency timer at its shortest.
const USB_ROUND_TRIP_SECONDS: f64 = 0.002;
pub(super) const BITS_A_BYTE: f64 = 10.0;

/// What a serial link would carry for some exchanges, if nothing had to be sent again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traffic {
    pub exchanges: usize,
    pub bytes: usize,
    pub clocks: u64,
}

impl Traffic {
    pub(crate) fn add(&mut self, writes: &[Write], pause: u32, read: Read) {
        self.exchanges += writes.len().div_ceil(super::WINDOW).max(1);
        self.add_writes(writes);
        self.bytes += 1 + frame::read(0, read, false).len() + frame::reply_length(read);
        self.clocks += u64::from(pause);
    }

    pub(crate) fn add_writes(&mut self, writes: &[Write]) {
        self.bytes += writes
            .iter()
            .map(|write| frame::write(0, write).len())
            .sum::<usize>();
    }

    /// The modelled time on a board: bytes, sampling and USB latency, none overlapping another.
    pub fn seconds(&self, baud: u32, clock_hz: f64) -> f64 {
        self.bytes as f64 * BITS_A_BYTE / f64::from(baud)
            + self.clocks as f64 / clock_hz
            + self.exchanges as f64 * USB_ROUND_TRIP_SECONDS
    }
}
