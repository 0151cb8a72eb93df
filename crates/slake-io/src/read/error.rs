//! What went wrong in a file, and where.

use std::fmt;
use std::path::{Path, PathBuf};

/// Why a file could not be read. It prints as the file, the line or byte if one is to blame, and the cause.
#[derive(Debug, thiserror::Error)]
#[error("{}{}: {}", path.display(), fault.place, fault.cause)]
pub struct ReadError {
    path: PathBuf,
    fault: ParseError,
}

/// An error before it is tied to a file. Parsers see only bytes.
#[derive(Debug)]
pub(super) struct ParseError {
    place: Location,
    cause: String,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Location {
    Whole,
    /// Counted from 1, as editors do.
    Line(usize),
    /// Counted from 0.
    Byte(usize),
}

impl Location {
    pub fn fault(self, cause: impl Into<String>) -> ParseError {
        ParseError { place: self, cause: cause.into() }
    }
}

impl ParseError {
    pub fn in_file(self, path: &Path) -> ReadError {
        ReadError { path: path.to_owned(), fault: self }
    }
}

impl From<String> for ParseError {
    fn from(cause: String) -> Self {
        Location::Whole.fault(cause)
    }
}

impl fmt::Display for Location {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Whole => Ok(()),
            Self::Line(line) => write!(out, ", line {line}"),
            Self::Byte(offset) => write!(out, ", byte {offset}"),
        }
    }
}

/// Quotes text from a file so that it can neither flood a message nor steer the terminal.
pub(super) fn quote(text: &str) -> String {
    const MAX_CHARACTERS: usize = 120;
    let mut characters = text.chars().map(|c| if c.is_control() { char::REPLACEMENT_CHARACTER } else { c });
    let shown: String = characters.by_ref().take(MAX_CHARACTERS).collect();
    format!("`{shown}{}`", if characters.next().is_some() { "..." } else { "" })
}
