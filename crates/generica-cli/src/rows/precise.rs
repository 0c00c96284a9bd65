//! Adds the field `precision` to the answers of a command that has one precision for all rows.

use std::io::Write;

use anyhow::Result;
use generica::Outcome;
use generica::models::{Models, Precision};
use generica_tables::records::{Layout, Record};
use generica_tables::run::Provenance;
use serde::Serialize;

use super::RowCommand;

pub struct Precise<C> {
    command: C,
    precision: Precision,
}

#[derive(Serialize)]
pub struct Answer<T> {
    #[serde(flatten)]
    answer: T,
    precision: Precision,
}

impl<C: RowCommand> Precise<C> {
    /// For a command that asks its `models` for `precision`, which they may not have.
    pub fn new(command: C, models: &Models, precision: Precision) -> Self {
        let precision = models.runtime().precision(precision);
        Self { command, precision }
    }

    fn mark(&self, outcome: Outcome<C::Answer>) -> Outcome<Answer<C::Answer>> {
        let precision = self.precision;
        outcome.map(|answer| Answer { answer, precision })
    }
}

impl<C: RowCommand> RowCommand for Precise<C> {
    type Answer = Answer<C::Answer>;
    const BATCH: usize = C::BATCH;

    fn provenance(&self) -> Provenance {
        self.command.provenance()
    }

    fn layout(&self) -> Layout {
        self.command.layout().and("precision")
    }

    fn answer(&mut self, records: &[&Record]) -> Result<Vec<Outcome<Self::Answer>>> {
        let outcomes = self.command.answer(records)?.into_iter();
        Ok(outcomes.map(|outcome| self.mark(outcome)).collect())
    }

    fn table_header(&self) -> Option<String> {
        self.command.table_header()
    }

    fn table_line(&self, text: &str, answer: &Self::Answer) -> String {
        self.command.table_line(text, &answer.answer)
    }

    fn answer_live(
        &mut self,
        record: &Record,
        screen: &mut dyn Write,
    ) -> Result<Outcome<Self::Answer>> {
        let outcome = self.command.answer_live(record, screen)?;
        Ok(self.mark(outcome))
    }
}
