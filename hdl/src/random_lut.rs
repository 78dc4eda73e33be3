//! The random LUT: a table with some inputs tied to random bits, so that its output is a draw from
//! a distribution that the other inputs choose.

use itertools::Itertools;

use crate::{Area, Memory, Netlist, Storage, Target, Wire, bits_for};

/// Past this many inputs a truth table is too deep for one clock.
const MAX_DIRECT_INPUTS: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DrawForm {
    /// One truth table over the row and the random bits.
    Direct,
    /// A table of cumulative thresholds, then a comparator for each.
    Thresholds(Storage),
}

/// Draws state `s` for exactly `rows[row][s]` of the `2^random_bits` random words: the lowest
/// words give state 0, the next state 1, and so on.
pub struct RandomLut<'a> {
    pub rows: &'a [Vec<u32>],
    pub random_bits: usize,
}

impl DrawForm {
    /// Clocks from the row to the clock in which the random bits are read and the state appears.
    pub fn latency(self, target: Target) -> usize {
        match self {
            Self::Direct => 0,
            Self::Thresholds(storage) => target.read_latency(storage),
        }
    }

    /// Clocks from the random bits to the state.
    pub fn compare_latency(self) -> usize {
        usize::from(self != Self::Direct)
    }
}

impl RandomLut<'_> {
    fn state_bits(&self) -> usize {
        bits_for(self.rows[0].len())
    }

    /// Rows past the last repeat earlier ones, which tends to simplify the logic.
    fn padded_rows(&self) -> impl Iterator<Item = &Vec<u32>> {
        let count = self.rows.len().next_power_of_two();
        (0..count).map(move |row| {
            self.rows
                .get(row)
                .unwrap_or_else(|| &self.rows[row - count / 2])
        })
    }

    fn direct_entries(&self) -> Vec<u64> {
        let states = |row: &Vec<u32>| {
            (0..)
                .zip(row.clone())
                .flat_map(|(state, words)| vec![state; words as usize])
        };
        self.padded_rows().flat_map(states).collect()
    }

    /// For each boundary between states, the number of random words below it in each row.
    fn thresholds(&self) -> Vec<Vec<u64>> {
        let below = |boundary| {
            self.padded_rows()
                .map(|row| row[..boundary].iter().sum::<u32>().into())
                .collect()
        };
        (1..self.rows[0].len()).map(below).collect()
    }

    /// The thresholds of as many boundaries as fit a table's word, and so on for the rest.
    fn threshold_tables(&self) -> Vec<(Vec<u64>, usize)> {
        let width = self.random_bits + 1;
        let pack = |boundaries: &[Vec<u64>]| {
            let word = |row: usize| {
                boundaries
                    .iter()
                    .rev()
                    .fold(0, |word, column| word << width | column[row])
            };
            (
                (0..boundaries[0].len()).map(word).collect(),
                boundaries.len() * width,
            )
        };
        self.thresholds().chunks(54 / width).map(pack).collect()
    }

    /// The area with the output registered, or `None` where the form does not suit.
    pub fn area(&self, target: Target, form: DrawForm) -> Option<Area> {
        match form {
            DrawForm::Direct
                if bits_for(self.rows.len()) + self.random_bits > MAX_DIRECT_INPUTS =>
            {
                None
            }
            DrawForm::Direct => {
                target.rom_area(Storage::Luts, &self.direct_entries(), self.state_bits())
            }
            DrawForm::Thresholds(storage) => {
                let tables = self.threshold_tables();
                let tables = tables
                    .iter()
                    .map(|(entries, width)| target.rom_area(storage, entries, *width));
                let comparators = Area::logic(self.random_bits + 4, 1) * (self.rows[0].len() - 1);
                Some(
                    tables.sum::<Option<Area>>()?
                        + comparators
                        + Area::logic(self.state_bits(), self.state_bits()),
                )
            }
        }
    }

    /// One cell for each pair of row and random bits; cells share block RAM where they can. The
    /// random bits come [`DrawForm::latency`] after the row, and the state, which the caller
    /// registers, [`DrawForm::compare_latency`] after those.
    pub fn build(
        &self,
        netlist: &mut Netlist,
        name: &str,
        form: DrawForm,
        cells: &[(Wire, Wire)],
    ) -> Vec<Wire> {
        let DrawForm::Thresholds(storage) = form else {
            let entries = self.direct_entries();
            let draw = |(row, random): &(Wire, Wire)| {
                netlist.truth_table(
                    &format!("{name}_draw"),
                    &Wire::join([random, row]),
                    &entries,
                    self.state_bits(),
                )
            };
            return cells.iter().map(draw).collect();
        };
        let width = self.random_bits + 1;
        let rows = cells.iter().map(|(row, _)| row.clone()).collect_vec();
        let mut passed = vec![Vec::new(); cells.len()];
        for (entries, table_width) in self.threshold_tables() {
            let memory = Memory {
                name: &format!("{name}_thresholds"),
                width: table_width,
                storage,
            };
            for (cell, word) in netlist.rom(memory, &entries, &rows).into_iter().enumerate() {
                for first in (0..table_width).step_by(width) {
                    let reached = cells[cell]
                        .1
                        .resize(width)
                        .at_least(&word.slice(first..first + width));
                    passed[cell].push(netlist.register(&format!("{name}_reached"), &reached));
                }
            }
        }
        passed
            .iter()
            .map(|passed| count_of_thermometer(passed, self.state_bits()))
            .collect()
    }
}

/// How many of `marks` are high, given that the high ones come first.
fn count_of_thermometer(marks: &[Wire], width: usize) -> Wire {
    // A bit of the count flips at every multiple of its place value.
    let bit = |bit: usize| {
        let flips = marks.iter().skip((1 << bit) - 1).step_by(1 << bit).cloned();
        flips
            .tree_reduce(|a, b| &a ^ &b)
            .expect("a bit of the count is reachable")
    };
    Wire::join(&(0..width).map(bit).collect_vec())
}
