//! Assembles a network from a file's declarations and tables, keeping their places for errors.

use std::collections::HashMap;

use super::{Name, TableBuilder};
use crate::error::{Fault, Span, quoted};
use crate::network::checks::{self, Place};
use crate::{Network, Variable, suggest};

/// A variable and its states, as a file declares them.
pub(crate) struct Declaration<'a> {
    pub name: Name<'a>,
    pub states: Vec<Name<'a>>,
}

pub(crate) struct NetworkBuilder<'a> {
    declarations: &'a [Declaration<'a>],
    variables: Vec<Variable>,
    variable_indices: HashMap<&'a str, usize>,
    state_indices: HashMap<(usize, &'a str), usize>,
    /// Where each variable's table names it, once that table has been seen.
    table_spans: Vec<Option<Span>>,
    entries: usize,
}

impl<'a> NetworkBuilder<'a> {
    pub fn new(declarations: &'a [Declaration<'a>]) -> Result<Self, Fault> {
        let mut builder = Self {
            declarations,
            variables: Vec::new(),
            variable_indices: HashMap::new(),
            state_indices: HashMap::new(),
            table_spans: vec![None; declarations.len()],
            entries: 0,
        };
        for (index, Declaration { name, states }) in declarations.iter().enumerate() {
            builder.variable_indices.insert(name.text, index);
            let keys = states.iter().map(|state| (index, state.text));
            builder.state_indices.extend(keys.zip(0..));
            builder.variables.push(Variable {
                name: name.text.to_owned(),
                states: states.iter().map(|state| state.text.to_owned()).collect(),
                parents: Vec::new(),
                table: Vec::new(),
            });
        }
        checks::names(&builder.variables, &|place| builder.locate(place))?;
        Ok(builder)
    }

    pub fn declares(&self, name: &str) -> bool {
        self.variable_indices.contains_key(name)
    }

    /// Gives `child` its parents, and the table whose rows `fill` supplies.
    pub fn add_table(
        &mut self,
        child: Name,
        parents: &[Name],
        fill: impl FnOnce(&mut TableBuilder) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let index = self.find_variable(child)?;
        if self.table_spans[index].replace(child.span).is_some() {
            let cause = format!("{} has a second probability table", quoted(child.text));
            return Err(Fault::new(cause, "keep one table for each variable").at(child.span));
        }
        let parents = parents.iter().map(|&parent| self.find_variable(parent));
        self.variables[index].parents = parents.collect::<Result<_, _>>()?;
        let size = checks::table_size(&self.variables, index, self.entries)
            .map_err(|fault| fault.at(child.span))?;
        self.entries += size;

        let mut table = TableBuilder::new(&self.variables, &self.state_indices, index, size);
        fill(&mut table)?;
        self.variables[index].table = table.finish().map_err(|fault| fault.at(child.span))?;
        Ok(())
    }

    pub fn finish(mut self, name: &str) -> Result<Network, Fault> {
        if let Some(index) = self.table_spans.iter().position(Option::is_none) {
            let variable = self.declarations[index].name;
            let cause = format!("{} has no probability table", quoted(variable.text));
            return Err(
                Fault::new(cause, "add one, and check that the file is complete").at(variable.span),
            );
        }
        let variables = std::mem::take(&mut self.variables);
        Network::checked(name.to_owned(), variables, &|place| self.locate(place))
    }

    fn find_variable(&self, name: Name) -> Result<usize, Fault> {
        let index = self.variable_indices.get(name.text).copied();
        index.ok_or_else(|| suggest::unknown_variable(name.text, &self.variables).at(name.span))
    }

    fn locate(&self, place: Place) -> Option<Span> {
        match place {
            Place::Variable(variable) => Some(self.declarations[variable].name.span),
            Place::State(variable, state) => Some(self.declarations[variable].states[state].span),
            Place::Table(variable) => self.table_spans[variable],
        }
    }
}
