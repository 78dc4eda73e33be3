use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Result, bail};
use bayesfab_design::Sampler;
use bayesfab_generator::{Goal, Plan, Platform, Project, plan};
use bayesfab_host::Session;
use bayesfab_host::fabric::{self, Query, Stop};
use bayesfab_model::{InputError, check_possible};
use tempfile::TempDir;

use super::answer::{Answer, save_draws};
use super::{gibbs, pipeline};
use crate::Status;
use crate::arguments::{Engine, Run};
use crate::console::{Console, rounded};
use crate::devices::{self, Place};

pub fn run(arguments: &Run, console: &Console) -> Result<Status> {
    let mut places = arguments
        .on
        .iter()
        .map(|name| Place::parse(name))
        .collect::<Result<Vec<_>>>()?;
    if places.is_empty() {
        places.push(Place::Golden);
    }
    let scratch = places
        .contains(&Place::Verilator)
        .then(TempDir::new)
        .transpose()?;
    let project = arguments
        .target
        .is_dir()
        .then(|| open_project(arguments))
        .transpose()?;
    let project = match project {
        None => arguments
            .planning
            .field(Some(&arguments.target), console)?
            .map(|field| gibbs::plan_model(field, arguments, scratch.as_ref()))
            .transpose()?,
        opened => opened,
    };
    match &project {
        Some(project) if matches!(project.design, Sampler::Gibbs(_)) => {
            return gibbs::run(arguments, project, &places, console);
        }
        _ if arguments.planning.asks_for_gibbs() => bail!(InputError::new(
            "`--map` and `--temperatures` are not supported by this project\nhelp: give them to `bayesfab gen`"
        )),
        _ => {}
    }
    let is_stan = match &project {
        Some(project) => project.design.as_fabric().is_none(),
        None => arguments.planning.is_stan(&arguments.target)?,
    };
    if is_stan && arguments.uai_result.is_some() {
        bail!(InputError::new(
            "`--uai-result` is not supported for a Stan program\nhelp: use `--draws`"
        ));
    }
    if is_stan {
        return pipeline::run(arguments, project, &places, scratch.as_ref(), console);
    }
    arguments.sampling.refuse_for_network()?;
    if arguments.ess.is_some() {
        bail!(InputError::new(
            "`--ess` is not supported for a Bayesian network\nhelp: give `--tolerance`"
        ));
    }
    let is_on_board = places.iter().any(|place| place.is_serial());
    let project = project.map_or_else(
        || plan_model(arguments, is_on_board, scratch.as_ref(), console),
        Ok,
    )?;
    let design = project.design.as_fabric().expect("it is not a pipeline");
    let evidence = arguments.question.evidence(&design.network)?;
    let query = Query::new(design, &evidence)?;
    let self_test = |session: &mut Session| devices::self_test(design, &query, session);
    let (mut sessions, seed) =
        devices::open_tested(&project, &places, arguments.seed, console, self_test)?;

    let tolerance = arguments
        .question
        .tolerance
        .unwrap_or(project.goal.tolerance);
    let clock_hz = project.clock.map(|clock| clock.hz);
    let answer = Answer {
        network: design.network.clone(),
        evidence: evidence.clone(),
        seed,
        tolerance,
        clock_hz,
    };
    let interrupted = (answer.clone(), console.clone());
    let latest = print_on_interrupt(move |mut run: fabric::Run| {
        run.doubt = Some("the run was interrupted; let it go on, or widen `--tolerance`".into());
        interrupted.0.print(&run, None, &interrupted.1)
    })?;
    let stop = Stop {
        tolerance,
        cycles: arguments.cycles,
        time_limit: Duration::from_secs(arguments.time_limit.into()),
    };
    console.progress("sampling");
    let run = fabric::run(&mut sessions, &query, stop, seed, &mut |run| {
        let error = run
            .posterior
            .as_ref()
            .map_or(1.0, |posterior| posterior.error);
        console.progress(&format!(
            "{} proposals; errors up to {error:.4}",
            rounded(run.proposals as f64)
        ));
        *latest.lock().expect("printing does not panic") = Some(run.clone());
    })?;
    let link_seconds = devices::link_seconds(&project, &sessions[0]);
    if let Some(path) = &arguments.draws {
        console.progress("drawing from the chain");
        save_draws(
            path,
            &design.network,
            &fabric::draws(&mut sessions[0], &query, &run, seed, arguments.draw_count)?,
        )?;
    }
    // From here on, an interrupt waits for this lock instead of printing a second answer.
    std::mem::forget(latest.lock());
    answer.print(&run, link_seconds, console)?;
    if let Some(path) = &arguments.uai_result {
        answer.save_result(path, &run)?;
    }
    Ok(Status::of_run(run.doubt.as_deref()))
}

fn open_project(arguments: &Run) -> Result<Project> {
    let (project, planning) = (Project::open(&arguments.target)?, &arguments.planning);
    let engine = match project.design {
        Sampler::Fabric(_) | Sampler::Gibbs(_) => Engine::Fabric,
        Sampler::Pipeline(_) => Engine::Pipeline,
    };
    if planning.board.is_some()
        || planning.fill.is_some()
        || planning.unguided
        || planning.format.is_some()
        || ![Engine::Auto, engine].contains(&planning.engine)
    {
        bail!(InputError::new(
            "changing a project's board, fill, engine, guidance or format is not supported by `run`\nhelp: give those options to `bayesfab gen`"
        ));
    }
    Ok(project)
}

/// Plans just as `gen` would, so that a board that holds the generated design is recognised.
fn plan_model(
    arguments: &Run,
    is_on_board: bool,
    scratch: Option<&TempDir>,
    console: &Console,
) -> Result<Project> {
    let planning = &arguments.planning;
    let platform = Platform::Board(planning.board()?);
    let network = planning.network(Some(&arguments.target), console)?;
    let evidence = arguments.question.evidence(&network)?;
    check_possible(&network, &evidence)?;
    let mut goal = planning.goal(&network, &[], arguments.question.tolerance)?;
    // A board holds what was flashed before this evidence was known.
    if !is_on_board
        && let Some((goal, plan)) = planning.guided(&network, &evidence, &platform, &goal, console)
    {
        return scratch_project(scratch, platform, goal, plan);
    }
    let plan = plan(&network, &platform, &goal).or_else(|_| {
        // Only this query's variables need be observable, which may be small enough.
        goal.observable = evidence.iter().map(|(variable, _)| variable).collect();
        plan(&network, &platform, &goal)
    })?;
    scratch_project(scratch, platform, goal, plan)
}

/// The project is only written if there is a `scratch` folder, for Verilator.
pub(super) fn scratch_project(
    scratch: Option<&TempDir>,
    platform: Platform,
    goal: Goal,
    plan: Plan<impl Into<Sampler>>,
) -> Result<Project> {
    let project = Project::new(
        scratch.map_or("".as_ref(), TempDir::path),
        platform,
        goal,
        plan,
    );
    if scratch.is_some() {
        project.write()?;
    }
    Ok(project)
}

/// Has Ctrl-C print whatever run is in the returned slot, and exit.
pub(super) fn print_on_interrupt<R: Clone + Default + Send + 'static>(
    print: impl Fn(R) -> Result<()> + Send + 'static,
) -> Result<Arc<Mutex<Option<R>>>> {
    let latest = Arc::new(Mutex::new(None::<R>));
    let slot = latest.clone();
    ctrlc::set_handler(move || {
        let slot = slot.lock().expect("sampling does not panic");
        print(slot.clone().unwrap_or_default()).ok();
        std::process::exit(Status::NotConverged as i32);
    })?;
    Ok(latest)
}
