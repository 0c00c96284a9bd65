//! The one loop over rows: units in batches, as they arrive and as time allows.

use std::sync::mpsc::{Receiver, sync_channel};
use std::thread::JoinHandle;
use std::time::Duration;

use generica_tables::records::ReadError;
use generica_tables::run::{Run, RunError};
use serde::Serialize;

use super::input::{Unit, Units};
use super::worker::Worker;
use crate::Result;

/// How long a batch waits for its next unit.
const PATIENCE: Duration = Duration::from_millis(5);
/// These bound memory when units are huge.
const UNITS_AHEAD: usize = 32;
const BATCH_BYTES: usize = 2 << 20;

/// A unit with its results.
#[derive(Debug)]
pub struct Answered<R> {
    /// What was asked.
    pub unit: Unit,
    /// One for a row, and any number for a passage.
    pub rows: Vec<R>,
}

impl<R: Serialize> Answered<R> {
    /// Writes the results as the next unit of `run`.
    pub fn write(&self, run: &Run) -> Result<(), RunError> {
        match &self.unit {
            Unit::Unreadable(cause) => run.reject(&self.unit, cause),
            unit => run.write(unit, unit.record(), &self.rows),
        }
    }
}

/// The next units of an input, answered.
#[derive(Debug)]
#[non_exhaustive]
pub struct Batch<R> {
    /// In the input's order.
    pub answered: Vec<Answered<R>>,
    /// What reading has assumed or left out since the last batch.
    pub warnings: Vec<String>,
    /// The share of the input up to its end, if the input's length is known.
    pub share: Option<f64>,
}

enum Arrival {
    Read(Read),
    Warning(String),
}

/// A unit or a fault, and the share of the input up to its end.
type Read = (Result<Unit, ReadError>, Option<f64>);

/// Yields batches that take about two seconds. The units before a fault in the input are not lost.
///
/// It reads on another thread, so that a batch can be whatever has arrived from a slow pipe.
pub struct Answers<R> {
    worker: Worker<R>,
    most_units: usize,
    arrivals: Receiver<Arrival>,
    reading: Option<JoinHandle<()>>,
    /// A unit that did not fit in the last batch, or the fault that followed it.
    waiting: Option<Read>,
    share: Option<f64>,
    warnings: Vec<String>,
}

impl<R> Answers<R> {
    /// Starts reading, for batches of at most `most_units`.
    pub fn new(worker: Worker<R>, mut units: Units, most_units: usize) -> Self {
        let (sender, arrivals) = sync_channel(UNITS_AHEAD);
        let reading = std::thread::spawn(move || {
            loop {
                let unit = units.next();
                let is_last = !matches!(unit, Some(Ok(_)));
                let read = unit.map(|unit| Arrival::Read((unit, units.share())));
                let warnings = units.take_warnings().into_iter().map(Arrival::Warning);
                if warnings.chain(read).any(|each| sender.send(each).is_err()) || is_last {
                    break;
                }
            }
        });
        Self {
            worker,
            most_units: most_units.max(1),
            arrivals,
            reading: Some(reading),
            waiting: None,
            share: None,
            warnings: Vec::new(),
        }
    }

    /// Passes over the units that an earlier `run` did, and gives their share of the input.
    pub fn skip_done(&mut self, run: &Run) -> Result<Option<f64>, RunError> {
        for _ in 0..run.resumed_units() {
            let Some((unit, share)) = self.next_unit(None) else {
                break;
            };
            run.is_done(&unit?)?;
            self.share = share;
        }
        Ok(self.share)
    }

    fn next_batch(&mut self) -> Result<Option<Batch<R>>> {
        let units = self.gather()?;
        if units.is_empty() && self.warnings.is_empty() {
            return Ok(None);
        }
        let rows = if units.is_empty() {
            Vec::new()
        } else {
            self.worker.answer(&units)?
        };
        let answered = units.into_iter().zip(rows);
        Ok(Some(Batch {
            answered: answered
                .map(|(unit, rows)| Answered { unit, rows })
                .collect(),
            warnings: std::mem::take(&mut self.warnings),
            share: self.share,
        }))
    }

    fn gather(&mut self) -> Result<Vec<Unit>, ReadError> {
        let mut batch = Vec::new();
        let (mut work, mut bytes) = (0, 0);
        while batch.len() < self.most_units && bytes < BATCH_BYTES {
            match self.next_unit((!batch.is_empty()).then_some(PATIENCE)) {
                Some((Ok(unit), share)) if self.worker.pace().has_room(work, unit.work()) => {
                    work += unit.work();
                    bytes += unit.bytes();
                    batch.push(unit);
                    self.share = share;
                }
                Some((Err(fault), _)) if batch.is_empty() && self.warnings.is_empty() => {
                    return Err(fault);
                }
                other => {
                    self.waiting = other;
                    break;
                }
            }
        }
        Ok(batch)
    }

    fn next_unit(&mut self, patience: Option<Duration>) -> Option<Read> {
        while self.waiting.is_none() {
            let arrival = match patience {
                Some(patience) => self.arrivals.recv_timeout(patience).ok(),
                None => self.arrivals.recv().ok().or_else(|| {
                    // A reader that panicked must not pass for the end of the input.
                    let panic = self.reading.take()?.join().err()?;
                    std::panic::resume_unwind(panic)
                }),
            };
            match arrival? {
                Arrival::Read(read) => return Some(read),
                Arrival::Warning(warning) => self.warnings.push(warning),
            }
        }
        self.waiting.take()
    }
}

impl<R> Iterator for Answers<R> {
    type Item = Result<Batch<R>>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_batch().transpose()
    }
}

impl<R> std::fmt::Debug for Answers<R> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Answers").finish_non_exhaustive()
    }
}
