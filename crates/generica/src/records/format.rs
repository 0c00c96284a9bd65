//! The input formats, by name and by extension.

use std::str::FromStr;

use super::ReadError;

/// A format that can be read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum InputFormat {
    /// A sentence a line.
    Text,
    /// A table with a header, and commas, semicolons, tabs or bars between its cells.
    Csv,
    /// The same, except that tabs are tried first and an unpaired quote is plain text.
    Tsv,
    /// JSON Lines, or one JSON array.
    Json,
}

impl InputFormat {
    /// `None` leaves it to the content. That goes for `.txt` too, which spreadsheets give to tables.
    pub(super) fn of_file(name: &str) -> Option<Self> {
        let name = name.to_lowercase();
        let (_, extension) = name.trim_end_matches(".gz").rsplit_once('.')?;
        extension
            .parse()
            .ok()
            .filter(|&format| format != Self::Text)
    }
}

impl FromStr for InputFormat {
    type Err = ReadError;

    fn from_str(name: &str) -> Result<Self, ReadError> {
        match name.to_lowercase().as_str() {
            "text" | "txt" => Ok(Self::Text),
            "csv" => Ok(Self::Csv),
            "tsv" | "tab" => Ok(Self::Tsv),
            "json" | "jsonl" | "ndjson" => Ok(Self::Json),
            _ => Err(ReadError::UnknownFormat(name.to_owned())),
        }
    }
}
