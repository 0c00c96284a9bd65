//! How a failure is told, and the exit status that it gets.

use std::io::ErrorKind;

use generica::study::StudyError;
use generica::{Error, OptionError};
use generica_tables::records::WriteError;
use generica_tables::run::RunError;

use crate::progress;

const FAILED: u8 = 1;
pub const USAGE: u8 = 2;

/// A mistake in how the command was called, as opposed to a failure of the run.
pub fn usage(message: impl std::fmt::Display) -> anyhow::Error {
    OptionError::general(message).into()
}

/// Tells the user, and gives the exit status.
pub fn report(error: &anyhow::Error) -> u8 {
    if is_closed_pipe(error) {
        return 0;
    }
    let Some(mistake) = option_error(error) else {
        progress::report_error(&format!("{error:#}"));
        return FAILED;
    };
    progress::report_error(&mistake.spelt(|name| format!("--{}", name.replace('_', "-"))));
    USAGE
}

fn option_error(error: &anyhow::Error) -> Option<&OptionError> {
    match (error.downcast_ref(), error.downcast_ref()) {
        (Some(Error::Options(mistake)), _) | (_, Some(StudyError::Options(mistake))) => {
            Some(mistake)
        }
        _ => error.downcast_ref(),
    }
}

/// Whether the reader of our output, such as `head`, has simply seen enough.
pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let is_broken = |error: &std::io::Error| error.kind() == ErrorKind::BrokenPipe;
    matches!(error.downcast_ref(), Some(WriteError::ClosedPipe))
        || matches!(
            error.downcast_ref(),
            Some(RunError::Write(WriteError::ClosedPipe))
        )
        || error.downcast_ref().is_some_and(is_broken)
}
