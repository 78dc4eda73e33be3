//! The variables that are visible at a point in the program.

use bayesfab_model::advice;
use bayesfab_model::error::quoted;
use rustc_hash::FxHashMap;

use super::lexer::Token;
use super::tree::{Block, Slot};
use crate::failure::{Failure, Outcome};

#[derive(Clone, Copy)]
pub(super) struct Variable {
    pub slot: Slot,
    pub is_int: bool,
    /// The block that may assign to it. Arguments and loop variables have none.
    pub owner: Option<Block>,
}

#[derive(Default)]
pub(super) struct Scope<'s> {
    variables: FxHashMap<&'s str, Variable>,
    /// The visible names, oldest first.
    names: Vec<&'s str>,
    /// How many variables have been declared, visible or not.
    pub slots: usize,
}

impl<'s> Scope<'s> {
    pub fn declare(
        &mut self,
        name: Token<'s>,
        is_int: bool,
        owner: Option<Block>,
    ) -> Outcome<Slot> {
        let slot = self.slots;
        if self
            .variables
            .insert(
                name.text,
                Variable {
                    slot,
                    is_int,
                    owner,
                },
            )
            .is_some()
        {
            let cause = format!("{} is already declared", quoted(name.text));
            return Err(Failure::new(cause, "give this variable another name").at(name.span));
        }
        self.names.push(name.text);
        self.slots += 1;
        Ok(slot)
    }

    pub fn find(&self, name: Token) -> Outcome<Variable> {
        self.variables.get(name.text).copied().ok_or_else(|| {
            let remedy = match self.names.len() {
                0 => "declare it before it is used".to_owned(),
                _ => advice(name.text, "variables here", self.names.iter().copied()),
            };
            Failure::new(format!("{} is not declared", quoted(name.text)), remedy).at(name.span)
        })
    }

    /// A mark to pass to [`Self::close`].
    pub fn open(&self) -> usize {
        self.names.len()
    }

    /// Hides what has been declared since `mark`.
    pub fn close(&mut self, mark: usize) {
        for name in self.names.drain(mark..) {
            self.variables.remove(name);
        }
    }
}
