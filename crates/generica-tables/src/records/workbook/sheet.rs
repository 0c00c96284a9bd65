//! Streams the rows of one sheet of a workbook.

use std::fs::File;
use std::io::BufReader;

use calamine::{DataRef, ExcelDateTime, Xlsx, XlsxFormulaMetadata};
use serde_json::Value;

use super::archive::damaged;
use crate::records::limits::{EXCEL_COLUMNS, Holding};
use crate::records::panics;
use crate::records::table;

pub(super) type Workbook = Xlsx<BufReader<File>>;

/// What a cell that is not text counts for in the size of its row.
const NUMBER_BYTES: usize = 8;
/// Whole numbers below this fit in an integer.
const LARGEST_INTEGER: f64 = 1e18;

/// A row that is not empty.
#[derive(Default)]
pub(super) struct SheetRow {
    /// As the spreadsheet numbers it.
    pub number: u64,
    /// From column A to the last that is filled.
    pub cells: Vec<Value>,
    pub bytes: usize,
    /// Whether a formula has no saved result, as in a file that no spreadsheet has opened yet.
    pub has_bare_formula: bool,
}

impl SheetRow {
    /// A value beyond the limit on a row is counted and left out.
    pub fn set(&mut self, column: usize, value: Value, holding: Holding) {
        self.bytes += value.as_str().map_or(NUMBER_BYTES, str::len);
        if self.bytes <= holding.max_row_bytes() {
            self.cells
                .resize(self.cells.len().max(column + 1), Value::Null);
            self.cells[column] = value;
        }
    }

    pub fn texts(&self) -> Vec<String> {
        let text = |cell: &Value| match cell {
            Value::Null => String::new(),
            Value::String(text) => text.trim().to_owned(),
            other => other.to_string(),
        };
        self.cells.iter().map(text).collect()
    }
}

/// Hands over rows for as long as `on_row` wants more. Cells beyond a row's limit are left out.
/// Returns the number of the last row, if the sheet tells it.
pub(super) fn read(
    workbook: &mut Workbook,
    name: &str,
    holding: Holding,
    mut on_row: impl FnMut(SheetRow) -> bool,
) -> Result<Option<u64>, String> {
    panics::decode(|| {
        let mut cells = workbook.worksheet_cells_reader(name).map_err(damaged)?;
        let last = Some(u64::from(cells.dimensions().end.0) + 1).filter(|&last| last > 1);
        let mut row = SheetRow::default();
        while let Some(cell) = cells.next_cell_with_formula_metadata().map_err(damaged)? {
            let number = u64::from(cell.pos.0) + 1;
            let column = cell.pos.1 as usize;
            if number != row.number {
                let whole = std::mem::replace(
                    &mut row,
                    SheetRow {
                        number,
                        ..SheetRow::default()
                    },
                );
                if whole.bytes > 0 && !on_row(whole) {
                    return Ok(last);
                }
            }
            let value = match (cell.value, cell.formula) {
                (DataRef::Empty, Some(formula)) => {
                    row.has_bare_formula = true;
                    match formula {
                        XlsxFormulaMetadata::Normal { formula }
                        | XlsxFormulaMetadata::Shared { formula, .. } => {
                            format!("={formula}").into()
                        }
                        _ => "=".into(),
                    }
                }
                (value, _) => value_of(value),
            };
            if table::is_blank(&value) {
                continue;
            }
            if column >= EXCEL_COLUMNS {
                return Err(damaged(format!(
                    "row {number} has a cell beyond the last column"
                )));
            }
            row.set(column, value, holding);
        }
        if row.bytes > 0 {
            on_row(row);
        }
        Ok(last)
    })
}

fn value_of(cell: DataRef) -> Value {
    match cell {
        DataRef::Empty => Value::Null,
        DataRef::Bool(value) => value.into(),
        DataRef::Int(value) => value.into(),
        // A workbook stores every number as a float.
        DataRef::Float(value) if value.fract() == 0.0 && value.abs() < LARGEST_INTEGER => {
            (value as i64).into()
        }
        DataRef::Float(value) => value.into(),
        DataRef::SharedString(text) => text.into(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            text.into()
        }
        DataRef::DateTime(time) => iso_8601(&time).map_or(time.as_f64().into(), Value::from),
        DataRef::Error(error) => error.to_string().into(),
    }
}

/// A date, a time of day or both; a duration as hours, minutes and seconds.
fn iso_8601(time: &ExcelDateTime) -> Option<String> {
    const YEAR_10000: f64 = 2_958_466.0;
    let days = Some(time.as_f64()).filter(|days| (0.0..YEAR_10000).contains(days))?;
    if time.is_duration() {
        let seconds = time.as_duration()?.num_seconds();
        return Some(format!(
            "{}:{:02}:{:02}",
            seconds / 3600,
            seconds / 60 % 60,
            seconds % 60
        ));
    }
    let moment = time.as_datetime()?;
    Some(match days {
        ..1.0 => moment.time().to_string(),
        _ if days.fract() == 0.0 => moment.date().to_string(),
        _ => format!("{moment:?}"),
    })
}
