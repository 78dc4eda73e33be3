//! Collects one variable's rows, in any order, and checks that each is given exactly once.

use std::collections::HashMap;

use super::{Name, Probability};
use crate::error::{Fault, Span, counted, listed, quoted};
use crate::network::checks::{describe_row, wrong_length, wrong_sum};
use crate::{Variable, suggest};

pub(crate) struct TableBuilder<'a> {
    variables: &'a [Variable],
    state_indices: &'a HashMap<(usize, &'a str), usize>,
    child: &'a Variable,
    table: Vec<f64>,
    given: Vec<bool>,
    default: Option<Vec<f64>>,
}

impl<'a> TableBuilder<'a> {
    pub(super) fn new(
        variables: &'a [Variable],
        state_indices: &'a HashMap<(usize, &'a str), usize>,
        child: usize,
        size: usize,
    ) -> Self {
        let child = &variables[child];
        let given = vec![false; size / child.states.len()];
        Self {
            variables,
            state_indices,
            child,
            table: vec![0.0; size],
            given,
            default: None,
        }
    }

    /// The index of the row for one state of each parent.
    pub fn find_row(&self, key: &[Name], span: Span) -> Result<usize, Fault> {
        let parents = &self.child.parents;
        if key.len() != parents.len() {
            let cause = format!(
                "the row names {}, but {} has {}",
                counted(key.len(), "state"),
                quoted(&self.child.name),
                counted(parents.len(), "parent"),
            );
            let names = listed(
                parents
                    .iter()
                    .map(|&parent| quoted(&self.variables[parent].name)),
            );
            return Err(
                Fault::new(cause, format!("name one state for each parent: ({names})")).at(span),
            );
        }
        parents.iter().zip(key).try_fold(0, |row, (&parent, name)| {
            let variable = &self.variables[parent];
            match self.state_indices.get(&(parent, name.text)) {
                Some(state) => Ok(row * variable.states.len() + state),
                None => Err(suggest::unknown_state(name.text, variable).at(name.span)),
            }
        })
    }

    pub fn set_row(&mut self, row: usize, numbers: &[Probability]) -> Result<(), Fault> {
        let describe = || describe_row(self.variables, self.child, row);
        if self.given[row] {
            return Err(Fault::new(
                format!("{} is given twice", describe()),
                "keep one of the two",
            ));
        }
        let values = self.normalise(numbers, describe)?;
        self.store(row, &values);
        Ok(())
    }

    /// Sets every row from a list in which the variable's own state changes slowest.
    pub fn set_columns(&mut self, numbers: &[Probability]) -> Result<(), Fault> {
        let rows = self.given.len();
        self.check_length(numbers)?;
        (0..rows).try_for_each(|row| {
            let numbers: Vec<_> = numbers[row..].iter().step_by(rows).copied().collect();
            self.set_row(row, &numbers)
        })
    }

    /// Sets every row from a list in which the variable's own state changes fastest.
    pub fn set_rows(&mut self, numbers: &[Probability]) -> Result<(), Fault> {
        self.check_length(numbers)?;
        let mut rows = numbers.chunks(self.child.states.len()).enumerate();
        rows.try_for_each(|(row, numbers)| self.set_row(row, numbers))
    }

    /// As [`Self::set_rows`], for rows that need not sum to 1.
    pub fn set_weights(&mut self, weights: &[Probability]) -> Result<(), Fault> {
        self.check_length(weights)?;
        for (row, weights) in weights.chunks(self.child.states.len()).enumerate() {
            let values = Probability::scale(weights).map_err(|sum| {
                let row = describe_row(self.variables, self.child, row);
                Fault::new(
                    format!("{row} sums to {sum}"),
                    "give it weights with a positive, finite sum",
                )
            })?;
            self.store(row, &values);
        }
        Ok(())
    }

    /// Sets every row from the one state that is certain in it. `span` is the list's.
    pub fn set_outcomes(&mut self, outcomes: &[Name], span: Span) -> Result<(), Fault> {
        if outcomes.len() != self.given.len() {
            let cause = format!(
                "{} has {}, but needs {}",
                quoted(&self.child.name),
                counted(outcomes.len(), "resulting state"),
                self.given.len()
            );
            return Err(Fault::new(
                cause,
                "name one for each combination of the parents' states",
            )
            .at(span));
        }
        let rows = self.table.chunks_mut(self.child.states.len());
        for (row, outcome) in rows.zip(outcomes) {
            let state = self.child.find_state(outcome.text);
            row[state.map_err(|fault| fault.at(outcome.span))?] = 1.0;
        }
        self.given.fill(true);
        Ok(())
    }

    pub fn set_uniform(&mut self) {
        self.table.fill(1.0 / self.child.states.len() as f64);
        self.given.fill(true);
    }

    /// Sets the row that stands in for all that are not given.
    pub fn set_default(&mut self, numbers: &[Probability]) -> Result<(), Fault> {
        let describe = || format!("the default row of {}", quoted(&self.child.name));
        if self.default.is_some() {
            return Err(Fault::new(
                format!("{} is given twice", describe()),
                "keep one of the two",
            ));
        }
        self.default = Some(self.normalise(numbers, describe)?);
        Ok(())
    }

    pub(super) fn finish(mut self) -> Result<Vec<f64>, Fault> {
        let rows = self.table.chunks_mut(self.child.states.len()).enumerate();
        for (row, values) in rows.filter(|&(row, _)| !self.given[row]) {
            let Some(default) = &self.default else {
                let cause = format!(
                    "{} is missing",
                    describe_row(self.variables, self.child, row)
                );
                return Err(Fault::new(
                    cause,
                    "add that row, or a `default` row for all that are not listed",
                ));
            };
            values.copy_from_slice(default);
        }
        Ok(self.table)
    }

    fn store(&mut self, row: usize, values: &[f64]) {
        self.table[row * values.len()..][..values.len()].copy_from_slice(values);
        self.given[row] = true;
    }

    fn check_length(&self, numbers: &[Probability]) -> Result<(), Fault> {
        if numbers.len() == self.table.len() {
            return Ok(());
        }
        let table = format!("the table of {}", quoted(&self.child.name));
        Err(wrong_length(&table, numbers.len(), self.table.len()))
    }

    fn normalise(
        &self,
        numbers: &[Probability],
        describe: impl Fn() -> String,
    ) -> Result<Vec<f64>, Fault> {
        if numbers.len() != self.child.states.len() {
            return Err(wrong_length(
                &describe(),
                numbers.len(),
                self.child.states.len(),
            ));
        }
        Probability::normalise(numbers).map_err(|sum| wrong_sum(&describe(), sum))
    }
}
