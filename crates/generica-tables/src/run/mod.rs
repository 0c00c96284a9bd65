//! Long runs: units of input, each giving any number of output rows, that survive being killed.
//!
//! A unit is the least work that is kept or done again as a whole: a row, a passage of a document,
//! an item of a study. To resume, the caller goes through its input again from the start and asks
//! of each unit whether it [is done](Run::is_done), which also proves that it is the same input.
//!
//! ```
//! use generica_tables::records::Layout;
//! use generica_tables::run::{Destination, IfExists, Provenance};
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("words.csv");
//! let destination = Destination::claim(&path, None, IfExists::Resume, &[])?;
//! let run = destination.start(&Provenance::new("split"), Layout::without_status(["word"]))?;
//! for line in ["Birds fly", "", "Fish swim"] {
//!     if !run.is_done(line)? {
//!         let words = line.split_whitespace();
//!         run.write(line, None, words.map(|word| serde_json::json!({"word": word})))?;
//!         run.flush()?;
//!     }
//! }
//! assert_eq!(run.finish()?.rows, 4);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod destination;
mod digest;
mod error;
mod file;
pub mod fingerprint;
mod manifest;
mod paths;
mod provenance;
mod resume;
mod tally;

use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::Serialize;
use serde_json::{Map, Value};

pub use self::destination::{Destination, IfExists};
use self::digest::Digest;
pub use self::error::RunError;
use self::file::RunFile;
use self::manifest::Position;
pub use self::paths::is_output;
pub use self::provenance::Provenance;
pub use self::tally::Tally;
use crate::records::{Record, WriteError, Writer};

/// A run in progress. Another thread may [stop](Self::stop) it at any time.
///
/// After an error it takes no more rows. Dropping it is like being killed.
pub struct Run(Mutex<State>);

struct State {
    /// `None` once the run has ended.
    sink: Option<Sink>,
    /// The units so far, whether done now or before.
    units: u64,
    digest: Digest,
    tally: Tally,
    /// The units that an earlier run did.
    resumed_units: u64,
}

enum Sink {
    Stream(Box<Writer>),
    File(Box<RunFile>),
}

impl From<Writer> for Run {
    /// A run that keeps no record and cannot be resumed, as on standard output.
    fn from(writer: Writer) -> Self {
        Self::new(Sink::Stream(writer.into()), Position::default())
    }
}

impl Run {
    fn new(sink: Sink, earlier: Position) -> Self {
        Self(Mutex::new(State {
            sink: Some(sink),
            units: 0,
            digest: Digest::default(),
            tally: earlier.tally,
            resumed_units: earlier.units,
        }))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Lends out the sink, and drops it if `work` fails, which leaves the last checkpoint standing.
    fn with_sink<T>(
        &self,
        work: impl FnOnce(&mut State, &mut Sink) -> Result<T, RunError>,
    ) -> Result<T, RunError> {
        let mut state = self.state();
        let mut sink = state.sink.take().ok_or(RunError::Ended)?;
        let result = work(&mut state, &mut sink)?;
        state.sink = Some(sink);
        Ok(result)
    }

    /// How many units an earlier run did: the first so many will be [done](Self::is_done).
    pub fn resumed_units(&self) -> u64 {
        self.state().resumed_units
    }

    /// Whether this run has done a unit itself, as opposed to passing over it.
    pub fn has_begun(&self) -> bool {
        let state = self.state();
        state.units > state.resumed_units
    }

    /// The count of the rows so far, those of earlier runs included.
    pub fn tally(&self) -> Tally {
        self.state().tally.clone()
    }

    /// Whether an earlier run did the next unit, in which case it is passed over.
    ///
    /// `unit` is whatever identifies its content. If the units passed over are not those of the
    /// earlier run, the last of them is an error.
    pub fn is_done(&self, unit: &(impl Serialize + ?Sized)) -> Result<bool, RunError> {
        self.with_sink(|state, sink| state.pass_if_done(sink, unit))
    }

    /// Does the next unit by writing its `rows`: objects whose fields the layout declares. Each
    /// follows the columns of `record`, if there is one.
    pub fn write(
        &self,
        unit: &(impl Serialize + ?Sized),
        record: Option<&Record>,
        rows: impl IntoIterator<Item = impl Serialize>,
    ) -> Result<(), RunError> {
        let rows = rows.into_iter().map(fields_of);
        let rows = rows.collect::<Result<Vec<_>, _>>()?;
        let mut state = self.state();
        let mut sink = state.sink.take().ok_or(RunError::Ended)?;
        match state.write(&mut sink, unit, record, rows) {
            Ok(()) => {
                state.sink = Some(sink);
                Ok(())
            }
            // No resumed run could get past this row, so the rows before it are handed over.
            Err(error @ RunError::Write(WriteError::TooLargeForExcel { .. })) => {
                sink.stop(state.progress())?;
                Err(error)
            }
            Err(error) => Err(error),
        }
    }

    /// Does the next unit, which gives no row, by counting it as an error.
    pub fn reject(&self, unit: &(impl Serialize + ?Sized), cause: &str) -> Result<(), RunError> {
        self.with_sink(|state, sink| {
            if state.pass_if_done(sink, unit)? {
                return Ok(());
            }
            if let Sink::File(file) = sink {
                file.begin_unit(true, || state.progress())?;
            }
            state.tally.count_rejection(cause);
            state.advance(unit)
        })
    }

    /// Hands on the rows so far, and about once a second makes them safe. Call it after each batch.
    pub fn flush(&self) -> Result<(), RunError> {
        self.with_sink(|state, sink| match sink {
            Sink::Stream(writer) => Ok(writer.flush()?),
            Sink::File(file) => file.flush(|| state.progress()),
        })
    }

    /// Ends a run whose input has ended.
    pub fn finish(&self) -> Result<Tally, RunError> {
        let mut state = self.state();
        match state.sink.take().ok_or(RunError::Ended)? {
            Sink::Stream(writer) => writer.finish()?,
            Sink::File(file) => file.finish(state.progress())?,
        }
        Ok(state.tally.clone())
    }

    /// Ends a run early, leaving a well-formed output that can be resumed. An output to which
    /// nothing was written is not touched. Returns false if the run had ended already.
    pub fn stop(&self) -> Result<bool, RunError> {
        let mut state = self.state();
        let Some(sink) = state.sink.take() else {
            return Ok(false);
        };
        sink.stop(state.progress())?;
        Ok(true)
    }
}

impl Sink {
    fn stop(self, progress: Position) -> Result<(), RunError> {
        match self {
            Self::Stream(writer) => Ok(writer.finish()?),
            Self::File(file) => file.stop(progress),
        }
    }
}

impl State {
    fn write(
        &mut self,
        sink: &mut Sink,
        unit: &(impl Serialize + ?Sized),
        record: Option<&Record>,
        results: Vec<Map<String, Value>>,
    ) -> Result<(), RunError> {
        if self.pass_if_done(sink, unit)? {
            return Ok(());
        }
        let mut tally = self.tally.clone();
        for fields in &results {
            tally.count(record, fields);
        }
        match sink {
            Sink::Stream(writer) => writer.write_rows(record, results)?,
            Sink::File(file) => {
                let is_unreadable = record.is_some_and(|record| record.problem().is_some());
                file.begin_unit(is_unreadable, || self.progress())?;
                file.write(record, results)?;
            }
        }
        self.tally = tally;
        self.advance(unit)
    }

    fn progress(&self) -> Position {
        Position {
            units: self.units,
            units_sha256: self.digest.hex(),
            tally: self.tally.clone(),
        }
    }

    fn advance(&mut self, unit: &(impl Serialize + ?Sized)) -> Result<(), RunError> {
        let mut line = serde_json::to_vec(unit).map_err(RunError::unwritable)?;
        line.push(b'\n');
        self.digest.add(&line);
        self.units += 1;
        Ok(())
    }

    fn pass_if_done(
        &mut self,
        sink: &Sink,
        unit: &(impl Serialize + ?Sized),
    ) -> Result<bool, RunError> {
        let file = match sink {
            Sink::File(file) if self.units < self.resumed_units => file,
            _ => return Ok(false),
        };
        self.advance(unit)?;
        if self.units == self.resumed_units {
            file.check_replay(&self.progress())?;
        }
        Ok(true)
    }
}

fn fields_of(row: impl Serialize) -> Result<Map<String, Value>, RunError> {
    match serde_json::to_value(row).map_err(RunError::unwritable)? {
        Value::Object(fields) => Ok(fields),
        other => Err(RunError::unwritable(format!("{other} is not an object"))),
    }
}

impl std::fmt::Debug for Run {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Run").finish_non_exhaustive()
    }
}
