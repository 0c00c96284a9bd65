//! Whose fault a failure is, which decides its HTTP status and its Python exception.

use generica::Error;
use generica::study::StudyError;
use generica_tables::records::{ReadError, WriteError};
use generica_tables::run::RunError;

use crate::Usage;

/// The kinds of failure that a caller may want to tell apart.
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

impl Fault {
    /// The kind of `error`.
    pub fn of(error: &anyhow::Error) -> Self {
        if let Some(error) = error.downcast_ref() {
            return match error {
                StudyError::Options(_) => Self::Options,
                StudyError::MissingColumn { .. }
                | StudyError::Data(_)
                | StudyError::Installed(_) => Self::Input,
                StudyError::Method(_) | StudyError::Probe(_) => Self::Model,
                _ => Self::Output,
            };
        }
        let is_options = error.is::<Usage>()
            || matches!(error.downcast_ref(), Some(Error::Options(_)))
            || matches!(error.downcast_ref(), Some(ReadError::UnknownEncoding(_)));
        if is_options {
            Self::Options
        } else if error.is::<ReadError>() {
            Self::Input
        } else if error.is::<RunError>() || error.is::<WriteError>() {
            Self::Output
        } else {
            Self::Model
        }
    }
}
