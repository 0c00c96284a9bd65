//! `generica review`

use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use console::style;
use generica::mine::{Passage, Place};
use generica::review::{ReviewReport, Reviewed};
use generica::workbench::{Input, Review};

use super::documents::{DocumentArgs, Observer};
use crate::progress;
use crate::view::{count, printable};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  generica review article.docx --report article.html\n  \
        generica review release.md --source paper.pdf\n  generica review docs/ --format table --fail-on-findings"
)]
pub struct Args {
    /// The document that they summarise, whose scope their claims must keep
    #[arg(long = "source", value_name = "FILE")]
    source_file: Option<PathBuf>,
    /// Exit with status 1 if anything is flagged
    #[arg(long)]
    fail_on_findings: bool,
    #[command(flatten)]
    request: Review,
    #[command(flatten)]
    common: DocumentArgs,
}

pub fn run(args: &Args) -> Result<()> {
    let mut request = args.request.clone();
    if let Some(file) = args.source_file.as_deref() {
        let (source, warnings) = Review::read_source(Input::from(file))?;
        for warning in &warnings {
            progress::report_warning(warning);
        }
        request.source = Some(source);
    }
    let mut seen = Seen {
        report: args.common.report.as_ref().map(|_| ReviewReport::default()),
        counts_all: args.fail_on_findings,
        ..Seen::default()
    };
    let others = args.source_file.as_slice();
    args.common.run(&request, others, &mut seen)?;
    if args.fail_on_findings && seen.findings > 0 {
        bail!(
            "{}, and --fail-on-findings was given",
            count(seen.findings, "finding")
        );
    }
    Ok(())
}

#[derive(Default)]
struct Seen {
    report: Option<ReviewReport>,
    counts_all: bool,
    rows: usize,
    findings: usize,
}

impl Observer<Reviewed> for Seen {
    fn needs_all(&self) -> bool {
        self.report.is_some() || self.counts_all
    }

    fn see(&mut self, passage: &Passage, rows: &[Reviewed]) {
        self.rows += rows.len();
        self.findings += rows.iter().filter(|row| !row.flags.is_empty()).count();
        if let Some(report) = &mut self.report {
            report.add(passage, rows);
        }
    }

    fn show(&self, row: &Reviewed, _: Option<&Reviewed>) -> String {
        if row.flags.is_empty() {
            return String::new();
        }
        let place = match row.claim.location {
            Place {
                page: Some(page), ..
            } => format!(", page {page}"),
            Place {
                paragraph: Some(number),
                ..
            } => format!(", paragraph {number}"),
            Place { line, .. } => format!(":{}", line.unwrap_or(1)),
        };
        let place = style(printable(&row.doc_id) + &place).bold();
        let mut text = format!("{place}: {}\n", printable(&row.claim.text));
        let mut line = |label: console::StyledObject<&str>, words: &str| {
            let _ = writeln!(text, "  {label}: {}", printable(words));
        };
        for (flag, reason) in row.flags.iter().zip(&row.reasons) {
            line(style(flag.name()).yellow().bold(), reason);
        }
        if let Some(source) = row
            .source_text
            .as_ref()
            .filter(|_| !row.widenings.is_empty())
        {
            line(style("source").dim(), source);
        }
        for suggestion in &row.suggestions {
            line(style("try").green(), suggestion);
        }
        text + "\n"
    }

    fn save_report(&self, path: &Path) -> Result<()> {
        Ok(self.report.iter().try_for_each(|it| it.save(path))?)
    }

    fn conclude(&self, rows: u64, is_quiet: bool) {
        if is_quiet {
            return;
        }
        let (findings, seen) = (
            count(self.findings, "finding"),
            count(self.rows, "generalisation"),
        );
        let part = if rows > self.rows as u64 {
            " since resuming"
        } else {
            ""
        };
        progress::report(&format!("{findings} in {seen}{part}"));
    }
}
