//! Failures as Python's exceptions.

use generica::study::StudyError;
use generica::workbench::schema::Field;
use generica::workbench::spell_as_options;
use generica::{Error, Fault};
use generica_tables::run::RunError;
use pyo3::prelude::*;

pyo3::import_exception!(generica._errors, GenericaError);
pyo3::import_exception!(generica._errors, OptionError);
pyo3::import_exception!(generica._errors, InputError);
pyo3::import_exception!(generica._errors, ModelError);
pyo3::import_exception!(generica._errors, OutputError);

pub struct Failure {
    fault: Fault,
    message: String,
    /// The option at fault, if it is one.
    option: Option<String>,
}

impl Failure {
    /// Its advice names the `options` as keyword arguments.
    pub fn into_exception(self, options: &[Field]) -> PyErr {
        let message = spell_as_options(&self.message, options);
        match self.fault {
            Fault::Options => OptionError::new_err((message, self.option)),
            Fault::Input => InputError::new_err(message),
            Fault::Model => ModelError::new_err(message),
            Fault::Output => OutputError::new_err(message),
        }
    }

    fn new(fault: Fault, message: impl ToString) -> Self {
        Self {
            fault,
            message: message.to_string(),
            option: None,
        }
    }
}

impl From<generica::OptionError> for Failure {
    fn from(error: generica::OptionError) -> Self {
        Self {
            option: error.option().map(String::from),
            ..Self::new(Fault::Options, error)
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Options(error) => error.into(),
            other => Self::new(other.fault(), other),
        }
    }
}

impl From<StudyError> for Failure {
    fn from(error: StudyError) -> Self {
        match error {
            StudyError::Options(error) => error.into(),
            other => Self::new(other.fault(), other),
        }
    }
}

impl From<RunError> for Failure {
    fn from(error: RunError) -> Self {
        Self::new(Fault::Output, error)
    }
}

pub fn crash() -> PyErr {
    GenericaError::new_err("the work failed through a bug; standard error has the details")
}
