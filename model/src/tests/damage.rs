//! Faulty files, made by editing a good one.

use itertools::Itertools;
use proptest::prelude::*;
use proptest::sample::Index;

use crate::{InputError, Network};

/// The errors for `text` with each replacement made in turn.
pub(super) fn errors(
    parse: fn(&str) -> Result<Network, InputError>,
    text: &str,
    edits: &[(&str, &str)],
) -> String {
    let error = |(old, new): &(&str, &str)| parse(&text.replacen(old, new, 1)).unwrap_err();
    edits.iter().map(error).join("\n\n")
}

/// `text` with a few short stretches replaced by punctuation, digits or a wide character.
pub(super) fn damaged(text: &str) -> impl Strategy<Value = String> + use<> {
    let original = text.chars().collect_vec();
    let edit = (
        any::<Index>(),
        0..6usize,
        "[<>&;!/=(){}|%\"'\\\\ \n0-3é-]{0,2}",
    );
    prop::collection::vec(edit, 1..4).prop_map(move |edits| {
        let mut text = original.clone();
        for (place, length, insertion) in edits {
            let start = place.index(text.len());
            text.splice(start..text.len().min(start + length), insertion.chars());
        }
        text.into_iter().collect()
    })
}
