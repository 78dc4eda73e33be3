//! Noisy-max gates: each parent, and a leak, causes a state, and the strongest of those wins.
//!
//! The first state is the strongest. Taking the strongest is associative, so a gate splits
//! exactly into a chain whose links each add a few parents to the result so far.

use std::ops::Range;

use itertools::Itertools;

use super::{Declaration, Name, Probability};
use crate::error::{Fault, quoted};
use crate::network::checks::{wrong_length, wrong_sum};

/// A link takes parents until its table would pass this size, which a board holds cheaply.
const LINK_ENTRIES: usize = 256;

type Row = Vec<f64>;

pub(crate) struct NoisyMax {
    /// What each parent causes on its own, by parent and then by that parent's state.
    effects: Vec<Vec<Row>>,
    leak: Row,
}

impl NoisyMax {
    /// Each ranking is a permutation of one parent's states, strongest first. `numbers` holds a
    /// row for each entry of each ranking, and then the leak's row.
    pub fn new(
        child: &Declaration,
        parents: &[Name],
        rankings: &[Vec<usize>],
        numbers: &[Probability],
    ) -> Result<Self, Fault> {
        let name = quoted(child.name.text);
        let width = child.states.len();
        let needed = (rankings.iter().map(Vec::len).sum::<usize>() + 1) * width;
        if numbers.len() != needed {
            let subject = format!("the parameter list of {name}");
            return Err(wrong_length(&subject, numbers.len(), needed));
        }
        let normalise = |(index, row)| {
            let subject = || format!("row {} of the parameters of {name}", index + 1);
            Probability::normalise(row).map_err(|sum| wrong_sum(&subject(), sum))
        };
        let mut rows: Vec<Row> = numbers
            .chunks(width)
            .enumerate()
            .map(normalise)
            .try_collect()?;
        let leak = rows.pop().expect("the length counts the leak");
        let mut rows = rows.into_iter();
        let mut effects = Vec::new();
        for (parent, ranking) in parents.iter().zip(rankings) {
            let ranked = rows.by_ref().take(ranking.len()).collect_vec();
            // GeNIe fixes this row, so any other value means that the rows are in another order.
            if ranked[ranked.len() - 1][..width - 1]
                .iter()
                .any(|&p| p > 0.0)
            {
                return Err(Fault::new(
                    format!(
                        "the weakest state of {} has an effect on {name}, which is not supported",
                        quoted(parent.text)
                    ),
                    "list each parent's rows in the order of its strengths, ending with 0 ... 0 1",
                ));
            }
            let by_state = ranking
                .iter()
                .zip(ranked)
                .sorted_by_key(|(state, _)| **state);
            effects.push(by_state.map(|(_, row)| row).collect());
        }
        Ok(Self { effects, leak })
    }

    /// The positions of the parents that each link adds. There is always at least one link.
    pub(super) fn links(&self) -> Vec<Range<usize>> {
        let width = self.leak.len();
        let mut links = Vec::new();
        let (mut start, mut entries) = (0, width);
        for (position, effects) in self.effects.iter().enumerate() {
            // A parent with one state counts as two, to bound the number of parents as well.
            let states = effects.len().max(2);
            if position > start && entries * states > LINK_ENTRIES {
                links.push(start..position);
                (start, entries) = (position, width * width);
            }
            entries *= states;
        }
        links.push(start..self.effects.len());
        links
    }

    /// A link's table, given the link before it, if there is one, and then its own parents.
    pub(super) fn table(&self, link: Range<usize>) -> Vec<f64> {
        let width = self.leak.len();
        let so_far = if link.start == 0 {
            self.leak.clone()
        } else {
            let certain = |state| (0..width).map(move |other| f64::from(other == state));
            (0..width).flat_map(certain).collect()
        };
        self.effects[link].iter().fold(so_far, |table, effects| {
            let pairs = table.chunks(width).cartesian_product(effects);
            pairs.flat_map(|(a, b)| strongest(a, b)).collect()
        })
    }
}

/// The distribution of the stronger of two independent states. It never subtracts, so that rare
/// states keep their precision and impossible ones stay exactly zero.
fn strongest(a: &[f64], b: &[f64]) -> Row {
    let mut row = vec![0.0; a.len()];
    let (mut a_weaker, mut b_weaker) = (0.0, 0.0);
    for state in (0..row.len()).rev() {
        row[state] = a[state] * (b[state] + b_weaker) + b[state] * a_weaker;
        a_weaker += a[state];
        b_weaker += b[state];
    }
    row
}
