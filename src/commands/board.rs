//! Loading a board, standing in for one, and reading its entropy source.

use std::path::Path;

use anyhow::{Context, Result, bail};
use bayesfab_generator::Project;
use bayesfab_model::InputError;
use bayesfab_sim::VirtualBoard;
use bayesfab_toolchain::{Storage, Written};
use serde_json::json;

use crate::arguments::Entropy;
use crate::console::Console;
use crate::devices::{self, Place, board_of};

pub fn flash(dir: &Path, persistent: bool, console: &Console) -> Result<()> {
    let project = Project::open(dir)?;
    let storage = if persistent {
        Storage::Flash
    } else {
        Storage::Default
    };
    let (memory, text) =
        match bayesfab_toolchain::flash(dir, board_of(&project)?.0, storage, &mut |text| {
            console.note(text)
        })? {
            Written::Sram => (
                "sram",
                "Loaded the design into SRAM, where it stays until power-off.",
            ),
            Written::Flash => ("flash", "Wrote the design to the board's flash memory."),
        };
    console.result(
        &format!("{text}\nNext: bayesfab run {} --on board", dir.display()),
        &json!({ "written": memory }),
    )
}

pub fn serve(dir: &Path, console: &Console) -> Result<()> {
    let mut simulator = devices::simulator(&Project::open(dir)?, console)?;
    simulator.set_noise(rand::random(), 0.5)?;
    let mut board = VirtualBoard::new(simulator)?;
    let path = board.path();
    console.result(path, &json!({ "port": path }))?;
    console.note(&format!(
        "Serving until Ctrl-C. Try: bayesfab run {} --on {path}",
        dir.display()
    ));
    console.note("The ring oscillators are simulated by a pseudo-random stand-in.");
    match board.serve()? {}
}

pub fn entropy(arguments: &Entropy, console: &Console) -> Result<()> {
    let place = Place::parse(&arguments.on)?;
    if !place.is_serial() {
        bail!(InputError::new(
            "reading entropy is only supported on a board\nhelp: give `--on board` or `--on PORT`"
        ));
    }
    let mut sessions = devices::open(&Project::open(&arguments.dir)?, &[place], console)?;
    let mut samples = Vec::new();
    while samples.len() < arguments.samples {
        console.progress(&format!(
            "{} of {} samples",
            samples.len(),
            arguments.samples
        ));
        samples.extend(bayesfab_host::entropy::capture(&mut sessions[0])?);
    }
    samples.truncate(arguments.samples);
    let file = arguments.out.display().to_string();
    std::fs::write(&arguments.out, &samples).with_context(|| format!("cannot write {file}"))?;
    let (count, ones) = (
        samples.len(),
        samples.iter().filter(|&&sample| sample == 1).count(),
    );
    console.result(
        &format!("Wrote {count} raw samples to {file}; {ones} are ones."),
        &json!({ "file": file, "samples": count, "ones": ones }),
    )
}
