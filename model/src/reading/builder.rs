//! Assembles a network from a file's declarations and tables, keeping their places for errors.

use std::collections::HashMap;

use super::{Name, NoisyMax, TableBuilder};
use crate::error::{Fault, Span, quoted, shorten};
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

    pub fn state_count(&self, variable: Name) -> Result<usize, Fault> {
        Ok(self.variables[self.find_variable(variable)?].states.len())
    }

    /// Gives `child` its parents, and the table whose rows `fill` supplies.
    pub fn add_table(
        &mut self,
        child: Name,
        parents: &[Name],
        fill: impl FnOnce(&mut TableBuilder) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let index = self.claim_table(child)?;
        let parents = self.find_variables(parents)?;
        let size = self.set_parents(index, parents, child.span)?;
        let mut table = TableBuilder::new(&self.variables, &self.state_indices, index, size);
        fill(&mut table)?;
        self.variables[index].table = table.finish().map_err(|fault| fault.at(child.span))?;
        Ok(())
    }

    /// Makes `child` the last link of the gate's chain, and an auxiliary variable of each other.
    pub fn add_noisy_max(
        &mut self,
        child: Name,
        parents: &[Name],
        gate: &NoisyMax,
    ) -> Result<(), Fault> {
        let owner = self.claim_table(child)?;
        let parents = self.find_variables(parents)?;
        checks::distinct_parents(&self.variables, owner, &parents)
            .map_err(|fault| fault.at(child.span))?;
        let mut previous = None;
        for link in gate.links() {
            let index = if link.end == parents.len() {
                owner
            } else {
                self.add_auxiliary(owner)
            };
            let inputs = previous.iter().chain(&parents[link.clone()]);
            self.set_parents(index, inputs.copied().collect(), child.span)?;
            self.variables[index].table = gate.table(link);
            previous = Some(index);
        }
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
        Network::checked(
            name.to_owned(),
            variables,
            self.declarations.len(),
            &|place| self.locate(place),
        )
    }

    fn claim_table(&mut self, child: Name) -> Result<usize, Fault> {
        let index = self.find_variable(child)?;
        if self.table_spans[index].replace(child.span).is_some() {
            let cause = format!("{} has a second probability table", quoted(child.text));
            return Err(Fault::new(cause, "keep one table for each variable").at(child.span));
        }
        Ok(index)
    }

    /// Returns the size of the table, which is checked before anything is allocated for it.
    fn set_parents(
        &mut self,
        index: usize,
        parents: Vec<usize>,
        span: Span,
    ) -> Result<usize, Fault> {
        self.variables[index].parents = parents;
        let size = checks::table_size(&self.variables, index, self.entries)
            .map_err(|fault| fault.at(span))?;
        self.entries += size;
        Ok(size)
    }

    /// Adds a variable for the state that some of the parents of `owner` give it.
    fn add_auxiliary(&mut self, owner: usize) -> usize {
        let owner = &self.variables[owner];
        // Every link repeats these, so they must be short however long the owner's names are.
        let mut name = format!("{}#{}", shorten(&owner.name), self.variables.len());
        while self.declares(&name) {
            name.push('\'');
        }
        let states = (0..owner.states.len()).map(|state| state.to_string());
        self.variables.push(Variable {
            name,
            states: states.collect(),
            parents: Vec::new(),
            table: Vec::new(),
        });
        self.variables.len() - 1
    }

    fn find_variables(&self, names: &[Name]) -> Result<Vec<usize>, Fault> {
        names.iter().map(|&name| self.find_variable(name)).collect()
    }

    fn find_variable(&self, name: Name) -> Result<usize, Fault> {
        let index = self.variable_indices.get(name.text).copied();
        let declared = &self.variables[..self.declarations.len()];
        index.ok_or_else(|| suggest::unknown_variable(name.text, declared).at(name.span))
    }

    fn locate(&self, place: Place) -> Option<Span> {
        match place {
            Place::Variable(variable) => Some(self.declarations.get(variable)?.name.span),
            Place::State(variable, state) => {
                Some(self.declarations.get(variable)?.states[state].span)
            }
            Place::Table(variable) => *self.table_spans.get(variable)?,
        }
    }
}
