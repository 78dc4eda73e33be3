//! Delay lines, which bring a wire to a later pipeline stage.

use std::collections::BTreeMap;

use super::{Memory, Netlist, Storage, Target, Wire, WritePort};

/// The period of the four-bit address sequence that all of a module's RAM delay lines follow.
const RING_PERIOD: usize = 15;
/// Below this many flip-flops, flip-flops are cheaper than a 16×4 RAM with its output register.
const FLIP_FLOPS_WORTH_A_RAM: usize = 12;

/// A source and its delayed copies, by delay.
pub(super) struct Line {
    source: Wire,
    taps: BTreeMap<usize, Wire>,
}

impl Netlist {
    /// `wire` as it is when its item reaches `stage`. All copies of a wire share one delay line.
    pub fn at(&mut self, wire: &Wire, stage: usize) -> Wire {
        let Some(ready) = wire.stage.filter(|_| wire.width > 0) else {
            return wire.clone();
        };
        assert!(
            ready <= stage,
            "`{}` is ready at stage {ready}, not {stage}",
            wire.text
        );
        self.delayed(wire, stage - ready).staged(stage)
    }

    /// `wire` as it was `clocks` clocks ago, at the same stage.
    pub fn delayed(&mut self, wire: &Wire, clocks: usize) -> Wire {
        if clocks == 0 || wire.width == 0 {
            return wire.clone();
        }
        assert!(wire.is_net, "name `{}` before delaying it", wire.text);
        let known = self
            .delays
            .get(&wire.text)
            .and_then(|line| line.taps.get(&clocks))
            .cloned();
        let tap =
            known.unwrap_or_else(|| self.state(&format!("{}_d{clocks}", wire.text), wire.width));
        let line = self.delays.entry(wire.text.clone());
        let line = line.or_insert_with(|| Line {
            source: wire.unstaged(),
            taps: BTreeMap::new(),
        });
        line.taps.insert(clocks, tap.clone());
        Wire {
            stage: wire.stage,
            ..tap
        }
    }

    pub(super) fn build_delay_lines(&mut self) {
        // Stretches of equal length share RAMs, which come four bits wide.
        let mut stretches: BTreeMap<usize, Vec<(Wire, Wire)>> = BTreeMap::new();
        for line in std::mem::take(&mut self.delays).into_values() {
            let (mut from, mut reached) = (line.source.clone(), 0);
            for (delay, tap) in line.taps {
                while reached < delay {
                    let length = (delay - reached).min(RING_PERIOD + 1);
                    reached += length;
                    let to = match reached == delay {
                        true => tap.clone(),
                        false => self.state(&format!("{}_d{reached}", line.source.text), tap.width),
                    };
                    stretches
                        .entry(length)
                        .or_default()
                        .push((from, to.clone()));
                    from = to;
                }
            }
        }
        if !stretches.is_empty() {
            self.comment("Delay lines: NAME_dN is NAME as it was N clocks ago.");
        }
        let mut ring = None;
        for (length, stretches) in stretches {
            let sources = Wire::join(stretches.iter().map(|(from, _)| from));
            let saved = (length - 1) * sources.width;
            if self.target == Target::Ecp5
                && length > 3
                && saved >= FLIP_FLOPS_WORTH_A_RAM * sources.width.div_ceil(4)
            {
                let ring = ring.get_or_insert_with(|| self.address_ring()).clone();
                self.delay_in_ram(&ring, length, &sources, &stretches);
            } else {
                for (from, to) in stretches {
                    let last = (1..length).fold(from, |wire, step| {
                        self.register(&format!("{}_less{}", to.text, length - step), &wire)
                    });
                    self.update(&to, None, &last);
                }
            }
        }
    }

    /// A shift register that holds a maximal sequence. Any four neighbouring bits are an address,
    /// and the four that lie N further on are that address N clocks ago.
    fn address_ring(&mut self) -> Wire {
        let ring = self.state("delay_ring", RING_PERIOD + 4);
        let feedback = !&(&ring.bit(3) ^ &ring.bit(2));
        self.update(
            &ring,
            None,
            &Wire::join([&feedback, &ring.slice(0..RING_PERIOD + 3)]),
        );
        ring
    }

    fn delay_in_ram(
        &mut self,
        ring: &Wire,
        length: usize,
        sources: &Wire,
        stretches: &[(Wire, Wire)],
    ) {
        let name = format!("delay{length}");
        let write = WritePort {
            enable: Wire::constant(1, 1),
            address: ring.slice(0..4),
            data: sources.clone(),
        };
        let memory = Memory {
            name: &name,
            width: sources.width,
            storage: Storage::Luts,
        };
        let array = self.array(&memory, &write);
        let words = self.element(&array, sources.width, &ring.slice(length - 1..length + 3));
        let words = self.wire(&format!("{name}_words"), &words);
        let mut offset = 0;
        for (_, to) in stretches {
            self.update(to, None, &words.slice(offset..offset + to.width));
            offset += to.width;
        }
    }
}
