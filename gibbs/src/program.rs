//! One sweep of a field as a program for the lanes.

use std::collections::HashMap;

use bayesfab_design::bits_for;
use bayesfab_design::gibbs::{Instruction, Lanes, Op};
use bayesfab_model::{InputError, Reduced};
use itertools::Itertools;

use crate::graph;
use crate::terms::{self, Condition, Scale};

/// A run lasts a multiple of this many clocks.
const RUN_GRAIN: usize = 4;
/// More table entries than this cannot make a program that any chip holds, unless nearly all cancel.
const MAX_ENTRIES: usize = 1 << 20;

pub struct Program {
    pub instructions: Vec<Instruction>,
    /// The variable and state that each counter counts. State 0 has none.
    pub counters: Vec<(usize, usize)>,
    pub scale: Scale,
}

#[derive(Default)]
struct Assembler {
    instructions: Vec<Instruction>,
    /// For each variable that has been set, the first place at which it can be read.
    ready: HashMap<usize, usize>,
}

impl Program {
    /// A search for the best state has no use for the field's own temperature, so it may be scaled more finely.
    pub fn compile(field: &Reduced, seeks_best: bool) -> Result<Self, InputError> {
        let entries: usize = field
            .factors
            .iter()
            .map(|factor| factor.ln_values.len())
            .sum();
        if entries > MAX_ENTRIES {
            return Err(InputError::new(format!(
                "the model does not fit any board: its factors have {entries} entries, and the limit is {MAX_ENTRIES}\nhelp: use fewer states, or smaller factors"
            )));
        }
        let (terms, scale) = terms::expand(field, seeks_best)?;
        let mut given: HashMap<_, Vec<(Condition, i32)>> = HashMap::new();
        for (condition, &weight) in &terms {
            for literal in condition {
                let others = condition.iter().copied().filter(|other| other != literal);
                given
                    .entry(*literal)
                    .or_default()
                    .push((others.collect(), weight as i32));
            }
        }
        // A colour's variables do not read each other, so in this order few have to wait.
        let colours = graph::colours(&graph::neighbours(field));
        let mut assembler = Assembler::default();
        for variable in field.free().sorted_by_key(|&variable| colours[variable]) {
            let count = field.domains[variable].len();
            for state in usize::from(count == 2)..count {
                assembler.score(given.remove(&(variable, state)).unwrap_or_default());
                let op = match state {
                    _ if count == 2 => Op::Toss,
                    0 => Op::Open,
                    _ if state + 1 == count => Op::Close,
                    _ => Op::Rival,
                };
                assembler.push(op, (variable, state), 0);
            }
            let set_at = assembler.instructions.len() - 1;
            assembler.ready.insert(variable, set_at + Lanes::LATENCY);
        }
        assembler.drain();
        assembler.push(Op::Weigh, (0, 0), 0);
        assembler.drain();
        let states = |variable: usize| {
            (1..field.domains[variable].len()).map(move |state| (variable, state))
        };
        let counters = field.free().flat_map(states).collect_vec();
        for &(variable, state) in &counters {
            let is_last = state + 1 == field.domains[variable].len();
            assembler.push(
                if is_last { Op::Move } else { Op::Count },
                (variable, state),
                0,
            );
        }
        assembler.drain();
        assembler.wait_until(assembler.instructions.len().next_multiple_of(RUN_GRAIN));
        Ok(Self {
            instructions: assembler.instructions,
            counters,
            scale,
        })
    }

    /// One lane that is just large enough for this program.
    pub fn needs(&self) -> Lanes {
        let bits = |most: Option<usize>| bits_for(most.unwrap_or(0) + 1).max(1);
        let length = self.instructions.len();
        Lanes {
            count: 1,
            variable_bits: bits(self.counters.iter().map(|&(variable, _)| variable).max()),
            state_bits: bits(self.counters.iter().map(|&(_, state)| state).max()),
            counter_bits: bits(self.counters.len().checked_sub(1)),
            program_words: length
                .next_power_of_two()
                .min(length.next_multiple_of(Lanes::BANK)),
        }
    }

    pub fn fits(&self, lanes: &Lanes) -> bool {
        let needs = self.needs();
        needs.variable_bits <= lanes.variable_bits
            && needs.state_bits <= lanes.state_bits
            && needs.counter_bits <= lanes.counter_bits
            && needs.program_words <= lanes.program_words
    }
}

impl Assembler {
    fn push(&mut self, op: Op, (variable, state): (usize, usize), weight: i32) {
        self.instructions.push(Instruction {
            op,
            variable,
            state,
            weight,
        });
    }

    fn wait_until(&mut self, place: usize) {
        self.instructions
            .resize(place.max(self.instructions.len()), Instruction::default());
    }

    fn drain(&mut self) {
        self.wait_until(self.instructions.len() + Lanes::LATENCY);
    }

    /// A term joins the log-weight at the last of its variables to be set, so those come before `Bias`.
    fn score(&mut self, terms: Vec<(Condition, i32)>) {
        let ready = |condition: &Condition| {
            let places = condition
                .iter()
                .map(|(variable, _)| self.ready.get(variable).copied());
            places.collect_vec()
        };
        let terms = terms.into_iter().map(|(condition, weight)| {
            let places = ready(&condition);
            let latest = places.iter().flatten().max().copied().unwrap_or(0);
            (places.contains(&None), latest, condition, weight)
        });
        let (open, closed): (Vec<_>, Vec<_>) = terms.sorted().partition(|term| term.0);
        let bias = closed
            .iter()
            .find(|term| term.2.is_empty())
            .map_or(0, |term| term.3);
        for (_, place, condition, weight) in closed {
            self.term(place, &condition, weight);
        }
        self.push(Op::Bias, (0, 0), bias);
        for (_, place, condition, weight) in open {
            self.term(place, &condition, weight);
        }
    }

    fn term(&mut self, place: usize, condition: &[(usize, usize)], weight: i32) {
        if let Some((&last, others)) = condition.split_last() {
            self.wait_until(place);
            others
                .iter()
                .for_each(|&literal| self.push(Op::And, literal, 0));
            self.push(Op::Add, last, weight);
        }
    }
}
