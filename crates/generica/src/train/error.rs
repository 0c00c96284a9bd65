//! Why training was refused or failed.

use std::path::{Path, PathBuf};

use generica_engine::EngineError;
use generica_tables::records::ReadError;

use crate::judge::JudgeError;

/// Why training was refused or failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message documents it")]
pub enum TrainError {
    #[error(transparent)]
    Read(#[from] ReadError),

    #[error(transparent)]
    Engine(#[from] EngineError),

    #[error(transparent)]
    Judge(#[from] JudgeError),

    /// The message names the file, the row and the cause.
    #[error("{0}")]
    BadRow(String),

    #[error("cannot train on {file}: {cause}")]
    BadData { file: String, cause: String },

    #[error("{0}")]
    BadOption(String),

    #[error("{} is not empty; {advice}", folder.display())]
    Occupied {
        folder: PathBuf,
        advice: &'static str,
    },

    #[error("cannot resume from {}: {cause}", folder.display())]
    CannotResume { folder: PathBuf, cause: String },

    #[error("cannot write {}: {cause}", path.display())]
    Write { path: PathBuf, cause: String },

    #[error("training diverged at every learning rate that was tried; lower --learning-rate")]
    Diverged,

    #[error(
        "this build cannot fine-tune; build it with `--features train`, or fit a head with --method head"
    )]
    NotCompiledIn,
}

impl TrainError {
    pub(super) fn write(path: &Path, cause: impl ToString) -> Self {
        Self::Write {
            path: path.to_owned(),
            cause: cause.to_string(),
        }
    }
}
