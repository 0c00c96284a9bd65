//! Parquet from a spool whose lines are JSON arrays: the column names, and then the rows.

use std::fs::File;
use std::io::{self, BufRead, Write};
use std::sync::Arc;

use parquet::basic::{Compression, ZstdLevel};
use parquet::errors::{ParquetError, Result};
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::Type;
use serde_json::Value;

use super::parquet_column::{Column, Survey};

/// A row group is held in memory, and ends after this many bytes of the spool or this many rows.
const GROUP_BYTES: usize = 8 << 20;
const GROUP_ROWS: usize = 20_000;

/// Reads the spool twice: to learn each column's type, and to write it.
pub(super) fn write<R: BufRead>(
    open_spool: impl Fn() -> io::Result<R>,
    output: impl Write + Send,
) -> io::Result<()> {
    let mut lines = open_spool()?.lines();
    let names: Vec<String> = serde_json::from_str(&lines.next().transpose()?.unwrap_or_default())?;
    let mut surveys = vec![Survey::default(); names.len()];
    for line in lines {
        for (survey, value) in surveys.iter_mut().zip(cells(&line?)?) {
            survey.add(&value);
        }
    }
    let columns = names.into_iter().zip(surveys);
    let columns = columns.map(|(name, survey)| Column::new(name, survey));
    write_rows(columns.collect(), open_spool()?.lines().skip(1), output).map_err(into_io)
}

fn write_rows(
    mut columns: Vec<Column>,
    lines: impl Iterator<Item = io::Result<String>>,
    output: impl Write + Send,
) -> Result<()> {
    let fields = columns.iter().map(Column::field).collect::<Result<_>>()?;
    let schema = Type::group_type_builder("schema").with_fields(fields);
    // Indexes of pages would stay in memory until the end.
    let properties = WriterProperties::builder()
        .set_compression(Compression::ZSTD(ZstdLevel::default()))
        .set_statistics_enabled(EnabledStatistics::Chunk)
        .set_offset_index_disabled(true);
    let mut writer =
        SerializedFileWriter::new(output, Arc::new(schema.build()?), properties.build().into())?;
    let mut lines = lines.peekable();
    while lines.peek().is_some() {
        let mut bytes = 0;
        for line in lines.by_ref().take(GROUP_ROWS) {
            let line = line?;
            for (column, value) in columns.iter_mut().zip(cells(&line)?) {
                column.push(value);
            }
            bytes += line.len();
            if bytes > GROUP_BYTES {
                break;
            }
        }
        let mut group = writer.next_row_group()?;
        for column in &mut columns {
            let chunk = group.next_column()?;
            column.drain_into(chunk.expect("the schema has every column"))?;
        }
        group.close()?;
    }
    writer.close().map(drop)
}

/// Spools the names and the first `rows` rows of a file that [`write`] made.
pub(super) fn read(file: File, rows: u64, spool: &mut impl Write) -> io::Result<()> {
    let reader = SerializedFileReader::new(file)?;
    for (row, index) in reader.get_row_iter(None)?.zip(0..rows) {
        let row = row?;
        if index == 0 {
            let names = row.get_column_iter().map(|(name, _)| name.as_str());
            writeln!(spool, "{}", Value::from_iter(names))?;
        }
        let cells = row.get_column_iter().map(|(_, cell)| cell.to_json_value());
        spool.write_all(format!("{}\n", Value::from_iter(cells)).as_bytes())?;
    }
    Ok(())
}

fn cells(line: &str) -> io::Result<Vec<Value>> {
    Ok(serde_json::from_str(line)?)
}

/// The crate's own conversion would hide the kind, and with it a closed pipe or a full disk.
fn into_io(error: ParquetError) -> io::Error {
    match error {
        ParquetError::External(cause) => match cause.downcast() {
            Ok(cause) => *cause,
            Err(cause) => io::Error::other(cause),
        },
        other => other.into(),
    }
}
