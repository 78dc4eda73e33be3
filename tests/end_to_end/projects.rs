//! Project folders: what is kept, what is refused, and what must open for ever.

use crate::support::*;

#[test]
fn generating_again_keeps_what_a_user_added_and_refuses_to_undo_edits() {
    let workshop = Workshop::new();
    workshop
        .bayesfab("gen pump.bif --board ecp5 --out project")
        .success();
    workshop.write("project/rtl/mine.v", "// mine");
    workshop.write(
        "project/top.lpf",
        &workshop.read("project/top.lpf").replace('\n', "\r\n"),
    );
    workshop
        .bayesfab("gen pump.bif --board ice40 --out project")
        .success();
    assert_eq!(workshop.read("project/rtl/mine.v"), "// mine");
    assert!(
        !workshop.path("project/top.lpf").exists() && workshop.path("project/top.pcf").exists()
    );

    workshop.edit("project/rtl/top.v", "endmodule", "// edited\nendmodule");
    workshop.edit("project/design.toml", "[goal]", "# a note\n[goal]");
    workshop.write("project/top.lpf", "# mine");
    let before = workshop.read("project/design.json");
    insta::assert_snapshot!(
        workshop
            .bayesfab("gen pump.bif --board ecp5 --engine fabric --out project")
            .failure(2)
    );
    assert!(
        workshop.read("project/rtl/top.v").contains("// edited")
            && workshop.read("project/design.json") == before
    );
}

#[test]
fn a_moved_project_answers_as_its_model_does() {
    let workshop = Workshop::new();
    let expected = workshop.json(&format!(
        "run pump.bif {HOT_AND_NOISY} --seed 3 --tolerance 0.01"
    ));
    workshop.bayesfab("gen pump.bif --board ecp5").success();
    std::fs::rename(
        workshop.path("build/pump-ulx3s-85f"),
        workshop.path("moved"),
    )
    .unwrap();
    std::fs::remove_file(workshop.path("pump.bif")).unwrap();
    assert_eq!(
        workshop.json(&format!("run moved {HOT_AND_NOISY} --seed 3")),
        expected
    );
}

#[test]
fn damaged_projects_are_refused() {
    let damages = [
        ("design.json", "0.94", "0.95"),
        ("design.toml", "format = 1", "format = 99"),
        ("design.toml", "clocks_per_bit = ", "clocks_per_bit = 1"),
        ("design.toml", "observable = [", "observable = [99, "),
        ("design.toml", "[plan]", "[plan"),
    ];
    let messages = damages.map(|(file, old, new)| {
        let workshop = Workshop::new();
        workshop
            .bayesfab("gen pump.bif --board ice40 --out project")
            .success();
        workshop.edit(&format!("project/{file}"), old, new);
        workshop.bayesfab("run project").failure(2)
    });
    insta::assert_snapshot!(messages.join("\n"));
}

/// This folder was written by the first release. It must never be regenerated.
#[test]
fn a_project_of_format_1_gives_the_answer_that_it_always_gave() {
    let workshop = Workshop::new();
    let mut command = workshop.command(
        "bayesfab",
        "run --observe Wet=yes --seed 1 --cycles 20000 --tolerance 0.1",
    );
    insta::assert_snapshot!(
        output(command.arg(concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/tests/projects/format-1"
        )))
        .success()
    );
}
