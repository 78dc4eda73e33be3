use std::time::Duration;

use anyhow::{Result, bail};
use bayesfab_design::Sampler;
use bayesfab_generator::{Platform, Project};
use bayesfab_host::Session;
use bayesfab_host::pipeline::{self, Model, Request, Trial};
use bayesfab_model::InputError;
use bayesfab_sim::GoldenPipeline;
use tempfile::TempDir;

use super::answer::Answer;
use super::{Layout, lay_out};
use crate::Status;
use crate::arguments::Run;
use crate::commands::run::{print_on_interrupt, scratch_project};
use crate::console::{Console, rounded};
use crate::devices::{self, Place};

const DEFAULT_ESS: u64 = 10_000;

/// Samples `project`, or else the model that the arguments name.
pub fn run(
    arguments: &Run,
    project: Option<Project>,
    places: &[Place],
    scratch: Option<&TempDir>,
    console: &Console,
) -> Result<Status> {
    let Run {
        planning, sampling, ..
    } = arguments;
    arguments.question.refuse_for_stan(&[])?;
    if places.len() > 1 {
        bail!(InputError::new(
            "pooling devices is not supported for a Stan program\nhelp: give `--on` once"
        ));
    }
    let (project, model) = match project {
        Some(project) => (project, None),
        None => {
            let platform = Platform::Board(planning.board()?);
            let Layout {
                model, goal, plan, ..
            } = lay_out(&arguments.target, planning, &platform, sampling, console)?;
            (scratch_project(scratch, platform, goal, plan)?, Some(model))
        }
    };
    let Sampler::Pipeline(stored) = &project.design else {
        unreachable!("the engine was chosen by the design")
    };
    let model = match model {
        Some(model) => model,
        None => Model::of_project(stored, sampling.data()?.as_ref())?,
    };
    let design = &stored.pipeline;
    let kernel = model.kernel(design)?;
    let self_test = |session: &mut Session| {
        let mut golden = Session::open(GoldenPipeline::new(design), design.hash())?;
        Trial::of_kernel(design, &kernel, 0)
            .compare(&mut golden, session)?
            .map(drop)
            .map_err(devices::failed_self_test)
    };
    let (mut sessions, seed) =
        devices::open_tested(&project, places, arguments.seed, console, self_test)?;

    let request = Request {
        method: sampling.method(),
        ess: arguments.ess.unwrap_or(DEFAULT_ESS) as f64,
        cycles: arguments.cycles,
        time_limit: Duration::from_secs(arguments.time_limit.into()),
        seed,
    };
    let answer = Answer {
        seed,
        clock_hz: project.clock.map(|clock| clock.hz),
    };
    let interrupted = console.clone();
    let latest = print_on_interrupt(move |mut run: pipeline::Run| {
        run.doubt = Some("the run was interrupted; let it go on, or lower `--ess`".into());
        answer.print(&run, None, &interrupted)
    })?;
    console.progress("sampling");
    let run = pipeline::run(
        &mut sessions[0],
        design,
        &model,
        &kernel,
        request,
        &mut |run| {
            let ess = run.effective_samples();
            console.progress(&format!(
                "{} proposals; {} effective draws",
                rounded(run.work.proposals as f64),
                rounded(ess)
            ));
            *latest.lock().expect("printing does not panic") = Some(run.clone());
        },
    )?;
    if let Some(path) = &arguments.draws {
        answer.save_draws(path, &model, &run, arguments.draw_count)?;
    }
    // From here on, an interrupt waits for this lock instead of printing a second answer.
    std::mem::forget(latest.lock());
    answer.print(&run, devices::link_seconds(&project, &sessions[0]), console)?;
    Ok(Status::of_run(run.doubt.as_deref()))
}
