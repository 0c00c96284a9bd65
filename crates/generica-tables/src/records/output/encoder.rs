//! Turns each input row and a command's fields into plain text, as JSON or as a flat table.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Layout, OutputFormat, WriteError, formula, layout};
use crate::records::{Record, json};

/// Holds, as a JSON object, the input's columns that came too late for a table's header.
const OTHER_COLUMNS: &str = "other_columns";

/// Encodes rows. For Parquet the text is what [`Packing`](super::Packing) takes.
pub(crate) struct RowEncoder {
    format: OutputFormat,
    layout: Layout,
    /// The names, in lower case, that a column of the input must give way to.
    reserved: HashSet<String>,
    pub position: EncoderPosition,
}

/// All that an encoder needs to go on where another stopped.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct EncoderPosition {
    /// Not counting a header.
    pub rows: u64,
    pub bytes: u64,
    /// The input's part of a table's header, fixed by the first row.
    columns: Vec<String>,
    has_other_columns: bool,
}

impl RowEncoder {
    pub fn new(format: OutputFormat, layout: Layout) -> Self {
        let mut reserved = Vec::from_iter(layout.keys().map(String::from));
        if !is_json(format) {
            reserved.extend(layout.flat_columns());
            reserved.push(OTHER_COLUMNS.to_owned());
        }
        Self {
            format,
            layout,
            reserved: reserved.iter().map(|name| name.to_lowercase()).collect(),
            position: EncoderPosition::default(),
        }
    }

    /// Appends the record's columns, then `fields`, which the layout must declare.
    pub fn encode(
        &mut self,
        record: Option<&Record>,
        fields: Map<String, Value>,
        output: &mut Vec<u8>,
    ) -> Result<(), WriteError> {
        let is_declared = |key: &str| self.layout.keys().any(|known| known == key);
        if let Some(key) = fields.keys().find(|key| !is_declared(key)) {
            return Err(WriteError::UndeclaredField(key.clone()));
        }
        let (start, is_first) = (output.len(), self.position.rows == 0);
        if is_json(self.format) {
            let row = self.json_row(record, fields);
            let (before, after) = match (self.format, is_first) {
                (OutputFormat::Json, true) => ("[\n", ""),
                (OutputFormat::Json, false) => (",\n", ""),
                _ => ("", "\n"),
            };
            for piece in [before, &row, after] {
                output.extend_from_slice(piece.as_bytes());
            }
            self.position.rows += 1;
        } else {
            if is_first {
                if let Some(record) = record {
                    self.position.columns = record.origin.columns.clone();
                    self.position.has_other_columns = record.origin.may_grow;
                }
                self.append_cells(self.header(), output);
            }
            for row in self.flat_rows(record, fields) {
                self.append_cells(row, output);
                self.position.rows += 1;
            }
        }
        self.position.bytes += (output.len() - start) as u64;
        Ok(())
    }

    /// What follows the last row. A table without rows still gets a header.
    pub fn ending(&self) -> Vec<u8> {
        let mut ending = Vec::new();
        match (self.format, self.position.rows) {
            (OutputFormat::Json, 0) => ending.extend(b"[]\n"),
            (OutputFormat::Json, _) => ending.extend(b"\n]\n"),
            (OutputFormat::JsonLines, _) | (_, 1..) => {}
            (_, 0) => self.append_cells(self.header(), &mut ending),
        }
        ending
    }

    fn json_row(&self, record: Option<&Record>, fields: Map<String, Value>) -> String {
        let Some(record) = record else {
            return Value::Object(fields).to_string();
        };
        let rename = |(name, value): (&String, &Value)| (self.output_name(name), value.clone());
        let row = Value::from_iter(record.columns().iter().map(rename).chain(fields));
        json::to_text(&row, &record.row.big_integers)
    }

    fn header(&self) -> Vec<Value> {
        let position = &self.position;
        let passed = position.columns.iter().map(|name| self.output_name(name));
        let last = position.has_other_columns.then(|| OTHER_COLUMNS.to_owned());
        let names = passed.chain(self.layout.flat_columns()).chain(last);
        names.map(Value::from).collect()
    }

    fn flat_rows(
        &self,
        record: Option<&Record>,
        mut fields: Map<String, Value>,
    ) -> Vec<Vec<Value>> {
        let big_integers = record.map_or(&[][..], |record| &record.row.big_integers);
        let mut rest = record.map(Record::columns).cloned().unwrap_or_default();
        let cell = |name: &String| match rest.shift_remove(name).unwrap_or_default() {
            nested @ (Value::Array(_) | Value::Object(_)) if !big_integers.is_empty() => {
                json::to_text(&nested, big_integers).into()
            }
            value => value,
        };
        let passed = Vec::from_iter(self.position.columns.iter().map(cell));
        let rest = (!rest.is_empty()).then(|| json::to_text(&rest.into(), big_integers));
        let last = match (self.position.has_other_columns, rest) {
            (true, rest) => vec![rest.into()],
            (false, None) => Vec::new(),
            // A second input has other columns than the first, and the header has no room.
            (false, Some(rest)) => {
                let notes = fields.get("notes").and_then(Value::as_array);
                let notes = notes.into_iter().flatten().cloned();
                let notes = notes.chain([format!("other columns: {rest}").into()]);
                fields.insert("notes".to_owned(), notes.collect());
                Vec::new()
            }
        };
        let rows = self.layout.flat_rows(&fields).into_iter();
        rows.map(|cells| [&passed[..], &cells, &last].concat())
            .collect()
    }

    fn append_cells(&self, cells: Vec<Value>, output: &mut Vec<u8>) {
        let delimiter = match self.format {
            OutputFormat::Csv => b',',
            OutputFormat::Tsv => b'\t',
            _ => return output.extend(format!("{}\n", Value::Array(cells)).into_bytes()),
        };
        let mut writer = csv::WriterBuilder::new()
            .delimiter(delimiter)
            .buffer_capacity(512)
            .from_writer(output);
        writer
            .write_record(cells.into_iter().map(layout::cell).map(formula::guard))
            .expect("memory takes any row");
    }

    /// `status` becomes `input_status`, and `input_status` in turn `input_input_status`. The rule
    /// looks at no other column, so it gives the same name on every row, and never one name twice.
    pub fn output_name(&self, column: &str) -> String {
        let lower_case = column.to_lowercase();
        let mut stems = std::iter::successors(Some(lower_case.as_str()), |name| {
            name.strip_prefix("input_")
        });
        match stems.any(|stem| self.reserved.contains(stem)) {
            true => format!("input_{column}"),
            false => column.to_owned(),
        }
    }
}

fn is_json(format: OutputFormat) -> bool {
    matches!(format, OutputFormat::JsonLines | OutputFormat::Json)
}
