//! The flags that say where results go.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use generica_tables::records::{Layout, OutputFormat, WriteError, Writer};
use generica_tables::run::{Destination, IfExists, Provenance, Run, RunError, Tally};

use super::job::Job;
use crate::failure::usage;
use crate::{progress, terminal};

pub(super) const FILES: &str = "Input and output";

/// Where results go. A command calls [`check`](Self::check) before it loads models,
/// [`start`](Self::start) after, and [`conclude`](Self::conclude) with the tally of its [`Job`].
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct OutputArgs {
    /// Write to a .csv, .tsv, .jsonl, .json, .parquet or .xlsx file; add .gz or .zst to compress text
    #[arg(long, short, value_name = "FILE", help_heading = FILES)]
    output: Option<PathBuf>,
    /// table, jsonl, json, csv, tsv, parquet or xlsx (default: a table on a terminal, else jsonl)
    #[arg(long, help_heading = FILES, value_parser = parse_format)]
    format: Option<Format>,
    /// Replace the output file if it exists
    #[arg(long, help_heading = FILES)]
    force: bool,
    /// Finish an interrupted run on the output file, or start one if there is none
    #[arg(long, help_heading = FILES)]
    resume: bool,
    /// Exit with status 1 if any row is not ok
    #[arg(long, help_heading = FILES)]
    strict: bool,
}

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

impl OutputArgs {
    /// The output file; `None` for standard output.
    pub fn path(&self) -> Option<&Path> {
        self.output.as_deref().filter(|&path| path != "-")
    }

    /// Whether results are shown to a person, which the command does itself, with no [`Job`].
    pub fn is_table(&self) -> bool {
        match self.format {
            Some(format) => matches!(format, Format::Table),
            None => self.path().is_none() && terminal::is_watched(),
        }
    }

    /// Whether a file that a command writes beside its output may replace an earlier one.
    pub fn may_replace(&self) -> bool {
        self.force
    }

    pub fn is_strict(&self) -> bool {
        self.strict
    }

    fn data_format(&self) -> Option<OutputFormat> {
        match self.format? {
            Format::Table => None,
            Format::Data(format) => Some(format),
        }
    }

    /// Finds what can be wrong with the output before any work is done. `inputs` are the files that
    /// the run reads, with `-` for standard input.
    pub fn check(&self, inputs: &[PathBuf]) -> Result<()> {
        self.claim(inputs).map(drop)
    }

    fn claim(&self, inputs: &[PathBuf]) -> Result<Option<Destination>> {
        let usage = |message: &str| Err(usage(message));
        let is_binary = self.data_format().is_some_and(OutputFormat::is_binary);
        let path = match self.path() {
            Some(_) if self.is_table() => {
                return usage(
                    "a table is for the terminal; give -o a .csv, .tsv, .jsonl, .json, .parquet or .xlsx file",
                );
            }
            Some(path) => path,
            None if self.resume => return usage("--resume needs the output file; name it with -o"),
            None if is_binary && terminal::is_watched() => {
                return usage("Parquet and xlsx are not for a terminal; name a file with -o");
            }
            None => return Ok(None),
        };
        let if_exists = match (self.resume, self.force) {
            (false, false) => IfExists::Refuse,
            (false, true) => IfExists::Replace,
            (true, false) => IfExists::Resume,
            (true, true) => IfExists::ResumeOrReplace,
        };
        match Destination::claim(path, self.data_format(), if_exists, inputs) {
            Err(RunError::Write(
                error @ (WriteError::UnknownExtension(_)
                | WriteError::Unsupported(_)
                | WriteError::MisleadingName(_)
                | WriteError::CompressedParquet(_)),
            )) => usage(&error.to_string()),
            destination => Ok(Some(destination?)),
        }
    }

    /// Starts or resumes writing results as data.
    pub fn start(
        &self,
        inputs: &[PathBuf],
        provenance: &Provenance,
        layout: Layout,
    ) -> Result<Job> {
        let run = match self.claim(inputs)? {
            Some(destination) => {
                let _activity = progress::activity("Taking the digest of the input");
                destination.start(provenance, layout)?
            }
            None => {
                let format = self.data_format().unwrap_or(OutputFormat::JsonLines);
                Run::from(Writer::new(
                    terminal::output(),
                    "standard output",
                    format,
                    layout,
                ))
            }
        };
        Ok(Job::new(run, self.path()))
    }

    /// Reports the rows that are not ok, which under `--strict` is a failure.
    pub fn conclude(&self, tally: &Tally) -> Result<()> {
        let Some(first) = &tally.first_fault else {
            return Ok(());
        };
        let skipped = tally.skipped;
        let errors = tally.errors;
        let summary = format!(
            "{} of {} rows not ok ({skipped} skipped, {errors} in error); the first: {first}",
            skipped + errors,
            tally.rows
        );
        if self.strict {
            bail!(summary);
        }
        progress::report_warning(&summary);
        Ok(())
    }
}
