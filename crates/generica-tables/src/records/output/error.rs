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

    #[error(
        "cannot tell which format to write to {}; end its name in .jsonl, .json, .csv, .tsv \
         or .parquet, or give --format",
        .0.display()
    )]
    UnknownExtension(PathBuf),

    #[error("the name {} and --format disagree on whether to write Parquet", .0.display())]
    MisleadingName(PathBuf),

    #[error("cannot write {}: Parquet is compressed already; end the name in .parquet", .0.display())]
    CompressedParquet(PathBuf),

    #[error("cannot write the format {0:?}; the formats are jsonl, json, csv, tsv and parquet")]
    Unsupported(String),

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
