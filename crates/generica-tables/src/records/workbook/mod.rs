//! Reads one sheet of an xlsx workbook, a row at a time. Only its table of strings is held whole.

mod archive;
mod heading;
mod merged;
mod sheet;

use std::fs::File;
use std::io::BufReader;
use std::sync::mpsc::sync_channel;

use calamine::{Reader, SheetType, SheetVisible};
use serde_json::Value;

use self::heading::{Basis, Heading};
use self::merged::MergedCells;
use self::sheet::{SheetRow, Workbook};
use super::columns::{self, Required};
use super::limits::Holding;
use super::log::Log;
use super::record::{Row, Rows};
use super::table::Table;
use super::{ReadError, ReadOptions, header, headerless, panics};

const SAMPLE_ROWS: usize = 100;
const SAMPLE_BYTES: usize = 1 << 20;
const ROWS_AHEAD: usize = 16;

/// What the first rows of a sheet show.
struct Preview {
    name: String,
    heading: Heading,
    rows: Vec<SheetRow>,
    last_row: Option<u64>,
}

pub(super) fn open(
    file: File,
    log: &Log,
    options: &ReadOptions,
    holding: Holding,
) -> Result<Rows, ReadError> {
    archive::check(&file, log)?;
    let workbook = panics::decode(|| Workbook::new(BufReader::new(file)).map_err(archive::damaged));
    let mut workbook = workbook.map_err(|cause| log.invalid(cause))?;
    let mut previews = Vec::new();
    for name in candidates(&workbook, options).map_err(|cause| log.invalid(cause))? {
        let (mut rows, mut bytes) = (Vec::new(), 0);
        let last_row = sheet::read(&mut workbook, &name, holding, |row| {
            if options
                .header_row
                .is_none_or(|header| row.number >= header.get())
            {
                bytes += row.bytes;
                rows.push(row);
            }
            rows.len() < SAMPLE_ROWS && bytes < SAMPLE_BYTES
        });
        let last_row = last_row.map_err(|cause| log.invalid(cause))?;
        let heading = heading::find(&rows, &Required::new(options), options);
        previews.extend(heading.map(|heading| Preview {
            name,
            heading,
            rows,
            last_row,
        }));
    }
    match (choose(previews, log)?, options.header_row) {
        (Some(preview), _) => {
            warn_of_heading(&preview, options, log);
            stream(workbook, preview, log, holding)
        }
        (None, Some(row)) => Err(log.invalid(format!(
            "row {row}, which --header-row names, is empty or absent"
        ))),
        (None, None) => Ok(Rows::new(Vec::new(), true, std::iter::empty())),
    }
}

/// The sheet that `--sheet` names, or else all that a person would see.
fn candidates(workbook: &Workbook, options: &ReadOptions) -> Result<Vec<String>, String> {
    let sheets = workbook.sheets_metadata().iter();
    let sheets = Vec::from_iter(sheets.filter(|sheet| sheet.typ == SheetType::WorkSheet));
    let names = Vec::from_iter(sheets.iter().map(|sheet| sheet.name.clone()));
    let Some(wanted) = &options.sheet else {
        let visible = sheets
            .iter()
            .filter(|sheet| sheet.visible == SheetVisible::Visible);
        let visible = Vec::from_iter(visible.map(|sheet| sheet.name.clone()));
        return Some(visible)
            .filter(|names| !names.is_empty())
            .ok_or(archive::damaged("it has no sheet"));
    };
    let numbered = || names.get(wanted.parse::<usize>().ok()?.checked_sub(1)?);
    match columns::find(&names, wanted).or_else(numbered) {
        Some(name) => Ok(vec![name.clone()]),
        None => Err(format!(
            "it has no sheet {wanted:?}; --sheet takes {}",
            list(names.iter(), "or")
        )),
    }
}

/// The one sheet that has the required columns, or else the only one that is not empty.
fn choose(mut previews: Vec<Preview>, log: &Log) -> Result<Option<Preview>, ReadError> {
    if previews.len() < 2 {
        return Ok(previews.pop());
    }
    let names = |previews: &[Preview]| list(previews.iter().map(|preview| &preview.name), "and");
    let is_named = |preview: &Preview| preview.heading.basis == Basis::Named;
    let (mut named, others): (Vec<_>, Vec<_>) = previews.into_iter().partition(is_named);
    let cause = match &named[..] {
        [only] => {
            log.warn(format!(
                "the rows are taken from the sheet {:?}, not {}; --sheet chooses",
                only.name,
                names(&others)
            ));
            return Ok(named.pop());
        }
        [] => format!(
            "none of its sheets {} has a header with the columns that are needed",
            names(&others)
        ),
        _ => format!(
            "its sheets {} each have the columns that are needed",
            names(&named)
        ),
    };
    Err(log.invalid(format!("{cause}; choose one with --sheet")))
}

fn list<'a>(names: impl Iterator<Item = &'a String>, conjunction: &str) -> String {
    let names = Vec::from_iter(names.map(|name| format!("{name:?}")));
    match &names[..] {
        [most @ .., last] if !most.is_empty() => {
            format!("{} {conjunction} {last}", most.join(", "))
        }
        _ => names.concat(),
    }
}

fn warn_of_heading(Preview { heading, rows, .. }: &Preview, options: &ReadOptions, log: &Log) {
    if heading.basis == Basis::Guessed {
        let names = heading.names.iter().filter(|name| !name.is_empty());
        headerless::warn(&Vec::from_iter(names.cloned()), log);
    } else if options.header_row.is_none() && rows[0].number < heading.header_row {
        header::warn_of_title(heading.header_row, log);
    }
}

/// Reads on a thread, since `calamine`'s reader of cells borrows its workbook.
fn stream(
    mut workbook: Workbook,
    preview: Preview,
    log: &Log,
    holding: Holding,
) -> Result<Rows, ReadError> {
    let Preview {
        name,
        heading,
        rows,
        last_row,
    } = preview;
    let Heading {
        mut names,
        header_row,
        ..
    } = heading;
    let below = rows.iter().filter(|row| row.number > header_row);
    let sample = Vec::from_iter(below.map(SheetRow::texts));
    names.resize(
        sample.iter().map(Vec::len).fold(names.len(), usize::max),
        String::new(),
    );
    let mut table = Table::new(names, &sample, log);
    let columns = table.columns();
    let log = log.clone();
    let merged = MergedCells::below(header_row, &mut workbook, &name);
    let mut merged = merged.map_err(|cause| log.invalid(cause))?;

    let (sender, receiver) = sync_channel(ROWS_AHEAD);
    std::thread::spawn(move || {
        let (mut number, mut has_warned) = (header_row, false);
        let ending = sheet::read(&mut workbook, &name, holding, |mut row| {
            if row.number <= header_row {
                return true;
            }
            number = row.number;
            if row.has_bare_formula && !std::mem::replace(&mut has_warned, true) {
                log.warn(format!(
                    "a formula in row {number} has no saved result, so it is read as it is written; \
                     a spreadsheet saves the results"
                ));
            }
            row.cells
                .resize(row.cells.len().max(table.names.len()), Value::Null);
            if table.is_header(
                number,
                row.cells
                    .iter()
                    .map(|cell| cell.as_str().unwrap_or_default()),
            ) {
                return true;
            }
            merged.fill(&mut row, holding);
            let row = Row {
                problem: (row.bytes > holding.max_row_bytes()).then(|| holding.too_long()),
                share: last_row.map(|last| number as f64 / last as f64),
                ..table.row(number, row.cells)
            };
            sender.send(Ok(row)).is_ok()
        });
        if let Err(cause) = ending {
            // Nobody is left to tell if the reader has gone.
            let _ = sender.send(Err(log.broken(number + 1, cause)));
        }
    });
    Ok(Rows::new(columns, last_row.is_some(), receiver.into_iter()))
}
