//! XMLBIF 0.3, as JavaBayes, Weka, SamIam, pgmpy and pyAgrum write it.

use itertools::Itertools;

use crate::Network;
use crate::error::Fault;
use crate::reading::{Declaration, NetworkBuilder, unsupported_node};
use crate::xml::{self, Element};

pub(crate) fn read(text: &str, default_name: &str) -> Result<Network, Fault> {
    let root = xml::parse(text, "BIF")?;
    allow_only(&root, &["NETWORK"])?;
    let network = root.required("NETWORK")?;
    allow_only(network, &["NAME", "VARIABLE", "DEFINITION"])?;
    let declarations: Vec<_> = network.all("VARIABLE").map(declaration).try_collect()?;
    let mut builder = NetworkBuilder::new(&declarations)?;
    for definition in network.all("DEFINITION") {
        add_definition(&mut builder, definition)?;
    }
    let name = network
        .optional("NAME")?
        .map(Element::content)
        .transpose()?;
    let name = name.map(|name| name.text).filter(|name| !name.is_empty());
    builder.finish(name.unwrap_or(default_name))
}

fn declaration(variable: &Element) -> Result<Declaration<'_>, Fault> {
    let name = variable.required("NAME")?.content()?;
    let is_chance = |kind: &str| matches!(&*kind.to_lowercase(), "nature" | "chance" | "discrete");
    if let Some(kind) = variable.attribute("TYPE")
        && !is_chance(kind.text)
    {
        return Err(unsupported_node(name, kind.text));
    }
    let states = variable
        .all("OUTCOME")
        .map(Element::content)
        .try_collect()?;
    Ok(Declaration { name, states })
}

fn add_definition(builder: &mut NetworkBuilder, definition: &Element) -> Result<(), Fault> {
    allow_only(definition, &["FOR", "GIVEN", "TABLE"])?;
    let child = definition.required("FOR")?.content()?;
    let parents: Vec<_> = definition
        .all("GIVEN")
        .map(Element::content)
        .try_collect()?;
    let list = definition.required("TABLE")?;
    builder.add_table(child, &parents, |table| {
        let numbers = list.probabilities()?;
        table
            .set_rows(&numbers)
            .map_err(|fault| fault.at(list.span))
    })
}

/// Other versions name their elements differently and order their tables differently too.
fn allow_only(parent: &Element, names: &[&str]) -> Result<(), Fault> {
    let is_known =
        |child: &Element| child.is("PROPERTY") || names.iter().any(|name| child.is(name));
    match parent.children.iter().find(|child| !is_known(child)) {
        None => Ok(()),
        Some(child) => {
            let remedy = format!("save as XMLBIF 0.3, which has {} here", names.join(", "));
            Err(parent.unsupported_child(child, &remedy))
        }
    }
}
