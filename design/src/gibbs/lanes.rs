//! The time-shared layout: lanes that each hold one chain, and all follow one loaded program.
//!
//! A field is a sum of weights, each of which counts when some variables are in given states.
//! The program adds up the weights of a variable's state, adds noise in proportion to the lane's
//! temperature, and keeps the highest score.

use serde::{Deserialize, Serialize};

use crate::{Lfsr, bits_for, bus};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lanes {
    pub count: usize,
    pub variable_bits: usize,
    pub state_bits: usize,
    pub counter_bits: usize,
    /// A power of two up to [`Self::BANK`], and beyond that a multiple of it.
    pub program_words: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Op {
    #[default]
    Wait,
    /// The next `Add` counts only if the variable is in the state.
    And,
    /// Adds the weight to the score if the variable is in the state.
    Add,
    /// Adds the weight. The score so far is what the state would add to the lane's log-weight.
    Bias,
    /// Sets a variable to the state if the score with logistic noise is positive, and else to 0.
    Toss,
    /// Enters the first of several states, by its score with Gumbel noise.
    Open,
    /// Enters another state.
    Rival,
    /// Enters the last state, and sets the variable to the winner.
    Close,
    /// Ends the updates: decides the swaps between lanes, and notes a new best log-weight.
    Weigh,
    /// Adds to the next counter the counted lanes in which the variable is in the state.
    Count,
    /// Counts, and then carries the variable through the swaps and into the best state.
    Move,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Instruction {
    pub op: Op,
    pub variable: usize,
    pub state: usize,
    pub weight: i32,
}

/// A lane's settings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rung {
    pub temperature: u32,
    /// `1 / (1/T - 1/T')` for the next lane's `T'`, in coarser units; zero for no swaps with it.
    pub swap_temperature: u32,
    pub is_counted: bool,
}

impl Op {
    pub const BITS: usize = 4;
    /// In the order of their codes.
    pub const ALL: [Self; 11] = {
        use Op::*;
        [
            Wait, And, Add, Bias, Toss, Open, Rival, Close, Weigh, Count, Move,
        ]
    };
}

impl Lanes {
    /// The program's length less two.
    pub const LENGTH: u32 = bus::SCALE + 1;
    /// Each write anywhere in this region shifts a word into the lanes' [`Rung`]s.
    pub const RUNGS: u32 = 0x6_0000;
    /// Two words a lane: its swaps in the last run, or with no lane to swap with, its round trips;
    /// and its last or best log-weight.
    pub const REPORTS: u32 = bus::DRAW;
    /// The instructions but for their weights, which are at [`Self::WEIGHTS`].
    pub const CODES: u32 = bus::TABLES;
    pub const WEIGHTS: u32 = bus::TABLES + 0x4_0000;

    pub const GENERATOR: Lfsr = Lfsr::FAMILY[0];
    /// The instructions in one bank of program memory.
    pub const BANK: usize = 4096;
    /// How many instructions after a variable is set it can first be read.
    pub const LATENCY: usize = 14;
    pub const WEIGHT_BITS: usize = 24;
    pub const TEMPERATURE_BITS: usize = 17;
    pub const MAX_TEMPERATURE: u32 = (1 << Self::TEMPERATURE_BITS) - 1;
    /// The low bits that are dropped from noise times temperature, in an update and in a swap.
    pub const UPDATE_SHIFT: usize = 10;
    pub const SWAP_SHIFT: usize = 6;

    pub fn program_bits(&self) -> usize {
        bits_for(self.program_words)
    }

    pub fn code_bits(&self) -> usize {
        Op::BITS + self.state_bits + self.variable_bits
    }

    pub fn encode(&self, instruction: &Instruction) -> u32 {
        let operands = instruction.variable << self.state_bits | instruction.state;
        (operands as u32) << Op::BITS | instruction.op as u32
    }

    pub fn decode(&self, code: u32, weight: i32) -> Instruction {
        let (op, operands) = (code as usize % (1 << Op::BITS), code as usize >> Op::BITS);
        Instruction {
            op: Op::ALL.get(op).copied().unwrap_or_default(),
            variable: operands >> self.state_bits,
            state: operands % (1 << self.state_bits),
            weight,
        }
    }
}

impl Rung {
    /// What to write at [`Lanes::RUNGS`]. The first word ends up in the last lane.
    pub fn words(rungs: &[Self]) -> Vec<u32> {
        let words = |rung: &Self| {
            let counted = u32::from(rung.is_counted) << Lanes::TEMPERATURE_BITS;
            [rung.swap_temperature, counted | rung.temperature]
        };
        rungs.iter().rev().flat_map(words).collect()
    }

    pub fn from_words(words: &[u32]) -> Vec<Self> {
        let rung = |pair: &[u32]| Self {
            temperature: pair[1] & Lanes::MAX_TEMPERATURE,
            swap_temperature: pair[0] & Lanes::MAX_TEMPERATURE,
            is_counted: pair[1] > Lanes::MAX_TEMPERATURE,
        };
        words.rchunks_exact(2).map(rung).collect()
    }
}
