//! Rows in batches, as they arrive and as time allows.

use std::sync::mpsc::{Receiver, sync_channel};
use std::thread::JoinHandle;
use std::time::Duration;

use super::pace::Pace;
use crate::Outcome;
use generica_tables::records::{ReadError, Reader, Record};
use generica_tables::run::{Run, RunError};

/// How long a batch waits for its next row.
const PATIENCE: Duration = Duration::from_millis(5);
/// These bound memory when rows are huge.
const ROWS_AHEAD: usize = 32;
const BATCH_BYTES: usize = 16 << 20;

enum Arrival {
    Row(Read),
    Warning(String),
}

/// A row or a fault, and the share of the input up to its end.
type Read = (Result<Record, ReadError>, Option<f64>);

/// Answers the rows of a [`Reader`] in batches that take about two seconds. An answer must
/// therefore not depend on what else is in its batch.
///
/// It reads on another thread, so that a batch can be whatever has arrived from a slow pipe.
pub struct Batches {
    arrivals: Receiver<Arrival>,
    reading: Option<JoinHandle<()>>,
    /// A row that did not fit in the last batch, or the fault that followed it.
    waiting: Option<Read>,
    share: Option<f64>,
    warnings: Vec<String>,
    most_rows: usize,
    pace: Pace,
}

impl Batches {
    /// Starts reading, for batches of at most `most_rows`.
    pub fn new(mut reader: Reader, most_rows: usize) -> Self {
        let (sender, arrivals) = sync_channel(ROWS_AHEAD);
        let progress = reader.progress();
        let reading = std::thread::spawn(move || {
            loop {
                let row = reader.next();
                let is_last = !matches!(row, Some(Ok(_)));
                let warnings = reader.take_warnings().into_iter().map(Arrival::Warning);
                let mut news = warnings.chain(row.map(|row| Arrival::Row((row, progress.share()))));
                if news.any(|each| sender.send(each).is_err()) || is_last {
                    break;
                }
            }
        });
        Self {
            arrivals,
            reading: Some(reading),
            waiting: None,
            share: None,
            warnings: Vec::new(),
            most_rows,
            pace: Pace::default(),
        }
    }

    /// What the reader has assumed or left out since the last call.
    pub fn take_warnings(&mut self) -> Vec<String> {
        std::mem::take(&mut self.warnings)
    }

    /// The share of the input that is answered or passed over, if its length is known.
    pub fn share(&self) -> Option<f64> {
        self.share
    }

    /// Passes over the rows that an earlier run did. A row's unit is its [`Record::columns`].
    pub fn skip_done(&mut self, run: &Run) -> Result<(), RunError> {
        for _ in 0..run.resumed_units() {
            let Some((record, share)) = self.next_row(None) else {
                break;
            };
            run.is_done(record?.columns())?;
            self.share = share;
        }
        Ok(())
    }

    /// The next rows and their outcomes, or `None` at the end. `answer` gets the rows that could be
    /// read, and gives one outcome for each. The rows before a fault in the input are not lost.
    #[allow(clippy::type_complexity, reason = "an alias would only hide it")]
    pub fn answer_next<T, E: From<ReadError>>(
        &mut self,
        answer: impl FnOnce(&[&Record]) -> Result<Vec<Outcome<T>>, E>,
    ) -> Result<Option<Vec<(Record, Outcome<T>)>>, E> {
        let batch = self.gather()?;
        if batch.is_empty() {
            return Ok(None);
        }
        let outcomes = self.pace.answer(batch.iter(), answer)?;
        Ok(Some(batch.into_iter().zip(outcomes).collect()))
    }

    fn gather(&mut self) -> Result<Vec<Record>, ReadError> {
        let (mut batch, mut total_work, mut bytes) = (Vec::new(), 0, 0);
        while batch.len() < self.most_rows.max(1) && bytes < BATCH_BYTES {
            match self.next_row((!batch.is_empty()).then_some(PATIENCE)) {
                Some((Ok(record), share))
                    if self.pace.has_room(total_work, Pace::work(&record)) =>
                {
                    total_work += Pace::work(&record);
                    let cells = record.columns().values();
                    bytes += cells.map(size).sum::<usize>();
                    batch.push(record);
                    self.share = share;
                }
                Some((Err(fault), _)) if batch.is_empty() => return Err(fault),
                other => {
                    self.waiting = other;
                    break;
                }
            }
        }
        Ok(batch)
    }

    fn next_row(&mut self, patience: Option<Duration>) -> Option<Read> {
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
                Arrival::Row(row) => return Some(row),
                Arrival::Warning(warning) => self.warnings.push(warning),
            }
        }
        self.waiting.take()
    }
}

/// Roughly the memory that a cell takes.
fn size(cell: &serde_json::Value) -> usize {
    use serde_json::Value;
    size_of::<Value>()
        + match cell {
            Value::String(text) => text.len(),
            Value::Array(items) => items.iter().map(size).sum(),
            Value::Object(fields) => fields.values().map(size).sum(),
            _ => 0,
        }
}

impl std::fmt::Debug for Batches {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Batches").finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use generica_tables::records::ReadOptions;

    use super::*;

    #[test]
    fn batches_start_small_keep_the_order_and_hold_back_bad_rows() {
        let mut rng = fastrand::Rng::with_seed(3);
        let is_sound = Vec::from_iter((0..200).map(|row| row == 0 || rng.u8(..10) > 0));
        let line = |&is_sound: &bool| {
            if is_sound {
                "{\"text\": \"Owls fly\"}\n"
            } else {
                "{\"text\": \"\"}\n"
            }
        };
        let lines = std::io::Cursor::new(String::from_iter(is_sound.iter().map(line)));
        let reader = Reader::new(lines, "in.jsonl", &ReadOptions::default());
        let mut batches = Batches::new(reader.unwrap(), 16);
        let answer = |records: &[&Record]| {
            let row = |record: &&Record| Outcome::ok(record.row(), Vec::new());
            Ok::<_, ReadError>(records.iter().map(row).collect())
        };
        let batches = Vec::from_iter(std::iter::from_fn(|| batches.answer_next(answer).unwrap()));
        assert!(batches[0].len() == 1 && batches.iter().all(|batch| batch.len() <= 16));
        let answers = batches
            .concat()
            .into_iter()
            .map(|(_, outcome)| outcome.answer);
        assert!(
            answers.eq((1..)
                .zip(is_sound)
                .map(|(row, is_sound)| is_sound.then_some(row)))
        );
    }
}
