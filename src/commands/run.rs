use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Result, bail};
use bayesfab_generator::{Platform, Project, plan};
use bayesfab_host::fabric::{self, Query, Stop};
use bayesfab_host::{Session, entropy};
use bayesfab_model::{Evidence, InputError, check_possible};
use tempfile::TempDir;

use super::answer::Answer;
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
    let (project, evidence) = match arguments.target.is_dir() {
        true => open_project(arguments)?,
        false => plan_model(arguments, scratch.as_ref(), console)?,
    };
    let query = Query::new(&project.design, &evidence)?;
    let mut sessions = devices::open(&project, &places, console)?;
    let mut boards: Vec<&mut Session> = places
        .iter()
        .zip(&mut sessions)
        .filter(|(place, _)| place.is_serial())
        .map(|(_, session)| session)
        .collect();
    for session in &mut boards {
        console.progress("testing the board against the golden model");
        devices::self_test(&project, &query, session)?;
    }
    let seed = match (arguments.seed, boards.first_mut()) {
        (Some(seed), _) => seed,
        (None, Some(board)) => entropy::board_seed(board)?,
        (None, None) => entropy::fresh_seed(),
    };

    let tolerance = arguments
        .question
        .tolerance
        .unwrap_or(project.goal.tolerance);
    let clock_hz = project.clock.map(|clock| clock.hz);
    let answer = Answer {
        network: project.design.network.clone(),
        evidence: evidence.clone(),
        seed,
        tolerance,
        clock_hz,
    };
    let latest = print_on_interrupt(answer.clone(), console.clone())?;
    let stop = Stop {
        tolerance,
        cycles: arguments.cycles,
        time_limit: Duration::from_secs(arguments.time_limit.into()),
    };
    sessions[0].traffic = Default::default();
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
    let link_seconds = project
        .platform
        .board()
        .zip(clock_hz)
        .map(|(board, hz)| sessions[0].traffic.seconds(board.baud, hz));
    if let Some(path) = &arguments.draws {
        console.progress("drawing from the chain");
        answer.save_draws(
            path,
            &fabric::draws(&mut sessions[0], &query, &run, seed, arguments.draw_count)?,
        )?;
    }
    // From here on, an interrupt waits for this lock instead of printing a second answer.
    std::mem::forget(latest.lock());
    answer.print(&run, link_seconds, console)?;
    Ok(if run.doubt.is_none() {
        Status::Done
    } else {
        Status::NotConverged
    })
}

fn open_project(arguments: &Run) -> Result<(Project, Evidence)> {
    let (project, planning) = (Project::open(&arguments.target)?, &arguments.planning);
    if planning.board.is_some()
        || planning.fill.is_some()
        || planning.format.is_some()
        || !matches!(planning.engine, Engine::Auto | Engine::Fabric)
    {
        bail!(InputError::new(
            "changing a project's board, fill, engine or format is not supported by `run`\nhelp: give those options to `bayesfab gen`"
        ));
    }
    let evidence = arguments.question.evidence(&project.design.network)?;
    Ok((project, evidence))
}

/// Plans just as `gen` would, so that a board that holds the generated design is recognised. The
/// project is only written if there is a `scratch` folder, for Verilator.
fn plan_model(
    arguments: &Run,
    scratch: Option<&TempDir>,
    console: &Console,
) -> Result<(Project, Evidence)> {
    let planning = &arguments.planning;
    let platform = Platform::Board(planning.board()?);
    let network = planning.network(Some(&arguments.target), console)?;
    let evidence = arguments.question.evidence(&network)?;
    check_possible(&network, &evidence)?;
    let mut goal = planning.goal(&network, &[], arguments.question.tolerance)?;
    let plan = plan(&network, &platform, &goal).or_else(|_| {
        // Only this query's variables need be observable, which may be small enough.
        goal.observable = evidence.iter().map(|(variable, _)| variable).collect();
        plan(&network, &platform, &goal)
    })?;
    let project = Project::new(
        scratch.map_or("".as_ref(), TempDir::path),
        platform,
        goal,
        plan,
    );
    if scratch.is_some() {
        project.write()?;
    }
    Ok((project, evidence))
}

/// Has Ctrl-C print whatever run is in the returned slot, and exit.
fn print_on_interrupt(answer: Answer, console: Console) -> Result<Arc<Mutex<Option<fabric::Run>>>> {
    let latest = Arc::new(Mutex::new(None::<fabric::Run>));
    let slot = latest.clone();
    ctrlc::set_handler(move || {
        let slot = slot.lock().expect("sampling does not panic");
        let mut run = slot.clone().unwrap_or_default();
        run.doubt = Some("the run was interrupted; let it go on, or widen `--tolerance`".into());
        answer.print(&run, None, &console).ok();
        std::process::exit(Status::NotConverged as i32);
    })?;
    Ok(latest)
}
