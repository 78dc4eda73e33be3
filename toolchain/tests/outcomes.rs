//! `implement` on Makefiles that replay what the tools print.

use std::fs;
use std::process::Command;

use anyhow::Result;
use bayesfab_toolchain::{Outcome, implement};
use insta::assert_snapshot;
use tempfile::TempDir;

/// Prints `output`, then runs `ending` in place of a tool.
fn replay(output: &str, ending: &str) -> (TempDir, Result<Outcome>, Vec<String>) {
    let dir = TempDir::new().unwrap();
    fs::write(dir.path().join("output"), output).unwrap();
    let makefile = format!("all:\n\t@echo $$$$ >pid; cat output; exec {ending}\n");
    fs::write(dir.path().join("Makefile"), makefile).unwrap();
    let mut progress = Vec::new();
    let outcome = implement(dir.path(), &mut |text| progress.push(text.to_owned()));
    (dir, outcome, progress)
}

fn unplaceable(reason: &str) -> Outcome {
    Outcome::Unplaceable {
        reason: reason.to_owned(),
    }
}

fn routing(arcs_left: impl IntoIterator<Item = u32>) -> String {
    let report = |arcs| {
        format!(
            "Info:       1000 |      178        460 |  178   460 | {arcs:9}|       0.10       0.10|\n"
        )
    };
    "== Placing and routing\n".to_owned() + &arcs_left.into_iter().map(report).collect::<String>()
}

#[test]
fn a_stuck_router_is_stopped() {
    let (dir, outcome, progress) =
        replay(&routing([900, 40].into_iter().chain(41..300)), "sleep 600");
    assert_eq!(
        outcome.unwrap(),
        unplaceable("the router made no headway with 40 arcs left")
    );
    assert_eq!(progress[..2], ["placing", "routing, 900 arcs left"]);
    let probe = Command::new("sh")
        .args(["-c", "kill -0 $(cat pid)"])
        .current_dir(&dir)
        .output();
    assert!(
        !probe.unwrap().status.success(),
        "the tool is still running"
    );
}

#[test]
fn a_slow_router_runs_until_it_gives_up() {
    let output =
        routing((0..1000).rev().map(|step| step / 100)) + "ERROR: Routing design failed.\n";
    assert_eq!(
        replay(&output, "false").1.unwrap(),
        unplaceable("Routing design failed.")
    );
}

#[test]
fn an_overfull_chip_is_not_left_to_the_placer() {
    let output = "== Placing and routing\n\
        Info: \t        ICESTORM_PLL:       1/      1   100%\n\
        Info: \t         ICESTORM_LC:    1400/   1280   109%\n";
    let reason = "the design needs 1400 ICESTORM_LC cells and the chip has 1280";
    assert_eq!(replay(output, "sleep 600").1.unwrap(), unplaceable(reason));
}

#[test]
fn any_other_failure_quotes_the_tool_and_names_the_log() {
    let output = "== Placing and routing\nERROR: IO 'o_extra' is unconstrained in LPF\n1 error\n";
    let (dir, outcome, _) = replay(output, "false");
    let message = outcome
        .unwrap_err()
        .to_string()
        .replace(dir.path().to_str().unwrap(), "DIR");
    assert_snapshot!(message, @r"
    place and route failed:
    ERROR: IO 'o_extra' is unconstrained in LPF
    The log is DIR/build/nextpnr.log
    ");
}
