//! What every command is, whichever front end calls it.

use generica_tables::records::{ReadOptions, Record};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::answers::Answers;
use super::bench::Workbench;
use super::input::{Input, Unit, Units};
use super::resources::Resources;
use super::schema::{self, Field};
use super::worker::Worker;
use crate::models::Role;
use crate::{Result, Sentence};

/// How long a unit takes. A server never puts slow units of different requests in one batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Cost {
    /// No model is needed.
    Instant,
    /// A pass or a few of a model.
    Quick,
    /// Seconds.
    Slow,
}

/// A command with its options. Its doc comment is the command's summary, and those of its fields
/// are their help. It is not for implementing outside this crate.
pub trait Request: Clone + DeserializeOwned + JsonSchema + Send + Sync + 'static {
    /// The command's name.
    const NAME: &'static str;
    /// The jobs of the models that it may load, which decide the [`Resources`] that it has a use for.
    const ROLES: &'static [Role];
    /// How long a unit takes.
    const COST: Cost;
    /// The most units to answer at once.
    const BATCH: usize;

    /// One result.
    type Row: Serialize + JsonSchema + 'static;

    /// Refuses what makes no sense, before any row is read or model fetched.
    fn check(&self, resources: &Resources) -> Result<()>;

    /// Fetches and loads the models.
    fn start(&self, bench: &Workbench) -> Result<Worker<Self::Row>>;

    /// Opens `input`: by default, as rows that have a sentence.
    fn open(&self, input: Input, reading: &ReadOptions) -> Result<Units> {
        Ok(Units::of_rows(input.into_reader(reading)?))
    }

    /// [`Self::COST`], unless its options make it dearer.
    fn cost(&self) -> Cost {
        Self::COST
    }

    /// All that it reads of a row: by default, its [`Sentence`]. A server gives rows that agree in
    /// this the same answer.
    fn reads(&self, record: &Record) -> Value {
        json!(Sentence::from(record))
    }

    /// The fields that its results may have.
    fn fields(&self) -> Vec<Field> {
        schema::fields(&schema::of_results::<Self::Row>())
    }
}

impl Workbench {
    /// Every result of `request` on `input`. For a long input, [`Answers`] gives them as they come.
    ///
    /// ```
    /// use generica::workbench::{Mine, Parse, Workbench};
    ///
    /// let bench = Workbench::default();
    /// let found = bench.run(&Mine::default(), "We went out. Most owls hunt at night.")?;
    /// let parts = bench.run(&Parse::default(), &*found[0].sentence.text)?;
    /// assert_eq!(parts[0].answer.as_ref().unwrap().concept, "owls");
    /// # Ok::<(), generica::Error>(())
    /// ```
    pub fn run<R: Request>(&self, request: &R, input: impl Into<Input>) -> Result<Vec<R::Row>> {
        self.check(request)?;
        let units = request.open(input.into(), &self.reading(ReadOptions::default()))?;
        let mut rows = Vec::new();
        for batch in Answers::new(request.start(self)?, units, R::BATCH) {
            let batch = batch?;
            batch.warnings.iter().for_each(|it| (self.on_warning)(it));
            for answered in batch.answered {
                if let Unit::Unreadable(cause) = &answered.unit {
                    (self.on_warning)(cause);
                }
                rows.extend(answered.rows);
            }
        }
        Ok(rows)
    }

    /// Refuses a `request` that makes no sense on this workbench, without loading anything.
    pub fn check(&self, request: &impl Request) -> Result<()> {
        self.resources().hardware.server.check()?;
        request.check(self.resources())
    }

    /// `options`, with the workbench's file of documents.
    pub(super) fn reading(&self, mut options: ReadOptions) -> ReadOptions {
        options.documents = options.documents.or(self.resources().documents.clone());
        options
    }
}
