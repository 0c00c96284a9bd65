//! The loop of every sentence command: read rows, answer them in batches, write one result for each.

mod batches;
mod output;
mod tally;

use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use generica::Outcome;
use generica::records::{Layout, OutputFormat, ReadOptions, Reader, Record, Writer};
use serde::Serialize;

use self::batches::read_ahead;
use self::output::{write_cards, write_data, write_table};
use self::tally::Tally;
use crate::Usage;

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
    /// Write to a file, in the format of its extension
    #[arg(long, short, value_name = "FILE", help_heading = FILES)]
    output: Option<PathBuf>,
    /// table, jsonl, json, csv or tsv (default: a table on a terminal, else jsonl)
    #[arg(long, help_heading = FILES, value_parser = parse_format)]
    format: Option<Format>,
    /// Replace the output file if it exists
    #[arg(long, help_heading = FILES)]
    force: bool,
    /// Exit with status 1 if any row is not ok
    #[arg(long, help_heading = FILES)]
    strict: bool,
    #[command(flatten)]
    reading: ReadOptions,
}

const FILES: &str = "Input and output";

#[derive(Clone, Copy)]
enum Format {
    Table,
    Data(OutputFormat),
}

fn parse_format(name: &str) -> Result<Format> {
    Ok(if name.eq_ignore_ascii_case("table") {
        Format::Table
    } else {
        Format::Data(name.parse()?)
    })
}

/// A command that gives one answer for each row.
pub trait RowCommand {
    type Answer: Serialize;
    /// The most rows to answer at once.
    const BATCH: usize;

    /// The fields that answers may have.
    fn layout(&self) -> Layout;
    /// One outcome for each record.
    fn answer(&mut self, records: &[&Record]) -> Result<Vec<Outcome<Self::Answer>>>;
    /// One answer in full, for a person to read below its sentence.
    fn card(&self, answer: &Self::Answer) -> String;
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
    /// How to read rows that must fill the `required` columns. Also checks the output's name.
    pub fn read_options(&self, required: &[&str]) -> Result<ReadOptions> {
        if let Some(path) = &self.output {
            match self.format {
                Some(Format::Table) => bail!(Usage(
                    "a table is for the terminal; give -o a .csv, .tsv, .jsonl or .json file"
                        .into()
                )),
                Some(Format::Data(_)) => {}
                None => {
                    OutputFormat::of_file(path).map_err(|error| Usage(error.to_string()))?;
                }
            }
        }
        Ok(ReadOptions {
            required: required.iter().map(ToString::to_string).collect(),
            ..self.reading.clone()
        })
    }

    /// Opens the input, whose rows must fill the `required` columns, or else a sentence column. Faults
    /// in the input or the output's name show here, before any model is fetched.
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

    /// Answers every row of `reader`.
    pub fn run<C: RowCommand>(&self, reader: Reader, command: &mut C) -> Result<()> {
        let default = if std::io::stdout().is_terminal() {
            Format::Table
        } else {
            Format::Data(OutputFormat::JsonLines)
        };
        let rows = read_ahead(reader, C::BATCH);
        let mut tally = Tally::default();
        match (&self.output, self.format.unwrap_or(default)) {
            (Some(path), _) => {
                let format = if let Some(Format::Data(format)) = self.format {
                    Some(format)
                } else {
                    None
                };
                let inputs = Vec::from_iter(self.input.as_deref());
                write_data(
                    &rows,
                    command,
                    Writer::create(path, format, command.layout(), &inputs, self.force)?,
                    &mut tally,
                    true,
                )?;
            }
            (None, Format::Data(format)) => {
                let writer = Writer::new(
                    std::io::stdout(),
                    "standard output",
                    format,
                    command.layout(),
                );
                write_data(
                    &rows,
                    command,
                    writer,
                    &mut tally,
                    !std::io::stdout().is_terminal(),
                )?;
            }
            (None, Format::Table) => {
                match command.table_header().filter(|_| self.sentences.is_empty()) {
                    Some(header) => write_table(&rows, command, &header, &mut tally)?,
                    None => write_cards(&rows, command, &mut tally)?,
                }
            }
        }
        tally.conclude(self.strict)
    }
}
