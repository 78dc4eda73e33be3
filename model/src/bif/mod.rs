//! The Bayesian Interchange Format, in the bnlearn and JavaBayes dialects.

mod lexer;
mod names;
mod parser;

use crate::Network;
use crate::error::Fault;
use crate::reading::{Name, NetworkBuilder, TableBuilder};
use parser::{Entry, EntryKind, ProbabilityBlock};

pub(crate) fn read(text: &str, default_name: &str) -> Result<Network, Fault> {
    let file = parser::parse(text)?;
    let mut builder = NetworkBuilder::new(&file.declarations)?;
    for block in &file.blocks {
        let family = family(block, &builder);
        let parents = &family[1..];
        builder.add_table(family[0], parents, |table| {
            block
                .entries
                .iter()
                .try_for_each(|entry| add_entry(table, entry, parents.len()))
        })?;
    }
    builder.finish(file.name.unwrap_or(default_name))
}

/// The block's variable and then its parents.
fn family<'a>(block: &ProbabilityBlock<'a>, builder: &NetworkBuilder) -> Vec<Name<'a>> {
    let mut family = Vec::new();
    for phrase in &block.family {
        if builder.declares(phrase.whole.text) {
            family.push(phrase.whole);
        } else {
            family.extend(phrase.words());
        }
    }
    family
}

fn add_entry(table: &mut TableBuilder, entry: &Entry, parents: usize) -> Result<(), Fault> {
    match &entry.kind {
        EntryKind::Table => table.set_columns(&entry.numbers),
        EntryKind::Default => table.set_default(&entry.numbers),
        EntryKind::Row(key) => {
            let row = table.find_row(&names::expecting(key, parents), entry.span)?;
            table.set_row(row, &entry.numbers)
        }
    }
    .map_err(|fault| fault.at(entry.span))
}
