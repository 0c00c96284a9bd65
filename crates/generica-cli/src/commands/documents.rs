//! What the commands that read documents share: their files, their output and their report.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use generica::mine::{Passage, Report};
use generica::workbench::{Answered, Answers, Input, Request, Unit, schema};
use generica_tables::records::ReadOptions;
use indicatif::HumanCount;

use crate::common_flags::BenchArgs;
use crate::failure::usage;
use crate::progress::{self, Meter};
use crate::rows::OutputArgs;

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
    /// Whether it must see the rows that an earlier run wrote too, so that they are made again.
    fn needs_all(&self) -> bool;
    fn see(&mut self, passage: &Passage, rows: &[R]);
    /// A row for a person to read, which may be nothing.
    fn show(&mut self, row: &R) -> String;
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

        let (rows, faults) = if self.output.is_table() {
            show(answers, observer)?
        } else {
            let layout = schema::layout(&request.fields());
            let mut job = self.output.start(&files, &provenance, layout)?;
            let skipped = if observer.needs_all() {
                Ok(())
            } else {
                job.skip_done(&mut answers)
            };
            let mut faults = 0;
            let work = skipped.and_then(|()| {
                job.write_all(answers, |answered, job| {
                    observe(answered, observer, &mut faults, |cause| job.warn(cause));
                })
            });
            let tally = job.end(work)?;
            (tally.rows, tally.errors)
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

fn observe<R>(
    answered: &Answered<R>,
    observer: &mut impl Observer<R>,
    faults: &mut u64,
    warn: impl Fn(&str),
) {
    match &answered.unit {
        Unit::Passage(passage) => observer.see(passage, &answered.rows),
        Unit::Unreadable(cause) => {
            *faults += 1;
            if *faults <= FAULTS_SHOWN {
                warn(cause);
            }
        }
        _ => {}
    }
}

/// Shows the rows as they come, and returns how many rows and faults there were.
fn show<R>(answers: Answers<R>, observer: &mut impl Observer<R>) -> Result<(u64, u64)> {
    use std::io::Write;
    let mut meter = Meter::new(true, 0);
    let (mut rows, mut faults) = (0, 0);
    for batch in answers {
        let batch = batch?;
        meter.line().suspend(|| {
            batch
                .warnings
                .iter()
                .for_each(|it| progress::report_warning(it));
            for answered in &batch.answered {
                observe(answered, observer, &mut faults, progress::report_warning);
                rows += answered.rows.len() as u64;
                let text: String = answered.rows.iter().map(|row| observer.show(row)).collect();
                std::io::stdout().write_all(text.as_bytes())?;
            }
            std::io::Result::Ok(())
        })?;
        meter.update(rows, batch.share, true);
    }
    Ok((rows, faults))
}
