//! Reading a user's board file, and tracing each fault to its line.

use std::fs;
use std::path::Path;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::{Board, BoardError};

pub(crate) fn read(path: &Path) -> Result<Board, BoardError> {
    let text = fs::read_to_string(path).map_err(|cause| BoardError::Unreadable {
        path: path.to_owned(),
        cause,
    })?;
    let invalid = |offset: Option<usize>, cause, remedy| BoardError::Invalid {
        path: path.to_owned(),
        line: 1 + text
            .bytes()
            .take(offset.unwrap_or(0))
            .filter(|&byte| byte == b'\n')
            .count(),
        cause,
        remedy,
    };
    let board: Board = toml::from_str(&text).map_err(|error| {
        invalid(
            error.span().map(|span| span.start),
            error.message().to_owned(),
            "\"Adding a board\" in docs/boards.md describes every key".to_owned(),
        )
    })?;
    board
        .validate()
        .map_err(|fault| invalid(offset_of(&fault.key, &text), fault.cause, fault.remedy))?;
    Ok(board)
}

/// Where the value with this dotted path starts, if the file states it.
fn offset_of(key: &str, text: &str) -> Option<usize> {
    let table = DeTable::parse(text).ok()?;
    let root = Spanned::new(table.span(), DeValue::Table(table.into_inner()));
    let value = key
        .split('.')
        .try_fold(&root, |value, step| match step.parse::<usize>() {
            Ok(index) => value.get_ref().get(index),
            Err(_) => value.get_ref().get(step),
        })?;
    Some(value.span().start)
}
