//! Which variables share a factor, and a colouring in which no two of those are alike.

use std::collections::VecDeque;

use bayesfab_model::Reduced;
use itertools::Itertools;

pub(crate) fn neighbours(field: &Reduced) -> Vec<Vec<usize>> {
    let mut neighbours = vec![Vec::new(); field.domains.len()];
    for factor in &field.factors {
        for (&a, &b) in factor.scope.iter().tuple_combinations() {
            neighbours[a].push(b);
            neighbours[b].push(a);
        }
    }
    for list in &mut neighbours {
        list.sort_unstable();
        list.dedup();
    }
    neighbours
}

/// Greedy in breadth-first order, which finds two colours wherever two will do.
pub(crate) fn colours(neighbours: &[Vec<usize>]) -> Vec<usize> {
    let mut colours = vec![None; neighbours.len()];
    for root in 0..neighbours.len() {
        let mut queue = VecDeque::from([root]);
        while let Some(variable) = queue.pop_front() {
            if colours[variable].is_none() {
                let around = &neighbours[variable];
                let is_free =
                    |&colour: &usize| around.iter().all(|&other| colours[other] != Some(colour));
                colours[variable] = (0..).find(is_free);
                queue.extend(around);
            }
        }
    }
    colours.into_iter().flatten().collect()
}
