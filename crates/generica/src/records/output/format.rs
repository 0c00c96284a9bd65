//! The output formats, by name and by extension.

use std::path::Path;
use std::str::FromStr;

use super::WriteError;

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
