//! From the command line's words to a model, evidence and a plan.

use std::path::Path;

use anyhow::{Result, bail};
use bayesfab_boards::Board;
use bayesfab_generator::{Goal, Plan, Platform, plan_guided};
use bayesfab_model::{Evidence, Format, InputError, Network, parse_network, read_network};
use itertools::Itertools;

use crate::arguments::{DEFAULT_BOARD, Engine, Planning, Question};
use crate::console::Console;

pub const DEFAULT_TOLERANCE: f64 = 0.01;
pub const EXAMPLE_NAME: &str = "example";
/// A board with fewer LUTs gets the smaller example.
const LUTS_FOR_PUMP: u32 = 2_000;

impl Planning {
    pub fn board(&self) -> Result<Board> {
        Ok(Board::find(self.board.as_deref().unwrap_or(DEFAULT_BOARD))?)
    }

    pub fn is_stan(&self, model: &Path) -> Result<bool> {
        Ok(self.format.map_or_else(|| Format::of(model), Ok)? == Format::Stan)
    }

    /// Reads the model, or the bundled example.
    pub fn read_network(&self, model: Option<&Path>, console: &Console) -> Result<Network> {
        Ok(match model {
            Some(path) => read_network(path, self.format)?,
            None if self.board()?.chip().luts < LUTS_FOR_PUMP => {
                console
                    .note("No model was given, so this is a bundled example: why the lawn is wet.");
                parse_network(
                    "lawn.bif",
                    include_str!("../examples/lawn.bif"),
                    Format::Bif,
                )?
            }
            None => {
                console.note("No model was given, so this is a bundled example: finding the fault in a pump.");
                parse_network(
                    "pump.bif",
                    include_str!("../examples/pump.bif"),
                    Format::Bif,
                )?
            }
        })
    }

    /// Reads the model and settles its engine.
    pub fn network(&self, model: Option<&Path>, console: &Console) -> Result<Network> {
        let network = self.read_network(model, console)?;
        match self.engine {
            Engine::Auto => {
                console.note("Engine: fabric, since a Bayesian network can be drawn parents first.")
            }
            Engine::Fabric => {}
            Engine::Pipeline | Engine::Processor => {
                bail!(InputError::new(
                    "that engine is not supported for a Bayesian network\nhelp: use `--engine fabric`"
                ))
            }
        }
        Ok(network)
    }

    /// A design with proposals fitted to the evidence, where that pays and is not forbidden.
    pub fn guided(
        &self,
        network: &Network,
        evidence: &Evidence,
        platform: &Platform,
        goal: &Goal,
        console: &Console,
    ) -> Option<(Goal, Plan)> {
        let guided = (!self.unguided).then(|| plan_guided(network, evidence, platform, goal))??;
        console.note(
            "The evidence is rare, so the proposals are fitted to it; the design serves no other.",
        );
        Some(guided)
    }

    /// `observable` holds names, or lists of them between commas; none means every variable.
    pub fn goal(
        &self,
        network: &Network,
        observable: &[String],
        tolerance: Option<f64>,
    ) -> Result<Goal> {
        let mut variables = Vec::new();
        for list in observable {
            // A name may itself hold a comma.
            match network.find_variable(list) {
                Ok(variable) => variables.push(variable),
                Err(_) => {
                    for name in list
                        .split(',')
                        .map(str::trim)
                        .filter(|name| !name.is_empty())
                    {
                        variables.push(network.find_variable(name)?);
                    }
                }
            }
        }
        if observable.is_empty() {
            variables.extend(0..network.declared());
        }
        let observable = variables.into_iter().sorted().dedup().collect();
        Ok(Goal {
            fill: self.fill.unwrap_or_default(),
            tolerance: tolerance.unwrap_or(DEFAULT_TOLERANCE),
            observable,
        })
    }
}

impl Question {
    pub fn evidence(&self, network: &Network) -> Result<Evidence> {
        let mut evidence = Evidence::none(network);
        if let Some(path) = &self.evidence {
            evidence.read(network, path)?;
        }
        for observation in &self.observe {
            evidence.observe(network, observation)?;
        }
        Ok(evidence)
    }
}
