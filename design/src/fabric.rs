//! The ancestral fabric. `docs/architecture.md` explains how it samples.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::{Bank, Lfsr, Node, Signal, Tap, WeightFormat, WeightTable};

/// A weight whose exponent is this adds one to a counter.
pub const EXPONENT_OF_ONE_COUNT: i64 = 32;

/// Candidate `c` of a run reads a tap at clock `origin + c + tap.time`. A pick reads the group's
/// taps as its first candidate would.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fabric {
    /// One for each variable, in the model's order.
    pub nodes: Vec<Node>,
    pub format: WeightFormat,
    pub tables: Vec<WeightTable>,
    pub shape: Shape,
    pub arbiter: Arbiter,
    pub banks: Vec<Bank>,
    /// Every lane has these generators, for the taps of the nodes in it.
    pub lane_generators: Vec<Lfsr>,
    /// Every group has these, for the other taps.
    pub group_generators: Vec<Lfsr>,
    pub origin: usize,
    /// The clocks of a run before the first pick is counted; a multiple of the period.
    pub warm_up: usize,
}

/// A group is a whole sampler: lanes, an arbiter and counters. A block is the lanes that share RAM.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shape {
    pub groups: usize,
    pub blocks: usize,
    pub lanes_per_block: usize,
    /// A group picks one candidate in this many clocks; a power of two, from four up.
    pub period: usize,
    /// The candidates of the period's first `2^time_rounds` clocks take part. That is all of them,
    /// unless the chip is too small for those rounds of the tournament.
    pub time_rounds: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Arbiter {
    /// For each random word, the fraction to add to a log-weight before it is cut to an integer,
    /// such that the power of two keeps the weight's expectation.
    pub dithers: Vec<u32>,
    pub dither: Tap,
    /// The tournament's rounds: across lanes, then across clocks. Each has a coin in its top bit,
    /// and its luck is the number of clear bits below the lowest set one of the rest.
    pub rounds: Vec<Tap>,
    pub roulette: Tap,
    pub accept: Tap,
}

impl Shape {
    pub fn lanes_per_group(self) -> usize {
        self.blocks * self.lanes_per_block
    }

    pub fn lanes(self) -> usize {
        self.groups * self.lanes_per_group()
    }

    /// The candidates that all the groups weigh for one pick each.
    pub fn candidates_a_period(self) -> usize {
        self.groups * self.batch()
    }

    pub fn lane_rounds(self) -> usize {
        crate::bits_for(self.lanes_per_group())
    }

    /// The candidates that compete for one pick.
    pub fn batch(self) -> usize {
        self.lanes_per_group() << self.time_rounds
    }
}

impl Fabric {
    /// The generators in the order in which seed bytes travel through them.
    pub fn seed_chain(&self) -> impl Iterator<Item = Lfsr> {
        let lanes = (0..self.shape.lanes_per_group()).flat_map(|_| &self.lane_generators);
        let group = lanes.chain(&self.group_generators);
        (0..self.shape.groups).flat_map(move |_| group.clone().copied())
    }

    pub fn seed_bytes(&self) -> usize {
        self.seed_chain()
            .map(|generator| generator.bits)
            .sum::<usize>()
            .div_ceil(8)
    }

    /// The variables that have a word of evidence, in the order of those words.
    pub fn observables(&self) -> impl Iterator<Item = usize> {
        (0..self.nodes.len()).filter(|&variable| self.nodes[variable].observable)
    }

    /// The states that a lane hands on, in their order.
    pub fn lane_states(&self) -> Vec<Signal> {
        self.nodes
            .iter()
            .positions(|node| node.in_lane)
            .map(Signal::State)
            .collect()
    }

    /// A draw holds the variables' states in the model's order, from its lowest bits up.
    pub fn draw_bits(&self) -> usize {
        self.nodes.iter().map(Node::state_bits).sum()
    }

    pub fn draw_words(&self) -> usize {
        self.draw_bits().div_ceil(32).max(1)
    }

    /// The clocks of a run in which each group makes this many picks.
    pub fn cycles(&self, picks: usize) -> u32 {
        (self.warm_up + picks * self.shape.period) as u32
    }

    /// The picks of each group in a run of `cycles`, a multiple of the period.
    pub fn picks(&self, cycles: u32) -> usize {
        (cycles as usize).saturating_sub(self.warm_up) / self.shape.period
    }
}
