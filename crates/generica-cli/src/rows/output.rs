//! Answers rows, and writes them as data, as a table or as cards.

use std::io::Write;
use std::sync::mpsc::Receiver;

use anyhow::Result;
use generica::Outcome;
use generica::records::{Record, Writer};

use super::RowCommand;
use super::batches::{Read, for_each_batch};
use super::tally::Tally;
use crate::{progress, view};

fn answer_batch<C: RowCommand>(
    command: &mut C,
    batch: &[Record],
    tally: &mut Tally,
) -> Result<Vec<Outcome<C::Answer>>> {
    let readable: Vec<_> = batch
        .iter()
        .filter(|record| record.problem().is_none())
        .collect();
    let mut answers = command.answer(&readable)?.into_iter();
    let outcome = |record: &Record| {
        record
            .problem()
            .map(Outcome::error)
            .or_else(|| answers.next())
    };
    let outcomes: Vec<_> = batch.iter().filter_map(outcome).collect();
    assert_eq!(
        outcomes.len(),
        batch.len(),
        "a command gives one outcome for each row"
    );
    batch
        .iter()
        .zip(&outcomes)
        .for_each(|(record, outcome)| tally.count(record, outcome));
    Ok(outcomes)
}

pub(super) fn write_data<C: RowCommand>(
    rows: &Receiver<Read>,
    command: &mut C,
    mut writer: Writer,
    tally: &mut Tally,
    show_count: bool,
) -> Result<()> {
    let counter = if show_count {
        progress::row_counter()
    } else {
        indicatif::ProgressBar::hidden()
    };
    let ended = for_each_batch(rows, C::BATCH, |batch| {
        for (record, outcome) in batch.iter().zip(answer_batch(command, batch, tally)?) {
            writer.write(
                record,
                serde_json::from_value(serde_json::to_value(outcome)?)?,
            )?;
        }
        counter.inc(batch.len() as u64);
        Ok(counter.suspend(|| writer.flush())?)
    });
    // Close the output even after a failure, so that what it holds is well formed.
    let finished = writer.finish();
    ended.and(finished.map_err(Into::into))
}

pub(super) fn write_table<C: RowCommand>(
    rows: &Receiver<Read>,
    command: &mut C,
    header: &str,
    tally: &mut Tally,
) -> Result<()> {
    let mut screen = std::io::stdout();
    writeln!(screen, "{}", console::style(header).bold())?;
    for_each_batch(rows, C::BATCH, |batch| {
        for (record, outcome) in batch.iter().zip(answer_batch(command, batch, tally)?) {
            let line = outcome
                .answer
                .as_ref()
                .map(|answer| command.table_line(record.text(), answer));
            writeln!(
                screen,
                "{}",
                line.unwrap_or_else(|| view::sentence_cell(record.text()))
                    .trim_end()
            )?;
            write!(screen, "{}", view::remarks(&outcome))?;
        }
        Ok(())
    })
}

pub(super) fn write_cards<C: RowCommand>(
    rows: &Receiver<Read>,
    command: &mut C,
    tally: &mut Tally,
) -> Result<()> {
    let mut screen = std::io::stdout();
    for_each_batch(rows, 1, |batch| {
        for record in batch {
            write!(
                screen,
                "{}{}",
                if tally.rows > 0 { "\n" } else { "" },
                view::title(record.text())
            )?;
            let outcome = match record.problem() {
                Some(problem) => Outcome::error(problem),
                None => command.answer_live(record, &mut screen)?,
            };
            let remarks = view::remarks(&outcome);
            write!(
                screen,
                "{}{remarks}",
                if outcome.answer.is_some() && !remarks.is_empty() {
                    "\n"
                } else {
                    ""
                }
            )?;
            tally.count(record, &outcome);
        }
        Ok(())
    })
}
