//! Faults for names that do not exist, with the nearest name that does.

use unicode_normalization::UnicodeNormalization;

use crate::Variable;
use crate::error::{Fault, listed, quoted, shorten};

pub(crate) fn unknown_variable(name: &str, variables: &[Variable]) -> Fault {
    let names = variables.iter().map(|variable| variable.name.as_str());
    Fault::new(
        format!("there is no variable {}", quoted(name)),
        advice(name, "variables", names),
    )
}

pub(crate) fn unknown_state(name: &str, variable: &Variable) -> Fault {
    Fault::new(
        format!("{} has no state {}", quoted(&variable.name), quoted(name)),
        advice(name, "states", variable.states.iter().map(String::as_str)),
    )
}

/// What to try in place of `name`, given the `known` names of its `kind`, a plural noun.
pub fn advice<'a>(
    name: &str,
    kind: &str,
    known: impl ExactSizeIterator<Item = &'a str> + Clone,
) -> String {
    let composed: String = name.nfc().collect();
    if let Some(twin) = known
        .clone()
        .find(|candidate| candidate.nfc().eq(composed.chars()))
    {
        return format!(
            "{} looks the same but encodes its accents differently; copy it from its declaration",
            quoted(twin)
        );
    }
    // Edit distance is quadratic in length, so only the start of a long name is compared.
    let comparable = |name: &str| shorten(name).to_lowercase();
    let wanted = comparable(name);
    let distance = |candidate: &&str| strsim::osa_distance(&wanted, &comparable(candidate));
    let nearest = known.clone().min_by_key(distance).unwrap_or_default();
    format!(
        "the nearest name is {}; the {kind} are {}",
        quoted(nearest),
        listed(known.map(quoted))
    )
}
