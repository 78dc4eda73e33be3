//! The golden model of the lanes and their sequencer.

mod arithmetic;

use bayesfab_design::pipeline::{Control, Flow, Function, Mode, Pipeline, RANDOM_OFFSET, Sink};

pub use arithmetic::Arithmetic;

#[derive(Clone, Copy, Default)]
struct Loop {
    start: usize,
    repeats: u64,
}

/// Every row of numbers here holds one for each candidate in flight, lane after lane.
pub struct Machine {
    design: Pipeline,
    arithmetic: Arithmetic,
    pub memory: Vec<u64>,
    /// One state for each lane.
    pub generators: Vec<u128>,
    /// The results of the last run, for each lane.
    pub buffers: Vec<Vec<u32>>,
    /// The candidates that the last run lost.
    pub lost: u32,
    registers: Vec<f64>,
    sums: Vec<Option<i64>>,
    literals: [Vec<f64>; 3],
    results: Vec<f64>,
    emitted: usize,
}

impl Machine {
    pub fn new(design: &Pipeline) -> Self {
        let row = vec![0.0; design.width()];
        Self {
            design: design.clone(),
            arithmetic: Arithmetic::new(design),
            memory: vec![0; design.program_words],
            generators: vec![0; design.lanes],
            buffers: vec![vec![0; design.buffer_words]; design.lanes],
            lost: 0,
            registers: row.repeat(design.registers),
            sums: vec![Some(0); design.width()],
            literals: [row.clone(), row.clone(), row.clone()],
            results: row,
            emitted: 0,
        }
    }

    /// Runs so many instructions, from address zero.
    pub fn run(&mut self, instructions: usize) {
        (self.lost, self.emitted) = (0, 0);
        let (mut address, mut stream) = (0, 0);
        let (mut rows, mut steps) = (Loop::default(), Loop::default());
        for _ in 0..instructions {
            let take = |pointer: &mut usize| {
                *pointer += 1;
                self.memory.get(*pointer - 1).copied().unwrap_or(0)
            };
            let (control, destination) = (Control::decode(take(&mut address)), take(&mut address));
            let operands = control.sources.map(|source| {
                take(if source.is_streamed() {
                    &mut stream
                } else {
                    &mut address
                })
            });
            let opened = Loop {
                start: address,
                repeats: destination,
            };
            match control.flow {
                Flow::Next => {}
                Flow::OpenRows => (rows, stream) = (opened, operands[0] as usize),
                Flow::OpenSteps => steps = opened,
                Flow::CloseRows => rows.close(&mut address),
                Flow::CloseSteps => steps.close(&mut address),
                Flow::Restart => address = 0,
            }
            self.combine(control, operands);
            self.finish(control, destination);
        }
    }

    /// Where the register at a lane's address lies among all the registers.
    fn row(&self, address: u64) -> std::ops::Range<usize> {
        let register = (address as usize / self.design.threads).min(self.design.registers - 1);
        register * self.design.width()..(register + 1) * self.design.width()
    }

    /// Leaves the function's argument in `results`.
    fn combine(&mut self, control: Control, words: [u64; 3]) {
        let mut rows = [0, 1, 2].map(|at| {
            control.sources[at]
                .is_register()
                .then(|| self.row(words[at]))
        });
        for at in (0..3).filter(|&at| rows[at].is_none()) {
            self.literals[at].fill(self.design.format.decode(words[at]));
        }
        if control.mode == Mode::Random {
            rows[0] = None;
            self.draw_uniforms();
        }
        let operands = [0, 1, 2].map(|at| {
            rows[at]
                .clone()
                .map_or(&self.literals[at][..], |row| &self.registers[row])
        });
        let signs = [control.negates_product, control.negates_addend]
            .map(|negates| if negates { -1.0 } else { 1.0 });
        if control.mode == Mode::Select {
            let [a, b, c] = operands;
            for (result, a, b, c) in itertools::izip!(&mut self.results, a, b, c) {
                *result = if *a > 0.0 { b * signs[0] } else { c * signs[1] };
            }
        } else {
            self.arithmetic
                .multiply_add(&mut self.results, operands, signs);
        }
    }

    fn draw_uniforms(&mut self) {
        let bits = self.design.format.random_bits();
        for (state, lane) in self
            .generators
            .iter_mut()
            .zip(self.literals[0].chunks_mut(self.design.threads))
        {
            for uniform in lane {
                let fraction = (*state >> RANDOM_OFFSET) as u64 & ((1 << bits) - 1);
                *uniform = f64::from_bits(1f64.to_bits() | fraction << (52 - bits));
                *state = self.design.generator.step(*state);
            }
        }
    }

    /// Applies the function, and hands its results on.
    fn finish(&mut self, control: Control, destination: u64) {
        let format = self.design.format;
        self.arithmetic.apply(control.function, &mut self.results);
        if control.function == Function::Total {
            for (result, sum) in self.results.iter_mut().zip(&self.sums) {
                let total = sum.and_then(|sum| self.arithmetic.total(sum));
                self.lost += u32::from(total.is_none());
                *result = total.unwrap_or(format.floor());
            }
        }
        match control.sink {
            Sink::Nowhere => {}
            Sink::Emit => self.emit(),
            sink => {
                if sink == Sink::Begin {
                    self.sums.fill(Some(0));
                }
                for (sum, &result) in self.sums.iter_mut().zip(&self.results) {
                    *sum = self
                        .arithmetic
                        .accumulate(*sum, result, sink == Sink::Subtract);
                }
            }
        }
        if control.writes {
            let row = self.row(destination);
            for (register, &result) in self.registers[row].iter_mut().zip(&self.results) {
                *register = format.confine(result);
            }
        }
    }

    fn emit(&mut self) {
        let format = self.design.format;
        for (buffer, lane) in self
            .buffers
            .iter_mut()
            .zip(self.results.chunks(self.design.threads))
        {
            for (at, &result) in (self.emitted..).zip(lane) {
                buffer[at % self.design.buffer_words] =
                    (format.encode(result) >> (format.bits() - format.result_bits())) as u32;
            }
        }
        self.emitted += self.design.threads;
    }
}

impl Loop {
    fn close(&mut self, address: &mut usize) {
        if self.repeats > 0 {
            (self.repeats, *address) = (self.repeats - 1, self.start);
        }
    }
}
