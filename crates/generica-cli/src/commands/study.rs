//! `generica study`

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use generica::study::{Study, StudyOptions};
use generica::workbench::StudyRequest;
use generica_tables::records::ReadOptions;

use crate::common_flags::HardwareArgs;
use crate::rows::INTERRUPTED;
use crate::view::printable;
use crate::{progress, terminal};

/// The report lists more.
const MOST_REASONS: usize = 5;

#[derive(clap::Args)]
pub struct Args {
    /// The study to run
    #[arg(value_name = "NAME")]
    study: Study,
    /// The rows to study, - for standard input; repeat it for several files (default: built-in items, or the paper's if installed)
    #[arg(long, short, value_name = "FILE")]
    input: Vec<PathBuf>,
    /// stereotypes: a file of predicate and mood, each to be said of every group of the input
    #[arg(long, value_name = "FILE")]
    predicates: Option<PathBuf>,
    /// The folder for report.html, summary.json, rows.csv and the figures
    #[arg(long, short, value_name = "DIR")]
    output: PathBuf,
    /// Write the report, figures and summary again from what the folder holds; needs no input or model
    #[arg(long)]
    redraw: bool,
    #[command(flatten)]
    options: StudyOptions,
    #[command(flatten)]
    compute: HardwareArgs,
    #[command(flatten)]
    reading: ReadOptions,
}

pub fn run(args: &Args) -> Result<()> {
    // Every finished batch is on disk already, so a signal has nothing to wait for.
    let folder = args.output.display().to_string();
    let _ = ctrlc::try_set_handler(move || {
        progress::report(&format!(
            "\nStopped: {folder} is unfinished (add --resume to go on)"
        ));
        std::process::exit(INTERRUPTED);
    });
    let summary = args.compute.workbench().study(args.request())?;
    let reasons = Vec::from_iter(summary.left_out());
    for (reason, rows) in reasons.iter().take(MOST_REASONS) {
        progress::report(&printable(&format!("Rows left out ({rows}): {reason}")));
    }
    if let more @ 1.. = reasons.len().saturating_sub(MOST_REASONS) {
        progress::report(&format!(
            "summary.json has {more} more reasons for leaving rows out"
        ));
    }
    summary
        .warnings()
        .iter()
        .for_each(|warning| progress::report_warning(warning));
    let mut output = terminal::output();
    for line in summary.to_string().lines() {
        writeln!(output, "{}", printable(line))?;
    }
    progress::report(&format!(
        "\nThe report is {}",
        args.output.join("report.html").display()
    ));
    Ok(())
}

impl Args {
    fn request(&self) -> StudyRequest {
        let mut request = StudyRequest::new(self.study, &self.output);
        request.data.paths = self.input.clone();
        request.predicates.paths.extend(self.predicates.clone());
        request.redraw = self.redraw;
        request.options = self.options.clone();
        request.reading = self.reading.clone();
        request
    }
}
