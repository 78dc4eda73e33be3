//! A Stan program's posterior as a table, as JSON and as CSV.

use std::path::Path;

use anyhow::{Context, Result};
use bayesfab_host::pipeline::{Model, Row, Run};
use itertools::Itertools;
use serde_json::{Map, json};

use crate::console::{Console, rounded, table};

/// All that is needed to print a run, at its end or when it is interrupted.
#[derive(Clone, Copy)]
pub struct Answer {
    pub seed: u64,
    pub clock_hz: Option<f64>,
}

impl Answer {
    /// `link_seconds` is what the run would take on the board, link included.
    pub fn print(&self, run: &Run, link_seconds: Option<f64>, console: &Console) -> Result<()> {
        if let Some(reason) = &run.switch {
            console.note(&format!("Changed the kernel, since {reason}."));
        }
        if run.work.lost > 0 {
            console.note(&format!(
                "{} of {} proposals overflowed or left the support, and weigh nothing.",
                run.work.lost, run.work.proposals
            ));
        }
        if let Some(doubt) = &run.doubt {
            console.note(&format!("Not converged: {doubt}."));
        }
        let entry = |Row {
                         name,
                         mean,
                         sd,
                         q05,
                         q50,
                         q95,
                         mcse,
                         ess,
                         rhat,
                     }: &Row| {
            (
                name.clone(),
                json!({ "mean": mean, "sd": sd, "q05": q05, "q50": q50, "q95": q95, "mcse": mcse, "ess": ess, "rhat": rhat }),
            )
        };
        let summary = json!({
            "converged": run.doubt.is_none(),
            "reason": run.doubt,
            "engine": "pipeline",
            "kernel": run.kernel,
            "seed": self.seed,
            "cycles": run.work.cycles,
            "clock_hz": self.clock_hz,
            "proposals": run.work.proposals,
            "lost": run.work.lost,
            "rounding_error": run.rounding_error,
            "effective_samples": run.effective_samples(),
            "modelled_board_seconds": link_seconds,
            "summary": run.posterior.iter().flat_map(|posterior| &posterior.rows).map(entry).collect::<Map<_, _>>(),
        });
        console.result(&self.text(run), &summary)
    }

    fn text(&self, run: &Run) -> String {
        let work = format!(
            "{} proposals in {} cycles, seed {}",
            rounded(run.work.proposals as f64),
            rounded(run.work.cycles as f64),
            self.seed
        );
        let Some(posterior) = &run.posterior else {
            return format!("NOT CONVERGED: there is no estimate after {work}.");
        };
        let cells = |row: &Row| {
            let [mean, mcse, sd, q05, q50, q95] =
                [row.mean, row.mcse, row.sd, row.q05, row.q50, row.q95]
                    .map(|number| figure(number, row));
            let [ess, rhat] = [(row.ess, 0), (row.rhat, 3)].map(|(number, digits)| {
                if row.sd > 0.0 {
                    format!("{number:.digits$}")
                } else {
                    "-".into()
                }
            });
            [row.name.clone(), mean, mcse, sd, q05, q50, q95, ess, rhat]
        };
        let heading = [
            "", "Mean", "MCSE", "StdDev", "5%", "50%", "95%", "ESS", "R_hat",
        ]
        .map(String::from);
        let verdict = if run.doubt.is_none() {
            "Converged"
        } else {
            "NOT CONVERGED"
        };
        format!(
            "{}\n{verdict}: at least {} effective draws of each parameter, by {}.\n{work}.",
            table(
                [heading]
                    .into_iter()
                    .chain(posterior.rows.iter().map(cells))
            ),
            rounded(run.effective_samples()),
            run.kernel
        )
    }

    /// In CmdStan's layout. Its readers insist on the comments and on the sampler's columns, which
    /// mean nothing here and are zero.
    pub fn save_draws(&self, path: &Path, model: &Model, run: &Run, count: usize) -> Result<()> {
        const SAMPLER_COLUMNS: [&str; 7] = [
            "lp__",
            "accept_stat__",
            "stepsize__",
            "treedepth__",
            "n_leapfrog__",
            "divergent__",
            "energy__",
        ];
        let Some(posterior) = &run.posterior else {
            return Ok(());
        };
        let draws = posterior.equal_draws(model, count, self.seed)?;
        let names = SAMPLER_COLUMNS
            .into_iter()
            .chain(posterior.rows.iter().map(|row| row.name.as_str()))
            .format(",");
        let lines = draws
            .iter()
            .map(|draw| [0.0; SAMPLER_COLUMNS.len()].iter().chain(draw).format(","))
            .format("\n");
        // CmdStanPy refuses a file that claims no warm-up.
        let text = format!(
            "# model = bayesfab\n# method = sample (Default)\n#   sample\n#     num_samples = {}\n#     num_warmup = 1\n#     save_warmup = false\n#     thin = 1\n#     algorithm = fixed_param\n# id = 1\n# random\n#   seed = {}\n{names}\n{lines}\n# \n#  Elapsed Time: 0 seconds (Warm-up)\n#                0 seconds (Sampling)\n#                0 seconds (Total)\n# \n",
            draws.len(),
            self.seed
        );
        std::fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))
    }
}

/// A number of the row, down to the first digits of its error.
fn figure(number: f64, row: &Row) -> String {
    if !(row.mcse > 0.0 && row.mcse.is_finite()) {
        return format!("{number}");
    }
    let last = (0.3 * row.mcse).log10().floor();
    match (-7.0..6.0).contains(&last) {
        true => format!("{number:.*}", -last as usize),
        false => format!(
            "{number:.*e}",
            (number.abs().log10().floor() - last) as usize
        ),
    }
}
