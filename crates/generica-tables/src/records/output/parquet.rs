//! Packs a spool as Parquet. Its lines are JSON: a [`Header`], and then an array for each row.

use std::fs::File;
use std::io::{self, BufRead, Write};
use std::sync::Arc;

use arrow_array::{RecordBatch, make_array};
use arrow_schema::{Field, Fields, SchemaRef};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::ArrowWriterOptions;
use parquet::basic::{Compression, ZstdLevel};
use parquet::errors::{ParquetError, Result};
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::survey::Survey;
use crate::records::parquet::{ParquetFile, spell_row};
use crate::records::typed::{Schema, cells};

/// A row group is held in memory, and ends after this many bytes of the spool or this many rows.
const GROUP_BYTES: usize = 8 << 20;
const GROUP_ROWS: usize = 20_000;
/// How many rows become Arrow arrays at once.
const BATCH_ROWS: usize = 500;

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub(super) enum Header {
    /// Each column's type follows from its values.
    Names(Vec<String>),
    /// The first `kept` columns have the types of `schema`, and [exact](cells::exact) values.
    Typed {
        names: Vec<String>,
        schema: String,
        kept: usize,
    },
}

impl Header {
    pub fn new(names: Vec<String>, schema: &Schema, kept: usize) -> io::Result<Self> {
        if kept == 0 {
            return Ok(Self::Names(names));
        }
        Ok(Self::Typed {
            names,
            schema: schema.encode()?,
            kept,
        })
    }
}

/// Reads the spool twice: to learn each column's type, and to write it.
pub(super) fn pack<R: BufRead>(
    open_spool: impl Fn() -> io::Result<R>,
    output: impl Write + Send,
) -> io::Result<()> {
    let (columns, options) = plan(open_spool()?.lines()).map_err(into_io)?;
    let writer = ArrowWriter::try_new_with_options(output, columns.clone(), options);
    let rows = open_spool()?.lines().skip(1);
    writer
        .and_then(|writer| write_rows(writer, &columns, rows))
        .map_err(into_io)
}

/// The output's columns, and how they are stored.
fn plan(mut lines: io::Lines<impl BufRead>) -> Result<(SchemaRef, ArrowWriterOptions)> {
    let (names, input, kept) = match parse(&lines.next().transpose()?.unwrap_or_default())? {
        Header::Names(names) => (names, None, 0),
        Header::Typed {
            names,
            schema,
            kept,
        } => (names, Some(Schema::decode(&schema)?), kept),
    };
    let mut surveys = vec![Survey::default(); names.len()];
    for line in lines {
        for (survey, value) in surveys.iter_mut().zip(parse::<Vec<Value>>(&line?)?) {
            survey.add(&value);
        }
    }
    let mut typed = input.iter().flat_map(|input| &input.fields).take(kept);
    let field = |(name, survey): (String, Survey)| match typed.next() {
        Some(field) => Field::clone(field).with_name(name),
        None => Field::new(name, survey.data_type(), true),
    };
    let fields: Fields = names.into_iter().zip(surveys).map(field).collect();
    let columns = arrow_schema::Schema::new(fields);

    // Indexes of pages would stay in memory until the end.
    let mut properties = WriterProperties::builder()
        .set_compression(Compression::ZSTD(ZstdLevel::default()))
        .set_statistics_enabled(EnabledStatistics::Chunk)
        .set_offset_index_disabled(true)
        .set_max_row_group_row_count(Some(GROUP_ROWS));
    let mut options = ArrowWriterOptions::new().with_skip_arrow_metadata(true);
    if let Some(input) = input {
        let notes = input.output_notes(&columns.fields, kept);
        properties = properties.set_key_value_metadata(Some(notes));
        options = options.with_parquet_schema(input.output_types(&columns, kept)?);
    }
    Ok((
        Arc::new(columns),
        options.with_properties(properties.build()),
    ))
}

fn write_rows(
    mut writer: ArrowWriter<impl Write + Send>,
    columns: &SchemaRef,
    lines: impl Iterator<Item = io::Result<String>>,
) -> Result<()> {
    let mut lines = lines.peekable();
    let mut group_bytes = 0;
    while lines.peek().is_some() {
        let mut batch = vec![Vec::new(); columns.fields.len()];
        for line in lines.by_ref().take(BATCH_ROWS) {
            let line = line?;
            for (column, value) in batch.iter_mut().zip(parse::<Vec<Value>>(&line)?) {
                column.push(value);
            }
            group_bytes += line.len();
            if group_bytes > GROUP_BYTES {
                break;
            }
        }
        let mut arrays = Vec::new();
        for (field, values) in columns.fields.iter().zip(batch) {
            arrays.push(make_array(cells::to_array(field.data_type(), values)?));
        }
        writer.write(&RecordBatch::try_new(columns.clone(), arrays)?)?;
        if group_bytes > GROUP_BYTES || writer.in_progress_rows() == 0 {
            writer.flush()?;
            group_bytes = 0;
        }
    }
    writer.close().map(drop)
}

/// Spools the first `rows` rows of a file that [`pack`] made, `kept` of whose columns are typed.
pub(super) fn unpack(file: File, rows: u64, kept: usize, spool: &mut impl Write) -> io::Result<()> {
    let mut file = ParquetFile::open(file).map_err(io::Error::other)?;
    if rows > 0 {
        let names = file.schema.fields.iter().map(|field| field.name().clone());
        let header = Header::new(names.collect(), &file.schema, kept)?;
        writeln!(spool, "{}", serde_json::to_string(&header)?)?;
    }
    for _ in 0..rows {
        let row = file.next_row().map_err(io::Error::other)?;
        let row = row.ok_or(io::ErrorKind::UnexpectedEof)?;
        let cells = row.cells().take(kept).chain(spell_row(&row).skip(kept));
        spool.write_all(format!("{}\n", cells.collect::<Value>()).as_bytes())?;
    }
    Ok(())
}

fn parse<T: serde::de::DeserializeOwned>(line: &str) -> io::Result<T> {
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
