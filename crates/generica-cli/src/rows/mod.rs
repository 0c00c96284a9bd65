//! The loop of every sentence command: read rows, answer them in batches, write one result for each.

mod command;
mod job;
mod output_args;
mod precise;
mod screen;

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use generica::workbench::Batches;
use generica_tables::records::{ReadOptions, Reader};

pub use self::command::{RowCommand, Setup, Work};
pub use self::job::{INTERRUPTED, Job};
pub use self::output_args::OutputArgs;
pub use self::precise::Precise;
use crate::host::Host;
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

/// The flags of a sentence command that has no special way with its arguments.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct SentenceArgs<S: clap::Args> {
    #[command(flatten)]
    rows: RowArgs,
    #[command(flatten)]
    setup: S,
}

impl<S: clap::Args + Setup> SentenceArgs<S> {
    pub fn run(&self) -> Result<()> {
        self.rows.answer(&self.setup)
    }
}

const FILES: &str = "Input and output";

impl RowArgs {
    /// How to read rows that must fill the `required` columns. Also checks the output.
    pub fn read_options(&self, required: &[&str]) -> Result<ReadOptions> {
        self.output.check(&self.inputs())?;
        Ok(self.reading.clone().requiring(required))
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

    /// Runs a command on these rows.
    pub fn answer(&self, setup: &impl Setup) -> Result<()> {
        setup.check()?;
        self.answer_from(self.open(&setup.required())?, setup)
    }

    /// Runs a command on the rows of `reader`.
    pub fn answer_from(&self, reader: Reader, setup: &impl Setup) -> Result<()> {
        struct Answering<'a>(&'a RowArgs, Reader);
        impl Work for Answering<'_> {
            fn run<C: RowCommand>(self, command: &mut C) -> Result<()> {
                self.0.run(self.1, command)
            }
        }
        setup.start(&Host::default(), Answering(self, reader))
    }

    fn run<C: RowCommand>(&self, reader: Reader, command: &mut C) -> Result<()> {
        let tally = if self.output.is_table() {
            match command.table_header().filter(|_| self.sentences.is_empty()) {
                Some(header) => screen::show_table(reader, command, &header)?,
                None => screen::show_cards(reader, command)?,
            }
        } else {
            // The documents count by their content, as an input, and not by their name.
            let mut reading = self.reading.clone();
            reading.documents = None;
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
