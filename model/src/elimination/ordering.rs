//! The min-fill elimination order.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::Factor;

/// Set look-ups allowed. Only graphs far too wide for exact elimination use them up.
const BASE_BUDGET: usize = 1_500_000;
const BUDGET_PER_FACTOR: usize = 16;

/// Every variable that is in some scope, in the order to eliminate them.
pub(super) fn min_fill(factors: &[Factor], cardinalities: &[usize]) -> Vec<usize> {
    let mut graph = Graph::new(
        cardinalities,
        BASE_BUDGET + BUDGET_PER_FACTOR * factors.len(),
    );
    let mut pending = vec![false; cardinalities.len()];
    for factor in factors {
        factor
            .scope
            .iter()
            .for_each(|&variable| pending[variable] = true);
        graph.connect(&factor.scope);
    }
    let mut order = Vec::new();
    let mut candidates = BinaryHeap::new();
    while graph.budget > 0 {
        let changed = graph
            .take_changed()
            .into_iter()
            .filter(|&variable| pending[variable]);
        candidates.extend(changed.map(|variable| Reverse((graph.cost(variable), variable))));
        let Some(Reverse((cost, variable))) = candidates.pop() else {
            break;
        };
        if pending[variable] && cost == graph.cost(variable) {
            pending[variable] = false;
            order.push(variable);
            graph.eliminate(variable);
        }
    }
    let rest = pending.iter().positions(|&is_pending| is_pending);
    order.extend(rest.sorted_by_key(|&variable| graph.neighbours[variable].len()));
    order
}

/// The interaction graph. Counting triangles as edges come and go keeps every fill count current.
struct Graph<'a> {
    cardinalities: &'a [usize],
    neighbours: Vec<FxHashSet<usize>>,
    /// The number of edges between each variable's neighbours.
    triangles: Vec<usize>,
    changed: FxHashSet<usize>,
    budget: usize,
}

impl<'a> Graph<'a> {
    fn new(cardinalities: &'a [usize], budget: usize) -> Self {
        Self {
            cardinalities,
            neighbours: vec![FxHashSet::default(); cardinalities.len()],
            triangles: vec![0; cardinalities.len()],
            changed: FxHashSet::default(),
            budget,
        }
    }

    /// The edges that eliminating `variable` would add; ties go to the smaller table.
    fn cost(&self, variable: usize) -> (usize, usize) {
        let neighbours = &self.neighbours[variable];
        let pairs = neighbours.len() * neighbours.len().saturating_sub(1) / 2;
        let mut cardinalities = neighbours.iter().map(|&other| self.cardinalities[other]);
        let size = cardinalities.try_fold(self.cardinalities[variable], usize::checked_mul);
        (pairs - self.triangles[variable], size.unwrap_or(usize::MAX))
    }

    fn take_changed(&mut self) -> FxHashSet<usize> {
        std::mem::take(&mut self.changed)
    }

    fn connect(&mut self, clique: &[usize]) {
        self.changed.extend(clique);
        for (&left, &right) in clique.iter().tuple_combinations() {
            if self.budget == 0 {
                return;
            }
            self.budget -= 1;
            if !self.neighbours[left].contains(&right) {
                self.add_edge(left, right);
            }
        }
    }

    fn add_edge(&mut self, left: usize, right: usize) {
        let look_ups = self.neighbours[left]
            .len()
            .min(self.neighbours[right].len());
        self.budget = self.budget.saturating_sub(look_ups);
        for &common in self.neighbours[left].intersection(&self.neighbours[right]) {
            for corner in [left, right, common] {
                self.triangles[corner] += 1;
            }
            self.changed.insert(common);
        }
        self.neighbours[left].insert(right);
        self.neighbours[right].insert(left);
    }

    fn eliminate(&mut self, variable: usize) {
        let clique: Vec<_> = self.neighbours[variable].iter().copied().sorted().collect();
        self.connect(&clique);
        if self.budget == 0 {
            // The clique may be incomplete, and nothing reads the counts any more.
            return;
        }
        for &other in &clique {
            self.neighbours[other].remove(&variable);
            self.triangles[other] -= clique.len() - 1;
        }
    }
}
