//! The built-in boards.

use bayesfab_boards::{Board, Clock};
use insta::assert_snapshot;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

#[test]
fn every_board_is_valid_and_found_in_any_case() {
    for board in Board::all() {
        assert_eq!(board.validate(), Ok(()));
        assert_eq!(Board::find(&board.name.to_uppercase()).unwrap(), board);
    }
    assert_eq!(Board::find("ECP5").unwrap().name, "ulx3s-85f");
    assert_eq!(Board::find("ice40").unwrap().name, "icebreaker");
}

#[test]
fn an_unknown_name_suggests_the_nearest() {
    assert_snapshot!(Board::find("ulx3s85").unwrap_err());
}

#[test]
fn chips() {
    let line = |board: &Board| format!("{}: {:?}", board.name, board.chip());
    assert_snapshot!(Board::all().iter().map(line).join("\n"));
}

#[test]
fn constraints() {
    let file = |board: &Board| {
        let (name, text) = board.constraints();
        format!("==> {name}\n{text}")
    };
    assert_snapshot!(Board::all().iter().map(file).join("\n"));
}

#[test]
fn a_board_and_its_clock_survive_embedding_in_toml() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Design {
        board: Board,
        clock: Clock,
    }
    for board in Board::all() {
        let design = Design {
            clock: board.clocks()[0],
            board,
        };
        assert_eq!(
            toml::from_str::<Design>(&toml::to_string(&design).unwrap()).unwrap(),
            design
        );
    }
}
