//! Answers rows for a person to read, as a table or as cards.

use std::io::Write;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use generica::workbench::{Answers, Progress, Units, Workbench};
use generica_tables::records::Record;
use generica_tables::run::Tally;
use indicatif::ProgressBar;
use serde_json::json;

use crate::progress;
use crate::view::{self, View};

/// A file's rows get a line each if their answers fit on one, and any others a card.
pub(super) fn show<R: View>(
    request: &R,
    bench: Workbench,
    units: Units,
    is_file: bool,
) -> Result<Tally> {
    let activity = Activity::default();
    let worker = request.start(&activity.watch(bench))?;
    let header = request.table_header().filter(|_| is_file);
    let mut answers = Answers::new(worker, units, if header.is_some() { R::BATCH } else { 1 });
    let mut screen = std::io::stdout();
    let mut tally = Tally::default();
    if let Some(header) = &header {
        writeln!(screen, "{}", console::style(header).bold())?;
    }
    while let Some(batch) = activity.during(|| answers.next()).transpose()? {
        batch
            .warnings
            .iter()
            .for_each(|it| progress::report_warning(it));
        for answered in &batch.answered {
            for (record, outcome) in answered.unit.record().into_iter().zip(&answered.rows) {
                let gap = if header.is_none() && tally.rows > 0 {
                    "\n"
                } else {
                    ""
                };
                let show = if header.is_some() { line } else { card };
                write!(screen, "{gap}{}", show(request, record, outcome))?;
                if let Some(fields) = json!(outcome).as_object() {
                    tally.count(Some(record), fields);
                }
            }
        }
    }
    Ok(tally)
}

fn line<R: View>(request: &R, record: &Record, outcome: &R::Row) -> String {
    let line = match &outcome.answer {
        Some(answer) => request.table_line(record, answer),
        None => view::sentence_cell(record.text()),
    };
    format!("{}\n{}", line.trim_end(), view::remarks(outcome))
}

fn card<R: View>(request: &R, record: &Record, outcome: &R::Row) -> String {
    let title = view::title(record.text());
    let remarks = view::remarks(outcome);
    match &outcome.answer {
        Some(answer) if remarks.is_empty() => title + &request.card(record, answer),
        Some(answer) => format!("{title}{}\n{remarks}", request.card(record, answer)),
        None => title + &remarks,
    }
}

/// The line that shows a slow row's stage, and its verdict as soon as there is one.
#[derive(Clone, Default)]
struct Activity(Arc<Mutex<Option<ProgressBar>>>);

impl Activity {
    fn watch(&self, bench: Workbench) -> Workbench {
        let activity = self.clone();
        bench.reporting(move |progress| {
            let line = activity.0.lock().unwrap_or_else(PoisonError::into_inner);
            if let (Progress::Stage(stage), Some(line)) = (progress, &*line) {
                line.set_message(view::printable(stage));
            }
        })
    }

    fn during<T>(&self, work: impl FnOnce() -> T) -> T {
        let set = |line| *self.0.lock().unwrap_or_else(PoisonError::into_inner) = line;
        set(Some(progress::activity("Reading the sentence")));
        let result = work();
        set(None);
        result
    }
}
