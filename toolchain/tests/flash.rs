//! `flash` against a mock openFPGALoader.

use std::sync::Once;
use std::{env, fs, process::Command};

use bayesfab_boards::Board;
use bayesfab_toolchain::{Storage, Written, bitstream_path, flash};
use insta::assert_snapshot;
use tempfile::TempDir;

const NO_DEVICE: &str = "unable to open ftdi device: -3 (device not found)";

struct Project {
    dir: TempDir,
    board: Board,
}

impl Project {
    fn built_for(board: &str) -> Self {
        static MOCK: Once = Once::new();
        MOCK.call_once(|| {
            let path = format!(
                "{}/tests/mocks:{}",
                env!("CARGO_MANIFEST_DIR"),
                env::var("PATH").unwrap()
            );
            // SAFETY: every test waits here before it does anything else.
            unsafe { env::set_var("PATH", path) };
        });
        let project = Self {
            dir: TempDir::new().unwrap(),
            board: Board::find(board).unwrap(),
        };
        let bitstream = bitstream_path(&project.board);
        fs::create_dir(project.dir.path().join("build")).unwrap();
        project.write("top.v", "source");
        project.write(bitstream, "bits");
        let record = Command::new("sha256sum")
            .args(["top.v", bitstream])
            .current_dir(&project.dir)
            .output();
        project.write("build/bitstream.sha256", record.unwrap().stdout);
        project
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.dir.path().join(name), contents).unwrap();
    }

    fn calls(&self) -> String {
        fs::read_to_string(self.dir.path().join("calls")).unwrap_or_default()
    }

    fn flash(&self, storage: Storage) -> Written {
        flash(self.dir.path(), &self.board, storage, &mut |_| {}).unwrap()
    }

    fn refusal(&self) -> String {
        let error = flash(self.dir.path(), &self.board, Storage::Default, &mut |_| {}).unwrap_err();
        error
            .to_string()
            .replace(self.dir.path().to_str().unwrap(), "DIR")
    }
}

#[test]
fn flash_memory_is_written_only_when_asked() {
    let project = Project::built_for("colorlight-i5");
    assert_eq!(project.flash(Storage::Default), Written::Sram);
    assert_eq!(project.flash(Storage::Flash), Written::Flash);
    assert_snapshot!(project.calls(), @r"
    --board colorlight-i5 --write-sram build/top.bit
    --board colorlight-i5 --write-flash --unprotect-flash build/top.bit
    ");
}

#[test]
fn a_board_without_sram_loading_says_so_first() {
    let project = Project::built_for("icestick");
    let mut notices = Vec::new();
    let written = flash(
        project.dir.path(),
        &project.board,
        Storage::Default,
        &mut |notice| {
            assert_eq!(project.calls(), "");
            notices.push(notice.to_owned());
        },
    );
    assert_eq!(written.unwrap(), Written::Flash);
    assert_eq!(
        notices[0],
        "icestick cannot load SRAM as shipped, so flash memory is the only way"
    );
    assert_eq!(
        project.calls(),
        "--board ice40_generic --write-flash build/top.bin\n"
    );
}

#[test]
fn revisions_are_tried_in_turn() {
    let project = Project::built_for("ecpix5-45f");
    project.write("ft4232.complaint", NO_DEVICE);
    project.flash(Storage::Default);
    assert_snapshot!(project.calls(), @r"
    --cable ft4232 --write-sram build/top.bit
    --board ecpix5 --write-sram build/top.bit
    ");
    project.write("ecpix5.complaint", NO_DEVICE);
    assert_snapshot!("no_board", project.refusal());
}

#[test]
fn a_failure_on_a_present_board_is_final() {
    let project = Project::built_for("ecpix5-45f");
    project.write(
        "ft4232.complaint",
        "unable to open ftdi device: -4 (usb_open() failed)",
    );
    assert_snapshot!("no_access", project.refusal());
    assert_eq!(project.calls().lines().count(), 1);
}

#[test]
fn a_bitstream_that_is_not_current_never_reaches_the_loader() {
    let project = Project::built_for("ecp5");
    let mut refusals = Vec::new();
    for file in ["build/top.bit", "top.v", "build/bitstream.sha256"] {
        project.write(file, "edited");
        refusals.push(project.refusal());
    }
    fs::remove_file(project.dir.path().join("build/top.bit")).unwrap();
    refusals.push(project.refusal());
    assert_snapshot!("not_current", refusals.join("\n"));
    assert_eq!(project.calls(), "");
}
