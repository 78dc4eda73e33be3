//! Barrel shifters.

use crate::{Netlist, Wire, bits_for};

/// `value >> distance`, and whether a set bit fell off. Latency: 0.
pub(super) fn shift_down(
    netlist: &mut Netlist,
    name: &str,
    value: &Wire,
    distance: &Wire,
) -> (Wire, Wire) {
    let width = value.width();
    let mut value = netlist.wire(name, value);
    let mut fallen = Vec::new();
    for level in (0..distance.width()).rev() {
        let (places, shifts) = ((1 << level).min(width), distance.bit(level));
        fallen.push(&shifts & &value.slice(0..places).any());
        value = netlist.wire(
            name,
            &shifts.choose(&value.above(places).resize(width), &value),
        );
    }
    (value, Wire::join(&fallen).any())
}

/// `value` shifted up until its top bit is set, and by how much. Latency: 2, or 3 above 32 bits.
pub(super) fn normalise(netlist: &mut Netlist, name: &str, value: &Wire) -> (Wire, Wire) {
    let levels = bits_for(value.width());
    let mut value = value.clone();
    let mut count = Wire::constant(0, 0);
    let groups: &[_] = if levels > 5 {
        &[4..levels, 2..4, 0..2]
    } else {
        &[2..levels, 0..2]
    };
    for group in groups {
        // The zeros are counted before any shift, so that tests and shifts do not alternate.
        let unit = 1 << group.start;
        let padded = netlist.wire(
            &format!("{name}_padded"),
            &value.leading(unit << group.len()),
        );
        let marks: Vec<_> = (0..1 << group.len())
            .map(|at| padded.slice(at * unit..(at + 1) * unit).any())
            .collect();
        let marks = netlist.wire(&format!("{name}_marks"), &Wire::join(&marks));
        let zeros = netlist.wire(&format!("{name}_zeros"), &leading_zeros(&marks));
        for level in (0..group.len()).rev() {
            let places = unit << level;
            let shifted = value.slice(0..value.width() - places).shifted_up(places);
            value = netlist.wire(name, &zeros.bit(level).choose(&shifted, &value));
        }
        value = netlist.register(name, &value);
        count = netlist.register(&format!("{name}_count"), &Wire::join([&zeros, &count]));
    }
    (value, count)
}

/// The clear bits above the highest set one, of a power of two of marks.
fn leading_zeros(marks: &Wire) -> Wire {
    let half = marks.width() / 2;
    let (low, high) = (marks.slice(0..half), marks.above(half));
    let in_low = !&high.any();
    if half == 1 {
        return in_low;
    }
    Wire::join([
        &in_low.choose(&leading_zeros(&low), &leading_zeros(&high)),
        &in_low,
    ])
}
