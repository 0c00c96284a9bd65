//! Runs a command that gives one result for each row, to a file, a pipe or the screen.

mod job;
mod output_args;
mod screen;

use std::io::IsTerminal;
use std::path::PathBuf;

use anyhow::{Result, bail};
use generica::workbench::{Answers, Input, schema};
use generica_tables::records::ReadOptions;

pub use self::job::INTERRUPTED;
use self::output_args::FILES;
pub use self::output_args::OutputArgs;
use crate::common_flags::BenchArgs;
use crate::failure::usage;
use crate::progress;
use crate::view::View;

/// The flags of the request `R`, with those of its input, output and models.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct SentenceArgs<R: clap::Args> {
    /// Sentences to work on; or give --input
    #[arg(value_name = "SENTENCE", conflicts_with = "input")]
    pub sentences: Vec<String>,
    /// Read a text, CSV, TSV, JSON, JSON Lines, Parquet or xlsx file; - is standard input
    #[arg(long, short, value_name = "FILE", help_heading = FILES)]
    input: Option<PathBuf>,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    pub reading: ReadOptions,
    #[command(flatten)]
    pub request: R,
    #[command(flatten)]
    models: BenchArgs,
}

impl<R: clap::Args + View> SentenceArgs<R> {
    pub fn run(&self) -> Result<()> {
        self.run_on(match &self.input {
            Some(path) => Input::from(&**path),
            None if !self.sentences.is_empty() => Input::Texts(self.sentences.clone()),
            None if !std::io::stdin().is_terminal() => Input::Paths(vec!["-".into()]),
            None => bail!(usage("give a sentence in quotes, or a file with --input")),
        })
    }

    /// Faults in the options, the output and the input show before any model is fetched.
    pub fn run_on(&self, input: Input) -> Result<()> {
        let request = &self.request;
        let bench = self.models.workbench();
        bench.check(request)?;
        self.output.check(&self.inputs())?;
        let units = request.open(input, &self.reading)?;
        let tally = if self.output.is_table() {
            screen::show(request, bench, units, &self.sentences)?
        } else {
            let worker = request.start(&bench)?;
            // The documents count by their content, as an input, and not by their name.
            let mut reading = self.reading.clone();
            reading.documents = None;
            let provenance = worker.provenance().clone().settings(&reading);
            let layout = schema::layout(&request.fields());
            let mut job = self.output.start(&self.inputs(), &provenance, layout)?;
            let mut answers = Answers::new(worker, units, R::BATCH);
            let work =
                (job.skip_done(&mut answers)).and_then(|()| job.write_all(&mut answers, |_, _| {}));
            job.end(work)?
        };
        if tally.rows == 0 {
            progress::report_warning("the input has no rows");
        }
        self.output.conclude(&tally)
    }

    /// The files that are read, with `-` for standard input.
    fn inputs(&self) -> Vec<PathBuf> {
        let rows = self.input.clone().unwrap_or_else(|| "-".into());
        [rows]
            .into_iter()
            .chain(self.reading.documents.clone())
            .collect()
    }
}
