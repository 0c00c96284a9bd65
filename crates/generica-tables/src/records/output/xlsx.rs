//! Packs a spool as a workbook of one sheet. Its lines are JSON arrays: the header, then the rows.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};

use calamine::{Data, Reader, Xlsx};
use rust_xlsxwriter::{DocProperties, ExcelDateTime, Workbook, XlsxError};
use serde_json::Value;

use super::layout;
use crate::records::limits::{EXCEL_CELL_CHARACTERS, EXCEL_COLUMNS, EXCEL_ROWS};
use crate::records::panics;

const SHEET: &str = "Results";
/// Excel keeps 15 digits of a number.
const LARGEST_INTEGER: u128 = 999_999_999_999_999;

/// A value as a sheet holds it: a number if Excel keeps its digits, a boolean, or else text.
pub(super) fn cell(value: Value) -> Value {
    let integer = value.as_number().and_then(|number| number.as_i128());
    let is_long = integer.is_some_and(|integer| integer.unsigned_abs() > LARGEST_INTEGER);
    if is_long || value.is_array() || value.is_object() {
        layout::cell(value).into()
    } else {
        value
    }
}

/// Why a sheet cannot hold `cells` as its row `number`, counted from 1.
pub(super) fn check_row(number: u64, cells: &[Value]) -> Result<(), String> {
    if number > EXCEL_ROWS {
        return Err(format!(
            "a sheet holds {EXCEL_ROWS} rows, and there are more"
        ));
    }
    if cells.len() > EXCEL_COLUMNS {
        let count = cells.len();
        return Err(format!(
            "a sheet holds {EXCEL_COLUMNS} columns, and there are {count}"
        ));
    }
    for (cell, column) in cells.iter().zip(1..) {
        let length = cell.as_str().map_or(0, |text| text.encode_utf16().count());
        if length > EXCEL_CELL_CHARACTERS {
            return Err(format!(
                "a cell holds {EXCEL_CELL_CHARACTERS} characters, and column {column} has {length}"
            ));
        }
    }
    Ok(())
}

pub(super) fn pack(spool: impl BufRead, output: impl Write + Send) -> io::Result<()> {
    // The crate keeps the rows in a temporary file, and panics if it cannot write to it.
    match panics::contain(|| write(spool, output)) {
        Some(Ok(())) => Ok(()),
        Some(Err(
            XlsxError::IoError(error) | XlsxError::ZipError(zip::result::ZipError::Io(error)),
        )) => Err(error),
        Some(Err(other)) => Err(io::Error::other(other.to_string())),
        None => Err(io::Error::other(format!(
            "its rows cannot be kept in {}, which may be full",
            std::env::temp_dir().display()
        ))),
    }
}

fn write(spool: impl BufRead, output: impl Write + Send) -> Result<(), XlsxError> {
    let mut workbook = Workbook::new();
    // With the time of writing in it, a resumed run would not give the same bytes.
    let created = ExcelDateTime::from_ymd(2000, 1, 1)?;
    workbook.set_properties(&DocProperties::new().set_creation_datetime(&created));
    let sheet = workbook.add_worksheet_with_constant_memory()?;
    sheet.set_name(SHEET)?.set_freeze_panes(1, 0)?;
    for (line, row) in spool.lines().zip(0..) {
        let cells: Vec<Value> = serde_json::from_str(&line?).map_err(io::Error::from)?;
        for (cell, column) in cells.into_iter().zip(0..) {
            match cell {
                Value::String(text) => sheet.write_string(row, column, text)?,
                Value::Bool(value) => sheet.write_boolean(row, column, value)?,
                other => sheet.write(row, column, other.as_f64())?,
            };
        }
    }
    workbook.save_to_writer(output)
}

/// Spools the header and the first `rows` rows of a file that [`pack`] made.
pub(super) fn unpack(file: File, rows: u64, spool: &mut impl Write) -> io::Result<()> {
    if rows == 0 {
        return Ok(());
    }
    let mut workbook = Xlsx::new(BufReader::new(file)).map_err(io::Error::other)?;
    let sheet = workbook.worksheet_cells_reader(SHEET);
    let mut sheet = sheet.map_err(io::Error::other)?;
    let mut next = sheet.next_cell().map_err(io::Error::other)?;
    for row in 0..=rows {
        let mut cells = Vec::new();
        while let Some(cell) = next.take_if(|cell| u64::from(cell.get_position().0) == row) {
            cells.resize(cell.get_position().1 as usize, Value::Null);
            cells.push(match Data::from(cell.get_value().clone()) {
                Data::Float(number) => number.into(),
                Data::Bool(value) => value.into(),
                text => text.to_string().into(),
            });
            next = sheet.next_cell().map_err(io::Error::other)?;
        }
        spool.write_all(format!("{}\n", Value::Array(cells)).as_bytes())?;
    }
    Ok(())
}
