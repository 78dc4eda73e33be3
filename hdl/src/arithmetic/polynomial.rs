use crate::{Netlist, Wire};

/// `value × offset`, rounded down, where both are signed and the offset lies in [−½, ½). No more
/// bits of the offset are used than the value has. Latency: that of [`Netlist::product`].
pub fn horner_step(netlist: &mut Netlist, name: &str, value: &Wire, offset: &Wire) -> Wire {
    let offset = netlist
        .at(offset, value.stage())
        .leading(offset.width().min(value.width()));
    netlist
        .product(name, value, &offset, true)
        .above(offset.width())
}
