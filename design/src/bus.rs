//! The register map that every sampler answers to, in 32-bit words. `docs/protocol.md` describes it.

pub const ADDRESS_BITS: usize = 20;
/// The address bits above these choose a region.
pub const REGION_SHIFT: usize = 16;

/// "BF" and the protocol's version.
pub const IDENTITY: u32 = 0x4246_0001;

// One read from `VERSION` onwards gives all the results of a run.
pub const VERSION: u32 = 0x0_7ffc;
pub const HASH: u32 = 0x0_7ffd;
pub const STATUS: u32 = 0x0_7ffe;
/// The clocks that the last run took.
pub const CYCLES: u32 = 0x0_7fff;
pub const COUNTERS: u32 = 0x0_8000;
/// Writing a number of clocks clears the counters and starts a run.
pub const START: u32 = 0x1_0000;
/// Each write anywhere in this region shifts a byte into the generators, and restarts the chain.
pub const SEED: u32 = 0x2_0000;
/// A write starts a capture of the ring oscillators; reads give its samples, one a word.
pub const ENTROPY: u32 = 0x3_0000;
/// The chain's state.
pub const DRAW: u32 = 0x4_0000;
/// What is added to every weight's exponent, in two's complement.
pub const SCALE: u32 = 0x5_0000;
/// One word for each observable variable: zero, or twice the observed state plus one.
pub const EVIDENCE: u32 = SCALE + 1;
pub const TABLES: u32 = 0x8_0000;

pub const MAX_CYCLES: u32 = (1 << 26) - 1;
pub const ENTROPY_SAMPLES: usize = 1024;

/// The bits of [`STATUS`].
pub mod status {
    pub const BUSY: u32 = 1 << 0;
    /// A counter wrapped in the last run.
    pub const OVERFLOW: u32 = 1 << 1;
    /// A weight in the last run was past the counters' highest level.
    pub const TOO_HEAVY: u32 = 1 << 2;
    /// [`DRAW`](super::DRAW) holds a state.
    pub const CHAIN_STARTED: u32 = 1 << 3;
    pub const CAPTURING: u32 = 1 << 4;
    /// The last capture failed the repetition count test.
    pub const STUCK: u32 = 1 << 5;
    /// The last capture failed the adaptive proportion test.
    pub const BIASED: u32 = 1 << 6;
}

/// Words for consecutive addresses. Only the low `bytes` of each matter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Write {
    pub address: u32,
    pub bytes: usize,
    pub words: Vec<u32>,
}

/// A read of the low `bytes` of `count` consecutive words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Read {
    pub address: u32,
    pub bytes: usize,
    pub count: usize,
}

impl Write {
    pub fn word(address: u32, word: u32) -> Self {
        Self {
            address,
            bytes: 4,
            words: vec![word],
        }
    }
}

impl Read {
    pub fn words(address: u32, count: usize) -> Self {
        Self {
            address,
            bytes: 4,
            count,
        }
    }
}
