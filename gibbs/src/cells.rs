//! A field's conditional distributions as tables of thresholds.

use bayesfab_design::gibbs::{Cell, Flat};
use bayesfab_model::{Factor, Reduced};
use itertools::Itertools;

use crate::graph;

/// Beyond this, a table takes more LUTs than the lanes would.
const MAX_NEIGHBOURS: usize = 6;
/// A probability of fewer steps of the random bits than this would be rounded too much.
const MIN_THRESHOLD: f64 = 8.0;

/// One copy of the flat layout, if every variable is binary, has few neighbours, and is never
/// all but certain.
pub fn flatten(field: &Reduced) -> Option<Flat> {
    let neighbours = graph::neighbours(field);
    let colours = graph::colours(&neighbours);
    let colour_count = 1 + colours.iter().max()?;
    if field.domains.iter().any(|domain| domain[..] != [0, 1])
        || neighbours.iter().any(|list| list.len() > MAX_NEIGHBOURS)
        || colour_count >= Flat::TURNS
    {
        return None;
    }
    let mut touching = vec![Vec::new(); colours.len()];
    for factor in &field.factors {
        factor
            .scope
            .iter()
            .for_each(|&variable| touching[variable].push(factor));
    }
    let cell = |(variable, neighbours): (usize, Vec<usize>)| {
        let row = |row| threshold(&touching[variable], &neighbours, row);
        Some(Cell {
            colour: colours[variable],
            thresholds: (0..1 << neighbours.len()).map(row).collect::<Option<_>>()?,
            neighbours,
        })
    };
    Some(Flat {
        cells: neighbours
            .into_iter()
            .enumerate()
            .map(cell)
            .collect::<Option<_>>()?,
        colours: colour_count.max(2),
        copies: 1,
    })
}

/// `row` holds the neighbours' states. The factors' one other variable is the cell's own.
fn threshold(factors: &[&Factor], neighbours: &[usize], row: usize) -> Option<u16> {
    let entry = |factor: &Factor, own: usize| {
        let state = |variable| {
            let place = neighbours.iter().find_position(|&other| other == variable);
            place.map_or(own, |(place, _)| row >> place & 1)
        };
        factor.ln_values[factor
            .scope
            .iter()
            .fold(0, |index, variable| 2 * index + state(variable))]
    };
    let odds_against: f64 = factors
        .iter()
        .map(|factor| entry(factor, 0) - entry(factor, 1))
        .sum();
    let steps = f64::from(1 << Flat::RANDOM_BITS);
    let threshold = (steps / (1.0 + odds_against.exp())).round();
    (MIN_THRESHOLD..=steps - MIN_THRESHOLD)
        .contains(&threshold)
        .then_some(threshold as u16)
}
