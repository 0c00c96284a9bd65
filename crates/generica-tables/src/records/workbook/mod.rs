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
use super::{ByteSource, InputFormat, ReadError, ReadOptions, header, headerless, panics};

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
    let mut workbook = unpack(file, log)?;
    let mut previews = Vec::new();
    for name in candidates(&workbook, options).map_err(|cause| log.invalid(cause))? {
        let preview = preview(&mut workbook, name, options, holding);
        previews.extend(preview.map_err(|cause| log.invalid(cause))?);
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

/// The sheets that a person would see in a file, which has none unless it is a workbook.
pub fn sheet_names(bytes: Vec<u8>, name: &str) -> Result<Vec<String>, ReadError> {
    let mut input = ByteSource::in_memory(bytes, name)?;
    if input.format(None)? != Some(InputFormat::Xlsx) {
        return Ok(Vec::new());
    }
    let log = input.log.clone();
    let workbook = unpack(input.file()?, &log)?;
    candidates(&workbook, &ReadOptions::default()).map_err(|cause| log.invalid(cause))
}

fn unpack(file: File, log: &Log) -> Result<Workbook, ReadError> {
    archive::check(&file, log)?;
    let workbook = panics::decode(|| Workbook::new(BufReader::new(file)).map_err(archive::damaged));
    workbook.map_err(|cause| log.invalid(cause))
}

/// `None` if the sheet is empty.
fn preview(
    workbook: &mut Workbook,
    name: String,
    options: &ReadOptions,
    holding: Holding,
) -> Result<Option<Preview>, String> {
    let first_row = options.header_row.map_or(1, u64::from);
    let mut rows = Vec::new();
    let mut bytes = 0;
    let last_row = sheet::read(workbook, &name, holding, |row| {
        if row.number >= first_row {
            bytes += row.bytes;
            rows.push(row);
        }
        rows.len() < SAMPLE_ROWS && bytes < SAMPLE_BYTES
    })?;
    let heading = heading::find(&rows, &Required::new(options), options);
    Ok(heading.map(|heading| Preview {
        name,
        heading,
        rows,
        last_row,
    }))
}

/// The sheet that `--sheet` names, or else all that a person would see.
fn candidates(workbook: &Workbook, options: &ReadOptions) -> Result<Vec<String>, String> {
    let sheets = workbook.sheets_metadata().iter();
    let sheets: Vec<_> = sheets
        .filter(|sheet| sheet.typ == SheetType::WorkSheet)
        .collect();
    let names: Vec<_> = sheets.iter().map(|sheet| sheet.name.clone()).collect();
    let Some(wanted) = &options.sheet else {
        let visible = sheets
            .iter()
            .filter(|sheet| sheet.visible == SheetVisible::Visible);
        let visible: Vec<_> = visible.map(|sheet| sheet.name.clone()).collect();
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
    let names: Vec<_> = names.map(|name| format!("{name:?}")).collect();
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
        headerless::warn(&names.cloned().collect::<Vec<_>>(), log);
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
    let header_row = preview.heading.header_row;
    let merged = MergedCells::below(header_row, &mut workbook, &preview.name);
    let mut body = Body {
        table: table_of(&preview, log),
        merged: merged.map_err(|cause| log.invalid(cause))?,
        number: header_row,
        last_row: preview.last_row,
        has_warned: false,
        log: log.clone(),
        holding,
    };
    let columns = body.table.columns();
    let (sender, receiver) = sync_channel(ROWS_AHEAD);
    std::thread::spawn(move || {
        let ending = sheet::read(&mut workbook, &preview.name, holding, |row| {
            row.number <= header_row || body.row(row).is_none_or(|row| sender.send(Ok(row)).is_ok())
        });
        if let Err(cause) = ending {
            // Nobody is left to tell if the reader has gone.
            let _ = sender.send(Err(body.log.broken(body.number + 1, cause)));
        }
    });
    Ok(Rows::new(
        columns,
        preview.last_row.is_some(),
        receiver.into_iter(),
    ))
}

/// The header's columns, and any unnamed ones that the first rows fill.
fn table_of(Preview { heading, rows, .. }: &Preview, log: &Log) -> Table {
    let below = rows.iter().filter(|row| row.number > heading.header_row);
    let sample: Vec<_> = below.map(SheetRow::texts).collect();
    let mut names = heading.names.clone();
    let width = sample.iter().map(Vec::len).fold(names.len(), usize::max);
    names.resize(width, String::new());
    Table::new(names, &sample, log)
}

/// The rows below a sheet's header.
struct Body {
    table: Table,
    merged: MergedCells,
    /// Of the row that was read last.
    number: u64,
    last_row: Option<u64>,
    has_warned: bool,
    log: Log,
    holding: Holding,
}

impl Body {
    /// `None` if it is the header again.
    fn row(&mut self, mut row: SheetRow) -> Option<Row> {
        let number = row.number;
        self.number = number;
        if row.has_bare_formula && !std::mem::replace(&mut self.has_warned, true) {
            self.log.warn(format!(
                "a formula in row {number} has no saved result, so it is read as it is written; \
                 a spreadsheet saves the results"
            ));
        }
        let width = row.cells.len().max(self.table.names.len());
        row.cells.resize(width, Value::Null);
        let texts = row
            .cells
            .iter()
            .map(|cell| cell.as_str().unwrap_or_default());
        if self.table.is_header(number, texts) {
            return None;
        }
        self.merged.fill(&mut row, self.holding);
        let is_too_long = row.bytes > self.holding.max_row_bytes();
        Some(Row {
            problem: is_too_long.then(|| self.holding.too_long()),
            share: self.last_row.map(|last| number as f64 / last as f64),
            ..self.table.row(number, row.cells)
        })
    }
}
