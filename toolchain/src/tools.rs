//! Asks `tools.sh`, which alone knows how to find a tool, so that Makefiles and Rust agree.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde::Serialize;

pub(crate) const SCRIPT: &str = include_str!("../templates/tools.sh");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    Make,
    Compiler,
    Verilator,
    Python,
    Yosys,
    NextpnrEcp5,
    Ecppack,
    NextpnrIce40,
    Icepack,
    OpenFpgaLoader,
}

impl Tool {
    const ALL: [Tool; 10] = [
        Tool::Make,
        Tool::Compiler,
        Tool::Verilator,
        Tool::Python,
        Tool::Yosys,
        Tool::NextpnrEcp5,
        Tool::Ecppack,
        Tool::NextpnrIce40,
        Tool::Icepack,
        Tool::OpenFpgaLoader,
    ];

    fn name_and_purpose(self) -> (&'static str, &'static str) {
        match self {
            Tool::Make => ("make", "building bitstreams and simulations"),
            Tool::Compiler => ("g++", "compiling simulations"),
            Tool::Verilator => ("verilator", "simulating the RTL"),
            Tool::Python => ("python3", "installing and running the pinned FPGA tools"),
            Tool::Yosys => ("yosys", "synthesis"),
            Tool::NextpnrEcp5 => ("nextpnr-ecp5", "placing and routing for ECP5"),
            Tool::Ecppack => ("ecppack", "packing ECP5 bitstreams"),
            Tool::NextpnrIce40 => ("nextpnr-ice40", "placing and routing for iCE40"),
            Tool::Icepack => ("icepack", "packing iCE40 bitstreams"),
            Tool::OpenFpgaLoader => ("openFPGALoader", "loading a bitstream into a board"),
        }
    }

    fn status(self) -> ToolStatus {
        let (name, purpose) = self.name_and_purpose();
        let found = ask("status", name).map(|answer| {
            let (path, version) = answer.split_once('\n').unwrap_or((&answer, "unknown"));
            Found {
                path: path.into(),
                version: version.to_owned(),
            }
        });
        let remedy = found.as_ref().err().map(|error| format!("{error:#}"));
        ToolStatus {
            name,
            purpose,
            found: found.ok(),
            remedy,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ToolStatus {
    pub name: &'static str,
    pub purpose: &'static str,
    pub found: Option<Found>,
    /// How to get the tool, if it was not found.
    pub remedy: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Found {
    pub path: PathBuf,
    pub version: String,
}

/// Looks for every tool, and installs nothing.
pub fn doctor() -> Vec<ToolStatus> {
    Tool::ALL.map(Tool::status).into()
}

/// The tool's path. A missing FPGA tool is installed; for any other, the error says how to.
pub fn require(tool: Tool) -> Result<PathBuf> {
    let (name, purpose) = tool.name_and_purpose();
    let path = ask("path", name).with_context(|| format!("{name} is needed for {purpose}"))?;
    Ok(path.into())
}

fn ask(action: &str, name: &str) -> Result<String> {
    let output = Command::new("sh")
        .args(["-c", SCRIPT, "tools.sh", action, name])
        .output()
        .context("cannot run sh")?;
    let text = |bytes| String::from_utf8_lossy(bytes).trim_end().to_owned();
    ensure!(output.status.success(), text(&output.stderr));
    Ok(text(&output.stdout))
}
