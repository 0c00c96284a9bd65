//! The loop of every sentence command: read rows, answer them in batches, write one result for each.

use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, sync_channel};

use anyhow::{Result, bail};
use generica::records::{
    InputFormat, Layout, OutputFormat, ReadError, ReadOptions, Reader, Record, Writer,
};
use generica::{Outcome, Status};
use serde::Serialize;

use crate::{Usage, progress, view};

/// Where rows come from and results go.
#[derive(clap::Args)]
#[command(about = None)]
pub struct RowArgs {
    /// Sentences to work on; or give --input
    #[arg(value_name = "SENTENCE", conflicts_with = "input")]
    pub sentences: Vec<String>,
    /// Read a text, CSV, TSV, JSON or JSON Lines file; - is standard input
    #[arg(long, short, value_name = "FILE", help_heading = FILES)]
    pub input: Option<PathBuf>,
    /// Write to a file, in the format of its extension
    #[arg(long, short, value_name = "FILE", help_heading = FILES)]
    output: Option<PathBuf>,
    /// table, jsonl, json, csv or tsv (default: a table on a terminal, else jsonl)
    #[arg(long, help_heading = FILES, value_parser = parse_format)]
    format: Option<Format>,
    /// The column that holds the sentence
    #[arg(long, value_name = "NAME", help_heading = FILES)]
    text_column: Option<String>,
    /// text, csv, tsv or jsonl (default: detected)
    #[arg(long, value_name = "FORMAT", help_heading = FILES)]
    input_format: Option<InputFormat>,
    /// The input's encoding, such as windows-1252 (default: detected)
    #[arg(long, help_heading = FILES)]
    encoding: Option<String>,
    /// Replace the output file if it exists
    #[arg(long, help_heading = FILES)]
    force: bool,
    /// Exit with status 1 if any row is not ok
    #[arg(long, help_heading = FILES)]
    strict: bool,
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
                    drop(OutputFormat::of_file(path).map_err(|error| Usage(error.to_string()))?)
                }
            }
        }
        let mut options = ReadOptions::default();
        options.format = self.input_format;
        options.encoding = self.encoding.clone();
        options.text_column = self.text_column.clone();
        options.required = required.iter().map(ToString::to_string).collect();
        Ok(options)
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

enum Read {
    Row(Result<Record, ReadError>),
    Warning(String),
}

/// Reads on another thread, so that a batch can be whatever has arrived when the input is a slow pipe.
fn read_ahead(mut reader: Reader, rows: usize) -> Receiver<Read> {
    let (sender, receiver) = sync_channel(rows);
    std::thread::spawn(move || {
        loop {
            let row = reader.next();
            let is_last = !matches!(row, Some(Ok(_)));
            let mut news = reader
                .take_warnings()
                .into_iter()
                .map(Read::Warning)
                .chain(row.map(Read::Row));
            if news.any(|each| sender.send(each).is_err()) || is_last {
                break;
            }
        }
    });
    receiver
}

/// Hands over every row, at most `size` at a time. The rows before a fault in the input are not lost.
fn for_each_batch(
    rows: &Receiver<Read>,
    size: usize,
    mut handle: impl FnMut(&[Record]) -> Result<()>,
) -> Result<()> {
    const PATIENCE: std::time::Duration = std::time::Duration::from_millis(5);
    while let Ok(first) = rows.recv() {
        let (mut batch, mut fault) = (Vec::new(), None);
        for read in [first]
            .into_iter()
            .chain(std::iter::from_fn(|| rows.recv_timeout(PATIENCE).ok()))
            .take(size)
        {
            match read {
                Read::Row(Ok(record)) => batch.push(record),
                Read::Row(Err(error)) => fault = Some(error),
                Read::Warning(warning) => progress::report_warning(&warning),
            }
        }
        if !batch.is_empty() {
            handle(&batch)?;
        }
        fault.map_or(Ok(()), Err)?;
    }
    Ok(())
}

fn answer_batch<C: RowCommand>(
    command: &mut C,
    batch: &[Record],
    tally: &mut Tally,
) -> Result<Vec<Outcome<C::Answer>>> {
    let readable: Vec<_> = batch
        .iter()
        .filter(|record| record.problem().is_none())
        .collect();
    let mut answers = command.answer(&readable)?.into_iter();
    let outcome = |record: &Record| {
        record
            .problem()
            .map(Outcome::error)
            .or_else(|| answers.next())
    };
    let outcomes: Vec<_> = batch.iter().filter_map(outcome).collect();
    assert_eq!(
        outcomes.len(),
        batch.len(),
        "a command gives one outcome for each row"
    );
    batch
        .iter()
        .zip(&outcomes)
        .for_each(|(record, outcome)| tally.count(record, outcome));
    Ok(outcomes)
}

fn write_data<C: RowCommand>(
    rows: &Receiver<Read>,
    command: &mut C,
    mut writer: Writer,
    tally: &mut Tally,
    show_count: bool,
) -> Result<()> {
    let counter = if show_count {
        progress::row_counter()
    } else {
        indicatif::ProgressBar::hidden()
    };
    let ended = for_each_batch(rows, C::BATCH, |batch| {
        for (record, outcome) in batch.iter().zip(answer_batch(command, batch, tally)?) {
            writer.write(
                record,
                serde_json::from_value(serde_json::to_value(outcome)?)?,
            )?;
        }
        counter.inc(batch.len() as u64);
        Ok(counter.suspend(|| writer.flush())?)
    });
    // Close the output even after a failure, so that what it holds is well formed.
    let finished = writer.finish();
    ended.and(finished.map_err(Into::into))
}

fn write_table<C: RowCommand>(
    rows: &Receiver<Read>,
    command: &mut C,
    header: &str,
    tally: &mut Tally,
) -> Result<()> {
    let mut screen = std::io::stdout();
    writeln!(screen, "{}", console::style(header).bold())?;
    for_each_batch(rows, C::BATCH, |batch| {
        for (record, outcome) in batch.iter().zip(answer_batch(command, batch, tally)?) {
            let line = outcome
                .answer
                .as_ref()
                .map(|answer| command.table_line(record.text(), answer));
            writeln!(
                screen,
                "{}",
                line.unwrap_or_else(|| view::sentence_cell(record.text()))
                    .trim_end()
            )?;
            write!(screen, "{}", view::remarks(&outcome))?;
        }
        Ok(())
    })
}

fn write_cards<C: RowCommand>(
    rows: &Receiver<Read>,
    command: &mut C,
    tally: &mut Tally,
) -> Result<()> {
    let mut screen = std::io::stdout();
    for_each_batch(rows, 1, |batch| {
        for record in batch {
            write!(
                screen,
                "{}{}",
                if tally.rows > 0 { "\n" } else { "" },
                view::title(record.text())
            )?;
            let outcome = match record.problem() {
                Some(problem) => Outcome::error(problem),
                None => command.answer_live(record, &mut screen)?,
            };
            let remarks = view::remarks(&outcome);
            write!(
                screen,
                "{}{remarks}",
                if outcome.answer.is_some() && !remarks.is_empty() {
                    "\n"
                } else {
                    ""
                }
            )?;
            tally.count(record, &outcome);
        }
        Ok(())
    })
}

#[derive(Default)]
struct Tally {
    rows: u64,
    skipped: u64,
    errors: u64,
    first_fault: Option<String>,
}

impl Tally {
    fn count<T>(&mut self, record: &Record, outcome: &Outcome<T>) {
        self.rows += 1;
        self.skipped += u64::from(outcome.status == Status::Skipped);
        self.errors += u64::from(outcome.status == Status::Error);
        if let (None, Some(reason)) = (&self.first_fault, &outcome.reason) {
            self.first_fault = record.problem().or_else(|| {
                Some(format!(
                    "{}, row {}: {reason}",
                    record.source(),
                    record.row()
                ))
            });
        }
    }

    fn conclude(self, strict: bool) -> Result<()> {
        let Self {
            rows,
            skipped,
            errors,
            first_fault,
        } = self;
        let Some(first) = first_fault else {
            if rows == 0 {
                progress::report_warning("the input has no rows");
            }
            return Ok(());
        };
        let summary = format!(
            "{} of {rows} rows not ok ({skipped} skipped, {errors} in error); the first: {first}",
            skipped + errors
        );
        if strict {
            bail!(summary);
        }
        progress::report_warning(&summary);
        Ok(())
    }
}
