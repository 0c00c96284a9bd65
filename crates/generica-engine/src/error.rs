//! Why a model could not be loaded or run.

use std::path::PathBuf;

use crate::hub::HubError;
use crate::interrupt::Interrupted;

/// The result of loading or running a model.
pub type Result<T, E = EngineError> = std::result::Result<T, E>;

/// Why a model could not be loaded or run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum EngineError {
    /// The model's files could not be found or downloaded.
    #[error(transparent)]
    Hub(#[from] HubError),
    /// A model file is unreadable, truncated or inconsistent.
    #[error("cannot use {}: {cause}", path.display())]
    BadFile {
        /// The file at fault.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// The model is of a kind that the engine does not run.
    #[error("{model} is not supported: {cause}")]
    Unsupported {
        /// The model's name.
        model: String,
        /// What it uses, and what is supported instead.
        cause: String,
    },
    /// A model was to be asked as a chat model, and does not say how.
    #[error(
        "{model} has no chat template, so it is probably no chat model; name one that has, or leave out --chat"
    )]
    NoChatTemplate {
        /// The model's name.
        model: String,
    },
    /// A sequence does not fit in the model's window.
    #[error("{tokens} tokens do not fit in the model's window of {window}")]
    TooLong {
        /// The sequence's length.
        tokens: usize,
        /// The most that the model can see.
        window: usize,
    },
    /// A request that no model could answer, such as an empty prefix.
    #[error("{0}")]
    BadRequest(String),
    /// The model produced NaN or infinity.
    #[error(
        "{model} gave values that are not numbers, so its weights are probably corrupt; download it again"
    )]
    NotFinite {
        /// The model's name.
        model: String,
    },
    /// A server could not be reached, refused a request, or gave a reply that cannot be trusted.
    #[error("the server at {endpoint} {cause}")]
    Server {
        /// Its address, which holds no secret.
        endpoint: String,
        /// What it did, and what to do about it.
        cause: String,
    },
    /// The caller [asked](crate::interruptible) for the work to stop.
    #[error("the work was interrupted")]
    Interrupted,
    /// The back end that does the arithmetic failed.
    #[error("{0}")]
    Backend(String),
}

impl From<Interrupted> for EngineError {
    fn from(_: Interrupted) -> Self {
        Self::Interrupted
    }
}

impl EngineError {
    pub(crate) fn bad_file(path: impl Into<PathBuf>, cause: impl ToString) -> Self {
        Self::BadFile {
            path: path.into(),
            cause: cause.to_string(),
        }
    }
}
