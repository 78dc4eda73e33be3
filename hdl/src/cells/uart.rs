//! An 8N1 UART. `i_period` is the clocks in a bit less one, and at least 3.

use std::sync::Arc;

use rust_hdl::prelude::*;

use super::{Datasheet, Literal, emit};
use crate::{Area, Module};

/// Samples each bit in its middle. A byte whose stop bit is low is dropped.
#[derive(LogicBlock, Default)]
struct Receiver<const N: usize> {
    clock: Signal<In, Clock>,
    i_period: Signal<In, Bits<N>>,
    /// The pin. It need not be synchronous.
    i_line: Signal<In, Bit>,
    /// High for one clock, in the middle of the stop bit.
    o_valid: Signal<Out, Bit>,
    /// Stays for at least two clocks from `o_valid`.
    o_byte: Signal<Out, Bits<8>>,
    // The line is kept inverted, so that it reads as idle after configuration.
    caught_low: DFF<Bit>,
    low: DFF<Bit>,
    receiving: DFF<Bit>,
    starting: DFF<Bit>,
    stopping: DFF<Bit>,
    broken: DFF<Bit>,
    timer: DFF<Bits<N>>,
    shifter: DFF<Bits<8>>,
    valid: DFF<Bit>,
    one: Literal<N, 1>,
    one_place: Literal<8, 1>,
    top: Literal<8, 0x80>,
}

impl<const N: usize> Logic for Receiver<N> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(
            self, clock, caught_low, low, receiving, starting, stopping, broken, timer, shifter,
            valid
        );
        self.o_valid.next = self.valid.q.val();
        self.o_byte.next = self.shifter.q.val();

        self.caught_low.d.next = !self.i_line.val();
        self.low.d.next = self.caught_low.q.val();
        self.valid.d.next = false;
        self.timer.d.next = self.timer.q.val() - self.one.val();
        if !self.receiving.q.val() {
            self.timer.d.next = self.i_period.val() >> self.one.val();
            self.starting.d.next = true;
            self.stopping.d.next = false;
            self.broken.d.next = self.broken.q.val() && self.low.q.val();
            self.receiving.d.next = self.low.q.val() && !self.broken.q.val();
        } else if !self.timer.q.val().any() {
            self.timer.d.next = self.i_period.val();
            self.starting.d.next = false;
            if self.starting.q.val() {
                // This marker leaves the shifter as the eighth bit enters.
                self.shifter.d.next = self.top.val();
                self.receiving.d.next = self.low.q.val();
            } else if self.stopping.q.val() {
                self.receiving.d.next = false;
                self.valid.d.next = !self.low.q.val();
                self.broken.d.next = self.low.q.val();
            } else {
                self.stopping.d.next = self.shifter.q.val().get_bit(0);
                self.shifter.d.next = self.shifter.q.val() >> self.one_place.val();
                if !self.low.q.val() {
                    self.shifter.d.next =
                        (self.shifter.q.val() >> self.one_place.val()) | self.top.val();
                }
            }
        }
    }
}

/// Sends bytes back to back if each is offered as soon as `o_ready` rises.
#[derive(LogicBlock, Default)]
struct Transmitter<const N: usize> {
    clock: Signal<In, Clock>,
    i_period: Signal<In, Bits<N>>,
    /// For one clock, while `o_ready`.
    i_send: Signal<In, Bit>,
    /// Must stay until `o_ready` is high again.
    i_byte: Signal<In, Bits<8>>,
    /// Low from the clock after `i_send` until the stop bit begins.
    o_ready: Signal<Out, Bit>,
    o_line: Signal<Out, Bit>,
    timer: DFF<Bits<N>>,
    bit_ends: DFF<Bit>,
    busy: DFF<Bit>,
    started: DFF<Bit>,
    index: DFF<Bits<3>>,
    stopping: DFF<Bit>,
    low: DFF<Bit>,
    one: Literal<N, 1>,
    one_bit: Literal<3, 1>,
}

impl<const N: usize> Logic for Transmitter<N> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(
            self, clock, timer, bit_ends, busy, started, index, stopping, low
        );
        self.o_ready.next = !self.busy.q.val();
        self.o_line.next = !self.low.q.val();

        self.bit_ends.d.next = self.timer.q.val() == self.one.val();
        self.timer.d.next = self.timer.q.val() - self.one.val();
        if self.bit_ends.q.val() {
            self.timer.d.next = self.i_period.val();
        }
        if self.bit_ends.q.val() && self.busy.q.val() {
            if self.stopping.q.val() {
                self.low.d.next = false;
                self.busy.d.next = false;
                self.started.d.next = false;
                self.stopping.d.next = false;
            } else if self.started.q.val() {
                self.low.d.next = !self.i_byte.val().get_bit(self.index.q.val().index());
                self.index.d.next = self.index.q.val() + self.one_bit.val();
                self.stopping.d.next = self.index.q.val().all();
            } else {
                self.low.d.next = true;
                self.started.d.next = true;
            }
        }
        if self.i_send.val() {
            self.busy.d.next = true;
        }
    }
}

/// The width of `i_period` for this many clocks in a bit.
pub fn uart_period_bits(clocks_per_bit: u32) -> usize {
    match clocks_per_bit {
        0..=32 => 5,
        33..=128 => 7,
        _ => 16,
    }
}

macro_rules! sized {
    ($cell:ident, $datasheet:expr, $bits:expr) => {
        match $bits {
            5 => emit($datasheet, $cell::<5>::default),
            7 => emit($datasheet, $cell::<7>::default),
            _ => emit($datasheet, $cell::<16>::default),
        }
    };
}

pub fn uart_receiver(period_bits: usize) -> Arc<Module> {
    let name = &format!("uart_receiver{period_bits}");
    let area = Area::logic(26 + 2 * period_bits, 15 + period_bits);
    sized!(
        Receiver,
        &Datasheet {
            name,
            about: "Receives 8N1 bytes.",
            area,
            stages: &[]
        },
        period_bits
    )
}

pub fn uart_transmitter(period_bits: usize) -> Arc<Module> {
    let name = &format!("uart_transmitter{period_bits}");
    let area = Area::logic(20 + 2 * period_bits, 8 + period_bits);
    sized!(
        Transmitter,
        &Datasheet {
            name,
            about: "Sends 8N1 bytes.",
            area,
            stages: &[]
        },
        period_bits
    )
}

#[cfg(test)]
mod tests {
    use super::super::tick;
    use super::*;

    const BYTES: [u8; 6] = [0x00, 0xff, 0x55, 0x7e, 0x80, 0x01];

    /// What a receiver set for `expected` clocks a bit makes of `BYTES` sent at `actual`.
    fn received(actual: u64, expected: u64) -> Vec<u8> {
        let (mut sender, mut receiver) = (Transmitter::<7>::default(), Receiver::<7>::default());
        (sender.i_period.next, receiver.i_period.next) =
            ((actual - 1).into(), (expected - 1).into());
        let mut bytes = BYTES.iter();
        let mut heard = Vec::new();
        tick!(sender, 1);
        for _ in 0..130 + 65 * actual {
            let byte = sender.o_ready.val().then(|| bytes.next()).flatten();
            sender.i_send.next = byte.is_some();
            sender.i_byte.next = byte.map_or(sender.i_byte.val(), |&byte| u64::from(byte).into());
            receiver.i_line.next = sender.o_line.val();
            tick!(sender, 1);
            tick!(receiver, 1);
            heard.extend(
                receiver
                    .o_valid
                    .val()
                    .then(|| receiver.o_byte.val().to_u8()),
            );
        }
        heard
    }

    #[test]
    fn bytes_arrive_though_the_rates_differ_by_four_percent() {
        for (actual, expected) in [(4, 4), (12, 12), (48, 50), (52, 50)] {
            assert_eq!(
                received(actual, expected),
                BYTES,
                "{actual} against {expected}"
            );
        }
    }

    #[test]
    fn ten_percent_is_too_much() {
        assert_ne!(received(45, 50), BYTES);
    }
}
