//! Markov random fields: any product of factors over discrete variables.

pub(crate) mod gset;
mod reduce;
pub(crate) mod uai;
mod words;

use serde::{Deserialize, Serialize};

use crate::factor::LN_ZERO;
use crate::{Evidence, Factor, InputError, Network, Variable};

pub use reduce::Reduced;

/// The most variables that a field's file may declare.
const MAX_VARIABLES: usize = 1 << 16;

/// A distribution in proportion to a product of factors.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Field {
    /// The variables and their states, as a network with no edges, which evidence is read against.
    pub names: Network,
    #[serde(with = "stored")]
    pub factors: Vec<Factor>,
    /// Whether this is a graph, in which a state's log-weight is the weight of its cut.
    pub is_graph: bool,
}

impl Field {
    /// A field whose variables and states are named by number, the variables from `first`.
    pub fn numbered(
        name: &str,
        first: usize,
        cardinalities: &[usize],
        factors: Vec<Factor>,
    ) -> Result<Self, InputError> {
        let variable = |(number, &count): (usize, &usize)| {
            let states = (0..count).map(|state| state.to_string());
            unconnected(number.to_string(), states.collect())
        };
        let variables = (first..).zip(cardinalities).map(variable).collect();
        Ok(Self {
            names: Network::new(name.into(), variables)?,
            factors,
            is_graph: false,
        })
    }

    /// The logarithm of the product at one state of every variable.
    pub fn ln_weight(&self, states: &[usize]) -> f64 {
        let variables = self.names.variables();
        let entry = |factor: &Factor| {
            let index = factor.scope.iter().fold(0, |index, &variable| {
                index * variables[variable].states.len() + states[variable]
            });
            factor.ln_values[index]
        };
        self.factors.iter().map(entry).sum()
    }
}

impl From<&Network> for Field {
    fn from(network: &Network) -> Self {
        let variables = network.variables().iter();
        let names = variables.map(|variable| unconnected(variable.name.clone(), variable.states.clone()));
        Self {
            names: Network::new(network.name().into(), names.collect())
                .expect("a network's names are valid"),
            factors: network.factors(&Evidence::none(network)),
            is_graph: false,
        }
    }
}

fn unconnected(name: String, states: Vec<String>) -> Variable {
    Variable {
        name,
        table: vec![1.0 / states.len() as f64; states.len()],
        states,
        parents: Vec::new(),
    }
}

/// JSON has no infinity, so the logarithm of zero is stored as null.
mod stored {
    use serde::{Deserialize, Deserializer, Serializer};

    use super::{Factor, LN_ZERO};

    pub fn serialize<S: Serializer>(factors: &[Factor], to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(factors.iter().map(|factor| (&factor.scope, &factor.ln_values)))
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(from: D) -> Result<Vec<Factor>, D::Error> {
        let factor = |(scope, entries): (_, Vec<Option<f64>>)| Factor {
            scope,
            ln_values: entries.iter().map(|entry| entry.unwrap_or(LN_ZERO)).collect(),
        };
        Ok(Vec::deserialize(from)?.into_iter().map(factor).collect())
    }
}
