//! `generica mine`

use std::io::{IsTerminal, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Result, bail};
use console::style;
use generica::mine::{Batch, Corpus, CorpusOptions, Entry, MineOptions, Mined, Miner, Report};
use generica_tables::records::Layout;
use generica_tables::run::Provenance;
use indicatif::HumanCount;
use serde::Serialize;

use crate::rows::{Job, OutputArgs};
use crate::view::{cell, printable};
use crate::{Usage, progress};

pub const FIELDS: [&str; 7] = [
    "doc_id",
    "start",
    "end",
    "text",
    "quantifier",
    "context",
    "confidence",
];
/// How many unreadable rows and files get a warning of their own.
const FAULTS_SHOWN: u64 = 20;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  generica mine essay.md --report essay.html\n  \
        generica mine corpus/ -o generics.parquet\n  generica mine book.txt | generica quantify --small"
)]
pub struct Args {
    /// Text, Markdown, HTML, JSON Lines, Parquet or CSV files, or folders; - is standard input
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The same as a FILE
    #[arg(long, short, value_name = "FILE", hide = true)]
    input: Vec<PathBuf>,
    #[command(flatten)]
    flags: Flags,
    /// Also write a page that shows the documents with their generalisations highlighted
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    #[command(flatten)]
    output: OutputArgs,
}

#[derive(clap::Args)]
#[command(
    mut_arg("context_column", |arg| arg.hide(true)),
    mut_arg("documents", |arg| arg.hide(true))
)]
pub struct Flags {
    #[command(flatten)]
    options: MineOptions,
    /// Threads to work on (default: all cores)
    #[arg(long, value_name = "N")]
    pub threads: Option<NonZeroUsize>,
    #[command(flatten)]
    pub corpus: CorpusOptions,
}

impl Flags {
    pub fn miner(&self) -> Result<Miner> {
        if self.corpus.read.context_column.is_some() || self.corpus.read.documents.is_some() {
            bail!(Usage(
                "mine takes each context from the document itself; see --context-chars".into()
            ));
        }
        Ok(Miner::new(&self.options)?)
    }
}

#[derive(Serialize)]
pub struct Row<'a> {
    pub doc_id: &'a str,
    #[serde(flatten)]
    pub mined: &'a Mined,
}

pub fn run(args: &Args) -> Result<()> {
    let miner = args.flags.miner()?;
    let corpus = Corpus::open(&args.paths()?, &args.flags.corpus, &miner)?;
    let files = corpus.files();
    args.output.check(&files)?;
    if let Some(path) = &args.report {
        if args.output.path().map(std::path::absolute).transpose()?
            == Some(std::path::absolute(path)?)
        {
            bail!(Usage("--report and --output name the same file".into()));
        }
        Report::check_path(path, &files, args.output.may_replace())?;
    }

    let mut seen = Seen {
        report: args.report.as_ref().map(|_| Report::default()),
        ..Seen::default()
    };
    let found = if args.output.is_table() {
        show(args, &miner, corpus, &mut seen)?
    } else {
        let provenance = Provenance::new("mine")
            .settings(&args.flags.options)
            .settings(&args.flags.corpus);
        let mut job = args
            .output
            .start(&files, &provenance, Layout::without_status(FIELDS))?;
        let work = write(args, &miner, corpus, &mut job, &mut seen);
        job.end(work)?.rows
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
            bail!(Usage("name a file or a folder of documents".into()));
        }
        Ok(if paths.is_empty() {
            vec!["-".into()]
        } else {
            paths
        })
    }
}

/// What is kept of the entries, wherever their sentences go.
#[derive(Default)]
struct Seen {
    report: Option<Report>,
    faults: u64,
}

impl Seen {
    fn add(&mut self, entry: &Entry, found: &[Mined], warn: impl Fn(&str)) {
        match (entry, &mut self.report) {
            (Entry::Passage(passage), Some(report)) => report.add(passage, found),
            (Entry::Warning(warning), _) => warn(&printable(warning)),
            (Entry::Unreadable(cause), _) => {
                self.faults += 1;
                if self.faults <= FAULTS_SHOWN {
                    warn(&printable(cause));
                }
            }
            _ => {}
        }
    }
}

fn write(
    args: &Args,
    miner: &Miner,
    mut corpus: Corpus,
    job: &mut Job,
    seen: &mut Seen,
) -> Result<()> {
    // A report needs every sentence, so with one the passages that are done are mined again.
    let mut done = if seen.report.is_some() {
        0
    } else {
        job.run().resumed_units()
    };
    while done > 0 {
        let Some(entry) = corpus.next().transpose()? else {
            break;
        };
        done -= u64::from(!matches!(entry, Entry::Warning(_)));
        write_entry(&entry, &[], job, seen)?;
    }
    job.advance(corpus.share())?;
    for batch in miner.mine_corpus(corpus, args.flags.threads)? {
        let Batch { entries, share, .. } = batch?;
        for (entry, found) in &entries {
            write_entry(entry, found, job, seen)?;
        }
        job.advance(share)?;
    }
    Ok(())
}

/// The run passes over an entry that it has done before.
fn write_entry(entry: &Entry, found: &[Mined], job: &Job, seen: &mut Seen) -> Result<()> {
    seen.add(entry, found, |warning| job.warn(warning));
    match entry {
        Entry::Passage(passage) => {
            let doc_id = passage.doc_id();
            job.run().write(
                passage,
                None,
                found.iter().map(|mined| Row { doc_id, mined }),
            )?;
        }
        Entry::Unreadable(cause) => job.run().reject(cause, cause)?,
        _ => {}
    }
    Ok(())
}

/// Shows the sentences under their documents' names, and returns how many there were.
fn show(args: &Args, miner: &Miner, corpus: Corpus, seen: &mut Seen) -> Result<u64> {
    let (mut screen, mut document, mut count) = (std::io::stdout(), None, 0);
    for batch in miner.mine_corpus(corpus, args.flags.threads)? {
        for (entry, found) in batch?.entries {
            seen.add(&entry, &found, progress::report_warning);
            let (Entry::Passage(passage), false) = (&entry, found.is_empty()) else {
                continue;
            };
            if document.replace(passage.doc_id().to_owned()).as_deref() != Some(passage.doc_id()) {
                let gap = if count > 0 { "\n" } else { "" };
                writeln!(screen, "{gap}{}", style(printable(passage.doc_id())).bold())?;
            }
            for mined in &found {
                let place = style(format!("{:>8}", mined.start)).dim();
                let confidence = style(format!("{:>3.0}%", 100.0 * mined.confidence)).dim();
                let quantifier = style(cell(&mined.quantifier, 10)).cyan();
                writeln!(
                    screen,
                    "{place}  {confidence}  {quantifier}  {}",
                    printable(&mined.text)
                )?;
            }
            count += found.len() as u64;
        }
    }
    Ok(count)
}
