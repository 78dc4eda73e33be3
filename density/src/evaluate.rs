//! The log density and its gradient in f64.

use std::ops::Range;

use crate::graph::{Binary, Density, Loop, Op, Rows, Unary};

/// Independent rows run an operation at a time in chunks that stay in the cache.
const CHUNK_ROWS: usize = 128;

/// Evaluates one density again and again without allocating.
pub struct Evaluator<'a> {
    density: &'a Density,
    prelude: Tape,
    body: Tape,
}

impl<'a> Evaluator<'a> {
    pub fn new(density: &'a Density) -> Self {
        let mut prelude = Tape::default();
        prelude.reshape(density.graph.prelude.len(), 1);
        Self {
            density,
            prelude,
            body: Tape::default(),
        }
    }

    pub fn dimension(&self) -> usize {
        self.density.graph.dimension
    }

    /// The log density at `point`: finite, or −∞ where it is zero or undefined.
    pub fn log_density(&mut self, point: &[f64]) -> f64 {
        self.run(point, false)
    }

    /// The value of each operation of the prelude, at the last point that was evaluated.
    pub fn prelude_values(&self) -> &[f64] {
        &self.prelude.values
    }

    /// The log density, and in `gradient` its derivatives.
    pub fn with_gradient(&mut self, point: &[f64], gradient: &mut [f64]) -> f64 {
        let graph = &self.density.graph;
        self.prelude.adjoints.fill(0.0);
        self.prelude.adjoints[graph.base] = 1.0;
        let total = self.run(point, true);
        gradient.fill(0.0);
        for (node, &op) in graph.prelude.iter().enumerate().rev() {
            match op {
                Op::Parameter(index) => gradient[index] += self.prelude.adjoints[node],
                _ => self.prelude.backward(node, op, 0..1),
            }
        }
        total
    }

    fn run(&mut self, point: &[f64], differentiate: bool) -> f64 {
        let Density { graph, data } = self.density;
        let values = &mut self.prelude.values;
        for (node, &op) in graph.prelude.iter().enumerate() {
            values[node] = match op {
                Op::Literal(value) => value,
                Op::Constant(index) => data.constants[index],
                Op::Parameter(index) => point[index],
                Op::Unary(function, a) => function.apply(values[a]),
                Op::Binary(function, a, b) => function.apply(values[a], values[b]),
                Op::Select(test, a, b) => values[if values[test] > 0.0 { a } else { b }],
                _ => unreachable!("{op:?} belongs in a loop"),
            };
        }
        let mut total = values[graph.base];
        for (sum, rows) in graph.loops.iter().zip(&data.loops) {
            // A recurrence is differentiated from its last row, so all its rows are one chunk.
            let (chunk_rows, step) = match sum.carries.len() {
                0 => (CHUNK_ROWS, CHUNK_ROWS),
                _ => (rows.count.max(1), 1),
            };
            for first in (0..rows.count).step_by(chunk_rows) {
                let width = chunk_rows.min(rows.count - first);
                let steps = (0..width).step_by(step).map(|at| at..width.min(at + step));
                let chunk = Chunk { sum, rows, first };
                self.body.reshape(sum.body.len(), width);
                steps.clone().for_each(|at| self.forward(&chunk, at));
                let term = self.body.slots(sum.term, &(0..width));
                total += self.body.values[term.clone()].iter().sum::<f64>();
                if differentiate {
                    self.body.adjoints.fill(0.0);
                    self.body.adjoints[term].fill(1.0);
                    steps.rev().for_each(|at| self.backward(&chunk, at));
                }
            }
        }
        if total.is_finite() {
            total
        } else {
            f64::NEG_INFINITY
        }
    }

    fn forward(&mut self, &Chunk { sum, rows, first }: &Chunk, at: Range<usize>) {
        let outer = &self.prelude.values;
        let in_data = first + at.start..first + at.end;
        let width = self.body.width;
        for (node, &op) in sum.body.iter().enumerate() {
            let (earlier, rest) = self.body.values.split_at_mut(node * width);
            if let Op::Carried(index) = op {
                let carry = sum.carries[index];
                self.body.values[node * width + at.start] = match at.start {
                    0 => outer[carry.initial],
                    row => self.body.values[carry.next * width + row - 1],
                };
                continue;
            }
            let out = &mut rest[at.clone()];
            let operand = |node: usize| &earlier[node * width..][at.clone()];
            match op {
                Op::Outer(source) => out.fill(outer[source]),
                Op::Column(index) => out.copy_from_slice(&rows.columns[index][in_data.clone()]),
                Op::Gather(index) => {
                    for (out, &pick) in out.iter_mut().zip(&rows.indices[index][in_data.clone()]) {
                        *out = outer[sum.tables[index][pick]];
                    }
                }
                Op::Unary(function, a) => {
                    for (out, &a) in out.iter_mut().zip(operand(a)) {
                        *out = function.apply(a);
                    }
                }
                Op::Binary(function, a, b) => {
                    for ((out, &a), &b) in out.iter_mut().zip(operand(a)).zip(operand(b)) {
                        *out = function.apply(a, b);
                    }
                }
                Op::Select(test, a, b) => {
                    for (row, out) in out.iter_mut().enumerate() {
                        *out = operand(if operand(test)[row] > 0.0 { a } else { b })[row];
                    }
                }
                _ => unreachable!("{op:?} belongs in the prelude"),
            }
        }
    }

    fn backward(&mut self, &Chunk { sum, rows, first }: &Chunk, at: Range<usize>) {
        let outer = &mut self.prelude.adjoints;
        for (node, &op) in sum.body.iter().enumerate().rev() {
            let adjoints = &self.body.adjoints[self.body.slots(node, &at)];
            match op {
                Op::Outer(source) => outer[source] += adjoints.iter().sum::<f64>(),
                Op::Gather(index) => {
                    let picks = &rows.indices[index][first + at.start..];
                    for (adjoint, &pick) in adjoints.iter().zip(picks) {
                        outer[sum.tables[index][pick]] += adjoint;
                    }
                }
                Op::Carried(index) => {
                    let (carry, adjoint) = (sum.carries[index], adjoints[0]);
                    match at.start {
                        0 => outer[carry.initial] += adjoint,
                        row => {
                            self.body.adjoints[carry.next * self.body.width + row - 1] += adjoint
                        }
                    }
                }
                _ => self.body.backward(node, op, at.clone()),
            }
        }
    }
}

/// The rows of a loop from `first` on.
struct Chunk<'a> {
    sum: &'a Loop,
    rows: &'a Rows,
    first: usize,
}

/// The value and the adjoint of every operation, in `width` rows each.
#[derive(Default)]
struct Tape {
    width: usize,
    values: Vec<f64>,
    adjoints: Vec<f64>,
}

impl Tape {
    fn reshape(&mut self, operations: usize, width: usize) {
        self.width = width;
        self.values.resize(operations * width, 0.0);
        self.adjoints.resize(operations * width, 0.0);
    }

    fn slots(&self, node: usize, rows: &Range<usize>) -> Range<usize> {
        node * self.width + rows.start..node * self.width + rows.end
    }

    /// Passes the adjoints of an arithmetic operation on to its operands.
    #[inline(always)]
    fn backward(&mut self, node: usize, op: Op, rows: Range<usize>) {
        let Self {
            width,
            values,
            adjoints,
        } = self;
        let width = *width;
        let value = |node: usize, row: usize| values[node * width + row];
        let mut pass = |operand: usize, slope: &dyn Fn(usize) -> f64| {
            for row in rows.clone() {
                // A branch that was not selected has no adjoint, and its slope may be NaN.
                let adjoint = adjoints[node * width + row];
                if adjoint != 0.0 {
                    adjoints[operand * width + row] += adjoint * slope(row);
                }
            }
        };
        match op {
            Op::Unary(function, a) => {
                pass(a, &|row| slope(function, value(a, row), value(node, row)))
            }
            Op::Binary(Binary::Add, a, b) => {
                pass(a, &|_| 1.0);
                pass(b, &|_| 1.0);
            }
            Op::Binary(Binary::Subtract, a, b) => {
                pass(a, &|_| 1.0);
                pass(b, &|_| -1.0);
            }
            Op::Binary(Binary::Multiply, a, b) => {
                pass(a, &|row| value(b, row));
                pass(b, &|row| value(a, row));
            }
            Op::Binary(Binary::Max, a, b) => {
                pass(a, &|row| f64::from(value(a, row) >= value(b, row)));
                pass(b, &|row| f64::from(value(a, row) < value(b, row)));
            }
            Op::Binary(Binary::LogSumExp, a, b) => {
                pass(a, &|row| (value(a, row) - value(node, row)).exp());
                pass(b, &|row| (value(b, row) - value(node, row)).exp());
            }
            Op::Select(test, a, b) => {
                pass(a, &|row| f64::from(value(test, row) > 0.0));
                pass(b, &|row| f64::from(value(test, row) <= 0.0));
            }
            _ => {}
        }
    }
}

/// The derivative of `function` at `x`, where its value is `y`.
#[inline]
fn slope(function: Unary, x: f64, y: f64) -> f64 {
    match function {
        Unary::Negate => -1.0,
        Unary::Reciprocal => -y * y,
        Unary::Sqrt => 0.5 / y,
        Unary::Exp => y,
        Unary::Log => x.recip(),
        Unary::Softplus => (x - y).exp(),
        Unary::Barrier => 0.0,
    }
}
