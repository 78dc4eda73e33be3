use super::Float;
use super::shift::shift_down;
use crate::{Netlist, Wire, bits_for};

/// Bits kept below the larger operand's lowest, above the one that notes all further down.
const GUARD_BITS: usize = 2;

/// Turns the adder into a multiplexer, which ignores a fault in the operand that it drops.
pub struct Choice {
    pub is_made: Wire,
    pub takes_first: Wire,
}

/// `first + second`, or one of them. Latency: 7, or 8 for a mantissa above 28 bits.
pub fn add(
    netlist: &mut Netlist,
    name: &str,
    first: &Float,
    second: &Float,
    choice: &Choice,
) -> Float {
    let part = |part: &str| format!("{name}_{part}");
    let size = |number: &Float| Wire::join([&number.fraction, &number.exponent]);
    let first_leads = choice
        .is_made
        .choose(&choice.takes_first, &size(first).at_least(&size(second)));
    let first_leads = netlist.register(&part("first_leads"), &first_leads);
    let gaps = [(first, second), (second, first)]
        .map(|(a, b)| netlist.register(&part("gap"), &a.exponent.minus(&b.exponent)));
    let chosen_fault = choice.takes_first.choose(&first.is_fault, &second.is_fault);
    let is_fault = netlist.register(
        &part("any_fault"),
        &choice
            .is_made
            .choose(&chosen_fault, &(&first.is_fault | &second.is_fault)),
    );
    let subtracts = netlist.register(&part("subtracts"), &(&first.sign ^ &second.sign));
    let adds = netlist.register(&part("adds"), &!&choice.is_made);

    let [first, second] = [first, second].map(|number| number.at(netlist, first_leads.stage()));
    let mut leading = |name: &str, of: fn(&Float) -> Wire| {
        netlist.register(&part(name), &first_leads.choose(&of(&first), &of(&second)))
    };
    let sign = leading("larger_sign", |number| number.sign.clone());
    let exponent = leading("larger_exponent", |number| number.exponent.clone());
    let larger = leading("larger", Float::mantissa);
    let smaller = netlist.register(
        &part("smaller"),
        &first_leads
            .choose(&second.mantissa(), &first.mantissa())
            .when(&adds),
    );
    let gap = netlist.wire(&part("lead"), &first_leads.choose(&gaps[0], &gaps[1]));
    let distance_bits = bits_for(larger.width() + GUARD_BITS + 1);
    let distance =
        &gap.slice(0..distance_bits) | &gap.above(distance_bits).any().repeated(distance_bits);
    let distance = netlist.register(&part("distance"), &distance);

    let (aligned, sticky) = shift_down(
        netlist,
        &part("shifted"),
        &smaller.shifted_up(GUARD_BITS),
        &distance,
    );
    let aligned = netlist.register(&part("aligned"), &Wire::join([&sticky, &aligned]));
    let [larger, subtracts, exponent] =
        [larger, subtracts, exponent].map(|wire| netlist.at(&wire, aligned.stage()));
    let width = aligned.width() + 1;
    // An extra low bit on both sides makes the carry that completes a negation.
    let augend = Wire::join([&subtracts, &larger.shifted_up(GUARD_BITS + 1).resize(width)]);
    let addend = Wire::join([&subtracts, &aligned.resize(width).flipped_if(&subtracts)]);
    let sum = netlist.register(&part("exact"), &augend.plus(&addend));
    let exponent = netlist.register(&part("top_exponent"), &exponent.incremented());
    Float::from_fixed(
        netlist,
        name,
        &sum.above(1),
        [&sign, &exponent, &is_fault],
        first.fraction.width(),
    )
}
