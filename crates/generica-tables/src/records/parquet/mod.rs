//! Reads Parquet a row at a time, holding one page of each column.
//!
//! The `parquet` crate decodes the pages, but rows are put together here: its own row reader
//! panics on types and nestings that it does not expect, and takes nanosecond times for integers.

mod column;
mod footer;
mod pages;
mod shape;
mod values;

use std::fs::File;
use std::sync::Arc;

use parquet::errors::ParquetError;
use parquet::file::metadata::ParquetMetaData;
use serde_json::{Map, Value};

use self::column::Column;
use self::pages::PagedFile;
use self::shape::Node;
use super::decoder::contain;
use super::limits::Holding;
use super::log::Log;
use super::record::{Row, Rows};
use super::{ReadError, table};

struct Parquet {
    file: Arc<PagedFile>,
    metadata: ParquetMetaData,
    fields: Vec<(String, Node)>,
    /// The readers of the current row group.
    columns: Vec<Column>,
    next_group: usize,
    left_in_group: i64,
    number: u64,
    holding: Holding,
}

pub(super) fn open(file: File, log: &Log, holding: Holding) -> Result<Rows, ReadError> {
    let metadata = contain(|| footer::read(&file)).map_err(|cause| log.invalid(cause))?;
    let (names, nodes): (Vec<_>, Vec<_>) = shape::fields(metadata.file_metadata().schema())
        .into_iter()
        .map(|(name, node)| (name.trim().to_owned(), node))
        .unzip();
    let names = table::distinct_names(&names, log);
    let fields = Vec::from_iter(names.iter().cloned().zip(nodes));
    let nested = Vec::from_iter(fields.iter().flat_map(|(name, node)| node.paths(name)));
    let mut parquet = Parquet {
        file: Arc::new(PagedFile(file)),
        metadata,
        fields,
        columns: Vec::new(),
        next_group: 0,
        left_in_group: 0,
        number: 0,
        holding,
    };
    let log = log.clone();
    let rows = std::iter::from_fn(move || {
        let row = contain(|| parquet.next_row().map_err(describe));
        row.map_err(|cause| log.broken(parquet.number + 1, cause))
            .transpose()
    });
    Ok(Rows {
        nested,
        ..Rows::new(names, true, rows)
    })
}

impl Parquet {
    fn next_row(&mut self) -> Result<Option<Row>, ParquetError> {
        while self.left_in_group > 0 || self.start_group()? {
            let row = self.read_row()?;
            let is_empty = row.columns.len() > 1 && row.columns.values().all(table::is_blank);
            if !is_empty || row.problem.is_some() {
                return Ok(Some(row));
            }
        }
        Ok(None)
    }

    /// Goes on to the next group that has rows, if there is one.
    fn start_group(&mut self) -> Result<bool, ParquetError> {
        for mut column in self.columns.drain(..) {
            if column.read_row(&mut 0)? {
                return Err(damaged("a column has more rows than its group"));
            }
        }
        while let Some(group) = self.metadata.row_groups().get(self.next_group) {
            self.next_group += 1;
            self.left_in_group = group.num_rows();
            if self.left_in_group > 0 {
                let open = |chunk| Column::open(&self.file, chunk, group.num_rows() as usize);
                self.columns = group.columns().iter().map(open).collect::<Result<_, _>>()?;
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn read_row(&mut self) -> Result<Row, ParquetError> {
        let mut room = self.holding.max_row_bytes();
        for column in &mut self.columns {
            if !column.read_row(&mut room)? {
                return Err(damaged("a column has fewer rows than its group"));
            }
        }
        let (mut columns, mut problem) = (Map::new(), None);
        for (name, node) in &self.fields {
            let leaves = self.columns.get(node.leaves.clone()).unwrap_or_default();
            if leaves.iter().any(|leaf| leaf.has_bad_text) {
                problem = Some(format!("{name:?} has bytes that are not UTF-8"));
            }
            let value = if leaves.iter().any(|leaf| leaf.is_too_long) {
                problem = Some(self.holding.too_long());
                Value::Null
            } else {
                let value = node.assemble(&mut self.columns);
                let is_used_up = self.columns[node.leaves.clone()]
                    .iter()
                    .all(Column::is_used_up);
                value
                    .filter(|_| is_used_up)
                    .ok_or_else(|| damaged("a nested column's parts disagree"))?
            };
            columns.insert(name.clone(), value);
        }
        self.left_in_group -= 1;
        self.number += 1;
        Ok(Row {
            number: self.number,
            columns,
            problem,
            big_integers: Vec::new(),
            share: Some(self.number as f64 / self.metadata.file_metadata().num_rows() as f64),
        })
    }
}

fn damaged(cause: &str) -> ParquetError {
    ParquetError::General(cause.to_owned())
}

fn describe(error: ParquetError) -> String {
    let message = error.to_string();
    let cause = message
        .split_once(": ")
        .map_or(&*message, |(_, cause)| cause);
    match error {
        _ if cause.contains(pages::OVER_LIMIT) => cause.to_owned(),
        ParquetError::NYI(_) => {
            format!("it uses a feature of Parquet that cannot be read ({cause})")
        }
        _ => format!(
            "the Parquet data is damaged or cut short ({})",
            super::record::excerpt(cause, 200)
        ),
    }
}
