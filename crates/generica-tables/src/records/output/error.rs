//! Faults that stop a file from being written.

use std::io;
use std::path::PathBuf;

/// Why an output cannot be written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message documents it")]
pub enum WriteError {
    #[error("{} already exists; choose another name, or add --force to replace it", .0.display())]
    Exists(PathBuf),

    #[error("{} is also an input, and inputs are never overwritten; choose another name", .0.display())]
    IsInput(PathBuf),

    #[error("{} would become a part of the folder that is read; choose a place outside it", .0.display())]
    InsideInput(PathBuf),

    #[error(
        "cannot tell which format to write to {}; end its name in .jsonl, .json, .csv, .tsv, \
         .parquet or .xlsx, or give --format",
        .0.display()
    )]
    UnknownExtension(PathBuf),

    #[error("the name {} and --format disagree on whether to write text, Parquet or xlsx", .0.display())]
    MisleadingName(PathBuf),

    #[error("cannot write {}: Parquet and xlsx are compressed already; leave out the last extension", .0.display())]
    CompressedParquet(PathBuf),

    #[error(
        "cannot write the format {0:?}; the formats are jsonl, json, csv, tsv, parquet and xlsx"
    )]
    Unsupported(String),

    #[error("cannot write {place} as xlsx: {cause}; write CSV, JSON Lines or Parquet instead")]
    TooLargeForExcel { place: String, cause: String },

    #[error(
        "cannot write {0} as Parquet: its columns or their types are not those of the first row; \
         write JSON Lines instead"
    )]
    OtherTypes(String),

    /// The program reading the output has gone, as `head` does. This is no failure.
    #[error("the output was closed")]
    ClosedPipe,

    #[error("cannot write {file}: {cause}")]
    Io { file: String, cause: io::Error },

    /// A mistake of the caller, refused because flat formats would lose the field.
    #[error("the field {0:?} is not in the output's layout")]
    UndeclaredField(String),
}

impl WriteError {
    /// That `file` could not be written.
    pub fn io(file: &str, cause: io::Error) -> Self {
        let file = file.to_owned();
        match cause.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::Io { file, cause },
        }
    }
}
