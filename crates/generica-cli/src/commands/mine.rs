//! `generica mine`

use std::io::{IsTerminal, Write};
use std::path::PathBuf;

use anyhow::{Result, bail};
use console::style;
use generica::mine::Report;
use generica::workbench::{Answered, Answers, Found, Input, Mine, Request, Unit, schema};
use generica_tables::records::ReadOptions;
use indicatif::HumanCount;

use crate::common_flags::BenchArgs;
use crate::failure::usage;
use crate::progress;
use crate::rows::OutputArgs;
use crate::view::{cell, printable};

/// How many unreadable rows and files get a warning of their own.
const FAULTS_SHOWN: u64 = 20;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  generica mine essay.md --report essay.html\n  \
        generica mine corpus/ -o generics.parquet\n  generica mine book.txt | generica quantify --small",
    mut_arg("context_column", |arg| arg.hide(true)),
    mut_arg("documents", |arg| arg.hide(true))
)]
pub struct Args {
    /// Text, Markdown, HTML, JSON Lines, Parquet or CSV files, or folders; - is standard input
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The same as a FILE
    #[arg(long, short, value_name = "FILE", hide = true)]
    input: Vec<PathBuf>,
    #[command(flatten)]
    request: Mine,
    /// Also write a page that shows the documents with their generalisations highlighted
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    reading: ReadOptions,
    #[command(flatten)]
    models: BenchArgs,
}

pub fn run(args: &Args) -> Result<()> {
    let request = &args.request;
    let worker = request.start(&args.models.workbench())?;
    let units = request.open(Input::Paths(args.paths()?), &args.reading)?;
    let files = units.document_files();
    args.output.check(&files)?;
    if let Some(path) = &args.report {
        if args.output.path().map(std::path::absolute).transpose()?
            == Some(std::path::absolute(path)?)
        {
            bail!(usage("--report and --output name the same file"));
        }
        Report::check_path(path, &files, args.output.may_replace())?;
    }

    let mut seen = Seen {
        report: args.report.as_ref().map(|_| Report::default()),
        ..Seen::default()
    };
    let provenance = worker.provenance().clone().settings(&args.reading);
    let mut answers = Answers::new(worker, units, Mine::BATCH);
    let found = if args.output.is_table() {
        show(answers, &mut seen)?
    } else {
        let mut job =
            (args.output).start(&files, &provenance, schema::layout(&request.fields()))?;
        // A report needs every sentence, so with one the passages that are done are mined again.
        let skipped = match seen.report {
            Some(_) => Ok(()),
            None => job.skip_done(&mut answers),
        };
        let work = skipped.and_then(|()| {
            job.write_all(answers, |answered, job| {
                seen.add(answered, |cause| job.warn(cause))
            })
        });
        let tally = job.end(work)?;
        seen.faults = tally.errors;
        tally.rows
    };
    if let (Some(report), Some(path)) = (&seen.report, &args.report) {
        report.save(path)?;
    }
    if found == 0 {
        progress::report_warning("no generic or quantified sentence was found");
    } else if args.output.path().is_some() || args.output.is_table() {
        progress::report(&format!("Sentences found: {}", HumanCount(found)));
    }
    if seen.faults > 0 {
        let summary = format!(
            "rows or files that could not be read: {}",
            HumanCount(seen.faults)
        );
        if args.output.is_strict() {
            bail!(summary);
        }
        progress::report_warning(&summary);
    }
    Ok(())
}

impl Args {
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
}

/// What is kept of the documents, wherever their sentences go.
#[derive(Default)]
struct Seen {
    report: Option<Report>,
    faults: u64,
}

impl Seen {
    fn add(&mut self, answered: &Answered<Found>, warn: impl Fn(&str)) {
        match (&answered.unit, &mut self.report) {
            (Unit::Passage(passage), Some(report)) => {
                let found: Vec<_> = answered.rows.iter().map(|it| it.sentence.clone()).collect();
                report.add(passage, &found);
            }
            (Unit::Unreadable(cause), _) => {
                self.faults += 1;
                if self.faults <= FAULTS_SHOWN {
                    warn(cause);
                }
            }
            _ => {}
        }
    }
}

/// Shows the sentences under their documents' names, and returns how many there were.
fn show(answers: Answers<Found>, seen: &mut Seen) -> Result<u64> {
    let mut screen = std::io::stdout();
    let mut document = None;
    let mut count = 0;
    for batch in answers {
        let batch = batch?;
        batch
            .warnings
            .iter()
            .for_each(|it| progress::report_warning(it));
        for answered in batch.answered {
            seen.add(&answered, progress::report_warning);
            for Found {
                doc_id, sentence, ..
            } in answered.rows
            {
                if document.as_ref() != Some(&doc_id) {
                    let gap = if count > 0 { "\n" } else { "" };
                    writeln!(screen, "{gap}{}", style(printable(&doc_id)).bold())?;
                    document = Some(doc_id);
                }
                let place = style(format!("{:>8}", sentence.start)).dim();
                let confidence = style(format!("{:>3.0}%", 100.0 * sentence.confidence)).dim();
                let quantifier = style(cell(&sentence.quantifier, 10)).cyan();
                let text = printable(&sentence.text);
                writeln!(screen, "{place}  {confidence}  {quantifier}  {text}")?;
                count += 1;
            }
        }
    }
    Ok(count)
}
