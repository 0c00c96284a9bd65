//! The output formats, by name and by extension.

use std::path::Path;
use std::str::FromStr;

use serde::Serialize;

use super::{Packing, WriteError};

/// Extensions that promise something that is never written, whatever `--format` says.
const FOREIGN: [&str; 7] = ["xlsm", "xls", "ods", "zip", "bz2", "xz", "lz4"];

/// A format that can be written.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum OutputFormat {
    /// An object a line.
    #[serde(rename = "jsonl")]
    JsonLines,
    /// One array of the same objects.
    Json,
    /// Comma-separated values.
    Csv,
    /// Tab-separated values, quoted as CSV is.
    Tsv,
    /// The columns of CSV, with types.
    Parquet,
    /// The same, as an Excel workbook of one sheet.
    Xlsx,
}

impl OutputFormat {
    /// The format that a file's extension stands for, leaving aside a final `.gz` or `.zst`.
    pub fn of_file(path: &Path) -> Result<Self, WriteError> {
        Ok(Self::choose(path, None)?.0)
    }

    /// The format of a file, `given` or else that of its extension, and how it is packed.
    pub(crate) fn choose(
        path: &Path,
        given: Option<Self>,
    ) -> Result<(Self, Option<Packing>), WriteError> {
        let name = path.file_name().unwrap_or_default();
        let name = name.to_string_lossy().to_lowercase();
        let (name, compression) = match name.rsplit_once('.') {
            Some((stem, "gz")) => (stem, Some(Packing::Gzip)),
            Some((stem, "zst" | "zstd")) => (stem, Some(Packing::Zstd)),
            _ => (&*name, None),
        };
        let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
        if FOREIGN.contains(&extension) {
            return Err(WriteError::Unsupported(extension.to_owned()));
        }
        let named: Option<Self> = extension.parse().ok();
        let format = given.or(named);
        let format = format.ok_or_else(|| WriteError::UnknownExtension(path.to_owned()))?;
        if named.is_some_and(|named| named.packing() != format.packing()) {
            return Err(WriteError::MisleadingName(path.to_owned()));
        }
        if format.is_binary() && compression.is_some() {
            return Err(WriteError::CompressedParquet(path.to_owned()));
        }
        Ok((format, compression.or(format.packing())))
    }

    /// How the format is packed when no file name asks for compression.
    pub(super) fn packing(self) -> Option<Packing> {
        match self {
            Self::Parquet => Some(Packing::Parquet),
            Self::Xlsx => Some(Packing::Xlsx),
            _ => None,
        }
    }

    /// Whether it is something other than text, and so not for a terminal.
    pub fn is_binary(self) -> bool {
        self.packing().is_some()
    }

    pub(crate) fn is_json(self) -> bool {
        matches!(self, Self::JsonLines | Self::Json)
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
            "parquet" | "pq" => Ok(Self::Parquet),
            "xlsx" => Ok(Self::Xlsx),
            _ => Err(WriteError::Unsupported(name.to_owned())),
        }
    }
}
