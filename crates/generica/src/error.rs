//! Failures that end a whole run. A fault in one row is an [`Outcome`](crate::Outcome) instead.

use generica_engine::EngineError;
use generica_engine::hub::HubError;

/// The result of a run.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a run failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The options contradict each other or make no sense.
    #[error("{0}")]
    Options(String),
    /// A model could not be fetched, loaded or run.
    #[error(transparent)]
    Model(#[from] EngineError),
    /// Text could not be generated.
    #[error(transparent)]
    Decode(#[from] crate::decode::DecodeError),
    /// The discriminators could not be used.
    #[error(transparent)]
    Judge(#[from] crate::judge::JudgeError),
    /// A prevalence probe could not be used.
    #[error(transparent)]
    Probe(#[from] crate::prevalence::ProbeError),
}

impl From<HubError> for Error {
    fn from(error: HubError) -> Self {
        Self::Model(error.into())
    }
}
