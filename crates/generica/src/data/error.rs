//! Why a data set could not be installed, opened or removed.

use std::io;
use std::path::{Path, PathBuf};

use generica_engine::hub::HubError;

/// A failure to install, open or remove a data set.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message documents it")]
pub enum DataError {
    #[error("there is no data set {name:?}; the data sets are: {known}")]
    Unknown { name: String, known: String },

    #[error("there is no home folder to keep data in; set GENERICA_HOME to a folder")]
    NoFolder,

    #[error("{name} is not installed in {}", folder.display())]
    NotInstalled { name: &'static str, folder: PathBuf },

    #[error("another process is installing or removing {name}; try again when it has finished")]
    Busy { name: &'static str },

    #[error(transparent)]
    Download(#[from] HubError),

    #[error("{file} is not a whole ConceptNet dump: {cause}")]
    BadDump { file: String, cause: String },

    #[error("{file} is not a whole {expected}: {cause}")]
    BadFile {
        file: String,
        expected: &'static str,
        cause: String,
    },

    #[error("{} is not a folder with the files of {name}: {file} is missing", source_folder.display())]
    MissingFile {
        source_folder: PathBuf,
        name: &'static str,
        file: &'static str,
    },

    #[error(
        "the ConceptNet index {} {cause}; install it again with `generica data`",
        path.display()
    )]
    BadIndex { path: PathBuf, cause: String },

    #[error("cannot use {}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
}

impl DataError {
    /// For `map_err`: names the path that an operation failed on.
    pub(super) fn at(path: &Path) -> impl FnOnce(io::Error) -> Self + '_ {
        move |cause| {
            let path = path.to_owned();
            Self::Io { path, cause }
        }
    }
}
