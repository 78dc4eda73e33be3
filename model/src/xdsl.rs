//! GeNIe's XDSL. Submodels and captions are layout, kept under `extensions`, and are not read.

use itertools::Itertools;

use crate::Network;
use crate::error::{Fault, quoted};
use crate::reading::{Declaration, Name, NetworkBuilder, NoisyMax, unsupported_node};
use crate::xml::{self, Element};

const CHANCE_KINDS: [&str; 3] = ["cpt", "deterministic", "noisymax"];

pub(crate) fn read(text: &str, default_name: &str) -> Result<Network, Fault> {
    let root = xml::parse(text, "smile")?;
    let nodes = &root.required("nodes")?.children;
    let declarations: Vec<_> = nodes.iter().map(declaration).try_collect()?;
    if let Some(node) = root.all("dynamic").flat_map(|plate| &plate.children).next() {
        return Err(unsupported_node(node.required_attribute("id")?, "temporal"));
    }
    if text[..root.span.start].contains("created by pyAgrum") {
        refuse_several_parents(nodes)?;
    }
    let mut builder = NetworkBuilder::new(&declarations)?;
    for (node, declaration) in nodes.iter().zip(&declarations) {
        add_node(&mut builder, node, declaration)?;
    }
    let name = root.attribute("id").filter(|id| !id.text.is_empty());
    builder.finish(name.map_or(default_name, |id| id.text))
}

fn declaration(node: &Element) -> Result<Declaration<'_>, Fault> {
    let name = node.required_attribute("id")?;
    if !CHANCE_KINDS.iter().any(|kind| node.is(kind)) {
        return Err(unsupported_node(name, &node.name));
    }
    if node.attribute("dynamic").is_some() {
        return Err(unsupported_node(name, "temporal"));
    }
    let states = node
        .all("state")
        .map(|state| state.required_attribute("id"));
    Ok(Declaration {
        name,
        states: states.try_collect()?,
    })
}

/// pyAgrum 2.2 and 3.3 write the first parent fastest, where GeNIe writes it slowest. Both orders
/// give valid tables, so nothing would show that a later version had changed sides.
fn refuse_several_parents(nodes: &[Element]) -> Result<(), Fault> {
    for node in nodes {
        if let [_, second, ..] = optional_words(node, "parents")?[..] {
            let cause = format!(
                "{} has several parents, which is not supported in XDSL from pyAgrum",
                quoted(node.required_attribute("id")?.text)
            );
            let remedy =
                "pyAgrum orders such tables unlike GeNIe; save the model from it as .bifxml";
            return Err(Fault::new(cause, remedy).at(second.span));
        }
    }
    Ok(())
}

fn add_node(builder: &mut NetworkBuilder, node: &Element, own: &Declaration) -> Result<(), Fault> {
    let parents = optional_words(node, "parents")?;
    if node.is("noisymax") {
        let gate = noisy_max(builder, node, own, &parents)?;
        builder.add_noisy_max(own.name, &parents, &gate)
    } else if node.is("deterministic") {
        let list = node.required("resultingstates")?;
        let outcomes = list.words()?.collect_vec();
        builder.add_table(own.name, &parents, |table| {
            table.set_outcomes(&outcomes, list.span)
        })
    } else {
        let list = node.required("probabilities")?;
        builder.add_table(own.name, &parents, |table| {
            let numbers = list.probabilities()?;
            table
                .set_rows(&numbers)
                .map_err(|fault| fault.at(list.span))
        })
    }
}

fn optional_words<'a>(node: &'a Element, list: &'static str) -> Result<Vec<Name<'a>>, Fault> {
    match node.optional(list)? {
        Some(list) => Ok(list.words()?.collect()),
        None => Ok(Vec::new()),
    }
}

fn noisy_max(
    builder: &NetworkBuilder,
    node: &Element,
    own: &Declaration,
    parents: &[Name],
) -> Result<NoisyMax, Fault> {
    let strengths = optional_words(node, "strengths")?;
    let refuse = || {
        let cause = format!(
            "the strengths of {} do not list each state of each parent once",
            quoted(own.name.text)
        );
        let remedy = "for each parent in turn, list its states' indices from 0, strongest first";
        Fault::new(cause, remedy).at(strengths.first().unwrap_or(&own.name).span)
    };
    let mut indices = strengths.iter().map(|word| word.text.parse::<usize>());
    let mut rankings = Vec::new();
    for &parent in parents {
        let count = builder.state_count(parent)?;
        let ranking = indices.by_ref().take(count).flatten().collect_vec();
        if !ranking.iter().copied().sorted().eq(0..count) {
            return Err(refuse());
        }
        rankings.push(ranking);
    }
    if indices.next().is_some() {
        return Err(refuse());
    }
    let list = node.required("parameters")?;
    NoisyMax::new(own, parents, &rankings, &list.probabilities()?)
        .map_err(|fault| fault.at(list.span))
}
