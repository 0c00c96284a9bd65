//! Reads a folder of Parquet files as one table, as Spark, Hive and pandas write them.
//!
//! A folder on the way to a file, named like `year=2024`, gives the file's rows a column.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexSet;
use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};
use walkdir::{DirEntry, WalkDir};

use super::ParquetFile;
use super::rows::{FileRows, column_names, nested_names};
use crate::records::limits::Holding;
use crate::records::log::Log;
use crate::records::record::{Row, Rows};
use crate::records::typed::Schema;
use crate::records::{InputFormat, ReadError};

/// Hive's name for the partition of the rows that have no value.
const NO_VALUE: &str = "__HIVE_DEFAULT_PARTITION__";

/// One file of the folder.
struct Part {
    path: PathBuf,
    log: Log,
    columns: Vec<String>,
    partitions: Map<String, Value>,
    rows_before: u64,
}

pub fn open(folder: &Path, log: &Log, holding: Holding) -> Result<Rows, ReadError> {
    let (paths, others) = list(folder).map_err(|cause| log.unreadable(cause))?;
    let mut parts = Vec::new();
    let mut nested = IndexSet::new();
    let mut schemas: Vec<Arc<Schema>> = Vec::new();
    let mut row_count = 0;
    for path in paths {
        let log = log.beside(&path.display().to_string());
        let file = open_file(&path, &log)?;
        let columns = column_names(&file.schema, &log);
        nested.extend(nested_names(&columns, &file.schema.fields));
        parts.push(Part {
            partitions: partitions(path.strip_prefix(folder).unwrap_or(&path)),
            path,
            log,
            columns,
            rows_before: row_count,
        });
        row_count += file.row_count();
        if schemas
            .last()
            .is_none_or(|last| !last.has_types_of(&file.schema))
        {
            schemas.push(file.schema);
        }
    }
    let schema = match &schemas[..] {
        [] => return Err(log.invalid("it is a folder with no Parquet file; give one of its files")),
        [only] => Some(Arc::new(only.without_pandas_note())),
        _ => {
            log.warn(
                "its files differ in their columns or types, so these are passed on as in JSON",
            );
            None
        }
    };
    if let [first, ..] = &others[..] {
        log.warn(format!(
            "files that are not Parquet are left out: {} in all, such as {}",
            others.len(),
            first.display()
        ));
    }

    let stored = parts.iter().flat_map(|part| &part.columns);
    let partitioned = parts.iter().flat_map(|part| part.partitions.keys());
    let columns: IndexSet<_> = stored.chain(partitioned).cloned().collect();
    let rows = parts
        .into_iter()
        .flat_map(move |part| part.rows(schema.clone(), row_count, holding));
    Ok(Rows {
        nested: nested.into_iter().collect(),
        ..Rows::new(columns.into_iter().collect(), true, rows)
    })
}

impl Part {
    /// Its rows, numbered among the folder's `row_count`, and typed if all files share a `schema`.
    fn rows(
        self,
        schema: Option<Arc<Schema>>,
        row_count: u64,
        holding: Holding,
    ) -> Box<dyn Iterator<Item = Result<Row, ReadError>> + Send> {
        let rows = match open_file(&self.path, &self.log) {
            Ok(file) => FileRows::new(file, self.columns, self.log, holding),
            Err(error) => return Box::new(std::iter::once(Err(error))),
        };
        Box::new(rows.map(move |row| {
            let mut row = row?;
            row.number += self.rows_before;
            row.share = Some(row.number as f64 / row_count as f64);
            for (name, value) in &self.partitions {
                row.columns.entry(name).or_insert_with(|| value.clone());
            }
            match (&mut row.typed, &schema) {
                (Some(typed), Some(schema)) => typed.schema = schema.clone(),
                _ => row.typed = None,
            }
            Ok(row)
        }))
    }
}

fn open_file(path: &Path, log: &Log) -> Result<ParquetFile, ReadError> {
    let file = File::open(path).map_err(|cause| log.unreadable(cause))?;
    ParquetFile::open(file).map_err(|cause| log.invalid(cause))
}

/// The Parquet files in `folder` and the other files, each in the order of their names.
pub fn list(folder: &Path) -> io::Result<(Vec<PathBuf>, Vec<PathBuf>)> {
    // Writers mark their own files, such as `_SUCCESS` and `.part-0.crc`, by the first character.
    let is_data = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !name.starts_with(['_', '.']) || is_partition(entry)
    };
    let entries = WalkDir::new(folder).follow_links(true).sort_by_file_name();
    let mut files = Vec::new();
    for entry in entries.into_iter().filter_entry(is_data) {
        let entry = entry?;
        if entry.file_type().is_file() {
            files.push(entry.into_path());
        }
    }
    Ok(files.into_iter().partition(|path| is_parquet(path)))
}

fn is_partition(entry: &DirEntry) -> bool {
    entry.file_type().is_dir() && entry.file_name().to_string_lossy().contains('=')
}

/// Hive's files have no extension, so they are told by their signature.
fn is_parquet(path: &Path) -> bool {
    if path.extension().is_some() {
        return InputFormat::of_file(&path.to_string_lossy()) == Some(InputFormat::Parquet);
    }
    let mut start = [0; 4];
    let read = File::open(path).and_then(|mut file| file.read_exact(&mut start));
    read.is_ok() && &start == b"PAR1"
}

/// The columns that the folders in `path` name. Their values are text, as the cells of CSV are.
fn partitions(path: &Path) -> Map<String, Value> {
    let unescape = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let column = |folder: &std::ffi::OsStr| {
        let (name, value) = folder.to_str()?.split_once('=')?;
        let value = (value != NO_VALUE).then(|| unescape(value));
        Some((unescape(name), value.into()))
    };
    path.parent()
        .into_iter()
        .flatten()
        .filter_map(column)
        .collect()
}
