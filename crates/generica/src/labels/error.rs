//! Why sheets could not be written, or people's labels not be read.

use std::path::{Path, PathBuf};

use generica_tables::records::ReadError;

/// The most bad rows that one message lists.
const SHOWN: usize = 20;

/// Why sheets could not be written, or people's labels not be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message documents it")]
pub enum LabelError {
    #[error(transparent)]
    Read(#[from] ReadError),

    /// Each message names a file, a row and the cause.
    #[error("{}", list(.0))]
    BadRows(Vec<String>),

    #[error("{0}")]
    BadData(String),

    #[error("{0}")]
    BadOption(String),

    #[error("cannot use the key {}: {cause}", path.display())]
    BadKey { path: PathBuf, cause: String },

    #[error("{} is not empty, and may hold answers; choose a new folder", .0.display())]
    Occupied(PathBuf),

    #[error("cannot write {}: {cause}", path.display())]
    Write { path: PathBuf, cause: String },
}

impl LabelError {
    pub(super) fn write(path: &Path, cause: impl ToString) -> Self {
        Self::Write {
            path: path.to_owned(),
            cause: cause.to_string(),
        }
    }

    /// Fails with all the `faults` at once, so that they can be mended in one go.
    pub(crate) fn unless_any(faults: Vec<String>) -> Result<(), Self> {
        if faults.is_empty() {
            Ok(())
        } else {
            Err(Self::BadRows(faults))
        }
    }
}

fn list(faults: &[String]) -> String {
    let shown = faults[..faults.len().min(SHOWN)].join("\n  ");
    match faults.len() {
        1 => shown,
        count @ ..=SHOWN => format!("{count} faults need mending:\n  {shown}"),
        count => format!("{count} faults need mending; the first {SHOWN} are:\n  {shown}"),
    }
}
