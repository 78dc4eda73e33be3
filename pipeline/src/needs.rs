//! What programs ask of a design.

use std::fmt;

use bayesfab_design::pipeline::{Format, Pipeline};

use crate::{Kernel, Program};

/// The most that any of some programs takes, and the first one's length.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Needs {
    pub format: Format,
    pub registers: usize,
    pub words: usize,
    pub results: usize,
    pub length: usize,
}

/// One way to lay a model out.
#[derive(Clone, Copy, Debug)]
pub struct Offer {
    pub needs: Needs,
    /// What a design for just these needs is worth, against an equally fast one that can do everything.
    pub worth: f64,
    /// The measured error of a log-weight.
    pub error: f64,
}

impl Needs {
    pub fn of<'a>(format: Format, programs: impl IntoIterator<Item = &'a Program>) -> Self {
        let programs: Vec<_> = programs.into_iter().collect();
        let most =
            |size: fn(&Program) -> usize| programs.iter().copied().map(size).max().unwrap_or(0);
        Self {
            format,
            registers: most(|program| program.registers),
            words: most(Program::size),
            results: most(|program| program.results),
            length: programs[0].length,
        }
    }

    pub fn of_kernel(kernel: &Kernel) -> Self {
        Self::of(
            kernel.format,
            [kernel.program()].iter().chain(&kernel.start()),
        )
    }

    /// The first thing that the design has too little of.
    pub fn shortfall(&self, design: &Pipeline) -> Option<impl fmt::Display + use<>> {
        let sizes = [
            (
                "words of instructions and data",
                self.words,
                design.program_words,
            ),
            (
                "registers for each candidate",
                self.registers,
                design.registers,
            ),
            (
                "results for each candidate",
                self.results,
                design.buffer_words / design.threads,
            ),
            (
                "instructions for each round",
                self.length,
                design.longest_run(),
            ),
        ];
        let (what, needed, available) = sizes
            .into_iter()
            .find(|(_, needed, available)| needed > available)?;
        Some(format!(
            "it needs {needed} {what}, and the design has {available}"
        ))
    }
}
