//! Loading a bitstream into a board with openFPGALoader.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail};
use bayesfab_boards::{Board, LoaderTarget};
use serde::Serialize;

use crate::{Tool, bitstream_path, freshness, require};

/// How openFPGALoader says that no such FTDI or DAPLink adapter is plugged in.
const ABSENT: [&str; 2] = ["device not found", "No device found"];

/// Where the user wants the bitstream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// SRAM, if the board allows it.
    Default,
    Flash,
}

/// Where the bitstream went.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Written {
    /// Lost at power-off.
    Sram,
    Flash,
}

/// Loads the project's bitstream, if it was built from the sources as they are now.
///
/// `notify` hears of a write to flash memory before it starts. Success means that the loader
/// reported no error; only a handshake proves that the design runs.
pub fn flash(
    dir: &Path,
    board: &Board,
    storage: Storage,
    notify: &mut dyn FnMut(&str),
) -> Result<Written> {
    let bitstream = bitstream_path(board);
    freshness::check(dir, bitstream)?;
    let loader = board.loader.as_ref().with_context(|| {
        format!(
            "the board {} has no [loader] table; add one, or load {} with the board's own tool",
            board.name,
            dir.join(bitstream).display()
        )
    })?;
    let program = require(Tool::OpenFpgaLoader)?;

    let written = match storage {
        Storage::Default if loader.sram => Written::Sram,
        Storage::Default => {
            notify(&format!(
                "{} cannot load SRAM as shipped, so flash memory is the only way",
                board.name
            ));
            Written::Flash
        }
        Storage::Flash => Written::Flash,
    };
    let (options, notice): (&[&str], _) = match written {
        Written::Sram => (
            &["--write-sram"],
            "loading SRAM, which keeps the design until power-off",
        ),
        Written::Flash if loader.unprotect_flash => (
            &["--write-flash", "--unprotect-flash"],
            "unlocking and writing flash memory, which replaces the design stored there",
        ),
        Written::Flash => (
            &["--write-flash"],
            "writing flash memory, which replaces the design stored there",
        ),
    };
    notify(notice);

    let mut complaint = String::new();
    for target in &loader.targets {
        let selector = match target {
            LoaderTarget::Board(name) => ["--board", name],
            LoaderTarget::Cable(name) => ["--cable", name],
        };
        let output = Command::new(&program)
            .args(selector)
            .args(options)
            .arg(bitstream)
            .current_dir(dir)
            .output()
            .with_context(|| format!("cannot run {}", program.display()))?;
        if output.status.success() {
            return Ok(written);
        }
        complaint = String::from_utf8_lossy(&[output.stdout, output.stderr].concat())
            .trim()
            .to_owned();
        // Only an absent adapter suggests another revision of the board.
        if !ABSENT.iter().any(|text| complaint.contains(text)) {
            bail!(
                "openFPGALoader could not program {}:\n{complaint}\n\
                 help: close any program that has the board's serial port open, and check that \
                 openFPGALoader's udev rules give you access to the USB device",
                board.name
            );
        }
    }
    bail!(
        "openFPGALoader found no {}:\n{complaint}\n\
         help: plug the board in with a USB cable that carries data",
        board.name
    )
}
