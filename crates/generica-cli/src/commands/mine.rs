//! `generica mine`

use std::path::Path;

use anyhow::Result;
use console::style;
use generica::mine::{Passage, Report};
use generica::workbench::{Found, Mine};
use indicatif::HumanCount;

use super::documents::{DocumentArgs, Observer};
use crate::progress;
use crate::view::{cell, printable};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  generica mine essay.md --report essay.html\n  \
        generica mine corpus/ -o generics.parquet\n  generica mine book.txt | generica quantify --small"
)]
pub struct Args {
    #[command(flatten)]
    request: Mine,
    #[command(flatten)]
    common: DocumentArgs,
}

pub fn run(args: &Args) -> Result<()> {
    let mut seen = Seen {
        report: args.common.report.as_ref().map(|_| Report::default()),
    };
    args.common.run(&args.request, &[], &mut seen)
}

struct Seen {
    report: Option<Report>,
}

impl Observer<Found> for Seen {
    fn needs_all(&self) -> bool {
        self.report.is_some()
    }

    fn see(&mut self, passage: &Passage, rows: &[Found]) {
        if let Some(report) = &mut self.report {
            report.add(
                passage,
                &Vec::from_iter(rows.iter().map(|it| it.sentence.clone())),
            );
        }
    }

    fn show(&self, row: &Found, previous: Option<&Found>) -> String {
        let (doc_id, sentence) = (&row.doc_id, &row.sentence);
        let name = style(printable(doc_id)).bold();
        let heading = match previous {
            Some(last) if last.doc_id == *doc_id => String::new(),
            Some(_) => format!("\n{name}\n"),
            None => format!("{name}\n"),
        };
        let place = style(format!("{:>8}", sentence.start)).dim();
        let confidence = style(format!("{:>3.0}%", 100.0 * sentence.confidence)).dim();
        let quantifier = style(cell(&sentence.quantifier, 10)).cyan();
        let frame = (sentence.frame.as_ref())
            .map(|it| style(format!("  [{}]", printable(it))).dim().to_string());
        let (text, frame) = (printable(&sentence.text), frame.unwrap_or_default());
        format!("{heading}{place}  {confidence}  {quantifier}  {text}{frame}\n")
    }

    fn save_report(&self, path: &Path) -> Result<()> {
        Ok(self.report.iter().try_for_each(|it| it.save(path))?)
    }

    fn conclude(&self, rows: u64, is_quiet: bool) {
        if rows == 0 {
            progress::report_warning("no generic or quantified sentence was found");
        } else if !is_quiet {
            progress::report(&format!("Generalisations found: {}", HumanCount(rows)));
        }
    }
}
