//! What makes names and tables valid, wherever the network came from.

use std::collections::HashSet;

use itertools::Itertools;

use super::Variable;
use crate::error::{Fault, Span, counted, listed, quoted, shorten};

pub(crate) const MAX_STATES: usize = 4096;
pub(crate) const MAX_PARENTS: usize = 64;
/// For all of a network's tables together.
pub(crate) const MAX_ENTRIES: usize = 1 << 24;
const SUM_TOLERANCE: f64 = 1e-9;

/// A part of a network, by the indices of its variable and state.
#[derive(Clone, Copy)]
pub(crate) enum Place {
    Variable(usize),
    State(usize, usize),
    Table(usize),
}

/// Finds a part of a network in the file that it came from, if there is one.
pub(crate) type Locate<'a> = &'a dyn Fn(Place) -> Option<Span>;

/// Checks the variables' names and states, which readers need before they can resolve tables.
pub(crate) fn names(variables: &[Variable], locate: Locate) -> Result<(), Fault> {
    if variables.is_empty() {
        return Err(Fault::new(
            "the model has no variables",
            "check that this is the right file, and that it is complete",
        ));
    }
    let mut variable_names = HashSet::new();
    for (index, variable) in variables.iter().enumerate() {
        fresh_name(&variable.name, "variable", &mut variable_names)
            .and_then(|()| state_count(variable))
            .map_err(|fault| fault.at(locate(Place::Variable(index))))?;
        let mut state_names = HashSet::new();
        for (state, name) in variable.states.iter().enumerate() {
            fresh_name(name, "state", &mut state_names)
                .map_err(|fault| fault.at(locate(Place::State(index, state))))?;
        }
    }
    Ok(())
}

/// Names end up in terminals and in generated source, where a line break would do harm.
pub(crate) fn printable(name: &str) -> Result<(), Fault> {
    if name.contains(|c: char| c.is_control() || c == char::REPLACEMENT_CHARACTER) {
        return Err(Fault::new(
            format!(
                "the name {} has a control character, or is not UTF-8",
                quoted(name)
            ),
            "save the file as UTF-8, and keep tabs and line breaks out of names",
        ));
    }
    Ok(())
}

fn fresh_name<'a>(name: &'a str, kind: &str, seen: &mut HashSet<&'a str>) -> Result<(), Fault> {
    printable(name)?;
    if name.is_empty() {
        return Err(Fault::new(
            format!("a {kind} has an empty name"),
            "give it a name",
        ));
    }
    if !seen.insert(name) {
        return Err(Fault::new(
            format!("duplicate {kind} {}", quoted(name)),
            "rename or remove one of the two",
        ));
    }
    Ok(())
}

fn state_count(variable: &Variable) -> Result<(), Fault> {
    match variable.states.len() {
        1..=MAX_STATES => Ok(()),
        count => Err(Fault::new(
            format!(
                "{} has {count} states, which is not supported",
                quoted(&variable.name)
            ),
            format!("give it from 1 to {MAX_STATES} states"),
        )),
    }
}

pub(super) fn tables(variables: &[Variable], locate: Locate) -> Result<(), Fault> {
    let mut entries = 0;
    for (index, variable) in variables.iter().enumerate() {
        let place = |fault: Fault| fault.at(locate(Place::Table(index)));
        let size = table_size(variables, index, entries).map_err(place)?;
        rows(variables, variable, size).map_err(place)?;
        entries += size;
    }
    Ok(())
}

/// Checks a variable's parents, and gives the size of its table if that fits beside `entries` more.
pub(crate) fn table_size(
    variables: &[Variable],
    index: usize,
    entries: usize,
) -> Result<usize, Fault> {
    const SPLIT: &str =
        "give variables fewer parents or states, for example through intermediate variables";
    let Variable {
        name,
        states,
        parents,
        ..
    } = &variables[index];
    let name = quoted(name);
    if let Some(parent) = parents.iter().find(|&&parent| parent >= variables.len()) {
        let cause = format!("{name} has parent {parent}, which does not exist");
        return Err(Fault::new(
            cause,
            format!("number parents from 0 to {}", variables.len() - 1),
        ));
    }
    distinct_parents(variables, index, parents)?;
    if parents.len() > MAX_PARENTS {
        return Err(Fault::new(
            format!("{name} has more than the {MAX_PARENTS} parents that are supported"),
            SPLIT,
        ));
    }
    let cardinalities = parents.iter().map(|&parent| variables[parent].states.len());
    let size = cardinalities.fold(states.len(), usize::saturating_mul);
    if size > MAX_ENTRIES - entries {
        let cause = format!(
            "the table of {name} takes the model past the {MAX_ENTRIES} entries that are supported"
        );
        return Err(Fault::new(cause, SPLIT));
    }
    Ok(size)
}

pub(crate) fn distinct_parents(
    variables: &[Variable],
    child: usize,
    parents: &[usize],
) -> Result<(), Fault> {
    let Some(&parent) = parents.iter().duplicates().next() else {
        return Ok(());
    };
    let cause = format!(
        "{} has the duplicate parent {}",
        quoted(&variables[child].name),
        quoted(&variables[parent].name)
    );
    Err(Fault::new(cause, "list each parent once"))
}

fn rows(variables: &[Variable], variable: &Variable, size: usize) -> Result<(), Fault> {
    if variable.table.len() != size {
        let table = format!("the table of {}", quoted(&variable.name));
        return Err(wrong_length(&table, variable.table.len(), size));
    }
    for (index, row) in variable.rows().enumerate() {
        let describe = || describe_row(variables, variable, index);
        if let Some(value) = row.iter().find(|value| !value.is_finite() || **value < 0.0) {
            return Err(Fault::new(
                format!("{} holds {value}", describe()),
                "use probabilities from 0 to 1",
            ));
        }
        let sum: f64 = row.iter().sum();
        if (sum - 1.0).abs() > SUM_TOLERANCE {
            return Err(wrong_sum(&describe(), sum));
        }
    }
    Ok(())
}

pub(crate) fn wrong_length(subject: &str, found: usize, needed: usize) -> Fault {
    Fault::new(
        format!(
            "{subject} has {}, but needs {needed}",
            counted(found, "number")
        ),
        "give one probability for each state in each row, with `.` as the decimal point",
    )
}

pub(crate) fn wrong_sum(row: &str, sum: f64) -> Fault {
    // Ten decimals show every refused sum as different from 1, and hide the noise of adding.
    let shown = (sum * 1e10).round() / 1e10;
    Fault::new(
        format!("{row} sums to {shown:?}, not 1"),
        "rounding does not explain that; correct the probabilities so that they sum to 1",
    )
}

/// Names a row by its variable and the states of the parents.
pub(crate) fn describe_row(variables: &[Variable], variable: &Variable, mut row: usize) -> String {
    let subject = format!("the row of {}", quoted(&variable.name));
    let mut conditions = Vec::new();
    for parent in variable
        .parents
        .iter()
        .rev()
        .map(|&parent| &variables[parent])
    {
        let state = &parent.states[row % parent.states.len()];
        conditions.push(format!("{} = {}", shorten(&parent.name), shorten(state)));
        row /= parent.states.len();
    }
    if conditions.is_empty() {
        subject
    } else {
        format!("{subject} for ({})", listed(conditions.into_iter().rev()))
    }
}
