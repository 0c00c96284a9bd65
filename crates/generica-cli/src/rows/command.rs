//! What a sentence command is, apart from where its rows come from and its results go.

use std::io::Write;

use anyhow::Result;
use generica::Outcome;
use generica_tables::records::{Layout, Record};
use generica_tables::run::Provenance;
use serde::Serialize;

use crate::host::Host;

/// The flags of a sentence command, without those of its input and output.
pub trait Setup {
    /// Refuses what makes no sense, before any row is read.
    fn check(&self) -> Result<()> {
        Ok(())
    }
    /// The columns that every row must fill; if there are none, the sentence's.
    fn required(&self) -> Vec<&str> {
        Vec::new()
    }
    /// Loads the models, and lends the command to `work`.
    fn start(&self, host: &Host, work: impl Work) -> Result<()>;
}

/// Something to do with a command that is ready.
pub trait Work {
    fn run<C: RowCommand>(self, command: &mut C) -> Result<()>;
}

/// A command that gives one answer for each row.
pub trait RowCommand {
    type Answer: Serialize;
    /// The most rows to answer at once. Batches are sized by time, so no answer may depend on them.
    const BATCH: usize;

    /// The command's name, and every model and setting that its answers depend on.
    fn provenance(&self) -> Provenance;
    /// The fields that answers may have.
    fn layout(&self) -> Layout;
    /// One outcome for each record.
    fn answer(&mut self, records: &[&Record]) -> Result<Vec<Outcome<Self::Answer>>>;
    /// One answer in full, for a person to read below its sentence. Only the default
    /// [`Self::answer_live`] calls it.
    fn card(&self, _answer: &Self::Answer) -> String {
        String::new()
    }
    /// The header of a table with one line for each row, if answers fit on a line.
    fn table_header(&self) -> Option<String> {
        None
    }
    /// One answer under [`Self::table_header`].
    fn table_line(&self, _text: &str, _answer: &Self::Answer) -> String {
        String::new()
    }
    /// Answers one record for a person who is watching; a slow command shows each part as it comes.
    fn answer_live(
        &mut self,
        record: &Record,
        screen: &mut dyn Write,
    ) -> Result<Outcome<Self::Answer>> {
        let outcome = self.answer(&[record])?.remove(0);
        write!(
            screen,
            "{}",
            outcome
                .answer
                .as_ref()
                .map(|answer| self.card(answer))
                .unwrap_or_default()
        )?;
        Ok(outcome)
    }
}
