use std::path::Path;

use anyhow::Result;
use bayesfab_design::bus::{self, Read};
use bayesfab_design::{Design, Sampler};
use bayesfab_generator::{Example, Goal, Plan, Platform, Project, plan};
use bayesfab_host::fabric::{Query, sample};
use bayesfab_host::{Session, entropy};
use bayesfab_model::{Evidence, check_possible};
use bayesfab_sim::Golden;
use serde_json::json;

use super::{gibbs, pipeline};
use crate::arguments::Generate;
use crate::console::{Console, rounded};
use crate::inputs::EXAMPLE_NAME;

/// The length of a core's example run.
const EXAMPLE_PICKS: usize = 10_000;

pub(super) struct Planned {
    pub goal: Goal,
    pub plan: Plan<Sampler>,
    /// Proposals, or Gibbs updates.
    pub per_clock: f64,
    pub example: Option<Example>,
}

pub fn generate(arguments: &Generate, console: &Console) -> Result<()> {
    let Generate {
        model, planning, ..
    } = arguments;
    let platform = match (arguments.core, &planning.board) {
        (false, _) => Platform::Board(planning.board()?),
        (true, Some(_)) => Platform::Core(planning.board()?),
        (true, None) => Platform::PortableCore,
    };
    let planned = match (planning.field(model.as_deref(), console)?, model) {
        (Some(field), _) => gibbs::plan(field, arguments, &platform, console),
        (_, Some(path)) if planning.is_stan(path)? => {
            pipeline::plan(path, arguments, &platform, console)
        }
        _ => plan_network(arguments, &platform, console),
    };
    let Planned {
        goal,
        plan,
        per_clock,
        example,
    } = planned?;

    let stem = model
        .as_deref()
        .and_then(Path::file_prefix)
        .map_or(EXAMPLE_NAME.into(), |stem| stem.to_string_lossy());
    let dir = arguments
        .out
        .clone()
        .unwrap_or_else(|| Path::new("build").join(format!("{stem}-{platform}")));
    let (cells, block_rams) = (plan.cells, plan.block_rams);
    let mut project = Project::new(&dir, platform, goal, plan);
    project.example = example;
    project.write()?;

    let dir = dir.display().to_string();
    let clock_hz = project.clock.map(|clock| clock.hz);
    let unit = match project.design {
        Sampler::Gibbs(_) => "updates",
        _ => "proposals",
    };
    let (pace, next) = match clock_hz {
        Some(hz) => (
            format!(
                "{} {unit} a second at {:.1} MHz",
                rounded(per_clock * hz),
                hz / 1e6
            ),
            "bayesfab build",
        ),
        None => (format!("{per_clock} proposals a clock"), "make -C"),
    };
    let lanes = project.design.lanes();
    let text = format!(
        "Wrote {dir}: {lanes} lane{} for {pace}, in about {cells} LUTs and {block_rams} block RAMs.\nNext: {next} {dir}",
        if lanes == 1 { "" } else { "s" }
    );
    let summary = json!({
        "dir": dir,
        "board": project.platform.to_string(),
        "engine": project.design.engine(),
        "hash": format!("{:08x}", project.design.hash()),
        "lanes": lanes,
        "clock_hz": clock_hz,
        "estimated": { "luts": cells, "block_rams": block_rams },
    });
    console.result(&text, &summary)
}

fn plan_network(arguments: &Generate, platform: &Platform, console: &Console) -> Result<Planned> {
    let Generate {
        model,
        planning,
        question,
        ..
    } = arguments;
    arguments.sampling.refuse_for_network()?;
    let network = planning.network(model.as_deref(), console)?;
    let evidence = question.evidence(&network)?;
    let mut goal = planning.goal(&network, &arguments.observable, question.tolerance)?;
    goal.observable
        .extend(evidence.iter().map(|(variable, _)| variable));
    goal.observable.sort_unstable();
    goal.observable.dedup();
    check_possible(&network, &evidence)?;
    // Naming the observable variables asks for evidence that can change, and so does a core.
    let may_guide = arguments.observable.is_empty() && !arguments.core;
    let guided = may_guide
        .then(|| planning.guided(&network, &evidence, platform, &goal, console))
        .flatten();
    let (goal, plan) = match guided {
        Some(guided) => guided,
        None => (goal.clone(), plan(&network, platform, &goal)?),
    };
    let query = Query::new(&plan.design, &evidence)?;
    let example = arguments
        .core
        .then(|| example(&plan.design, &query, &evidence))
        .transpose()?;
    if !arguments.core && evidence.iter().next().is_some() {
        console.note("Give the evidence again to `bayesfab run`.");
    }
    let shape = plan.design.fabric.shape;
    let per_clock = shape.candidates_a_period() as f64 / shape.period as f64;
    Ok(Planned {
        goal,
        plan: plan.for_any_engine(),
        per_clock,
        example,
    })
}

fn example(design: &Design, query: &Query, evidence: &Evidence) -> Result<Example> {
    let fabric = &design.fabric;
    let mut golden = Session::open(Golden::new(design), design.hash())?;
    let (seed, cycles) = (
        entropy::expand(1, 0, fabric.seed_bytes()),
        fabric.cycles(EXAMPLE_PICKS),
    );
    let (scale, outcome) = sample(&mut golden, query, &seed, cycles, query.first_scale())?;
    Ok(Example {
        evidence: evidence.describe(&design.network),
        setup: query.setup(scale),
        seed,
        cycles,
        counters: outcome.words,
        last_draw: golden.exchange(&[], 0, Read::words(bus::DRAW, fabric.draw_words()))?,
    })
}
