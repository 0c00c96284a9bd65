//! Faults that stop a whole file from being read or written.

use std::io;
use std::path::PathBuf;

/// Why an input cannot be read, or read any further.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message documents it")]
pub enum ReadError {
    #[error("cannot read {file}: {cause}")]
    Open { file: String, cause: io::Error },

    #[error("cannot read {file} from row {row} on: {cause}")]
    Broken {
        file: String,
        row: u64,
        cause: String,
    },

    #[error("{file} is {kind}, which cannot be read; {advice}")]
    Unsupported {
        file: String,
        kind: &'static str,
        advice: &'static str,
    },

    #[error("{file} has no column {wanted}; {}; {advice}", list_columns(found))]
    MissingColumn {
        file: String,
        wanted: String,
        found: Vec<String>,
        advice: &'static str,
    },

    #[error(
        "unknown encoding {0:?}; --encoding takes names such as utf-8, utf-16 and windows-1252"
    )]
    UnknownEncoding(String),

    #[error("unknown input format {0:?}; --input-format takes text, csv, tsv, json or jsonl")]
    UnknownFormat(String),
}

fn list_columns(found: &[String]) -> String {
    const SHOWN: usize = 30;
    let quoted = |name: &String| format!("{:?}", super::record::excerpt(name, 60));
    let names = Vec::from_iter(found.iter().take(SHOWN).map(quoted)).join(", ");
    match found.len() {
        0 => "it has no named columns".to_owned(),
        1..=SHOWN => format!("its columns are {names}"),
        count => format!("its columns are {names} and {} more", count - SHOWN),
    }
}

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
        "cannot tell which format to write to {}; end its name in .jsonl, .json, .csv or .tsv, \
         or give --format",
        .0.display()
    )]
    UnknownExtension(PathBuf),

    #[error("cannot write the format {0:?}; the formats are jsonl, json, csv and tsv")]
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
    pub(super) fn io(file: &str, cause: io::Error) -> Self {
        let file = file.to_owned();
        match cause.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::Io { file, cause },
        }
    }
}
