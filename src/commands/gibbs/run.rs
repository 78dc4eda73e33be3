use std::time::Duration;

use anyhow::{Result, bail};
use bayesfab_design::Sampler;
use bayesfab_design::gibbs::{GibbsDesign, Layout};
use bayesfab_generator::{Platform, Project};
use bayesfab_host::Session;
use bayesfab_host::gibbs::{self, Query, Request};
use bayesfab_model::{Field, InputError};
use bayesfab_sim::GoldenGibbs;
use tempfile::TempDir;

use super::answer::Answer;
use super::lay_out;
use crate::Status;
use crate::arguments::Run;
use crate::commands::answer::save_draws;
use crate::commands::run::{print_on_interrupt, scratch_project};
use crate::console::{Console, rounded};
use crate::devices::{self, Place};

/// Plans just as `gen` would, so that a board that holds the generated design is recognised.
pub fn plan_model(field: Field, arguments: &Run, scratch: Option<&TempDir>) -> Result<Project> {
    let platform = Platform::Board(arguments.planning.board()?);
    let (goal, plan) = lay_out(field, &arguments.planning, &arguments.question, &platform)?;
    scratch_project(scratch, platform, goal, plan)
}

pub fn run(
    arguments: &Run,
    project: &Project,
    places: &[Place],
    console: &Console,
) -> Result<Status> {
    let Sampler::Gibbs(design) = &project.design else {
        unreachable!("the engine was chosen by the design")
    };
    arguments.sampling.refuse_for_network()?;
    if places.len() > 1 || arguments.ess.is_some() {
        bail!(InputError::new(
            "`--ess` and pooled devices are not supported on the Gibbs fabric\nhelp: give `--tolerance`, and `--on` once"
        ));
    }
    let seeks_best = arguments.planning.map || design.seeks_best;
    arguments.planning.refuse_tempered_search(seeks_best)?;
    if arguments.draws.is_some() && (seeks_best || matches!(design.layout, Layout::Flat(_))) {
        bail!(InputError::new(
            "`--draws` is not supported with `--map`, nor by a flat layout\nhelp: leave out `--map` and `--temperatures 1`"
        ));
    }
    let tolerance = arguments.question.field_tolerance(project.goal.tolerance)?;
    let temperatures = temperatures(arguments, design)?;
    let evidence = arguments.question.evidence(&design.field.names)?;
    let query = Query::new(design, &evidence, seeks_best)?;
    let self_test = |session: &mut Session| {
        let mut golden = Session::open(GoldenGibbs::new(design), design.hash())?;
        gibbs::compare(&query, &mut golden, session)?
            .map(drop)
            .map_err(devices::failed_self_test)
    };
    let (mut sessions, seed) =
        devices::open_tested(project, places, arguments.seed, console, self_test)?;

    let request = Request {
        tolerance,
        temperatures,
        cycles: arguments.cycles,
        time_limit: Duration::from_secs(arguments.time_limit.into()),
        seed,
    };
    let answer = Answer {
        field: design.field.clone(),
        evidence: evidence.clone(),
        request,
        clock_hz: project.clock.map(|clock| clock.hz),
    };
    let interrupted = (answer.clone(), console.clone());
    let latest = print_on_interrupt(move |mut run: gibbs::Run| {
        run.doubt = Some("the run was interrupted; let it go on".into());
        interrupted.0.print(&run, None, &interrupted.1)
    })?;
    console.progress("sampling");
    let work = if seeks_best {
        gibbs::search
    } else {
        gibbs::run
    };
    let run = work(&mut sessions[0], &query, request, &mut |run| {
        let state = match (&run.best, &run.estimate) {
            (Some(best), _) => format!("best log-weight {}", best.ln_weight),
            (_, estimate) => format!(
                "errors up to {:.4}",
                estimate.as_ref().map_or(1.0, |estimate| estimate.error)
            ),
        };
        console.progress(&format!(
            "{} updates; {state}",
            rounded(run.work.updates as f64)
        ));
        *latest.lock().expect("printing does not panic") = Some(run.clone());
    })?;
    let link_seconds = devices::link_seconds(project, &sessions[0]);
    if let Some(path) = &arguments.draws {
        console.progress("drawing from the chains");
        let draws = gibbs::draws(&mut sessions[0], &query, &run, seed, arguments.draw_count)?;
        save_draws(path, &design.field.names, &draws)?;
    }
    // From here on, an interrupt waits for this lock instead of printing a second answer.
    std::mem::forget(latest.lock());
    answer.print(&run, link_seconds, console)?;
    if let Some(path) = &arguments.uai_result {
        answer.save_result(path, &run)?;
    }
    Ok(Status::of_run(run.doubt.as_deref()))
}

fn temperatures(arguments: &Run, design: &GibbsDesign) -> Result<Option<usize>> {
    let wanted = arguments
        .planning
        .temperatures
        .map(usize::from)
        .or(design.temperatures);
    let most = match design.layout {
        Layout::Lanes(lanes) => lanes.count,
        Layout::Flat(_) => 1,
    };
    if let Some(wanted) = wanted.filter(|&wanted| wanted > most) {
        bail!(InputError::new(format!(
            "{wanted} temperatures do not fit this design, which has room for {most}\nhelp: give `--temperatures {wanted}` to `bayesfab gen`"
        )));
    }
    Ok(wanted)
}
