//! What the commands that read documents share: their files, their output and their report.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use generica::mine::{Passage, Report};
use generica::workbench::{Answered, Answers, Batch, Input, Request, Unit, schema};
use generica_tables::records::ReadOptions;
use indicatif::HumanCount;

use crate::common_flags::BenchArgs;
use crate::failure::{is_closed_pipe, usage};
use crate::progress::{self, Meter};
use crate::rows::OutputArgs;
use crate::terminal;

/// How many unreadable rows and files get a warning of their own.
const FAULTS_SHOWN: u64 = 20;

#[derive(clap::Args)]
#[command(
    about = None,
    long_about = None,
    mut_arg("context_column", |arg| arg.hide(true)),
    mut_arg("documents", |arg| arg.hide(true))
)]
pub struct DocumentArgs {
    /// Text, Markdown, HTML, docx, PDF, JSON Lines, Parquet or CSV files, or folders; - is standard input
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The same as a FILE
    #[arg(long, short, value_name = "FILE", hide = true)]
    input: Vec<PathBuf>,
    /// Also write a page that shows the documents with what was found in them
    #[arg(long, value_name = "FILE.html")]
    pub report: Option<PathBuf>,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    reading: ReadOptions,
    #[command(flatten)]
    models: BenchArgs,
}

/// What a command does with its rows, besides writing them.
pub trait Observer<R> {
    /// Whether it must see every row: those that an earlier run wrote, and those that nobody reads.
    fn needs_all(&self) -> bool;
    fn see(&mut self, passage: &Passage, rows: &[R]);
    /// A row for a person to read, which may be nothing.
    fn show(&self, row: &R, previous: Option<&R>) -> String;
    fn save_report(&self, path: &Path) -> Result<()>;
    /// Says how it went. `is_quiet` if the rows go down a pipe.
    fn conclude(&self, rows: u64, is_quiet: bool);
}

impl DocumentArgs {
    /// Faults in the options, the output and the input show before any model is fetched. `others` are
    /// further files that the run depends on.
    pub fn run<R: Request>(
        &self,
        request: &R,
        others: &[PathBuf],
        observer: &mut impl Observer<R::Row>,
    ) -> Result<()> {
        let bench = self.models.workbench();
        bench.check(request)?;
        let units = request.open(Input::Paths(self.paths()?), &self.reading)?;
        let files = [&units.document_files(), others].concat();
        self.check_outputs(&files)?;
        let worker = request.start(&bench)?;
        let provenance = worker.provenance().clone().settings(&self.reading);
        let mut answers = Answers::new(worker, units, R::BATCH);

        let mut seen = Count::default();
        let delivered = if self.output.is_table() {
            show(&mut answers, observer, &mut seen).map(|()| seen)
        } else {
            let layout = schema::layout(&request.fields());
            let mut job = self.output.start(&files, &provenance, layout)?;
            let skipped = if observer.needs_all() {
                Ok(())
            } else {
                job.skip_done(&mut answers)
            };
            let work = skipped.and_then(|()| {
                job.write_all(&mut answers, |answered, job| {
                    seen.observe(answered, observer, |cause| job.warn(cause));
                })
            });
            job.end(work).map(|tally| Count {
                rows: tally.rows,
                faults: tally.errors,
            })
        };
        let Count { rows, faults } = match delivered {
            Err(error) if is_closed_pipe(&error) && observer.needs_all() => {
                for batch in answers {
                    seen.observe_all(&batch?, observer);
                }
                seen
            }
            delivered => delivered?,
        };
        if let Some(path) = &self.report {
            observer.save_report(path)?;
        }
        observer.conclude(
            rows,
            self.output.path().is_none() && !self.output.is_table(),
        );
        if faults > 0 {
            let summary = format!(
                "rows or files that could not be read: {}",
                HumanCount(faults)
            );
            if self.output.is_strict() {
                bail!(summary);
            }
            progress::report_warning(&summary);
        }
        Ok(())
    }

    fn paths(&self) -> Result<Vec<PathBuf>> {
        let paths = [&self.files[..], &self.input].concat();
        if paths.is_empty() && std::io::stdin().is_terminal() {
            bail!(usage("name a file or a folder of documents"));
        }
        Ok(if paths.is_empty() {
            vec!["-".into()]
        } else {
            paths
        })
    }

    fn check_outputs(&self, inputs: &[PathBuf]) -> Result<()> {
        self.output.check(inputs)?;
        let Some(path) = &self.report else {
            return Ok(());
        };
        if self.output.path().map(std::path::absolute).transpose()?
            == Some(std::path::absolute(path)?)
        {
            bail!(usage("--report and --output name the same file"));
        }
        Ok(Report::check_path(path, inputs, self.output.may_replace())?)
    }
}

#[derive(Clone, Copy, Default)]
struct Count {
    rows: u64,
    faults: u64,
}

impl Count {
    fn observe<R>(
        &mut self,
        answered: &Answered<R>,
        observer: &mut impl Observer<R>,
        warn: impl Fn(&str),
    ) {
        self.rows += answered.rows.len() as u64;
        match &answered.unit {
            Unit::Passage(passage) => observer.see(passage, &answered.rows),
            Unit::Unreadable(cause) => {
                self.faults += 1;
                if self.faults <= FAULTS_SHOWN {
                    warn(cause);
                }
            }
            _ => {}
        }
    }

    fn observe_all<R>(&mut self, batch: &Batch<R>, observer: &mut impl Observer<R>) {
        for warning in &batch.warnings {
            progress::report_warning(warning);
        }
        for answered in &batch.answered {
            self.observe(answered, observer, progress::report_warning);
        }
    }
}

/// Shows the rows as they come.
fn show<R>(
    answers: &mut Answers<R>,
    observer: &mut impl Observer<R>,
    seen: &mut Count,
) -> Result<()> {
    let mut meter = Meter::new(true, 0);
    let mut previous = None;
    for batch in answers {
        let batch = batch?;
        let share = batch.share;
        meter.line().suspend(|| {
            seen.observe_all(&batch, observer);
            for row in batch.answered.into_iter().flat_map(|it| it.rows) {
                terminal::show(|| observer.show(&row, previous.as_ref()))?;
                previous = Some(row);
            }
            std::io::Result::Ok(())
        })?;
        meter.update(seen.rows, share, true);
    }
    Ok(())
}
