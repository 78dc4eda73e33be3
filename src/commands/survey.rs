//! What there is to work with: boards, tools and ports.

use anyhow::Result;
use bayesfab_boards::Board;
use bayesfab_host::link::usb_ports;
use itertools::Itertools;
use serde_json::json;

use crate::console::{Console, table};

pub fn boards(console: &Console) -> Result<()> {
    let boards = Board::all();
    let rows = boards.iter().map(|board| {
        let (name, chip) = (
            board.alias().map_or(board.name.clone(), |alias| {
                format!("{} ({alias})", board.name)
            }),
            board.chip(),
        );
        [
            name,
            board.device.name().into(),
            chip.luts.to_string(),
            chip.block_rams.to_string(),
            board.description.clone(),
        ]
    });
    let heading = ["Board", "Chip", "LUTs", "Block RAMs", "Description"].map(String::from);
    let listed = boards.iter().map(|board| {
        json!({ "name": board.name, "alias": board.alias(), "description": board.description, "device": board.device, "chip": board.chip() })
    });
    console.result(
        &table([heading].into_iter().chain(rows)),
        &json!({ "boards": listed.collect_vec() }),
    )
}

pub fn doctor(console: &Console) -> Result<()> {
    let (tools, ports) = (bayesfab_toolchain::doctor(), usb_ports()?);
    let tool_rows = tools.iter().map(|tool| {
        let state = match &tool.found {
            Some(found) => format!("{} ({})", found.version, found.path.display()),
            None => format!("missing: {}", tool.remedy.as_deref().unwrap_or_default()),
        };
        [tool.name.into(), tool.purpose.into(), state]
    });
    let port_rows = ports.iter().map(|port| {
        let boards = if port.boards.is_empty() {
            "no known board".into()
        } else {
            port.boards.join(", ")
        };
        [
            port.path.clone(),
            port.remedy
                .map_or("usable".into(), |remedy| format!("no permission: {remedy}")),
            boards,
        ]
    });
    let port_table = if ports.is_empty() {
        "No USB serial port is present.".into()
    } else {
        table(port_rows)
    };
    console.result(
        &format!("{}\n{port_table}", table(tool_rows)),
        &json!({ "tools": tools, "ports": ports }),
    )
}
