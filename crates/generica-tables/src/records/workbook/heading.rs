//! Finds the header in the first rows of a sheet.

use super::sheet::SheetRow;
use crate::records::columns::Required;
use crate::records::header::{Above, filled};
use crate::records::limits::MAX_TITLE_ROWS;
use crate::records::{ReadOptions, headerless};

pub(super) struct Heading {
    pub names: Vec<String>,
    /// The header's row, or 0 if there is none.
    pub header_row: u64,
    pub basis: Basis,
}

/// How a heading was found.
#[derive(PartialEq)]
pub(super) enum Basis {
    /// The header names the required columns, or the user named them.
    Named,
    /// There is no header, and one column holds sentences.
    Guessed,
    /// The required columns are missing, and the error will list these.
    Likeliest,
}

/// `rows` start at the row that `--header-row` names, if it is given. `None` if there are none.
pub(super) fn find(
    rows: &[SheetRow],
    required: &Required,
    options: &ReadOptions,
) -> Option<Heading> {
    let first = rows.first()?;
    let texts: Vec<_> = rows.iter().map(SheetRow::texts).collect();
    // The empty columns to the left of the table.
    let margin_of = |cells: &Vec<String>| cells.iter().take_while(|cell| cell.is_empty()).count();
    let margin = texts.iter().map(margin_of).min()?;
    let after_margin = |names: &[String]| [&vec![String::new(); margin], names].concat();
    let heading = |names: Vec<String>, header_row| {
        let basis = if required.are_in(&names) {
            Basis::Named
        } else {
            Basis::Likeliest
        };
        Heading {
            names,
            header_row,
            basis,
        }
    };

    let told = options.header_row.map(u64::from);
    if told.is_some_and(|row| row != first.number) {
        return None;
    }
    if !options.column_names.is_empty() {
        let names: Vec<_> = options
            .column_names
            .iter()
            .map(|name| name.trim().to_owned())
            .collect();
        return Some(heading(after_margin(&names), told.unwrap_or(0)));
    }
    if told.is_some() {
        return Some(heading(first.texts(), first.number));
    }

    let mut above = Above::default();
    let mut last = 0;
    for (row, names) in rows.iter().zip(&texts).take(MAX_TITLE_ROWS) {
        if row.number > std::mem::replace(&mut last, row.number) + 1 {
            above.pass(&[]);
        }
        if required.are_in(names) && above.allows_header(names, true) {
            return Some(heading(names.clone(), row.number));
        }
        above.pass(&names[margin..]);
    }
    let likeliest = texts
        .iter()
        .take(MAX_TITLE_ROWS)
        .position(|names| filled(names) > 1)
        .unwrap_or(0);
    let table: Vec<_> = texts.iter().map(|cells| cells[margin..].to_vec()).collect();
    let may_guess = likeliest == 0 && options.text_column.is_none();
    Some(
        match headerless::guess(&table, required).filter(|_| may_guess) {
            Some(names) => Heading {
                names: after_margin(&names),
                header_row: 0,
                basis: Basis::Guessed,
            },
            None => Heading {
                names: texts[likeliest].clone(),
                header_row: rows[likeliest].number,
                basis: Basis::Likeliest,
            },
        },
    )
}
