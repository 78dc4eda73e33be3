use super::{Float, Packed};
use crate::{Netlist, Wire};

/// `a × b`. Latency: one more than [`Netlist::product`].
pub fn multiply(netlist: &mut Netlist, name: &str, a: &Packed, b: &Packed) -> Float {
    let [a_mantissa, b_mantissa] =
        [a, b].map(|factor| Wire::join([&factor.fraction, &Wire::constant(1, 1)]));
    let product = netlist.product(&format!("{name}_mantissa"), &a_mantissa, &b_mantissa, false);
    let (stage, width) = (product.stage(), product.width());

    let mut early =
        |part: &str, value: Wire| netlist.register(&format!("{name}_early_{part}"), &value);
    let sign = early("sign", &a.sign ^ &b.sign);
    let is_nonzero = early("nonzero", &a.exponent.any() & &b.exponent.any());
    let is_fault = early("fault", &a.is_fault() | &b.is_fault());
    let bits = a.exponent.width();
    let sum = early(
        "exponent",
        a.exponent
            .resize(bits + 1)
            .plus(&b.exponent.resize(bits + 1)),
    );
    // The two biases come to half of the wider exponent's, and this adds the other half.
    let exponent = Wire::join([&sum.slice(0..bits), &!&sum.top(), &sum.top()]);
    let exponents = [exponent.incremented(), exponent]
        .map(|exponent| netlist.register(&format!("{name}_exponent_option"), &exponent));
    let [high, low] = exponents.map(|exponent| netlist.at(&exponent, stage));
    let [sign, is_nonzero, is_fault] =
        [sign, is_nonzero, is_fault].map(|wire| netlist.at(&wire, stage));

    let [if_high, if_low] = [1, 2].map(|hidden| {
        product
            .slice(0..width - hidden)
            .leading(a.fraction.width() + 1)
    });
    let (exponent, fraction) = (
        product.top().choose(&high, &low),
        product.top().choose(&if_high, &if_low),
    );
    Float {
        sign,
        exponent,
        fraction,
        is_nonzero,
        is_fault,
    }
    .round(netlist, name)
}
