//! The file formats, by name and by extension.

use std::path::Path;
use std::str::FromStr;

use super::{ReadError, WriteError};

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

/// A format that can be written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum OutputFormat {
    /// An object a line.
    JsonLines,
    /// One array of the same objects.
    Json,
    /// Comma-separated values.
    Csv,
    /// Tab-separated values, quoted as CSV is.
    Tsv,
}

impl OutputFormat {
    /// The format that a file's extension stands for.
    pub fn of_file(path: &Path) -> Result<Self, WriteError> {
        let extension = path.extension().unwrap_or_default().to_string_lossy();
        match extension.to_lowercase().as_str() {
            "parquet" | "xlsx" | "xls" | "gz" | "zst" => extension.parse(),
            other => other
                .parse()
                .map_err(|_| WriteError::UnknownExtension(path.to_owned())),
        }
    }
}

impl FromStr for OutputFormat {
    type Err = WriteError;

    fn from_str(name: &str) -> Result<Self, WriteError> {
        match name.to_lowercase().as_str() {
            "jsonl" | "ndjson" => Ok(Self::JsonLines),
            "json" => Ok(Self::Json),
            "csv" => Ok(Self::Csv),
            "tsv" | "tab" => Ok(Self::Tsv),
            _ => Err(WriteError::Unsupported(name.to_owned())),
        }
    }
}
