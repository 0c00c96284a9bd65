//! Answers rows for a person to read, as a table or as cards.

use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use generica::workbench::{Answers, Progress, Units, Workbench};
use generica_tables::records::Record;
use generica_tables::run::Tally;
use indicatif::ProgressBar;
use serde_json::json;

use crate::view::{self, View};
use crate::{progress, terminal};

/// A file's rows get a line each if their answers fit on one, and any others a card. Without a file,
/// the rows are the `sentences`.
pub(super) fn show<R: View>(
    request: &R,
    bench: Workbench,
    units: Units,
    sentences: &[String],
) -> Result<Tally> {
    let activity = Activity::default();
    let bench = with_foretaste(request, activity.watch(bench), sentences);
    let worker = request.start(&bench)?;
    let header = request.table_header().filter(|_| sentences.is_empty());
    let mut answers = Answers::new(worker, units, if header.is_some() { R::BATCH } else { 1 });
    let mut tally = Tally::default();
    if let Some(header) = &header {
        terminal::show(|| format!("{}\n", console::style(header).bold()))?;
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
                terminal::show(|| format!("{gap}{}", show(request, record, outcome)))?;
                if let Some(fields) = json!(outcome).as_object() {
                    tally.count(Some(record), fields);
                }
            }
        }
    }
    Ok(tally)
}

fn with_foretaste<R: View>(request: &R, bench: Workbench, sentences: &[String]) -> Workbench {
    let (request, sentences) = (request.clone(), sentences.to_vec());
    bench.clone().reporting(move |progress| {
        if let Progress::CanScore = progress
            && let Some(view) = request.foretaste(&bench, &sentences)
        {
            progress::report_view(view);
        }
    })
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

/// The lines that show a slow row's stage, below its verdict as soon as there is one. Its card
/// takes their place.
#[derive(Clone, Default)]
struct Activity(Arc<Mutex<Option<Shown>>>);

struct Shown {
    lines: ProgressBar,
    /// What stages open with, and is shown above them.
    summary: String,
}

impl Activity {
    fn watch(&self, bench: Workbench) -> Workbench {
        let activity = self.clone();
        bench.reporting(move |progress| {
            let mut shown = activity.0.lock().unwrap_or_else(PoisonError::into_inner);
            match (progress, &mut *shown) {
                (Progress::Verdict(found), Some(shown)) => {
                    let card = || view::verdict_card(&found.ruling, found.prevalence.as_ref());
                    shown.lines.set_prefix(terminal::drawn(card) + "\n");
                    shown.summary.clone_from(&found.ruling.summary);
                }
                (Progress::Stage(stage), Some(Shown { lines, summary })) => {
                    let stage = stage.strip_prefix(&**summary).unwrap_or(stage);
                    lines.set_message(view::printable(stage.trim_start()));
                }
                _ => {}
            }
        })
    }

    fn during<T>(&self, work: impl FnOnce() -> T) -> T {
        let set = |shown| *self.0.lock().unwrap_or_else(PoisonError::into_inner) = shown;
        set(Some(Shown {
            lines: progress::activity("Reading the sentence"),
            summary: String::new(),
        }));
        let result = work();
        set(None);
        result
    }
}
