//! The built-in boards, and looking one up.

use std::path::Path;

use crate::error::nearest;
use crate::{Board, BoardError, file};

const FILES: [&str; 12] = [
    include_str!("../ulx3s-12f.toml"),
    include_str!("../ulx3s-25f.toml"),
    include_str!("../ulx3s-45f.toml"),
    include_str!("../ulx3s-85f.toml"),
    include_str!("../ecp5-evn.toml"),
    include_str!("../ecpix5-45f.toml"),
    include_str!("../ecpix5-85f.toml"),
    include_str!("../colorlight-i5.toml"),
    include_str!("../colorlight-i9.toml"),
    include_str!("../icebreaker.toml"),
    include_str!("../ice40-hx8k.toml"),
    include_str!("../icestick.toml"),
];

const ALIASES: [(&str, &str); 2] = [("ecp5", "ulx3s-85f"), ("ice40", "icebreaker")];

impl Board {
    /// The built-in boards.
    pub fn all() -> Vec<Board> {
        FILES
            .map(|text| toml::from_str(text).expect("built-in boards parse"))
            .into()
    }

    /// A built-in board by name or alias, in any case, or a user's board by its file's path.
    pub fn find(name_or_toml_path: &str) -> Result<Board, BoardError> {
        let name = name_or_toml_path.to_lowercase();
        if name.ends_with(".toml") || name.contains(std::path::is_separator) {
            return file::read(Path::new(name_or_toml_path));
        }
        let boards = Board::all();
        let named = |board: &&Board| board.name == name || board.alias() == Some(&name);
        boards.iter().find(named).cloned().ok_or_else(|| {
            let names = boards.iter().map(|board| board.name.as_str());
            let names: Vec<_> = names.chain(ALIASES.map(|(alias, _)| alias)).collect();
            BoardError::Unknown {
                name: name_or_toml_path.to_owned(),
                nearest: nearest(&name, &names).to_owned(),
            }
        })
    }

    /// The family name that also selects this board.
    pub fn alias(&self) -> Option<&'static str> {
        ALIASES
            .into_iter()
            .find_map(|(alias, name)| (name == self.name).then_some(alias))
    }
}
