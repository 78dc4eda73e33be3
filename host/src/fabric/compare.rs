//! Holds one device against another, bit for bit.

use std::fmt;

use anyhow::Result;
use bayesfab_design::Quantity;
use bayesfab_design::bus::status;

use super::Query;
use super::draws::read_draw;
use crate::{Device, Job, Outcome, Session, entropy};

/// A seeded run, followed by a short one that goes on from it.
#[derive(Clone, Copy)]
pub struct Trial<'a> {
    pub query: &'a Query<'a>,
    pub seed: u64,
    pub picks: usize,
}

/// The first thing in which a device differs from its reference.
#[derive(Debug)]
pub struct Mismatch {
    place: String,
    expected: String,
    found: String,
}

impl fmt::Display for Mismatch {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(
            formatter,
            "{} is {}, where the golden model has {}",
            self.place, self.found, self.expected
        )
    }
}

/// What a device shows after a run.
type Snapshot = (Outcome, Option<Vec<usize>>);

impl Trial<'_> {
    pub fn cycles(&self) -> u32 {
        self.query.design.fabric.cycles(self.picks)
    }

    fn snapshots<D: Device>(&self, session: &mut Session<D>) -> Result<[Snapshot; 2]> {
        let fabric = &self.query.design.fabric;
        let (setup, states) = (
            self.query.setup(self.query.first_scale()),
            entropy::expand(self.seed, 0, fabric.seed_bytes()),
        );
        let first = Job {
            setup: &setup,
            seed: Some(&states),
            cycles: self.cycles(),
            words: fabric.counter_words(),
        };
        let second = Job {
            seed: None,
            cycles: fabric.cycles(self.picks.min(8)),
            ..first
        };
        session.despite_resets(|session| {
            let mut snapshot = |job| {
                let mut outcome = session.run_once(job)?;
                outcome.status &= status::OVERFLOW | status::TOO_HEAVY | status::CHAIN_STARTED;
                let draw = (outcome.status & status::CHAIN_STARTED != 0)
                    .then(|| read_draw(session, fabric));
                anyhow::Ok((outcome, draw.transpose()?))
            };
            Ok([snapshot(first)?, snapshot(second)?])
        })
    }

    /// The state in which the trial leaves the chain.
    pub fn last_draw<D: Device>(&self, session: &mut Session<D>) -> Result<Option<Vec<usize>>> {
        let [_, (_, draw)] = self.snapshots(session)?;
        Ok(draw)
    }

    pub fn compare<A: Device, B: Device>(
        &self,
        reference: &mut Session<A>,
        device: &mut Session<B>,
    ) -> Result<Option<Mismatch>> {
        let pairs = self
            .snapshots(reference)?
            .into_iter()
            .zip(self.snapshots(device)?);
        let differences =
            pairs
                .zip(["", " in the run that follows"])
                .flat_map(|((expected, found), when)| {
                    let pairs = self.facts(&expected).into_iter().zip(self.facts(&found));
                    pairs.map(move |((place, expected), (_, found))| Mismatch {
                        place: place + when,
                        expected,
                        found,
                    })
                });
        Ok(differences
            .into_iter()
            .find(|difference| difference.expected != difference.found))
    }

    /// Everything in a snapshot, by name. Parents come first, so the first fault named is a cause.
    fn facts(&self, (outcome, draw): &Snapshot) -> Vec<(String, String)> {
        let (network, fabric) = (&self.query.design.network, &self.query.design.fabric);
        let mut facts = Vec::new();
        let order = network
            .topological_order()
            .iter()
            .map(|&variable| Quantity::State(variable));
        let offsets = fabric.counter_offsets();
        for quantity in order.chain([Quantity::Level]) {
            let names: Vec<_> = match quantity {
                Quantity::State(variable) => {
                    let variable = &network.variables()[variable];
                    variable
                        .states
                        .iter()
                        .map(|state| format!("{}={state}", variable.name))
                        .collect()
                }
                Quantity::Level => (0..bayesfab_design::LEVELS)
                    .map(|level| format!("weights of 2^{level}"))
                    .collect(),
            };
            let counts = names.iter().zip(&outcome.words[offsets[&quantity]..]);
            facts.extend(
                counts.map(|(name, count)| (format!("the count of {name}"), count.to_string())),
            );
        }
        facts.push((
            "the status register".into(),
            format!("{:#06b}", outcome.status),
        ));
        let states = network.variables().iter().zip(draw.iter().flatten());
        facts.extend(states.map(|(variable, &state)| {
            (
                format!("the chain's {}", variable.name),
                variable.states[state].clone(),
            )
        }));
        facts
    }
}
