//! Reading and writing users' files.

#![recursion_limit = "256"]

mod contexts;
mod damage;
mod faults;
mod layouts;
mod parquet_files;
mod parquet_types;
mod progress;
mod reading;
mod round_trips;
mod workbooks;
mod writing;

use std::io::{self, Cursor, Write};
use std::sync::{Arc, Mutex};

use generica_tables::records::{
    Layout, OutputFormat, ReadError, ReadOptions, Reader, Record, Writer,
};
use serde_json::{Map, Value, json};

/// Without an extension in `name`, the content decides the format, as on standard input.
fn open(name: &str, bytes: impl AsRef<[u8]>, options: &ReadOptions) -> Result<Reader, ReadError> {
    Reader::new(Cursor::new(bytes.as_ref().to_vec()), name, options)
}

#[track_caller]
fn read(name: &str, bytes: impl AsRef<[u8]>) -> Vec<Record> {
    read_with(name, bytes, json!({}))
}

#[track_caller]
fn read_with(name: &str, bytes: impl AsRef<[u8]>, flags: Value) -> Vec<Record> {
    let reader = open(name, bytes, &options(flags)).unwrap();
    reader.collect::<Result<_, _>>().unwrap()
}

fn options(flags: Value) -> ReadOptions {
    serde_json::from_value(flags).unwrap()
}

/// Why a file cannot be read to its end, if it cannot.
fn failure(name: &str, bytes: &[u8]) -> Option<String> {
    let records = open(name, bytes, &ReadOptions::default()).and_then(Iterator::collect);
    records
        .map(|_: Vec<_>| ())
        .err()
        .map(|error| error.to_string())
}

fn columns(records: &[Record]) -> Value {
    records
        .iter()
        .map(|record| record.columns().clone())
        .collect()
}

/// Each record's sentence, or its problem.
fn outcomes(records: &[Record]) -> Vec<String> {
    let outcome = |record: &Record| record.problem().unwrap_or(record.text().to_owned());
    records.iter().map(outcome).collect()
}

fn zstd(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = zstd::Encoder::new(Vec::new(), 1).unwrap();
    encoder.include_checksum(true).unwrap();
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[derive(Clone, Default)]
struct Buffer(Arc<Mutex<Vec<u8>>>);

impl Buffer {
    fn text(&self) -> String {
        String::from_utf8(self.0.lock().unwrap().clone()).unwrap()
    }
}

impl Write for Buffer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn object(value: Value) -> Map<String, Value> {
    value.as_object().unwrap().clone()
}

/// Writes the records with `fields` in turn, and with no fields once those run out.
fn written(records: &[Record], format: OutputFormat, layout: Layout, fields: &[Value]) -> String {
    String::from_utf8(written_bytes(records, format, layout, fields)).unwrap()
}

fn written_bytes(
    records: &[Record],
    format: OutputFormat,
    layout: Layout,
    fields: &[Value],
) -> Vec<u8> {
    let buffer = Buffer::default();
    let mut writer = Writer::new(buffer.clone(), "out", format, layout);
    for (index, record) in records.iter().enumerate() {
        let fields = fields.get(index).cloned().unwrap_or(json!({}));
        writer.write(record, object(fields)).unwrap();
    }
    writer.finish().unwrap();
    buffer.0.lock().unwrap().clone()
}

fn no_fields() -> Layout {
    Layout::new([""; 0])
}

#[track_caller]
fn assert_says(message: impl ToString, parts: &[&str]) {
    let message = message.to_string();
    for part in parts {
        assert!(message.contains(part), "{part:?} is not in: {message}");
    }
}
