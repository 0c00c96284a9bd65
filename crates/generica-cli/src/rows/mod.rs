//! The loop of every sentence command: read rows, answer them in batches, write one result for each.

mod job;
mod output_args;
mod screen;

use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use generica::Outcome;
use generica::records::{Layout, ReadOptions, Reader, Record};
use generica::run::{Batches, Provenance};
use serde::Serialize;

pub use self::job::{INTERRUPTED, Job};
pub use self::output_args::OutputArgs;
use crate::{Usage, progress};

/// Where rows come from and results go.
#[derive(clap::Args)]
#[command(about = None)]
pub struct RowArgs {
    /// Sentences to work on; or give --input
    #[arg(value_name = "SENTENCE", conflicts_with = "input")]
    pub sentences: Vec<String>,
    /// Read a text, CSV, TSV, JSON, JSON Lines, Parquet or xlsx file; - is standard input
    #[arg(long, short, value_name = "FILE", help_heading = FILES)]
    pub input: Option<PathBuf>,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    reading: ReadOptions,
}

const FILES: &str = "Input and output";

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

impl RowArgs {
    /// How to read rows that must fill the `required` columns. Also checks the output.
    pub fn read_options(&self, required: &[&str]) -> Result<ReadOptions> {
        self.output.check(&self.inputs())?;
        Ok(ReadOptions {
            required: required.iter().map(ToString::to_string).collect(),
            ..self.reading.clone()
        })
    }

    /// Opens the input, whose rows must fill the `required` columns, or else a sentence column. Faults
    /// in the input or the output show here, before any model is fetched.
    pub fn open(&self, required: &[&str]) -> Result<Reader> {
        let options = self.read_options(required)?;
        let stdin = || Reader::new(std::io::stdin(), "standard input", &options);
        Ok(match self.input.as_deref() {
            Some(path) if path == Path::new("-") => stdin()?,
            Some(path) => Reader::open(path, &options)?,
            None if !self.sentences.is_empty() => {
                Reader::from_sentences(&self.sentences, &options)?
            }
            None if !std::io::stdin().is_terminal() => stdin()?,
            None => bail!(Usage(
                "give a sentence in quotes, or a file with --input".into()
            )),
        })
    }

    /// The files that are read, with `-` for standard input.
    fn inputs(&self) -> Vec<PathBuf> {
        let rows = self.input.clone().unwrap_or_else(|| "-".into());
        Vec::from_iter([rows].into_iter().chain(self.reading.documents.clone()))
    }

    /// Answers every row of `reader`.
    pub fn run<C: RowCommand>(&self, reader: Reader, command: &mut C) -> Result<()> {
        let tally = if self.output.is_table() {
            match command.table_header().filter(|_| self.sentences.is_empty()) {
                Some(header) => screen::show_table(reader, command, &header)?,
                None => screen::show_cards(reader, command)?,
            }
        } else {
            // The documents count by their content, as an input, and not by their name.
            let reading = ReadOptions {
                documents: None,
                ..self.reading.clone()
            };
            let provenance = command.provenance().settings(&reading);
            let mut job = (self.output).start(&self.inputs(), &provenance, command.layout())?;
            let work = write_rows(reader, command, &mut job);
            job.end(work)?
        };
        if tally.rows == 0 {
            progress::report_warning("the input has no rows");
        }
        self.output.conclude(&tally)
    }
}

fn write_rows<C: RowCommand>(reader: Reader, command: &mut C, job: &mut Job) -> Result<()> {
    let mut batches = Batches::new(reader, C::BATCH);
    batches.skip_done(job.run())?;
    loop {
        job.advance(batches.share())?;
        let batch = batches.answer_next(|records| command.answer(records));
        (batches.take_warnings().iter()).for_each(|warning| job.warn(warning));
        let Some(batch) = batch? else {
            return Ok(());
        };
        for (record, outcome) in batch {
            job.run()
                .write(record.columns(), Some(&record), [outcome])?;
        }
    }
}
