//! Builds a loop's body by walking down like terms in step, one node of the trace for each row.

use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Unlike;
use super::emit::prune;
use crate::graph::{Binary, Carry, Loop, Node, Op, Rows, Unary};
use crate::{OrderedMap, OrderedSet, Real, Trace};

/// Limits on a body's nesting and size. Terms beyond them stay unrolled.
const MAX_DEPTH: usize = 512;
const MAX_OPERATIONS: usize = 4096;
/// How many rows back a recurrence may reach.
const MAX_LAG: usize = 8;

/// A node of the trace for each row.
type Strand = Rc<[Node]>;

/// What rows must agree on to share an operation.
pub(super) fn kind(op: Op) -> Op {
    match op {
        Op::Literal(_) | Op::Constant(_) => Op::Constant(0),
        Op::Parameter(_) => Op::Parameter(0),
        _ => op.map_operands(|_| 0),
    }
}

/// What a carry takes from the row before.
enum Source {
    /// A strand that was still being lifted when the carry was made.
    Strand(Strand),
    Node(Node),
}

pub(super) struct Body<'t> {
    trace: &'t Trace,
    count: usize,
    ops: OrderedSet<Op>,
    lifted: FxHashMap<Strand, Node>,
    /// The strands being lifted, outermost first.
    ancestors: Vec<Strand>,
    /// The bits of each column.
    columns: OrderedSet<Vec<u64>>,
    gathers: Vec<Strand>,
    carries: Vec<(Node, Source)>,
}

impl<'t> Body<'t> {
    pub fn new(trace: &'t Trace, count: usize) -> Self {
        Self {
            trace,
            count,
            ops: OrderedSet::default(),
            lifted: FxHashMap::default(),
            ancestors: Vec::new(),
            columns: OrderedSet::default(),
            gathers: Vec::new(),
            carries: Vec::new(),
        }
    }

    /// The node of the body that has, in each row, the value of that row's node.
    pub fn lift(&mut self, strand: Strand) -> Result<Node, Unlike> {
        if let Some(&node) = self.lifted.get(&strand) {
            return Ok(node);
        }
        let node = match self.leaf(&strand) {
            Some(node) => node,
            None => self.gather_or_compute(&strand)?,
        };
        self.lifted.insert(strand, node);
        Ok(node)
    }

    /// A value that needs no arithmetic in the body: shared, data, a parameter or carried.
    fn leaf(&mut self, strand: &Strand) -> Option<Node> {
        let trace = self.trace;
        if strand.iter().all_equal() {
            return Some(self.push(Op::Outer(strand[0])));
        }
        let bits = strand
            .iter()
            .map(|&node| trace.real(node).known().map(f64::to_bits));
        if let Some(bits) = bits.collect::<Option<Vec<_>>>() {
            return Some(self.column(bits));
        }
        if strand
            .iter()
            .all(|&node| matches!(trace.op(node), Op::Parameter(_)))
        {
            return Some(self.gather(strand.clone()));
        }
        self.carried(strand)
    }

    fn gather_or_compute(&mut self, strand: &Strand) -> Result<Node, Unlike> {
        let distinct = strand.iter().collect::<OrderedSet<_>>().len();
        if 2 * distinct > self.count {
            return self.compute(strand);
        }
        // A table no longer than the parameters warrant is a group's effect, worked out once.
        if distinct > 2 * self.trace.dimension() {
            let (mark, depth) = (self.ops.len(), self.ancestors.len());
            if let Ok(node) = self.compute(strand) {
                return Ok(node);
            }
            self.ops.truncate(mark);
            self.ancestors.truncate(depth);
            self.lifted.retain(|_, node| *node < mark);
        }
        Ok(self.gather(strand.clone()))
    }

    fn compute(&mut self, strand: &Strand) -> Result<Node, Unlike> {
        let trace = self.trace;
        if !strand.iter().map(|&node| kind(trace.op(node))).all_equal() {
            return Err(Unlike::At(strand.to_vec()));
        }
        if self.ancestors.len() > MAX_DEPTH || self.ops.len() > MAX_OPERATIONS {
            return Err(Unlike::TooDeep);
        }
        let op = trace.op(strand[0]);
        self.ancestors.push(strand.clone());
        let mut operands = Vec::new();
        for position in 0..op.operands().count() {
            let below = strand
                .iter()
                .filter_map(|&node| trace.op(node).operands().nth(position));
            operands.push(self.lift(below.collect())?);
        }
        self.ancestors.pop();
        operands.reverse();
        Ok(
            match op.map_operands(|_| operands.pop().expect("one was lifted for each")) {
                Op::Binary(function, a, b) => self.binary(function, a, b),
                op => self.push(op),
            },
        )
    }

    /// The strand as a recurrence, if in most rows it is an ancestor's value from an earlier row.
    fn carried(&mut self, strand: &Strand) -> Option<Node> {
        let count = self.count;
        let lags = 1..=MAX_LAG.min(count / 4);
        let follows =
            |ancestor: &Strand, lag: usize, row: usize| strand[row] == ancestor[row - lag];
        let (lag, ancestor) =
            lags.cartesian_product(&self.ancestors)
                .find(|&(lag, ancestor)| {
                    let hits = || {
                        (lag..count)
                            .filter(|&row| follows(ancestor, lag, row))
                            .count()
                    };
                    let probes = [count - 1, count / 2];
                    probes.iter().any(|&row| follows(ancestor, lag, row)) && 2 * hits() > count
                })?;
        // Rows where it does not follow start a new series, and take their value from the prelude.
        let restarts = (0..count)
            .map(|row| row >= lag && !follows(ancestor, lag, row))
            .collect_vec();
        let mut source = Source::Strand(ancestor.clone());
        let mut node = 0;
        for &initial in strand[..lag].iter().rev() {
            self.carries.push((initial, source));
            node = self.push(Op::Carried(self.carries.len() - 1));
            source = Source::Node(node);
        }
        if restarts.contains(&true) {
            let starts = (0..count).map(|row| strand[if restarts[row] { row } else { 0 }]);
            let start = self.gather(starts.collect());
            let test = self.column(
                restarts
                    .iter()
                    .map(|&flag| f64::from(flag).to_bits())
                    .collect(),
            );
            node = self.push(Op::Select(test, start, node));
        }
        Some(node)
    }

    fn push(&mut self, op: Op) -> Node {
        self.ops.insert_full(op).0
    }

    fn outer(&mut self, value: Real) -> Node {
        self.push(Op::Outer(self.trace.node(value)))
    }

    fn as_outer(&self, node: Node) -> Option<Real<'t>> {
        match self.ops[node] {
            Op::Outer(source) => Some(self.trace.real(source)),
            _ => None,
        }
    }

    fn column(&mut self, bits: Vec<u64>) -> Node {
        if bits.iter().all_equal() {
            return self.outer(Real::datum(f64::from_bits(bits[0])));
        }
        let index = self.columns.insert_full(bits).0;
        self.push(Op::Column(index))
    }

    fn gather(&mut self, strand: Strand) -> Node {
        self.gathers.push(strand);
        self.push(Op::Gather(self.gathers.len() - 1))
    }

    /// The operands of a sum or product, if one is the same in every row: that one, and the other.
    fn split(&self, a: Node, b: Node) -> Option<(Real<'t>, Node)> {
        let first = self.as_outer(a).map(|outer| (outer, b));
        first.or(self.as_outer(b).map(|outer| (outer, a)))
    }

    /// Regroups (x + a) + b as x + (a + b), and likewise products, so the prelude does a + b once.
    fn binary(&mut self, function: Binary, a: Node, b: Node) -> Node {
        if matches!(function, Binary::Add | Binary::Multiply)
            && let Some((outer, inner)) = self.split(a, b)
            && let Op::Binary(inner_function, c, d) = self.ops[inner]
            && inner_function == function
            && let Some((other, x)) = self.split(c, d)
        {
            let hoisted = if function == Binary::Add {
                outer + other
            } else {
                outer * other
            };
            let hoisted = self.outer(hoisted);
            return self.push(Op::Binary(function, x, hoisted));
        }
        self.push(Op::Binary(function, a, b))
    }

    /// The sum of pairs of a weight and a value, with one multiplication for each distinct weight.
    fn weighted_sum(&mut self, pairs: &[(Node, Node)]) -> Node {
        let mut by_weight = OrderedMap::default();
        for &(weight, value) in pairs {
            let sum = by_weight
                .get(&weight)
                .map_or(value, |&sum| self.binary(Binary::Add, sum, value));
            by_weight.insert(weight, sum);
        }
        let products = by_weight
            .into_iter()
            .map(|(weight, sum)| match self.as_outer(weight) {
                Some(Real::Literal(1.0)) => sum,
                Some(Real::Literal(-1.0)) => self.push(Op::Unary(Unary::Negate, sum)),
                _ => self.binary(Binary::Multiply, weight, sum),
            });
        let total = products
            .collect_vec()
            .into_iter()
            .reduce(|a, b| self.binary(Binary::Add, a, b));
        total.expect("a loop has a family")
    }

    /// The loop that sums these pairs of a weight and a value, with only what they need.
    pub fn finish(mut self, pairs: &[(Node, Node)]) -> (Loop, Rows) {
        let term = self.weighted_sum(pairs);
        let next = |carry: usize| match &self.carries[carry].1 {
            Source::Strand(strand) => self.lifted[strand],
            Source::Node(node) => *node,
        };
        let (mut body, moved) = prune(self.ops.len(), |node| self.ops[node], vec![term], next);
        let (mut tables, mut carries) = (Vec::new(), Vec::new());
        let mut rows = Rows {
            count: self.count,
            ..Rows::default()
        };
        for op in &mut body {
            match op {
                Op::Column(index) => {
                    let bits = &self.columns[std::mem::replace(index, rows.columns.len())];
                    rows.columns
                        .push(bits.iter().map(|&bits| f64::from_bits(bits)).collect());
                }
                Op::Gather(index) => {
                    let strand = &self.gathers[std::mem::replace(index, tables.len())];
                    let mut table: OrderedSet<Node> = strand.iter().copied().collect();
                    table.sort_unstable();
                    rows.indices.push(
                        strand
                            .iter()
                            .filter_map(|node| table.get_index_of(node))
                            .collect(),
                    );
                    tables.push(table.into_iter().collect());
                }
                Op::Carried(index) => {
                    let old = std::mem::replace(index, carries.len());
                    carries.push(Carry {
                        initial: self.carries[old].0,
                        next: moved[next(old)],
                    });
                }
                _ => {}
            }
        }
        (
            Loop {
                body,
                term: moved[term],
                tables,
                carries,
            },
            rows,
        )
    }
}
