//! Constant tables in logic.

use std::collections::HashMap;

use itertools::Itertools;

use super::{Netlist, Wire};

impl Netlist {
    /// `entries[address]` as logic, with no latency. Each output bit is one truth table.
    pub fn truth_table(
        &mut self,
        name: &str,
        address: &Wire,
        entries: &[u64],
        width: usize,
    ) -> Wire {
        assert_eq!(entries.len(), 1 << address.width, "the size of `{name}`");
        if entries.iter().all_equal() {
            return Wire {
                stage: address.stage,
                ..Wire::constant(width, entries[0])
            };
        }
        let address = if address.is_net {
            address.clone()
        } else {
            self.wire(&format!("{name}_address"), address)
        };
        let bits = (0..width).map(|bit| {
            let column = entries.iter().map(|entry| entry >> bit & 1).collect_vec();
            if column.iter().all_equal() {
                return Wire::constant(1, column[0]);
            }
            let digit = |bits: &[u64]| bits.iter().rev().fold(0, |digit, bit| 2 * digit + bit);
            // Verilator refuses very long literals.
            let literals = column.chunks(256).rev().map(|part| {
                let digits = part
                    .chunks(4)
                    .rev()
                    .map(|bits| format!("{:x}", digit(bits)));
                format!("{}'h{}", part.len(), digits.format(""))
            });
            let table = self.fresh_name(&format!("{name}_bit{bit}"), 0);
            let (top, literals) = (column.len() - 1, literals.format(",\n    "));
            self.statements
                .push(format!("localparam [{top}:0] {table} = {{{literals}}};"));
            Wire::combine(format!("{table}[{}]", address.text), 1, 0, &[&address])
        });
        let value = Wire::join(&bits.collect_vec());
        Wire {
            gates: 3 * truth_table_luts(entries, width),
            ..value
        }
    }
}

/// Estimates the LUTs of a truth table from its decision diagram: one for each distinct function
/// of the four lowest inputs, and about two thirds of one for each multiplexer above those.
pub(crate) fn truth_table_luts(entries: &[u64], width: usize) -> usize {
    let mut leaves = HashMap::from([(0, 0), (u16::MAX, 1)]);
    let mut level = Vec::new();
    for bit in 0..width {
        level.extend(entries.chunks(16).map(|leaf| {
            let pattern = leaf
                .iter()
                .cycle()
                .take(16)
                .fold(0, |pattern, entry| pattern << 1 | (entry >> bit & 1) as u16);
            let next = leaves.len();
            *leaves.entry(pattern).or_insert(next)
        }));
    }
    let mut multiplexers = HashMap::new();
    while level.len() > width {
        let parents = level.chunks(2).map(|pair| {
            let next = leaves.len() + multiplexers.len();
            if pair[0] == pair[1] {
                pair[0]
            } else {
                *multiplexers.entry((pair[0], pair[1])).or_insert(next)
            }
        });
        level = parents.collect();
    }
    leaves.len() - 2 + (2 * multiplexers.len()).div_ceil(3)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeated_and_constant_columns_are_free() {
        let parity = (0..16u64)
            .map(|address| 0b100 | (0b11 * u64::from(address.count_ones() % 2)))
            .collect_vec();
        assert_eq!(truth_table_luts(&parity, 3), 1);
        assert_eq!(truth_table_luts(&[5; 64], 3), 0);
    }
}
