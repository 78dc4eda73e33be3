//! Evidence as a JSON object, `{"VAR": "STATE"}`.

use std::fmt;

use itertools::Itertools;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

use super::Evidence;
use crate::error::{Fault, Span, quoted, shorten};
use crate::{Network, Variable, suggest};

const FORM: &str = "write evidence as {\"VAR\": \"STATE\"}, or end a UAI file's name in .evid";

pub(super) fn read(evidence: &mut Evidence, network: &Network, text: &str) -> Result<(), Fault> {
    for (key, value) in members(text).map_err(|error| syntax_fault(&error, text))? {
        let at = |raw: &RawValue| {
            let span = Span::of(raw.get(), text);
            move |fault: Fault| fault.at(span)
        };
        let variable = find_variable(network, key).map_err(at(key))?;
        let state = find_state(&network.variables()[variable], value).map_err(at(value))?;
        evidence.add(network, variable, state).map_err(at(value))?;
    }
    Ok(())
}

fn find_variable(network: &Network, key: &RawValue) -> Result<usize, Fault> {
    let name: String = serde_json::from_str(key.get()).map_err(|error| invalid(&error))?;
    network.resolve(&name)
}

fn find_state(variable: &Variable, value: &RawValue) -> Result<usize, Fault> {
    let written = value.get();
    let states = variable.states.iter();
    let matches: Vec<_> = match serde_json::from_str(written).map_err(|error| invalid(&error))? {
        Value::String(name) => return variable.find_state(&name),
        Value::Bool(_) => states
            .positions(|state| state.eq_ignore_ascii_case(written))
            .collect(),
        Value::Number(_) => states
            .positions(|state| same_number(state, written))
            .collect(),
        _ => {
            let cause = format!(
                "the value for {} is not a state's name",
                quoted(&variable.name)
            );
            return Err(Fault::new(
                cause,
                "give one state in quotes, or leave the variable out",
            ));
        }
    };
    match matches[..] {
        [state] => Ok(state),
        [] => Err(suggest::unknown_state(written, variable)),
        _ => Err(Fault::new(
            format!(
                "{} fits more than one state of {}",
                quoted(written),
                quoted(&variable.name)
            ),
            "give the state's exact name in quotes",
        )),
    }
}

/// Integers are compared as such, because long ones that differ can round to the same `f64`.
fn same_number(left: &str, right: &str) -> bool {
    match (left.parse::<i128>(), right.parse::<i128>()) {
        (Ok(left), Ok(right)) => left == right,
        _ => left
            .parse::<f64>()
            .is_ok_and(|left| right.parse() == Ok(left)),
    }
}

/// Keys and values as slices of the text. A map would lose their places, and any repeated key.
type Members<'a> = Vec<(&'a RawValue, &'a RawValue)>;

fn members(text: &str) -> serde_json::Result<Members<'_>> {
    let mut deserializer = serde_json::Deserializer::from_str(text);
    let members = deserializer.deserialize_map(MembersVisitor)?;
    deserializer.end()?;
    Ok(members)
}

struct MembersVisitor;

impl<'de> Visitor<'de> for MembersVisitor {
    type Value = Members<'de>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}

fn invalid(error: &serde_json::Error) -> Fault {
    let message = error.to_string();
    let reason = message
        .rsplit_once(" at line ")
        .map_or(&*message, |(reason, _)| reason);
    Fault::new(format!("invalid JSON evidence: {}", shorten(reason)), FORM)
}

fn syntax_fault(error: &serde_json::Error, text: &str) -> Fault {
    let earlier_lines = text
        .split_inclusive('\n')
        .take(error.line().saturating_sub(1));
    let offset = earlier_lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
    let start = (0..=offset)
        .rfind(|&at| text.is_char_boundary(at))
        .unwrap_or(0);
    invalid(error).at(Span { start, end: start })
}
