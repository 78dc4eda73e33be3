//! `gen --core`.

use crate::support::*;

#[test]
fn the_testbench_gets_the_golden_answer_through_wishbone() {
    let workshop = Workshop::new();
    workshop.edit("pump.bif", "hum, rattle", r#""hum %s */ ??/ é", rattle"#);
    workshop
        .bayesfab(&format!(
            "gen pump.bif --core --fill 15 {HOT_AND_NOISY} --out core"
        ))
        .success();
    assert!(
        !workshop.path("core/rtl/DP16KD.v").exists()
            && !workshop.path("core/rtl/framer.v").exists()
    );
    let printed = output(&mut workshop.command("make", "-s -C core")).success();
    assert!(
        printed.contains("Noise=hum %s */ ??/ é 0.000\n"),
        "{printed}"
    );
    let worn: f64 = printed
        .lines()
        .find_map(|line| line.strip_prefix("Bearing=worn "))
        .unwrap()
        .parse()
        .unwrap();
    let expected = workshop.json(&format!("run core {HOT_AND_NOISY} --seed 1"))["marginals"]["Bearing"]["worn"].as_f64().unwrap();
    assert!((worn - expected).abs() < 0.04 && worn > 0.7);
    output(&mut workshop.command(
        "cc",
        "-std=c99 -pedantic -Werror -fsyntax-only core/include/bayesfab.h core/include/query.h",
    ))
    .success();

    let rtl = workshop.read("core/rtl/block.v");
    workshop
        .bayesfab("gen pump.bif --core --fill 15 --observe Puddle=yes --out core")
        .success();
    assert_eq!(workshop.read("core/rtl/block.v"), rtl);
    workshop.edit(
        "core/rtl/tally.v",
        "i_count + i_weight",
        "i_count | i_weight",
    );
    assert!(
        workshop
            .bayesfab("verify core")
            .failure(1)
            .contains("where the golden model has")
    );
}

#[test]
fn a_core_for_an_ecp5_verifies() {
    let workshop = Workshop::new();
    workshop
        .bayesfab("gen pump.bif --core --board ulx3s-25f --fill 12 --observe Alarm=on --out core")
        .success();
    workshop.lint("core", "bayesfab_core");
    assert_eq!(workshop.json("verify core")["verified"], true);
}
