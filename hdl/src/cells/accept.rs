use std::sync::Arc;

use rust_hdl::prelude::*;

use super::{Datasheet, LEVEL_BITS, Literal, emit};
use crate::{Area, Module};

/// The Metropolis-Hastings accept stage. It keeps the weight of the chain's state, and moves to a
/// candidate with probability min(1, candidate's weight / that weight). Latency: 2. It takes a
/// candidate every third clock at most, whose inputs stay for two clocks.
#[derive(LogicBlock, Default)]
struct Accept {
    clock: Signal<In, Clock>,
    /// Starts a new chain, which takes the first candidate that it is offered.
    i_restart: Signal<In, Bit>,
    /// A candidate of some weight is offered.
    i_offer: Signal<In, Bit>,
    /// The candidate weighs `2^i_level`.
    i_level: Signal<In, Bits<LEVEL_BITS>>,
    /// Geometric: at least `n` with probability `2^-n`.
    i_luck: Signal<In, Bits<LEVEL_BITS>>,
    /// High for one clock: the candidate is now the chain's state.
    o_move: Signal<Out, Bit>,
    /// The chain has a state.
    o_started: Signal<Out, Bit>,
    level: DFF<Bits<LEVEL_BITS>>,
    shortfall: DFF<Bits<LEVEL_BITS>>,
    offered: DFF<Bit>,
    moving: DFF<Bit>,
    started: DFF<Bit>,
    zero: Literal<LEVEL_BITS, 0>,
}

impl Logic for Accept {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, level, shortfall, offered, moving, started);
        self.o_move.next = self.moving.q.val();
        self.o_started.next = self.started.q.val();

        self.offered.d.next = self.i_offer.val();
        self.shortfall.d.next = self.zero.val();
        if self.i_level.val() < self.level.q.val() {
            self.shortfall.d.next = self.level.q.val() - self.i_level.val();
        }

        self.moving.d.next = false;
        if self.offered.q.val() && (self.shortfall.q.val() <= self.i_luck.val()) {
            self.moving.d.next = true;
            self.level.d.next = self.i_level.val();
        }
        if self.moving.q.val() {
            self.started.d.next = true;
        }
        if self.i_restart.val() {
            self.level.d.next = self.zero.val();
            self.started.d.next = false;
        }
    }
}

pub fn accept() -> Arc<Module> {
    let datasheet = Datasheet {
        name: "accept",
        about: "The Metropolis-Hastings test between the chain's state and a candidate.",
        area: Area::logic(24, 11),
        stages: &[("i_offer", 0), ("i_level", 0), ("i_luck", 0), ("o_move", 2)],
    };
    emit(&datasheet, Accept::default)
}

#[cfg(test)]
mod tests {
    use super::super::merge::tests::lucks;
    use super::super::tick;
    use super::*;

    fn offer(cell: &mut Accept, level: u64, luck: u64) -> bool {
        (cell.i_offer.next, cell.i_level.next, cell.i_luck.next) =
            (true, level.into(), luck.into());
        tick!(*cell, 1);
        cell.i_offer.next = false;
        tick!(*cell, 1);
        let moved = cell.o_move.val();
        tick!(*cell, 1);
        moved
    }

    #[test]
    fn it_moves_with_the_metropolis_probability() {
        let mut cell = Accept::default();
        for (current, candidate) in itertools::iproduct!([0, 1, 6, 15], [0, 5, 6, 15]) {
            let mut moved = 0.0;
            for (luck, chance) in lucks() {
                cell.i_restart.next = true;
                tick!(cell, 1);
                cell.i_restart.next = false;
                assert!(
                    !cell.o_started.val() && offer(&mut cell, current, 0) && cell.o_started.val()
                );
                moved += chance * f64::from(offer(&mut cell, candidate, luck));
            }
            assert_eq!(moved, (candidate as f64 - current as f64).exp2().min(1.0));
        }
    }
}
