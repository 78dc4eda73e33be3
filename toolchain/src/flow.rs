//! The files with which a project builds itself.

use askama::Template;
use bayesfab_boards::{Board, Family};

use crate::{Placer, Router, freshness, options, tools};

/// One way to build a design whose top module is `top`.
#[derive(Clone, Debug)]
pub struct Flow<'a> {
    pub board: &'a Board,
    pub seed: u32,
    pub placer: Placer,
    pub router: Router,
    /// Paths within the project, free of spaces and shell syntax. Yosys reads the `.v` and `.sv`
    /// files; any others, such as memory contents, only count towards the checksums.
    pub sources: Vec<String>,
}

#[derive(Template)]
#[template(path = "Makefile", escape = "none")]
struct Makefile<'a> {
    flow: &'a Flow<'a>,
    family: Family,
    constraints: String,
    nextpnr_options: String,
    bitstream: &'a str,
    record: &'a str,
}

#[derive(Template)]
#[template(path = "synth.ys", escape = "none")]
struct SynthesisScript<'a> {
    flow: &'a Flow<'a>,
    family: Family,
    synthesis: String,
}

impl Flow<'_> {
    /// Names and texts of the files for the top of the project. They expect
    /// [`Board::constraints`] beside them.
    pub fn files(&self) -> Vec<(String, String)> {
        let family = self.board.chip().family;
        let makefile = Makefile {
            flow: self,
            family,
            constraints: self.board.constraints().0,
            nextpnr_options: options::nextpnr(self.board, self.placer, self.router),
            bitstream: bitstream_path(self.board),
            record: freshness::RECORD,
        };
        let script = SynthesisScript {
            flow: self,
            family,
            synthesis: options::synthesis(self.board),
        };
        vec![
            ("Makefile".to_owned(), makefile.to_string()),
            ("synth.ys".to_owned(), script.to_string()),
            ("tools.sh".to_owned(), tools::SCRIPT.to_owned()),
        ]
    }
}

/// Where a project's bitstream is, relative to the project.
pub fn bitstream_path(board: &Board) -> &'static str {
    match board.chip().family {
        Family::Ecp5 => "build/top.bit",
        Family::Ice40 => "build/top.bin",
    }
}
