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
/// A write that is garbled, or whose words have changed, is sent again whole.
const WORDS_A_WRITE: usize = 512;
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

    /// The most instructions that one run can be.
    pub fn longest_run(&self) -> usize {
        bus::MAX_CYCLES as usize / self.threads
    }

    /// What puts a program into the memory.
    pub fn load(&self, words: &[u64]) -> Vec<Write> {
        let (parts, bytes) = (
            self.bus_words_per_word(),
            self.format.bits().div_ceil(8).min(4),
        );
        let split = |&word: &u64| (0..parts).map(move |part| (word >> (32 * part)) as u32);
        let words: Vec<_> = words.iter().flat_map(split).collect();
        let frames = (MEMORY..)
            .step_by(WORDS_A_WRITE)
            .zip(words.chunks(WORDS_A_WRITE));
        frames
            .map(|(address, words)| Write {
                address,
                bytes,
                words: words.to_vec(),
            })
            .collect()
    }

    /// What fetches the first `count` results of a lane.
    pub fn fetch(&self, lane: usize, count: usize) -> Read {
        let address = MEMORY + (lane << bits_for(self.buffer_words)) as u32;
        Read {
            address,
            bytes: self.format.result_bits().div_ceil(8),
            count,
        }
    }
}
