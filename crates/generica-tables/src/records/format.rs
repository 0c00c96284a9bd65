//! The input formats, by name and by extension.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::ReadError;

/// A format that can be read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum InputFormat {
    /// A sentence a line.
    Text,
    /// A table with commas, semicolons, tabs or bars between its cells.
    Csv,
    /// The same, except that tabs are tried first.
    Tsv,
    /// JSON Lines, or one JSON array.
    #[serde(alias = "jsonl")]
    Json,
    /// Apache Parquet.
    Parquet,
    /// An Excel workbook.
    Xlsx,
}

impl InputFormat {
    /// `None` leaves it to the content. That goes for `.txt` too, which spreadsheets give to tables.
    pub(super) fn of_file(name: &str) -> Option<Self> {
        let name = name.to_lowercase();
        let packed = [".gz", ".gzip", ".zst", ".zstd"];
        let unpacked = packed.iter().find_map(|end| name.strip_suffix(end));
        let (_, extension) = unpacked.unwrap_or(&name).rsplit_once('.')?;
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
            "parquet" | "pq" => Ok(Self::Parquet),
            "xlsx" | "xlsm" => Ok(Self::Xlsx),
            _ => Err(ReadError::UnknownFormat(name.to_owned())),
        }
    }
}
