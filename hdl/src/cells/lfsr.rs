use std::sync::Arc;

use rust_hdl::prelude::*;

use super::{Datasheet, Literal, emit};
use crate::{Area, Module};

/// The bits that one step of seeding shifts in, and the rotation in the recurrence.
pub const SEED_BITS: usize = 8;

/// A linear feedback shift register that leaps forward by a whole word: every bit is fresh on every
/// step. The rotation doubles as the path for seeding, so a bit takes one LUT4 and one flip-flop.
#[derive(LogicBlock)]
struct Lfsr<const N: usize> {
    clock: Signal<In, Clock>,
    /// Advance at this clock's end.
    i_step: Signal<In, Bit>,
    /// Makes a step shift `i_seed` in instead.
    i_seeding: Signal<In, Bit>,
    /// A byte, in the lowest bits.
    i_seed: Signal<In, Bits<N>>,
    /// The state. Its top byte is what seeding shifts out.
    o_bits: Signal<Out, Bits<N>>,
    state: DFF<Bits<N>>,
    rotation: Literal<8, { SEED_BITS as u64 }>,
    rest: Constant<Bits<8>>,
    left: Constant<Bits<8>>,
    right: Constant<Bits<8>>,
}

impl<const N: usize> Logic for Lfsr<N> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, state);
        self.o_bits.next = self.state.q.val();
        if self.i_step.val() {
            if self.i_seeding.val() {
                self.state.d.next = (self.state.q.val() << self.rotation.val()) | self.i_seed.val();
            } else {
                self.state.d.next = ((self.state.q.val() << self.rotation.val())
                    | (self.state.q.val() >> self.rest.val()))
                    ^ (self.state.q.val() << self.left.val())
                    ^ (self.state.q.val() >> self.right.val());
            }
        }
    }
}

impl<const N: usize> Lfsr<N> {
    fn new(left: usize, right: usize) -> Self {
        let shift = |places: usize| Constant::new((places as u64).into());
        Self {
            clock: Signal::default(),
            i_step: Signal::default(),
            i_seeding: Signal::default(),
            i_seed: Signal::default(),
            o_bits: Signal::default(),
            state: DFF::default(),
            rotation: Literal::default(),
            rest: shift(N - SEED_BITS),
            left: shift(left),
            right: shift(right),
        }
    }
}

/// The generator `x' = rotate_left(x, 8) ^ (x << left) ^ (x >> right)` on `bits` bits.
pub fn lfsr(bits: usize, left: usize, right: usize) -> Arc<Module> {
    let datasheet = Datasheet {
        name: &format!("lfsr{bits}_{left}_{right}"),
        about: "A leap-forward linear feedback shift register: every bit is fresh on every step.",
        area: Area::logic(bits, bits),
        stages: &[],
    };
    match bits {
        61 => emit(&datasheet, || Lfsr::<61>::new(left, right)),
        89 => emit(&datasheet, || Lfsr::<89>::new(left, right)),
        107 => emit(&datasheet, || Lfsr::<107>::new(left, right)),
        127 => emit(&datasheet, || Lfsr::<127>::new(left, right)),
        _ => panic!("there is no LFSR of {bits} bits"),
    }
}

#[cfg(test)]
mod tests {
    use super::super::tick;
    use super::*;

    #[test]
    fn it_loads_holds_and_follows_its_recurrence() {
        let mut cell = Lfsr::<61>::new(13, 22);
        let mask = (1u64 << 61) - 1;
        let seed = 0x1234_5678_9abc_def1u64;
        (cell.i_step.next, cell.i_seeding.next) = (true, true);
        for byte in seed.to_be_bytes() {
            cell.i_seed.next = u64::from(byte).into();
            tick!(cell, 1);
        }
        (cell.i_step.next, cell.i_seeding.next) = (false, false);
        tick!(cell, 3);
        cell.i_step.next = true;
        let mut x = seed & mask;
        for _ in 0..50 {
            assert_eq!(cell.o_bits.val().to_u64(), x);
            x = ((x << 8 | x >> 53) ^ (x << 13) ^ (x >> 22)) & mask;
            tick!(cell, 1);
        }
    }
}
