use std::path::Path;

use anyhow::Result;
use bayesfab_design::Sampler;
use bayesfab_generator::{Goal, Plan, Platform, Project, plan};
use bayesfab_host::fabric::Query;
use serde_json::json;

use super::pipeline;
use crate::arguments::Generate;
use crate::console::{Console, rounded};
use crate::inputs::EXAMPLE_NAME;

pub(super) struct Planned {
    pub goal: Goal,
    pub plan: Plan<Sampler>,
    /// Proposals.
    pub per_clock: f64,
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
    let planned = match model {
        Some(path) if planning.is_stan(path)? => {
            pipeline::plan(path, arguments, &platform, console)
        }
        _ => plan_network(arguments, &platform, console),
    };
    let Planned {
        goal,
        plan,
        per_clock,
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
    let project = Project::new(&dir, platform, goal, plan);
    project.write()?;

    let dir = dir.display().to_string();
    let clock_hz = project.clock.map(|clock| clock.hz);
    let (pace, next) = match clock_hz {
        Some(hz) => (
            format!(
                "{} proposals a second at {:.1} MHz",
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
    let plan = plan(&network, platform, &goal)?;
    Query::new(&plan.design, &evidence)?;
    if evidence.iter().next().is_some() {
        console.note("Evidence is not built into a design: give it again to `bayesfab run`.");
    }
    let shape = plan.design.fabric.shape;
    let per_clock = (shape.groups * shape.batch()) as f64 / shape.period as f64;
    Ok(Planned {
        goal,
        plan: plan.for_any_engine(),
        per_clock,
    })
}
