//! Makes rows of a Parquet file's batches.

use std::fs::File;

use arrow_schema::{DataType, Fields};
use serde_json::Value;

use super::ParquetFile;
use super::spelling::{Fault, Speller, divide};
use crate::records::limits::Holding;
use crate::records::log::Log;
use crate::records::record::{Row, Rows};
use crate::records::typed::{Schema, TypedRow};
use crate::records::{ReadError, table};

pub fn open(file: File, log: &Log, holding: Holding) -> Result<Rows, ReadError> {
    let file = ParquetFile::open(file).map_err(|cause| log.invalid(cause))?;
    let columns = column_names(&file.schema, log);
    let nested = nested_names(&columns, &file.schema.fields);
    let rows = FileRows::new(file, columns.clone(), log.clone(), holding);
    Ok(Rows {
        nested,
        ..Rows::new(columns, true, rows)
    })
}

pub(super) fn column_names(schema: &Schema, log: &Log) -> Vec<String> {
    let names = schema.fields.iter().map(|field| field.name().trim());
    table::distinct_names(&names.map(String::from).collect::<Vec<_>>(), log)
}

/// The paths of the fields inside those of `fields` that are structs.
pub(super) fn nested_names(names: &[String], fields: &Fields) -> Vec<String> {
    let mut paths = Vec::new();
    for (name, field) in names.iter().zip(fields) {
        if let DataType::Struct(inner) = field.data_type() {
            let inside = inner.iter().map(|field| format!("{name}.{}", field.name()));
            let inside: Vec<_> = inside.collect();
            let deeper = nested_names(&inside, inner);
            paths.extend(inside.into_iter().chain(deeper));
        }
    }
    paths
}

/// A row's values as people read them, whatever their size.
pub fn spell_row(row: &TypedRow) -> impl Iterator<Item = Value> {
    spell(row, usize::MAX).map(Result::unwrap_or_default)
}

fn spell(row: &TypedRow, max_bytes: usize) -> impl Iterator<Item = Result<Value, Fault>> {
    let mut speller = Speller::new(max_bytes);
    let leaves = divide(&row.schema.fields, row.schema.stored.columns());
    let columns = row.batch.columns().iter().zip(leaves);
    columns.map(move |(column, leaves)| speller.cell(column, row.index, leaves))
}

pub(super) struct FileRows {
    file: ParquetFile,
    columns: Vec<String>,
    number: u64,
    log: Log,
    holding: Holding,
}

impl FileRows {
    pub fn new(file: ParquetFile, columns: Vec<String>, log: Log, holding: Holding) -> Self {
        Self {
            file,
            columns,
            number: 0,
            log,
            holding,
        }
    }

    fn row(&self, typed: TypedRow) -> Row {
        let mut row = Row {
            number: self.number,
            share: Some(self.number as f64 / self.file.row_count() as f64),
            ..Row::default()
        };
        let cells = spell(&typed, self.holding.max_row_bytes());
        for (name, cell) in self.columns.iter().zip(cells) {
            let value = match cell {
                Ok(value) => value,
                Err(Fault::NotUtf8(value)) => {
                    row.problem = Some(format!("{name:?} has bytes that are not UTF-8"));
                    value
                }
                Err(Fault::TooLong) => {
                    row.problem = Some(self.holding.too_long());
                    Value::Null
                }
            };
            row.columns.insert(name.clone(), value);
        }
        row.typed = Some(typed);
        row
    }
}

impl Iterator for FileRows {
    type Item = Result<Row, ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let typed = match self.file.next_row().transpose()? {
                Ok(typed) => typed,
                Err(cause) => return Some(Err(self.log.broken(self.number + 1, cause))),
            };
            self.number += 1;
            let row = self.row(typed);
            let is_empty = row.columns.len() > 1 && row.columns.values().all(table::is_blank);
            if !is_empty || row.problem.is_some() {
                return Some(Ok(row));
            }
        }
    }
}
