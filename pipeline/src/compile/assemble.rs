//! Gives values their registers, and lays instructions and data out in memory.

use std::collections::BTreeSet;

use bayesfab_design::pipeline::{Control, Flow, Format, Sink, Source};
use itertools::Itertools;

use super::code::{Code, Value};
use super::schedule::Schedule;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Word {
    Plain(u64),
    Number(f64),
    Register(usize),
}

/// What the lanes run, round after round.
#[derive(Clone, Debug, PartialEq)]
pub struct Program {
    words: Vec<Word>,
    pub registers: usize,
    /// The instructions that one round runs.
    pub length: usize,
    /// The results that one round emits for each candidate in flight.
    pub results: usize,
}

impl Program {
    pub(super) fn assemble(code: &Code) -> Self {
        let schedule = Schedule::new(code);
        let (homes, registers) = allocate(&schedule, code.variables);
        let word = |value: Value, row: usize| {
            let value = match value {
                Value::Gather(gather) => {
                    schedule.gathers[gather].0[schedule.gathers[gather].1[row]]
                }
                _ => value,
            };
            match value {
                Value::Literal(bits) => Word::Number(f64::from_bits(bits)),
                Value::Column(column) => Word::Number(f64::from_bits(code.columns[column][row])),
                Value::Variable(variable, _) => Word::Register(variable.register),
                Value::Result(step) => {
                    Word::Register(homes[step].expect("a result that is read has a register"))
                }
                Value::Gather(_) => unreachable!("a table holds registers"),
            }
        };

        let mut program = Self {
            words: Vec::new(),
            registers,
            length: 0,
            results: 0,
        };
        // For each loop over data: the word that points to its stream, its rows, and what a row holds.
        let mut streams: Vec<(usize, usize, Vec<Value>)> = Vec::new();
        let mut turns = vec![1];
        for (step, home) in schedule.steps.iter().zip(&homes) {
            let (operation, times) = (step.operation, turns.iter().product::<usize>());
            program.length += times;
            program.results += times * usize::from(step.sink == Sink::Emit);
            let control = Control {
                sources: operation.operands.map(source),
                mode: operation.mode,
                negates_product: operation.negates_product,
                negates_addend: operation.negates_addend,
                function: operation.function,
                writes: home.is_some(),
                sink: step.sink,
                flow: step.flow,
            };
            let destination = home.map_or(
                Word::Plain(step.count.saturating_sub(1) as u64),
                Word::Register,
            );
            program
                .words
                .extend([Word::Plain(control.encode()), destination]);
            if step.flow == Flow::OpenRows {
                streams.push((program.words.len(), step.count, Vec::new()));
            }
            for operand in operation.operands {
                match streams.last_mut().filter(|_| source(operand).is_streamed()) {
                    Some((_, _, row)) => row.push(operand),
                    None => program.words.push(word(operand, 0)),
                }
            }
            match step.flow {
                Flow::OpenRows | Flow::OpenSteps => turns.push(step.count),
                Flow::CloseRows | Flow::CloseSteps => _ = turns.pop(),
                Flow::Next | Flow::Restart => {}
            }
        }
        for (pointer, rows, operands) in streams {
            program.words[pointer] = Word::Plain(program.words.len() as u64);
            program.words.extend(
                (0..rows)
                    .cartesian_product(operands)
                    .map(|(row, operand)| word(operand, row)),
            );
        }
        program
    }

    /// The words of memory that instructions and data take.
    pub fn size(&self) -> usize {
        self.words.len()
    }

    pub fn encode(&self, format: Format, threads: usize) -> Vec<u64> {
        let encode = |word: &Word| match *word {
            Word::Plain(bits) => bits,
            Word::Number(number) => format.encode(number),
            Word::Register(register) => (register * threads) as u64,
        };
        self.words.iter().map(encode).collect()
    }
}

fn source(value: Value) -> Source {
    match value {
        Value::Literal(_) => Source::Literal,
        Value::Variable(..) | Value::Result(_) => Source::Register,
        Value::Column(_) => Source::Column,
        Value::Gather(_) => Source::Gather,
    }
}

/// For each instruction, the one whose result may take its register, if its result is read at all.
fn releases(schedule: &Schedule) -> Vec<Option<usize>> {
    let steps = &schedule.steps;
    let mut releases = vec![None; steps.len()];
    // Walking backwards meets each last use first, and each loop's end before its body.
    let mut open_loops = Vec::new();
    for (at, step) in steps.iter().enumerate().rev() {
        match step.flow {
            Flow::CloseRows | Flow::CloseSteps => {
                let opening = if step.flow == Flow::CloseRows {
                    Flow::OpenRows
                } else {
                    Flow::OpenSteps
                };
                let start = steps[..at]
                    .iter()
                    .rposition(|step| step.flow == opening)
                    .expect("a loop has a start");
                open_loops.push(start..at + 1);
            }
            Flow::OpenRows | Flow::OpenSteps => _ = open_loops.pop(),
            Flow::Next | Flow::Restart => {}
        }
        let reads = step
            .operation
            .operands
            .iter()
            .flat_map(|operand| match operand {
                Value::Gather(gather) => &schedule.gathers[*gather].0[..],
                _ => std::slice::from_ref(operand),
            });
        for read in reads {
            if let Value::Result(maker) = *read {
                let outlived = open_loops.iter().find(|span| !span.contains(&maker));
                releases[maker] = releases[maker].max(Some(outlived.map_or(at, |span| span.end)));
            }
        }
    }
    releases
}

/// Each instruction's destination, and the registers that they take in all.
fn allocate(schedule: &Schedule, variables: usize) -> (Vec<Option<usize>>, usize) {
    let (mut free, mut count) = (BTreeSet::new(), variables);
    let mut freed_at = vec![Vec::new(); schedule.steps.len() + 1];
    let homes = releases(schedule)
        .into_iter()
        .enumerate()
        .map(|(at, release)| {
            free.extend(std::mem::take(&mut freed_at[at]));
            let Some(release) = release else {
                return schedule.steps[at]
                    .variable
                    .map(|variable| variable.register);
            };
            let register = free.pop_first().unwrap_or(count);
            count = count.max(register + 1);
            freed_at[release].push(register);
            Some(register)
        });
    (homes.collect(), count.max(1))
}
