//! The statistics counters.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Fabric, bits_for};

pub const COUNTER_BITS: usize = 28;
/// A counted weight is `2^level`, for a level below this.
pub const LEVELS: usize = 16;

/// Something of a pick, each value of which has a counter that receives the pick's weight.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Quantity {
    State(usize),
    /// The weight's own level. This histogram gives the host the weights' spread.
    Level,
}

/// A RAM and an adder, which visit one quantity in each clock of a period.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bank {
    /// Where its counters begin among all the counters; a multiple of their number.
    pub offset: usize,
    /// Each quantity has `2^value_bits` counters.
    pub value_bits: usize,
    pub quantities: Vec<Quantity>,
}

impl Bank {
    pub fn slot_bits(&self) -> usize {
        bits_for(self.quantities.len())
    }

    /// A RAM has at least two words.
    pub fn address_bits(&self) -> usize {
        (self.slot_bits() + self.value_bits).max(1)
    }

    /// The offset of each quantity's first counter.
    fn slots(&self) -> impl Iterator<Item = (Quantity, usize)> {
        (0..)
            .zip(&self.quantities)
            .map(|(slot, &quantity)| (quantity, self.offset + (slot << self.value_bits)))
    }
}

impl Fabric {
    pub fn value_bits(&self, quantity: Quantity) -> usize {
        match quantity {
            Quantity::State(variable) => self.nodes[variable].state_bits(),
            Quantity::Level => bits_for(LEVELS),
        }
    }

    /// Where each quantity's counters begin.
    pub fn counter_offsets(&self) -> BTreeMap<Quantity, usize> {
        self.banks.iter().flat_map(Bank::slots).collect()
    }

    /// The counters to read for a result.
    pub fn counter_words(&self) -> usize {
        self.banks.last().map_or(0, |bank| {
            bank.offset + (bank.quantities.len() << bank.value_bits)
        })
    }
}
