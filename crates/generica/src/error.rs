//! Failures that end a whole run. A fault in one row is an [`Outcome`](crate::Outcome) instead.

use generica_engine::EngineError;
use generica_engine::hub::HubError;
use generica_tables::records::ReadError;

use crate::OptionError;

/// The result of a run.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a run failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The options contradict each other or make no sense.
    #[error(transparent)]
    Options(#[from] OptionError),
    /// The input as a whole could not be read.
    #[error(transparent)]
    Read(#[from] ReadError),
    /// An installed data set could not be used.
    #[error(transparent)]
    Data(#[from] crate::data::DataError),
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
    Probe(#[from] crate::knowledge::ProbeError),
}

impl From<HubError> for Error {
    fn from(error: HubError) -> Self {
        Self::Model(error.into())
    }
}

/// Where the cause of a failure lies, which decides its exit status, HTTP status and Python exception.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The options are unknown, malformed or contradictory.
    Options,
    /// The input as a whole cannot be read or used.
    Input,
    /// A model, probe or discriminator cannot be fetched, loaded or run.
    Model,
    /// Results cannot be written.
    Output,
}

impl Error {
    /// Where its cause lies.
    pub fn fault(&self) -> Fault {
        match self {
            Self::Options(_) | Self::Read(ReadError::UnknownEncoding(_)) => Fault::Options,
            Self::Read(_) => Fault::Input,
            _ => Fault::Model,
        }
    }
}
