//! The flat layout: a random LUT for each binary variable, wired as the graph is.
//!
//! The colours form a ring of pipeline stages with a different chain in each, so that every
//! cell makes an update in every clock.

use serde::{Deserialize, Serialize};

use crate::{Lfsr, bus};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Flat {
    /// One for each variable.
    pub cells: Vec<Cell>,
    pub colours: usize,
    /// How many times the ring is laid out. The copies share their counters.
    pub copies: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cell {
    pub colour: usize,
    pub neighbours: Vec<usize>,
    /// By the neighbours' states, the first lowest: the state is 1 if the random bits are below this.
    pub thresholds: Vec<u16>,
}

impl Flat {
    /// Each write anywhere in this region shifts in a variable's clamp, the last variable's first:
    /// zero, or twice the state plus one.
    pub const CLAMPS: u32 = bus::SCALE + 0x1_0000;
    pub const GENERATOR: Lfsr = Lfsr::FAMILY[2];
    pub const RANDOM_BITS: usize = 15;
    /// The clocks from a cell's neighbours to its state.
    pub const CELL_LATENCY: usize = 2;
    /// The variables that take turns at one adder, a clock each. As a prime, it shares no factor
    /// with the ring's length, so every chain is counted alike.
    pub const TURNS: usize = 7;
    /// A run is made of rounds of this many turns each, since its clocks come in fours.
    pub const ROUND_TURNS: usize = 4;
    /// The counters' addresses that are set aside for those variables.
    pub const GROUP_WORDS: usize = 8;
    pub const COUNTER_BITS: usize = 20;

    /// The chains in one ring, and so the clocks in a sweep.
    pub fn slots(&self) -> usize {
        Self::CELL_LATENCY * self.colours
    }

    /// For each generator of one ring, the cells that share out its bits, from the lowest up. They are
    /// of one colour, so that all the bits that a chain takes from it in a sweep are of one state.
    pub fn generators(&self) -> Vec<Vec<usize>> {
        let of_colour = |colour: usize| {
            let cells = (0..self.cells.len()).filter(|&cell| self.cells[cell].colour == colour);
            let cells: Vec<_> = cells.collect();
            let shares = cells.chunks(Self::GENERATOR.bits / Self::RANDOM_BITS);
            shares.map(Vec::from).collect::<Vec<_>>()
        };
        (0..self.colours).flat_map(of_colour).collect()
    }

    /// Where a variable's count of state 1 is, from [`bus::COUNTERS`].
    pub fn counter_of(variable: usize) -> usize {
        variable / Self::TURNS * Self::GROUP_WORDS + variable % Self::TURNS
    }
}
