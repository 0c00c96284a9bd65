//! Writes each input row again with a command's fields, as JSON or as a flat table.

use std::collections::HashSet;
use std::fs::{self, OpenOptions};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use same_file::Handle;
use serde_json::{Map, Value};

use super::{Layout, OutputFormat, WriteError, formula, layout};
use crate::records::{Record, json};

/// Holds, as a JSON object, the input's columns that came too late for a table's header.
const OTHER_COLUMNS: &str = "other_columns";

type Output = Box<dyn Write + Send>;

/// Writes results. Call [`finish`](Self::finish) at the end, or a failure may go unnoticed.
pub struct Writer {
    name: String,
    layout: Layout,
    /// The names, in lower case, that a column of the input must give way to.
    reserved: HashSet<String>,
    sink: Sink,
}

enum Sink {
    Json {
        output: BufWriter<Output>,
        is_array: bool,
        has_rows: bool,
    },
    Flat {
        output: Box<csv::Writer<Output>>,
        header: Option<FlatHeader>,
    },
}

/// The input's part of a table's header, fixed by the first record.
#[derive(Default)]
struct FlatHeader {
    columns: Vec<String>,
    has_other_columns: bool,
}

impl Writer {
    /// Writes to a stream, such as standard output, which messages call `name`.
    pub fn new(
        output: impl Write + Send + 'static,
        name: &str,
        format: OutputFormat,
        layout: Layout,
    ) -> Self {
        let output: Output = Box::new(output);
        let mut reserved = Vec::from_iter(layout.keys().map(String::from));
        let sink = match format {
            OutputFormat::JsonLines | OutputFormat::Json => Sink::Json {
                output: BufWriter::new(output),
                is_array: format == OutputFormat::Json,
                has_rows: false,
            },
            OutputFormat::Csv | OutputFormat::Tsv => {
                reserved.extend(layout.flat_columns());
                reserved.push(OTHER_COLUMNS.to_owned());
                let delimiter = if format == OutputFormat::Csv {
                    b','
                } else {
                    b'\t'
                };
                let output = csv::WriterBuilder::new()
                    .delimiter(delimiter)
                    .from_writer(output);
                Sink::Flat {
                    output: Box::new(output),
                    header: None,
                }
            }
        };
        Self {
            name: name.to_owned(),
            layout,
            reserved: reserved.iter().map(|name| name.to_lowercase()).collect(),
            sink,
        }
    }

    /// Creates a file, in `format` or else that of its extension.
    ///
    /// An existing file is replaced only with `force`, and never if it is one of `inputs` (under
    /// any name) or standard input.
    pub fn create(
        path: &Path,
        format: Option<OutputFormat>,
        layout: Layout,
        inputs: &[&Path],
        force: bool,
    ) -> Result<Self, WriteError> {
        let format = match (OutputFormat::of_file(path), format) {
            (Ok(_) | Err(WriteError::UnknownExtension(_)), Some(format)) => format,
            (by_extension, _) => by_extension?,
        };
        if is_input(path, inputs) {
            return Err(WriteError::IsInput(path.to_owned()));
        }
        // Writing to a device or a named pipe destroys nothing.
        let may_exist = force || fs::metadata(path).is_ok_and(|metadata| !metadata.is_file());
        let name = path.display().to_string();
        let mut options = OpenOptions::new();
        options
            .write(true)
            .create(true)
            .truncate(true)
            .create_new(!may_exist);
        match options.open(path) {
            Ok(file) => Ok(Self::new(file, &name, format, layout)),
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                Err(WriteError::Exists(path.to_owned()))
            }
            Err(error) => Err(WriteError::io(&name, error)),
        }
    }

    /// Writes the record's columns, then `fields`, which the layout must declare.
    pub fn write(&mut self, record: &Record, fields: Map<String, Value>) -> Result<(), WriteError> {
        if let Some(key) = fields
            .keys()
            .find(|key| !self.layout.keys().any(|known| known == *key))
        {
            return Err(WriteError::UndeclaredField(key.clone()));
        }
        let result = match &mut self.sink {
            Sink::Json {
                output,
                is_array,
                has_rows,
            } => {
                let rename = |(name, value): (&String, &Value)| {
                    (output_name(name, &self.reserved), value.clone())
                };
                let row = Value::from_iter(record.columns().iter().map(rename).chain(fields));
                let row = json::to_text(&row, &record.row.big_integers);
                match (*is_array, std::mem::replace(has_rows, true)) {
                    (false, _) => writeln!(output, "{row}"),
                    (true, false) => write!(output, "[\n{row}"),
                    (true, true) => write!(output, ",\n{row}"),
                }
            }
            Sink::Flat { output, header } => {
                let started = match header {
                    Some(header) => Ok(header),
                    None => {
                        let header = header.insert(FlatHeader::of(record));
                        write_cells(output, header.names(&self.layout, &self.reserved))
                            .map(|()| header)
                    }
                };
                started.and_then(|header| {
                    let mut rows = header.rows(&self.layout, record, fields).into_iter();
                    rows.try_for_each(|row| write_cells(output, row))
                })
            }
        };
        result.map_err(|error| WriteError::io(&self.name, error))
    }

    /// Hands the rows so far to the system, so that a reader sees them and a crash keeps them.
    pub fn flush(&mut self) -> Result<(), WriteError> {
        let result = match &mut self.sink {
            Sink::Json { output, .. } => output.flush(),
            Sink::Flat { output, .. } => output.flush(),
        };
        result.map_err(|error| WriteError::io(&self.name, error))
    }

    /// Ends the output. A table without rows still gets a header.
    pub fn finish(mut self) -> Result<(), WriteError> {
        let result = match &mut self.sink {
            Sink::Json {
                output,
                is_array: true,
                has_rows,
            } => output.write_all(if *has_rows { b"\n]\n" } else { b"[]\n" }),
            Sink::Flat {
                output,
                header: None,
            } => write_cells(output, self.layout.flat_columns()),
            _ => Ok(()),
        };
        result.map_err(|error| WriteError::io(&self.name, error))?;
        self.flush()
    }
}

impl std::fmt::Debug for Writer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Writer")
            .field("name", &self.name)
            .finish_non_exhaustive()
    }
}

impl FlatHeader {
    fn of(record: &Record) -> Self {
        Self {
            columns: record.origin.columns.clone(),
            has_other_columns: record.origin.may_grow,
        }
    }

    fn names(&self, layout: &Layout, reserved: &HashSet<String>) -> Vec<String> {
        let mut names = Vec::from_iter(self.columns.iter().map(|name| output_name(name, reserved)));
        names.extend(layout.flat_columns());
        names.extend(self.has_other_columns.then(|| OTHER_COLUMNS.to_owned()));
        names
    }

    fn rows(
        &self,
        layout: &Layout,
        record: &Record,
        mut fields: Map<String, Value>,
    ) -> Vec<Vec<String>> {
        let big_integers = &record.row.big_integers;
        let mut rest = record.columns().clone();
        let passed = Vec::from_iter(self.columns.iter().map(
            |name| match rest.shift_remove(name) {
                Some(value)
                    if !value.is_string() && !value.is_null() && !big_integers.is_empty() =>
                {
                    json::to_text(&value, big_integers)
                }
                value => value.as_ref().map(layout::cell).unwrap_or_default(),
            },
        ));
        let rest = (!rest.is_empty()).then(|| json::to_text(&rest.into(), big_integers));
        let last = match (self.has_other_columns, rest) {
            (true, rest) => vec![rest.unwrap_or_default()],
            (false, None) => Vec::new(),
            // A second input has other columns than the first, and the header has no room.
            (false, Some(rest)) => {
                let notes = fields
                    .get("notes")
                    .map(layout::cell)
                    .filter(|notes| !notes.is_empty());
                let notes = notes.into_iter().chain([format!("other columns: {rest}")]);
                fields.insert("notes".to_owned(), notes.collect());
                Vec::new()
            }
        };
        let rows = layout.flat_rows(&fields).into_iter();
        rows.map(|cells| [&passed[..], &cells, &last].concat())
            .collect()
    }
}

/// `status` becomes `input_status`, and `input_status` in turn `input_input_status`. The rule
/// looks at no other column, so it gives the same name on every row, and never one name twice.
fn output_name(column: &str, reserved: &HashSet<String>) -> String {
    let lower_case = column.to_lowercase();
    let mut stems = std::iter::successors(Some(lower_case.as_str()), |name| {
        name.strip_prefix("input_")
    });
    match stems.any(|stem| reserved.contains(stem)) {
        true => format!("input_{column}"),
        false => column.to_owned(),
    }
}

fn write_cells(output: &mut csv::Writer<Output>, cells: Vec<String>) -> io::Result<()> {
    let result = output.write_record(cells.into_iter().map(formula::guard));
    // The crate's own conversion would hide the kind, and with it a closed pipe.
    result.map_err(|error| match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    })
}

/// Only regular files are compared, since opening a named pipe would wait.
fn is_input(path: &Path, inputs: &[&Path]) -> bool {
    let handle = |path: &Path| {
        path.is_file()
            .then(|| Handle::from_path(path).ok())
            .flatten()
    };
    handle(path).is_some_and(|output| {
        let mut inputs = inputs
            .iter()
            .filter_map(|path| handle(path))
            .chain(Handle::stdin());
        inputs.any(|input| input == output)
    })
}
