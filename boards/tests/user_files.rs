//! A user's own board file.

use std::fs;

use bayesfab_boards::Board;
use insta::assert_snapshot;
use tempfile::TempDir;

const ECP5: &str = include_str!("../ulx3s-25f.toml");
const ICE40: &str = include_str!("../icestick.toml");

fn load(text: &str) -> Result<Board, String> {
    let dir = TempDir::new().unwrap();
    let path = dir.path().join("My Board.TOML");
    fs::write(&path, text).unwrap();
    let path = path.to_str().unwrap();
    Board::find(path).map_err(|error| error.to_string().replace(path, "mine.toml"))
}

fn as_windows_saves_it(text: &str) -> String {
    format!("\u{feff}{}", text.replace('\n', "\r\n"))
}

#[test]
fn a_byte_order_mark_and_crlf_are_accepted() {
    assert_eq!(
        load(&as_windows_saves_it(ECP5)).unwrap(),
        Board::find("ulx3s-25f").unwrap()
    );
}

#[test]
fn the_example_in_the_manual_is_valid() {
    let (_, rest) = include_str!("../../docs/boards.md")
        .split_once("```toml")
        .unwrap();
    assert_eq!(
        load(rest.split_once("```").unwrap().0).unwrap().chip().luts,
        43_848
    );
}

#[test]
fn a_missing_file_is_not_taken_for_a_name() {
    assert_snapshot!(Board::find("absent.toml").unwrap_err());
}

#[test]
fn each_mistake_names_its_line_cause_and_remedy() {
    let mistakes = [
        (ECP5, "LFE5U-25F", "LFE5U-26F"),
        (ECP5, "speed_grade = 6", "speed_grade = 9"),
        (ECP5, "speed_grade = 6", ""),
        (ECP5, "\"C2\"", "\"M1\""),
        (ECP5, "[\"F1\"]", "[\"L2\"]"),
        (ECP5, "\"G2\"", "\"g2\""),
        (ECP5, "\"G2\"", "\"G2; X\""),
        (ECP5, "3_000_000", "40_000_000"),
        (ECP5, "3_000_000", "0"),
        (ECP5, "25_000_000", "8_000_000"),
        (ECP5, "\"ulx3s-25f\"", "\"my $(board)\""),
        (ECP5, "\"CABGA381\"", "\"CABGA381 --force\""),
        (ECP5, "Radiona ", "Radiona\\n"),
        (ECP5, "board = \"ulx3s\"", "board = \"--reset\""),
        (ECP5, "[{ board = \"ulx3s\" }]", "[]"),
        (ECP5, "sram =", "ram ="),
        (ECP5, "uart_input_pin = \"M1\"", ""),
        (ECP5, "\"L4\"", "L4"),
        (
            ECP5,
            "speed_grade = 6",
            "speed_grade = 6\noscillator_on_pll_pad = true",
        ),
        (ICE40, "12_000_000", "200_000_000"),
        (ICE40, "\"tq144\"", "\"tq144\"\nspeed_grade = 6"),
        (ICE40, "\"98\",", "\"98\", io_standard = \"LVCMOS25\","),
    ];
    let messages = mistakes.map(|(file, right, wrong)| {
        let text = file.replacen(right, wrong, 1);
        let message = load(&text).unwrap_err();
        assert_eq!(load(&as_windows_saves_it(&text)).unwrap_err(), message);
        message
    });
    assert_snapshot!(messages.join("\n\n"));
}
