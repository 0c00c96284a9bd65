//! Faults that stop a whole file from being read.

use std::io;

use super::limits::excerpt;

/// Why an input cannot be read, or read any further.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message documents it")]
pub enum ReadError {
    #[error("cannot read {file}: {cause}")]
    Open { file: String, cause: io::Error },

    #[error("cannot read {file}: {cause}")]
    Invalid { file: String, cause: String },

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

    #[error(
        "unknown input format {0:?}; --input-format takes text, csv, tsv, json, jsonl, parquet or xlsx"
    )]
    UnknownFormat(String),
}

fn list_columns(found: &[String]) -> String {
    const SHOWN: usize = 30;
    const NAME_CHARACTERS: usize = 60;
    let quoted = |name: &String| format!("{:?}", excerpt(name, NAME_CHARACTERS));
    let names = found
        .iter()
        .take(SHOWN)
        .map(quoted)
        .collect::<Vec<_>>()
        .join(", ");
    match found.len() {
        0 => "it has no named columns".to_owned(),
        1..=SHOWN => format!("its columns are {names}"),
        count => format!("its columns are {names} and {} more", count - SHOWN),
    }
}
