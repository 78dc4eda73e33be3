//! Puts parents before children, or finds the cycle that prevents it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Variable;
use super::checks::{Locate, Place};
use crate::error::{Fault, listed, quoted};

pub(super) fn parents_first(
    variables: &[Variable],
    declared: usize,
    locate: Locate,
) -> Result<Vec<usize>, Fault> {
    let mut children = vec![Vec::new(); variables.len()];
    for (child, variable) in variables.iter().enumerate() {
        for &parent in &variable.parents {
            children[parent].push(child);
        }
    }
    let mut unplaced_parents: Vec<_> = variables
        .iter()
        .map(|variable| variable.parents.len())
        .collect();
    let roots = (0..variables.len()).filter(|&index| unplaced_parents[index] == 0);
    let mut ready: BinaryHeap<_> = roots.map(Reverse).collect();
    let mut order = Vec::with_capacity(variables.len());
    while let Some(Reverse(index)) = ready.pop() {
        order.push(index);
        for &child in &children[index] {
            unplaced_parents[child] -= 1;
            if unplaced_parents[child] == 0 {
                ready.push(Reverse(child));
            }
        }
    }
    if order.len() == variables.len() {
        return Ok(order);
    }
    let mut cycle = find_cycle(variables, |index| unplaced_parents[*index] > 0);
    if cycle.iter().any(|&index| index < declared) {
        cycle.retain(|&index| index < declared);
    }
    let names = listed(cycle.iter().map(|&index| quoted(&variables[index].name)));
    let fault = Fault::new(
        format!("the network has a cycle through {names}"),
        "remove one of these parents; a variable cannot be its own ancestor",
    );
    Err(fault.at(locate(Place::Table(cycle[0]))))
}

/// Every unplaced variable has an unplaced parent, so walking upwards must come round.
fn find_cycle(variables: &[Variable], is_unplaced: impl Fn(&usize) -> bool) -> Vec<usize> {
    let mut path = Vec::new();
    let mut positions = vec![None; variables.len()];
    let mut next = (0..variables.len()).find(&is_unplaced);
    while let Some(index) = next {
        if let Some(position) = positions[index].replace(path.len()) {
            return path.split_off(position);
        }
        path.push(index);
        next = variables[index].parents.iter().copied().find(&is_unplaced);
    }
    unreachable!("an unplaced variable has an unplaced parent")
}
