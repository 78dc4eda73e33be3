//! A network's posterior as a table, as JSON and as CSV.

use std::path::Path;

use anyhow::{Context, Result};
use bayesfab_host::fabric::{Estimate, Run};
use bayesfab_model::{Evidence, Network, Variable};
use itertools::Itertools;
use serde_json::{Map, Value, json};

use crate::console::{Console, rounded, table};

const BAR_WIDTH: f64 = 20.0;

/// All that is needed to print a run, at its end or when it is interrupted.
#[derive(Clone)]
pub struct Answer {
    pub network: Network,
    pub evidence: Evidence,
    pub seed: u64,
    pub tolerance: f64,
    pub clock_hz: Option<f64>,
}

impl Answer {
    /// `link_seconds` is what the run would take on the board, link included.
    pub fn print(&self, run: &Run, link_seconds: Option<f64>, console: &Console) -> Result<()> {
        if let Some(doubt) = &run.doubt {
            console.note(&format!("Not converged: {doubt}."));
        }
        let summary = json!({
            "converged": run.doubt.is_none(),
            "reason": run.doubt,
            "engine": "fabric",
            "seed": self.seed,
            "cycles": run.cycles,
            "clock_hz": self.clock_hz,
            "proposals": run.proposals,
            "effective_samples": run.posterior.as_ref().map_or(0.0, |posterior| posterior.effective_samples),
            "modelled_board_seconds": link_seconds,
            "marginals": self.by_state(run, |estimate| estimate.probability),
            "errors": self.by_state(run, |estimate| estimate.error),
        });
        console.result(&self.text(run), &summary)
    }

    /// Null throughout if no candidate had any weight.
    fn by_state(&self, run: &Run, value: impl Fn(&Estimate) -> f64) -> Map<String, Value> {
        let unobserved = self
            .network
            .declared_variables()
            .iter()
            .enumerate()
            .filter(|(index, _)| self.evidence.state(*index).is_none());
        let entry = |(index, variable): (usize, &Variable)| {
            let estimates = run
                .posterior
                .as_ref()
                .and_then(|posterior| posterior.marginals[index].as_ref());
            let states = variable.states.iter().enumerate().map(|(state, name)| {
                (
                    name.clone(),
                    json!(estimates.map(|estimates| value(&estimates[state]))),
                )
            });
            (variable.name.clone(), Value::Object(states.collect()))
        };
        unobserved.map(entry).collect()
    }

    fn text(&self, run: &Run) -> String {
        let work = format!(
            "{} proposals in {} cycles, seed {}",
            rounded(run.proposals as f64),
            rounded(run.cycles as f64),
            self.seed
        );
        let Some(posterior) = &run.posterior else {
            return format!("NOT CONVERGED: there is no estimate after {work}.");
        };
        let pairs = |estimates: &Option<Vec<Estimate>>| {
            let estimates = estimates.iter().flatten();
            estimates
                .map(|estimate| (estimate.probability, estimate.error))
                .collect()
        };
        let marginals = self
            .network
            .declared_variables()
            .iter()
            .zip(posterior.marginals.iter().map(pairs));
        format!(
            "{}\n{} effective samples from {work}.",
            marginal_table(marginals, self.tolerance, run.doubt.is_none()),
            rounded(posterior.effective_samples)
        )
    }

    pub fn save_result(&self, path: &Path, run: &Run) -> Result<()> {
        let Some(posterior) = &run.posterior else {
            return Ok(());
        };
        let marginal = |(index, variable): (usize, &Variable)| {
            let probability = |state: usize| match &posterior.marginals[index] {
                Some(estimates) => estimates[state].probability,
                None => f64::from(self.evidence.state(index) == Some(state)),
            };
            (0..variable.states.len()).map(probability).collect()
        };
        let marginals = self
            .network
            .declared_variables()
            .iter()
            .enumerate()
            .map(marginal);
        save_marginals(path, &marginals.collect_vec())
    }
}

pub fn save_draws(path: &Path, network: &Network, draws: &[Vec<usize>]) -> Result<()> {
    let write = || {
        let (variables, mut file) = (network.declared_variables(), csv::Writer::from_path(path)?);
        file.write_record(variables.iter().map(|variable| &variable.name))?;
        for draw in draws {
            file.write_record(
                variables
                    .iter()
                    .zip(draw)
                    .map(|(variable, &state)| &variable.states[state]),
            )?;
        }
        anyhow::Ok(file.flush()?)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Each state's probability and error, and under them the verdict.
pub fn marginal_table<'a>(
    marginals: impl Iterator<Item = (&'a Variable, Vec<(f64, f64)>)>,
    tolerance: f64,
    has_converged: bool,
) -> String {
    let digits = 1 + (-tolerance.log10()).ceil().max(2.0) as usize;
    let mut rows = vec![["Variable", "State", "Probability", "Error", ""].map(String::from)];
    for (variable, estimates) in marginals {
        let mut name = variable.name.clone();
        for (state, (probability, error)) in variable.states.iter().zip(estimates) {
            // An error is rounded up, so that it never reads as less than it is.
            let error = (error * 10f64.powi(digits as i32)).ceil() / 10f64.powi(digits as i32);
            rows.push([
                std::mem::take(&mut name),
                state.clone(),
                format!("{probability:.digits$}"),
                format!("± {error:.digits$}"),
                "#".repeat((BAR_WIDTH * probability).round() as usize),
            ]);
        }
    }
    let verdict = match has_converged {
        true => format!("Converged: every marginal is within {tolerance} with 99% confidence."),
        false => "NOT CONVERGED: these estimates miss the tolerance.".into(),
    };
    format!("{}\n{verdict}", table(rows))
}

/// UAI's `MAR` file: the number of variables, and for each its number of states and their probabilities.
pub fn save_marginals(path: &Path, marginals: &[Vec<f64>]) -> Result<()> {
    let words = marginals
        .iter()
        .map(|marginal| format!("{} {}", marginal.len(), marginal.iter().format(" ")));
    std::fs::write(
        path,
        format!("MAR\n{} {}\n", marginals.len(), words.format(" ")),
    )
    .with_context(|| format!("cannot write {}", path.display()))
}
