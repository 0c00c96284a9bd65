//! Turns each input row and a command's fields into plain text, as JSON or as a flat table.

use std::collections::HashSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::parquet::Header;
use super::{Layout, OutputFormat, WriteError, layout, xlsx};
use crate::records::fed_back::PREFIX;
use crate::records::typed::Schema;
use crate::records::{Record, columns, formula, json};

/// Holds, as a JSON object, the input's columns that came too late for a table's header.
const OTHER_COLUMNS: &str = "other_columns";
/// A CSV writer is made for each row, so its buffer is small.
const CSV_BUFFER_BYTES: usize = 512;

/// Encodes rows. For Parquet and xlsx the text is what [`Packing`](super::Packing) takes.
pub(crate) struct RowEncoder {
    format: OutputFormat,
    layout: Layout,
    /// The names, in lower case, that a column of the input must give way to.
    reserved: HashSet<String>,
    /// The types of the columns that pass from Parquet to Parquet.
    schema: Option<Arc<Schema>>,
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
    /// How many of the first `columns` pass from Parquet to Parquet with their types.
    #[serde(default)]
    pub typed_columns: usize,
}

impl RowEncoder {
    pub fn new(format: OutputFormat, layout: Layout) -> Self {
        let mut reserved: Vec<_> = layout.keys().map(String::from).collect();
        if !format.is_json() {
            reserved.extend(layout.flat_columns());
            reserved.push(OTHER_COLUMNS.to_owned());
        }
        Self {
            format,
            layout,
            reserved: reserved.iter().map(|name| name.to_lowercase()).collect(),
            schema: None,
            position: EncoderPosition::default(),
        }
    }

    /// Appends the record's columns and then the fields, for each of `results`; after an error,
    /// for none of them. The layout must declare the fields.
    pub fn encode(
        &mut self,
        record: Option<&Record>,
        results: impl IntoIterator<Item = Map<String, Value>>,
        output: &mut Vec<u8>,
    ) -> Result<(), WriteError> {
        let start = output.len();
        let rows_before = self.position.rows;
        for fields in results {
            if let Err(error) = self.append(record, fields, output) {
                output.truncate(start);
                self.position.rows = rows_before;
                return Err(error);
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
            (_, 0) => {
                let names = self.layout.flat_columns().into_iter().map(Value::from);
                self.append_cells(names.collect(), &mut ending);
            }
        }
        ending
    }

    /// `status` becomes `input_status`, and `input_status` in turn `input_input_status`. The rule
    /// looks at no other column, so it gives the same name on every row, and never one name twice.
    pub fn output_name(&self, column: &str) -> String {
        let lower_case = column.to_lowercase();
        let mut stems =
            std::iter::successors(Some(lower_case.as_str()), |name| name.strip_prefix(PREFIX));
        if stems.any(|stem| self.reserved.contains(stem)) {
            format!("{PREFIX}{column}")
        } else {
            column.to_owned()
        }
    }

    fn append(
        &mut self,
        record: Option<&Record>,
        fields: Map<String, Value>,
        output: &mut Vec<u8>,
    ) -> Result<(), WriteError> {
        let is_declared = |key: &str| self.layout.keys().any(|known| known == key);
        if let Some(key) = fields.keys().find(|key| !is_declared(key)) {
            return Err(WriteError::UndeclaredField(key.clone()));
        }
        if self.format.is_json() {
            self.append_object(record, fields, output);
            self.position.rows += 1;
            return Ok(());
        }
        if self.position.rows == 0 {
            self.append_header(record, output)?;
        }
        let passed = self.passed_cells(record)?;
        for row in self.flat_rows(record, &passed, fields) {
            self.position.rows += 1;
            self.append_row(record, row, output)?;
        }
        Ok(())
    }

    fn append_object(
        &self,
        record: Option<&Record>,
        fields: Map<String, Value>,
        output: &mut Vec<u8>,
    ) {
        let rename = |(name, value): (&String, &Value)| (self.output_name(name), value.clone());
        let passed = record.into_iter().flat_map(Record::columns).map(rename);
        let object = json::to_text(&passed.chain(fields).collect(), big_integers(record));
        let pieces = match (self.format, self.position.rows) {
            (OutputFormat::Json, 0) => ["[\n", &object],
            (OutputFormat::Json, _) => [",\n", &object],
            _ => [&object, "\n"],
        };
        for piece in pieces {
            output.extend_from_slice(piece.as_bytes());
        }
    }

    fn append_header(
        &mut self,
        first: Option<&Record>,
        output: &mut Vec<u8>,
    ) -> Result<(), WriteError> {
        let origin = first.map(|record| &record.origin);
        self.position.columns = origin.map_or(Vec::new(), |origin| origin.columns.clone());
        self.position.has_other_columns = origin.is_some_and(|origin| origin.may_grow);
        let passed = self.position.columns.iter();
        let mut names: Vec<_> = passed.map(|name| self.output_name(name)).collect();
        names.extend(self.layout.flat_columns());
        if self.position.has_other_columns {
            names.push(OTHER_COLUMNS.to_owned());
        }

        let typed = first.and_then(|record| record.row.typed.as_ref());
        let Some(typed) = typed.filter(|_| self.format == OutputFormat::Parquet) else {
            self.position.typed_columns = 0;
            return self.append_row(first, names.into_iter().map(Value::from).collect(), output);
        };
        self.position.typed_columns = typed.schema.fields.len();
        Header::new(names, &typed.schema, self.position.typed_columns)
            .and_then(|header| Ok(serde_json::to_writer(&mut *output, &header)?))
            .map_err(|cause| WriteError::io("Parquet", cause))?;
        output.push(b'\n');
        Ok(())
    }

    /// The record's cells under the input's part of the header.
    fn passed_cells(&mut self, record: Option<&Record>) -> Result<Vec<Value>, WriteError> {
        let mut cells = Vec::new();
        if self.position.typed_columns > 0 {
            let typed = record.and_then(|record| record.row.typed.as_ref());
            let typed = typed.filter(|typed| {
                let first = self.schema.get_or_insert_with(|| typed.schema.clone());
                Arc::ptr_eq(first, &typed.schema) || first.has_types_of(&typed.schema)
            });
            let typed = typed.ok_or_else(|| WriteError::OtherTypes(place(record)))?;
            cells.extend(typed.cells());
        }
        let cell = |name: &String| record.map_or(Value::Null, |it| self.passed_cell(it, name));
        cells.extend(self.position.columns.iter().skip(cells.len()).map(cell));
        Ok(cells)
    }

    /// A list that commands read is spelt so that they read the same from its cell.
    fn passed_cell(&self, record: &Record, name: &str) -> Value {
        let big_integers = &record.row.big_integers;
        let value = record.columns().get(name).unwrap_or(&Value::Null);
        let is_list_in = |wanted| {
            value.is_array()
                && self.format != OutputFormat::Parquet
                && columns::is_named(name, wanted)
        };
        let is_nested = value.is_array() || value.is_object();
        if is_list_in(&record.origin.context_column) {
            record.context().into()
        } else if is_list_in("ban") || (is_nested && !big_integers.is_empty()) {
            json::to_text(value, big_integers).into()
        } else {
            value.clone()
        }
    }

    /// The record's columns that the header lacks, as a JSON object.
    fn other_columns(&self, record: &Record) -> Option<String> {
        let header = &self.position.columns;
        if record.columns().keys().eq(header) {
            return None;
        }
        let header: HashSet<_> = header.iter().collect();
        let mut others = record.columns().clone();
        others.retain(|name, _| !header.contains(name));
        (!others.is_empty()).then(|| json::to_text(&others.into(), &record.row.big_integers))
    }

    fn flat_rows(
        &self,
        record: Option<&Record>,
        passed: &[Value],
        mut fields: Map<String, Value>,
    ) -> Vec<Vec<Value>> {
        let others = record.and_then(|record| self.other_columns(record));
        let mut last = Vec::new();
        if self.position.has_other_columns {
            last.push(others.into());
        } else if let Some(others) = others {
            // A second input has other columns than the first, and the header has no room.
            let notes = fields.get("notes").and_then(Value::as_array);
            let notes = notes.into_iter().flatten().cloned();
            let notes = notes.chain([format!("other columns: {others}").into()]);
            fields.insert("notes".to_owned(), notes.collect());
        }
        let rows = self.layout.flat_rows(&fields).into_iter();
        rows.map(|cells| [passed, &cells, &last].concat()).collect()
    }

    /// A row that no sheet can hold is refused now, and not when the run has ended.
    fn append_row(
        &self,
        record: Option<&Record>,
        mut cells: Vec<Value>,
        output: &mut Vec<u8>,
    ) -> Result<(), WriteError> {
        if self.format == OutputFormat::Xlsx {
            cells = cells.into_iter().map(xlsx::cell).collect();
            xlsx::check_row(self.position.rows + 1, &cells).map_err(|cause| {
                let place = place(record);
                WriteError::TooLargeForExcel { place, cause }
            })?;
        }
        self.append_cells(cells, output);
        Ok(())
    }

    fn append_cells(&self, cells: Vec<Value>, output: &mut Vec<u8>) {
        let delimiter = match self.format {
            OutputFormat::Csv => b',',
            OutputFormat::Tsv => b'\t',
            _ => return output.extend(format!("{}\n", Value::Array(cells)).into_bytes()),
        };
        let mut writer = csv::WriterBuilder::new()
            .delimiter(delimiter)
            .buffer_capacity(CSV_BUFFER_BYTES)
            .from_writer(output);
        writer
            .write_record(cells.into_iter().map(layout::cell).map(formula::guard))
            .expect("memory takes any row");
    }
}

fn big_integers(record: Option<&Record>) -> &[String] {
    record.map_or(&[], |record| &record.row.big_integers)
}

fn place(record: Option<&Record>) -> String {
    record.map_or_else(|| "a result".to_owned(), Record::place)
}
