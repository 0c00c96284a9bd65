//! What a run on Ray needs: a shard's rows as the command reads them, and the models that answer them.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use generica::workbench::Options;
use generica_tables::records::{
    ByteSource, Documents, InputFormat, LooseRow, ReadError, ReadOptions, Reader, loosen,
};
use pyo3::prelude::*;

use crate::errors::Failure;

/// A file of JSON rows that is being read.
#[pyclass(frozen)]
pub struct JsonShard(Mutex<Option<Box<Reader>>>);

#[pymethods]
impl JsonShard {
    /// `options` are those of the command that it is read for.
    #[new]
    fn open(path: PathBuf, command: &str, options: &str) -> PyResult<Self> {
        let mut options: Options = crate::parse(options)?;
        let mut open = || {
            let mut reading: ReadOptions = options.take()?;
            // Contexts are looked up where the rows are answered.
            (reading.format, reading.documents) = (Some(InputFormat::Json), None);
            Ok::<_, generica::Error>(Documents::open(ByteSource::open(&path)?, &reading)?)
        };
        let raise = |error| Failure::from(error).into_exception(&crate::keywords(command));
        Ok(Self(Mutex::new(match open().map_err(raise)? {
            Documents::Rows(reader) => Some(reader),
            Documents::Text(_) => None,
        })))
    }

    /// The next rows, at most `count`, and what was assumed in reading them.
    fn take(&self, py: Python<'_>, count: usize) -> PyResult<(Vec<LooseRow>, Vec<String>)> {
        let taken = py.detach(|| {
            let mut reader = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            let Some(reader) = &mut *reader else {
                return Ok(Default::default());
            };
            let rows = reader.by_ref().take(count).map(|row| row.map(loosen));
            Ok((rows.collect::<Result<_, _>>()?, reader.take_warnings()))
        });
        taken.map_err(|error: ReadError| {
            Failure::from(generica::Error::from(error)).into_exception(&[])
        })
    }
}

/// Loads the models of a command, and gives what identifies each, as JSON.
#[pyfunction]
pub fn models(py: Python<'_>, command: &str, options: &str) -> PyResult<String> {
    let raise = |failure: Failure| failure.into_exception(&crate::keywords(command));
    let (call, _) =
        crate::rows::prepare(crate::bench(), command, crate::parse(options)?).map_err(raise)?;
    let models = crate::wait_for(py, move |_| {
        Ok::<_, Failure>(call.start()?.provenance().identify_models()?)
    })?;
    Ok(serde_json::json!(models.map_err(raise)?).to_string())
}
