//! The pipeline engine. `docs/pipeline.md` explains how it samples.

mod format;
mod instruction;
mod polynomials;

use serde::{Deserialize, Serialize};

pub use format::Format;
pub use instruction::{Control, Field, Flow, Function, Mode, Sink, Source};
pub use polynomials::{Polynomials, SEGMENT_BITS, SLOT_BITS, Slot};

use crate::bus::{self, Read, Write};
use crate::{Lfsr, bits_for};

/// How many candidates of the last run weighed nothing because a number overflowed or was undefined.
pub const LOST: u32 = bus::COUNTERS;
/// Writes here load the program, and reads give the lanes' buffers.
pub const MEMORY: u32 = bus::TABLES;
/// The words of the bus from [`MEMORY`] onwards.
pub const MEMORY_SPAN: usize = 1 << 19;
/// Where a random operand's bits begin in its lane's generator. No bit of such a window is a
/// function of the previous window alone.
pub const RANDOM_OFFSET: usize = 30;

/// Lanes in lockstep under one program. An instruction takes `threads` clocks, in each of which
/// every lane starts it for another candidate, so its results are ready when the next one begins.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pipeline {
    pub format: Format,
    pub polynomials: Polynomials,
    pub lanes: usize,
    /// The candidates in flight in each lane; a multiple of four.
    pub threads: usize,
    /// The numbers that each candidate can hold.
    pub registers: usize,
    /// The size of the memory for instructions and data.
    pub program_words: usize,
    /// The size of each lane's buffer of results; a power of two.
    pub buffer_words: usize,
    /// Every lane has one of these.
    pub generator: Lfsr,
}

impl Pipeline {
    /// The candidates in flight in all lanes.
    pub fn width(&self) -> usize {
        self.lanes * self.threads
    }

    pub fn seed_bytes(&self) -> usize {
        (self.lanes * self.generator.bits).div_ceil(8)
    }

    /// The clocks for which the lanes go on working after a run's last fetch.
    pub fn drain(&self) -> usize {
        2 * self.threads
    }

    /// A word wider than the bus takes two addresses, with its low part at the first.
    pub fn bus_words_per_word(&self) -> usize {
        self.format.bits().div_ceil(32)
    }

    /// What puts a program into the memory.
    pub fn load(&self, words: &[u64]) -> Write {
        let parts = self.bus_words_per_word();
        let split = |&word: &u64| (0..parts).map(move |part| (word >> (32 * part)) as u32);
        Write { address: MEMORY, bytes: self.format.bits().div_ceil(8).min(4), words: words.iter().flat_map(split).collect() }
    }

    /// What fetches the first `count` results of a lane.
    pub fn fetch(&self, lane: usize, count: usize) -> Read {
        let address = MEMORY + (lane << bits_for(self.buffer_words)) as u32;
        Read { address, bytes: self.format.result_bits().div_ceil(8), count }
    }
}
