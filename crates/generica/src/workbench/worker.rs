//! A request whose models are loaded.

use std::ops::Deref;
use std::time::{Duration, Instant};

use generica_tables::records::Record;
use generica_tables::run::Provenance;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::input::Unit;
use super::pace::Pace;
use crate::mine::Passage;
use crate::models::Precision;
use crate::{Outcome, Result, Status, schemas};

/// Answers batches of units with rows of the type `R`. It keeps the shared parts of its prompts
/// computed, so later batches are quicker than the first.
pub struct Worker<R> {
    provenance: Provenance,
    answer: Box<AnswerUnits<R>>,
    pace: Pace,
}

type AnswerUnits<R> = dyn FnMut(&[Unit]) -> Result<Work<R>>;

struct Work<R> {
    /// The rows of each unit.
    rows: Vec<Vec<R>>,
    /// The [work](Unit::work) of the units that took time.
    done: usize,
}

/// An answer, with the precision that gave it.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Computed<T> {
    /// The answer.
    #[serde(flatten)]
    pub value: T,
    /// The precision that gave it.
    #[schemars(schema_with = "schemas::precision")]
    pub precision: Precision,
}

impl<T> Deref for Computed<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> Computed<T> {
    pub(super) fn all(outcomes: Vec<Outcome<T>>, precision: Precision) -> Vec<Outcome<Self>> {
        let mark = |outcome: Outcome<T>| outcome.map(|value| Self { value, precision });
        outcomes.into_iter().map(mark).collect()
    }
}

impl<T> Worker<Outcome<T>> {
    /// `answer` gets the rows that could be read, and gives one outcome for each.
    pub(super) fn of_rows(
        provenance: Provenance,
        mut answer: impl FnMut(&[&Record]) -> Result<Vec<Outcome<T>>> + 'static,
    ) -> Self {
        Self::new(provenance, move |units| {
            let records = units.iter().filter_map(Unit::record);
            let readable: Vec<_> = records.filter(|it| it.problem().is_none()).collect();
            let answers = answer(&readable)?;
            assert_eq!(answers.len(), readable.len(), "one outcome for each row");
            let mut answers = answers.into_iter();
            let mut done = 0;
            let rows = units.iter().map(|unit| {
                let refusal = unit.record()?.problem().map(Outcome::error);
                let outcome = refusal.or_else(|| answers.next())?;
                // A row that is not ok costs next to nothing, and says nothing about the rest.
                if outcome.status == Status::Ok {
                    done += unit.work();
                }
                Some(vec![outcome])
            });
            let rows = rows.map(Option::unwrap_or_default).collect();
            Ok(Work { rows, done })
        })
    }
}

impl<R> Worker<R> {
    /// `answer` gets the passages that could be read, and gives the rows of each.
    pub(super) fn of_passages(
        provenance: Provenance,
        mut answer: impl FnMut(&[&Passage]) -> Result<Vec<Vec<R>>> + 'static,
    ) -> Self {
        Self::new(provenance, move |units| {
            let passages: Vec<_> = units.iter().filter_map(Unit::passage).collect();
            let mut answers = answer(&passages)?.into_iter();
            let rows = |unit: &Unit| unit.passage().and_then(|_| answers.next());
            Ok(Work {
                rows: units
                    .iter()
                    .map(rows)
                    .map(Option::unwrap_or_default)
                    .collect(),
                done: units.iter().map(Unit::work).sum(),
            })
        })
    }

    fn new(
        provenance: Provenance,
        answer: impl FnMut(&[Unit]) -> Result<Work<R>> + 'static,
    ) -> Self {
        Self {
            provenance,
            answer: Box::new(answer),
            pace: Pace::default(),
        }
    }

    /// Every model and setting that its answers depend on.
    pub fn provenance(&self) -> &Provenance {
        &self.provenance
    }

    /// The same worker, with a [pace](Self::pace) that aims at batches of this `length`.
    #[must_use]
    pub fn with_batches_of(mut self, length: Duration) -> Self {
        self.pace = Pace::aiming_at(length);
        self
    }

    /// How much fits in its next batch.
    pub fn pace(&self) -> &Pace {
        &self.pace
    }

    /// The rows of each unit. They never depend on what else is in the batch.
    pub fn answer(&mut self, units: &[Unit]) -> Result<Vec<Vec<R>>> {
        let start = Instant::now();
        let work = (self.answer)(units)?;
        self.pace.record(work.done, start.elapsed());
        Ok(work.rows)
    }

    pub(super) fn into_json(mut self) -> Worker<Value>
    where
        R: Serialize + 'static,
    {
        Worker::new(self.provenance, move |units| {
            let Work { rows, done } = (self.answer)(units)?;
            let as_json = |rows: Vec<R>| rows.iter().map(|row| serde_json::json!(row)).collect();
            let rows = rows.into_iter().map(as_json).collect();
            Ok(Work { rows, done })
        })
    }
}

impl<R> std::fmt::Debug for Worker<R> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Worker").finish_non_exhaustive()
    }
}
