//! `generica export`

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use generica::export::{self, ExportError, Labels, Output, Report, Target};
use generica_tables::records::ReadOptions;

use super::labels::open;
use crate::failure::usage;
use crate::progress::{self, report_warning};
use crate::terminal;
use crate::view::count;

#[derive(clap::Args)]
pub struct Args {
    /// Results of prevalence, explain or exemplars, in any format; - is standard input
    #[arg(long, short, value_name = "RESULTS")]
    input: Option<PathBuf>,
    /// What to write (default: triples for a table's extension, else turtle)
    #[arg(long, value_name = "FORMAT")]
    to: Option<Target>,
    /// Write to this file
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Let these labels, from `generica labels combine`, override the model; repeat it for more files
    #[arg(long, value_name = "FILE")]
    labels: Vec<PathBuf>,
    /// Replace the output file if it exists
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    reading: ReadOptions,
}

pub fn run(args: &Args) -> Result<()> {
    let input = match &args.input {
        Some(path) => path,
        None if !std::io::stdin().is_terminal() => Path::new("-"),
        None => bail!(usage("give a file of results with --input")),
    };
    let mut labels = Labels::default();
    for path in &args.labels {
        labels.read(open(path, &ReadOptions::default())?, &mut report_warning)?;
    }
    let labelled = args.labels.iter().map(PathBuf::as_path);
    let inputs: Vec<_> = labelled.chain([input]).collect();
    let output = match args.output.as_deref().filter(|&path| path != "-") {
        Some(path) => Output::create(path, args.to, &inputs, args.force).map_err(unwrapped)?,
        None => {
            let target = args.to.unwrap_or(Target::Turtle);
            Output::stream(terminal::output(), "standard output", target)
        }
    };
    let results = open(input, &args.reading)?;
    let report =
        export::export(results, &labels, output, &mut report_warning).map_err(unwrapped)?;
    tell(&report, !args.labels.is_empty());
    Ok(())
}

/// The exit status depends on the cause.
fn unwrapped(error: ExportError) -> anyhow::Error {
    match error {
        ExportError::Options(cause) => cause.into(),
        ExportError::Write(cause) => cause.into(),
        other => other.into(),
    }
}

fn tell(report: &Report, has_labels: bool) {
    let (statements, generics) = (
        count(report.statements, "statement"),
        count(report.generics, "generic"),
    );
    progress::report(&format!("Read {generics}, which came to {statements}"));
    if has_labels || report.labelled + report.rejected > 0 {
        let rejected = count(report.rejected, "exemplar");
        progress::report(&format!(
            "People's labels decided {} of them, and removed {rejected}",
            report.labelled
        ));
    }
    if let Some(first) = &report.first_unanswered {
        let rows = count(report.unanswered, "row");
        report_warning(&format!(
            "left out {rows} with no verdict or exemplar; the first is {first}"
        ));
    }
}
