//! Why a run cannot start, go on or be resumed.

use std::io;
use std::path::{Path, PathBuf};

use crate::records::{ReadError, WriteError};

/// Why a run cannot start, go on or be resumed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message documents it")]
pub enum RunError {
    #[error(transparent)]
    Read(#[from] ReadError),

    #[error(transparent)]
    Write(#[from] WriteError),

    #[error("another run is writing {}; wait for it, or choose another name", .0.display())]
    Busy(PathBuf),

    #[error(
        "{} belongs to an unfinished run; add --resume to finish it, or --force to start again",
        .0.display()
    )]
    Unfinished(PathBuf),

    #[error(
        "cannot resume {}: {cause}. To start again, give --force in place of --resume",
        output.display()
    )]
    CannotResume { output: PathBuf, cause: String },

    #[error("the run has ended")]
    Ended,

    /// A mistake of the caller.
    #[error("a row or setting cannot be written as JSON: {0}")]
    Unwritable(String),
}

impl RunError {
    pub(super) fn unwritable(cause: impl ToString) -> Self {
        Self::Unwritable(cause.to_string())
    }

    pub(super) fn reading(path: &Path) -> impl Fn(io::Error) -> Self {
        |cause| {
            let file = path.display().to_string();
            ReadError::Open { file, cause }.into()
        }
    }

    pub(super) fn writing(path: &Path) -> impl Fn(io::Error) -> Self {
        |cause| WriteError::io(&path.display().to_string(), cause).into()
    }
}
