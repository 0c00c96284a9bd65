//! Why an exemplar could not be rated.

use std::path::{Path, PathBuf};

use generica_engine::EngineError;

use super::Task;

/// Why an exemplar could not be rated, or a discriminator not loaded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message documents it")]
pub enum JudgeError {
    #[error(transparent)]
    Engine(#[from] EngineError),

    #[error(
        "the {task} head was fitted on {expected} and cannot read {actual}; use that model, or fit a head to this one with `generica train`"
    )]
    WrongEncoder {
        task: Task,
        expected: String,
        actual: String,
    },

    #[error(
        "{model} is not an NLI model: its labels are not entailment, neutral and contradiction"
    )]
    NotNli { model: String },

    #[error("the {0} has no words")]
    NoWords(&'static str),

    #[error("cannot use {} as a discriminator: {cause}", path.display())]
    BadDiscriminator { path: PathBuf, cause: String },

    #[error("unknown task {0:?}; the tasks are exception, instantiation and viability")]
    UnknownTask(String),
}

impl JudgeError {
    pub(crate) fn bad_discriminator(path: &Path, cause: impl ToString) -> Self {
        Self::BadDiscriminator {
            path: path.to_owned(),
            cause: cause.to_string(),
        }
    }
}
