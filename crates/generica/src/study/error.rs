//! Why a study could not be made.

use std::io;
use std::path::{Path, PathBuf};

use generica_tables::records::WriteError;

use super::Study;
use crate::data::DataError;
use crate::judge::JudgeError;
use crate::prevalence::ProbeError;
use crate::{Fault, OptionError};

/// Why a study could not be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message documents it")]
pub enum StudyError {
    /// The options contradict each other or make no sense.
    #[error(transparent)]
    Options(#[from] OptionError),

    #[error("{file} has no column {wanted}; it has: {}", found.join(", "))]
    MissingColumn {
        file: String,
        wanted: String,
        found: Vec<String>,
    },

    /// The rows cannot answer the study's question.
    #[error("{0}")]
    Data(String),

    #[error("{} is not empty; add --resume to go on with a study there, or --force to replace it", .0.display())]
    Occupied(PathBuf),

    #[error("{} holds the study {found}, not {wanted}", folder.display())]
    OtherStudy {
        folder: PathBuf,
        found: Study,
        wanted: Study,
    },

    #[error("{} holds no finished study to redraw; run the study, with --resume if it was interrupted", .0.display())]
    Unfinished(PathBuf),

    #[error("another study is running in {}", .0.display())]
    Busy(PathBuf),

    #[error("{} has version {found}, which only a newer Generica can read", file.display())]
    Newer { file: PathBuf, found: u32 },

    #[error("{} is damaged ({cause}); run the study again with --force", file.display())]
    Damaged { file: PathBuf, cause: String },

    #[error("cannot use {}: {cause}", file.display())]
    Io { file: PathBuf, cause: io::Error },

    #[error("{cause}; {done} of {total} answers are saved, so add --resume to go on")]
    ServerStopped {
        cause: crate::Error,
        done: usize,
        total: usize,
    },

    #[error(transparent)]
    Write(#[from] WriteError),

    #[error(transparent)]
    Probe(#[from] ProbeError),

    #[error(transparent)]
    Installed(#[from] DataError),

    #[error(transparent)]
    Method(crate::Error),
}

impl StudyError {
    /// Where its cause lies.
    pub fn fault(&self) -> Fault {
        match self {
            Self::Options(_) => Fault::Options,
            Self::MissingColumn { .. } | Self::Data(_) | Self::Installed(_) => Fault::Input,
            Self::Method(error) => error.fault(),
            Self::Probe(_) | Self::ServerStopped { .. } => Fault::Model,
            _ => Fault::Output,
        }
    }

    pub(super) fn io(file: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Io {
            file: file.into(),
            cause,
        }
    }

    pub(super) fn damaged(file: &Path) -> impl Fn(serde_json::Error) -> Self {
        move |cause| Self::Damaged {
            file: file.into(),
            cause: cause.to_string(),
        }
    }
}

impl From<crate::Error> for StudyError {
    fn from(error: crate::Error) -> Self {
        match error {
            crate::Error::Options(message) => Self::Options(message),
            other => Self::Method(other),
        }
    }
}

impl From<JudgeError> for StudyError {
    fn from(error: JudgeError) -> Self {
        Self::Method(error.into())
    }
}
