//! Answers rows for a person to read, as a table or as cards.

use std::io::Write;

use anyhow::Result;
use generica::Outcome;
use generica::workbench::Batches;
use generica_tables::records::Reader;
use generica_tables::run::Tally;

use super::RowCommand;
use crate::{progress, view};

fn warn(warnings: Vec<String>) {
    (warnings.iter()).for_each(|warning| progress::report_warning(warning));
}

pub(super) fn show_table<C: RowCommand>(
    reader: Reader,
    command: &mut C,
    header: &str,
) -> Result<Tally> {
    let (mut screen, mut tally) = (std::io::stdout(), Tally::default());
    let mut batches = Batches::new(reader, C::BATCH);
    writeln!(screen, "{}", console::style(header).bold())?;
    loop {
        let batch = batches.answer_next(|records| command.answer(records));
        warn(batches.take_warnings());
        let Some(batch) = batch? else {
            return Ok(tally);
        };
        for (record, outcome) in batch {
            let line = match &outcome.answer {
                Some(answer) => command.table_line(record.text(), answer),
                None => view::sentence_cell(record.text()),
            };
            write!(screen, "{}\n{}", line.trim_end(), view::remarks(&outcome))?;
            tally.count(
                Some(&record),
                serde_json::json!(outcome).as_object().expect("an object"),
            );
        }
    }
}

pub(super) fn show_cards(mut reader: Reader, command: &mut impl RowCommand) -> Result<Tally> {
    let (mut screen, mut tally) = (std::io::stdout(), Tally::default());
    let gap = |is_needed| if is_needed { "\n" } else { "" };
    loop {
        let record = reader.next();
        warn(reader.take_warnings());
        let Some(record) = record.transpose()? else {
            return Ok(tally);
        };
        write!(
            screen,
            "{}{}",
            gap(tally.rows > 0),
            view::title(record.text())
        )?;
        let outcome = match record.problem() {
            Some(problem) => Outcome::error(problem),
            None => command.answer_live(&record, &mut screen)?,
        };
        let remarks = view::remarks(&outcome);
        let is_below_card = outcome.answer.is_some() && !remarks.is_empty();
        write!(screen, "{}{remarks}", gap(is_below_card))?;
        tally.count(
            Some(&record),
            serde_json::json!(outcome).as_object().expect("an object"),
        );
    }
}
