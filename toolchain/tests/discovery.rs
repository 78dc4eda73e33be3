//! `tools.sh` on a PATH that holds only mocks and basic utilities.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs, thread};

use insta::assert_snapshot;
use tempfile::TempDir;

struct Machine(TempDir);

impl Machine {
    /// Takes pairs of a program's name and the mock that plays it.
    fn with(mocks: &[(&str, &str)]) -> Self {
        let root = TempDir::with_prefix("with space").unwrap();
        for utility in ["sh", "awk", "ln", "mkdir", "mktemp", "rm", "sleep"] {
            let path = env::var_os("PATH").unwrap();
            let real = env::split_paths(&path)
                .map(|dir| dir.join(utility))
                .find(|path| path.exists());
            symlink(real.unwrap(), root.path().join(utility)).unwrap();
        }
        for (name, mock) in mocks {
            symlink(in_crate("tests/mocks").join(mock), root.path().join(name)).unwrap();
        }
        Self(root)
    }

    fn tools(&self, arguments: &str) -> Command {
        let mut command = Command::new("sh");
        command
            .arg(in_crate("templates/tools.sh"))
            .args(arguments.split(' '));
        command
            .env("PATH", self.0.path())
            .env("BAYESFAB_TOOLS", self.0.path().join("tools"));
        command
    }

    fn output(&self, command: &mut Command) -> String {
        let output = command.output().unwrap();
        let text = String::from_utf8([output.stderr, output.stdout].concat()).unwrap();
        text.replace(self.0.path().to_str().unwrap(), "")
    }

    fn entries_in_tools_folder(&self) -> usize {
        fs::read_dir(self.0.path().join("tools")).map_or(0, Iterator::count)
    }
}

fn in_crate(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

#[test]
fn only_recent_tools_are_taken_from_path() {
    let machine =
        Machine::with(&["yosys", "nextpnr-ecp5", "ecppack"].map(|name| (name, "versioned")));
    for (tool, banner, version) in [
        ("yosys", "Yosys 0.23 (git sha1 7ce5011c24b)", None),
        ("yosys", "Yosys 0.9 (git sha1 1979e0b)", None),
        (
            "yosys",
            "Yosys 0.60+12 (git sha1 9f75ca1f9, g++ 12.2.0)",
            Some("0.60"),
        ),
        ("yosys", "Yosys 1.0", Some("1.0")),
        (
            "nextpnr-ecp5",
            "Next Generation Place and Route (Version 0.4-1+b1)",
            None,
        ),
        (
            "nextpnr-ecp5",
            "Next Generation Place and Route (Version 5c4e2f1)",
            None,
        ),
        (
            "nextpnr-ecp5",
            "Next Generation Place and Route (Version nextpnr-0.11.1)",
            Some("0.11.1"),
        ),
        ("ecppack", "as old as its nextpnr: 0.4", None),
    ] {
        let expected = match version {
            Some(version) => format!("/{tool}\n{version}\n"),
            None => {
                format!("no recent {tool} is on PATH; the first build installs one in /tools\n")
            }
        };
        let status = machine.output(
            machine
                .tools(&format!("status {tool}"))
                .env("MOCK_BANNER", banner),
        );
        assert_eq!(status, expected, "{banner}");
    }
    assert_eq!(machine.entries_in_tools_folder(), 0);
}

#[test]
fn a_missing_tool_comes_with_its_install_command() {
    let machine = Machine::with(&[]);
    let messages = ["make", "g++", "verilator", "openFPGALoader", "yosys"]
        .map(|tool| machine.output(&mut machine.tools(&format!("path {tool}"))));
    assert_snapshot!("missing_tools", messages.concat());
}

#[test]
fn concurrent_installs_leave_one_environment() {
    let machine = Machine::with(&[("python3", "python3")]);
    let installers = ["0.2", "1"].map(|seconds| {
        let mut command = machine.tools("run yosys hello");
        command
            .env("MOCK_PIP_SECONDS", seconds)
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        command.spawn().unwrap()
    });
    for installer in installers {
        assert_eq!(installer.wait_with_output().unwrap().stdout, b"hello\n");
    }
    assert_eq!(
        machine.entries_in_tools_folder(),
        2,
        "an environment and its link"
    );
    assert_eq!(
        machine.output(&mut machine.tools("run yosys again")),
        "again\n"
    );
}

#[test]
fn a_failed_or_interrupted_install_leaves_nothing() {
    let machine = Machine::with(&[("python3", "python3")]);
    assert_snapshot!(
        "failed_install",
        machine.output(machine.tools("run yosys").env("MOCK_PIP_STATUS", "1"))
    );
    assert_eq!(machine.entries_in_tools_folder(), 0);

    let mut command = machine.tools("run yosys");
    let mut installer = command
        .env("MOCK_PIP_SECONDS", "2")
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    while machine.entries_in_tools_folder() == 0 {
        thread::sleep(Duration::from_millis(10));
    }
    thread::sleep(Duration::from_millis(300));
    Command::new("sh")
        .args(["-c", &format!("kill {}", installer.id())])
        .status()
        .unwrap();
    assert_eq!(installer.wait().unwrap().code(), Some(130));
    assert_eq!(machine.entries_in_tools_folder(), 0);
}
