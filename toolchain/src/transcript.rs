//! Follows the output of a project's Makefile: its phase, its headway and its errors.

use std::collections::VecDeque;

use itertools::Itertools;

/// Router reports without a new best before it counts as stuck. The default router reports every
/// thousand iterations.
const PATIENCE: u32 = 200;
const QUOTED_LINES: usize = 6;

/// How nextpnr's errors read when the design is too big or too dense.
const GIVING_UP: [&str; 8] = [
    "unable to place",
    "unable to find legal placement",
    "unable to find a placement",
    "failed to place",
    "failed to expand region",
    "failed to route",
    "failed to find a route",
    "routing design failed",
];

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Phase {
    #[default]
    Starting,
    Installing,
    Synthesis,
    Layout,
    Packing,
}

impl Phase {
    /// What failed, and the log that says most about it.
    pub fn name_and_log(self) -> (&'static str, &'static str) {
        match self {
            Phase::Starting => ("make", "make.log"),
            Phase::Installing => ("installing the tools", "make.log"),
            Phase::Synthesis => ("synthesis", "yosys.log"),
            Phase::Layout => ("place and route", "nextpnr.log"),
            Phase::Packing => ("packing", "make.log"),
        }
    }
}

pub(crate) enum Event {
    Progress(String),
    /// There is no point in going on, for this reason.
    Hopeless(String),
}

#[derive(Default)]
pub(crate) struct Transcript {
    pub phase: Phase,
    errors: Vec<String>,
    last_lines: VecDeque<String>,
    least_left: Option<u32>,
    reports_since_least: u32,
}

impl Transcript {
    pub fn read(&mut self, line: &str) -> Option<Event> {
        if let Some(heading) = line.strip_prefix("== ") {
            return self.enter(heading);
        }
        self.remember(line);
        if line.starts_with("Preparing to run") {
            return Some(Event::Progress(
                "compiling a tool for its first use".to_owned(),
            ));
        }
        let info = line.strip_prefix("Info:")?.trim();
        if let Some((left, unit)) = left_to_route(info) {
            return Some(self.route(left, unit));
        }
        shortage(info).map(Event::Hopeless)
    }

    /// The error with which the placer or router gave up, if it did.
    pub fn gave_up(&self) -> Option<&str> {
        let gives_up = |error: &&String| {
            GIVING_UP
                .iter()
                .any(|text| error.to_lowercase().contains(text))
        };
        Some(
            self.errors
                .iter()
                .find(gives_up)?
                .trim_start_matches("ERROR: "),
        )
    }

    /// The tool's own words on why it failed.
    pub fn quote(&self) -> String {
        if self.errors.is_empty() {
            return self.last_lines.iter().join("\n");
        }
        let explained = |error: &String| {
            let is_loop = error.contains("SCCs");
            let gloss = is_loop
                .then_some("\nThe design has a combinational loop outside its ring oscillators.");
            format!("{error}{}", gloss.unwrap_or_default())
        };
        self.errors
            .iter()
            .unique()
            .take(QUOTED_LINES)
            .map(explained)
            .join("\n")
    }

    fn enter(&mut self, heading: &str) -> Option<Event> {
        let (phase, text) = match heading.split(' ').next()? {
            "Installing" => (Phase::Installing, "installing tools"),
            "Synthesising" => (Phase::Synthesis, "synthesis"),
            "Placing" => (Phase::Layout, "placing"),
            "Packing" => (Phase::Packing, "packing"),
            _ => return None,
        };
        *self = Self {
            phase,
            ..Self::default()
        };
        Some(Event::Progress(text.to_owned()))
    }

    fn remember(&mut self, line: &str) {
        if line.contains("ERROR:") {
            self.errors.push(line.to_owned());
        }
        if self.last_lines.len() == QUOTED_LINES {
            self.last_lines.pop_front();
        }
        self.last_lines.push_back(line.to_owned());
    }

    fn route(&mut self, left: u32, unit: &str) -> Event {
        match self.least_left {
            Some(least) if left >= least => {
                self.reports_since_least += 1;
                if self.reports_since_least == PATIENCE {
                    return Event::Hopeless(format!(
                        "the router made no headway with {least} {unit} left"
                    ));
                }
            }
            _ => (self.least_left, self.reports_since_least) = (Some(left), 0),
        }
        Event::Progress(format!("routing, {left} {unit} left"))
    }
}

/// Reads `1000 | 18 981 | 18 981 | 5412| 0.1 0.1|` from router1, or `iter=3 wires=90 overused=7`
/// from router2.
fn left_to_route(info: &str) -> Option<(u32, &'static str)> {
    if info.starts_with("iter=") {
        let overused = info
            .split(' ')
            .find_map(|word| word.strip_prefix("overused="))?;
        return Some((overused.parse().ok()?, "conflicts"));
    }
    let (_, _, _, arcs, _, _) = info.split('|').collect_tuple()?;
    Some((arcs.trim().parse().ok()?, "arcs"))
}

/// Reads a utilisation line such as `ICESTORM_LC: 1400/ 1280 109%`. A placer can take very long
/// to reach the same conclusion.
fn shortage(info: &str) -> Option<String> {
    let words = info
        .strip_suffix('%')?
        .split([':', '/', ' '])
        .filter(|word| !word.is_empty());
    let (cell, used, available, _) = words.collect_tuple()?;
    let (used, available): (u32, u32) = (used.parse().ok()?, available.parse().ok()?);
    (used > available)
        .then(|| format!("the design needs {used} {cell} cells and the chip has {available}"))
}
