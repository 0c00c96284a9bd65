//! Opens an input in whatever format it has, and yields its records.

use std::collections::{HashSet, VecDeque};
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use super::bytes::{self, Bytes};
use super::columns::Required;
use super::json::{self, Json};
use super::lines::Lines;
use super::record::{Origin, Row};
use super::table::Table;
use super::{InputFormat, MAX_ROW_BYTES, ReadError, Record, header, text};

/// How many JSON rows are read first, to learn the columns.
const SAMPLE_ROWS: usize = 1000;

/// How to read an input. The default finds the format, encoding and sentence column by itself.
#[derive(Debug, Clone, Default)]
pub struct ReadOptions {
    /// `--input-format`.
    pub format: Option<InputFormat>,
    /// `--encoding`, such as `windows-1252`. A byte-order mark overrides it.
    pub encoding: Option<String>,
    /// `--text-column`: the column of [`Record::text`], in place of the usual one.
    pub text_column: Option<String>,
    /// The columns that every row must fill; the first is [`Record::text`]. If there are none,
    /// the sentence column is required, under any of its names.
    pub required: Vec<String>,
}

/// The records of one input, read as they are asked for.
///
/// An error ends the input; a bad row is a record with a [problem](Record::problem).
pub struct Reader {
    lines: Lines,
    format: Format,
    required: Required,
    origin: Arc<Origin>,
    /// Rows that have been read already.
    ready: VecDeque<Row>,
}

enum Format {
    Text,
    Table(Table),
    Json(Json),
}

impl Reader {
    /// Reads a file. Its extension tells the format, or else its content does.
    pub fn open(path: &Path, options: &ReadOptions) -> Result<Self, ReadError> {
        let name = path.display().to_string();
        let opened = File::open(path).and_then(|file| Ok((file.metadata()?, file)));
        match opened {
            Ok((metadata, file)) => {
                Self::start(Box::new(file), &name, !metadata.is_file(), options)
            }
            Err(cause) => Err(ReadError::Open { file: name, cause }),
        }
    }

    /// Reads a stream, such as standard input, which messages call `name`.
    ///
    /// This waits for the first line, and no record waits for the lines after it.
    pub fn new(
        input: impl Read + Send + 'static,
        name: &str,
        options: &ReadOptions,
    ) -> Result<Self, ReadError> {
        Self::start(Box::new(input), name, true, options)
    }

    /// Takes sentences as they are, one record each, from a source called "arguments".
    pub fn from_sentences(
        sentences: impl IntoIterator<Item = impl AsRef<str>>,
        options: &ReadOptions,
    ) -> Result<Self, ReadError> {
        let lines = Lines::new(Box::new(io::empty()), None, "arguments", false);
        let mut reader = Self::with_format(lines, Format::Text, Required::new(options))?;
        let column = reader.required.text_name();
        let rows = sentences.into_iter().zip(1..);
        reader
            .ready
            .extend(rows.map(|(sentence, number)| Row::single(number, column, sentence.as_ref())));
        Ok(reader)
    }

    /// What was assumed or left out since the last call, such as an encoding or a title.
    pub fn take_warnings(&mut self) -> Vec<String> {
        std::mem::take(&mut self.lines.warnings)
    }

    fn start(
        input: Bytes,
        name: &str,
        is_live: bool,
        options: &ReadOptions,
    ) -> Result<Self, ReadError> {
        let (input, encoding) = bytes::decode(input, name, options.encoding.as_deref())?;
        let mut lines = Lines::new(input, encoding, name, is_live);
        let required = Required::new(options);
        let Some(first) = lines.skip_blank_lines() else {
            // An empty input has no rows, and so lacks no column.
            let format = Format::Json(Json::new(&mut lines, required.text_name()));
            return Self::with_format(lines, format, required);
        };
        if first.raw.contains('\0') {
            return Err(ReadError::Unsupported {
                file: name.to_owned(),
                kind: "binary data",
                advice: "if it is text, name its encoding with --encoding",
            });
        }
        let needs_columns = options.text_column.is_some() || !required.is_text_alone();
        let format = options.format.or_else(|| InputFormat::of_file(name));
        let format =
            format.or_else(|| json::starts_json(first.text()).then_some(InputFormat::Json));
        let format = match format.or(needs_columns.then_some(InputFormat::Csv)) {
            Some(InputFormat::Text) => Format::Text,
            Some(InputFormat::Json) => Format::Json(Json::new(&mut lines, required.text_name())),
            table => match header::find(&mut lines, &required, table) {
                Some(header) => Format::Table(Table::new(&mut lines, header)),
                None => Format::Text,
            },
        };
        Self::with_format(lines, format, required)
    }

    fn with_format(
        mut lines: Lines,
        mut format: Format,
        required: Required,
    ) -> Result<Self, ReadError> {
        let mut ready = VecDeque::new();
        let (columns, may_grow) = match &mut format {
            Format::Text => (vec![required.text_name().to_owned()], false),
            Format::Table(table) => (table.columns.clone(), false),
            Format::Json(json) => sample_columns(json, &mut lines, &required, &mut ready),
        };
        // JSON with no object in it has faulty rows, which say more than a missing column would.
        if columns.iter().any(|name| name != json::UNPARSED) {
            let checked = required.check_file(&lines.file, &columns);
            checked.map_err(|missing| lines.take_failure().unwrap_or(missing))?;
        }
        if let [chosen, other, ..] = Vec::from_iter(required.text_columns(columns.iter()))[..] {
            lines.warn(format!(
                "the sentences are taken from {chosen:?}, not {other:?}; --text-column chooses"
            ));
        }
        let file = lines.file.clone();
        Ok(Self {
            lines,
            format,
            required,
            origin: Arc::new(Origin {
                file,
                columns,
                may_grow,
            }),
            ready,
        })
    }

    fn next_row(&mut self) -> Option<Row> {
        self.ready.pop_front().or_else(|| match &mut self.format {
            Format::Text => text::next_row(&mut self.lines, self.required.text_name()),
            Format::Table(table) => table.next_row(&mut self.lines),
            Format::Json(json) => json.next_row(&mut self.lines),
        })
    }
}

/// Reads the first rows into `ready`; of a live stream, only up to the first usable one.
/// Returns their keys, and whether more rows may follow.
fn sample_columns(
    json: &mut Json,
    lines: &mut Lines,
    required: &Required,
    ready: &mut VecDeque<Row>,
) -> (Vec<String>, bool) {
    let (mut columns, mut seen) = (Vec::new(), HashSet::new());
    let mut bytes = 0;
    while let Some(row) = json.next_row(lines) {
        columns.extend(
            row.columns
                .keys()
                .filter(|key| seen.insert(key.to_string()))
                .cloned(),
        );
        bytes += row
            .columns
            .values()
            .map(|value| value.to_string().len())
            .sum::<usize>();
        let is_usable = required.are_in(row.columns.keys());
        ready.push_back(row);
        if (lines.is_live && is_usable) || ready.len() == SAMPLE_ROWS || bytes > MAX_ROW_BYTES {
            return (columns, true);
        }
    }
    (columns, false)
}

impl Iterator for Reader {
    type Item = Result<Record, ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        let Some(row) = self.next_row() else {
            return self.lines.take_failure().map(Err);
        };
        let text_column = self
            .required
            .text_columns(row.columns.keys())
            .next()
            .cloned();
        let mut record = Record::new(self.origin.clone(), row, text_column);
        if record.row.problem.is_none() {
            record.row.problem = self.required.check_row(&record);
        }
        Some(Ok(record))
    }
}

impl std::fmt::Debug for Reader {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Reader")
            .field("origin", &self.origin)
            .finish_non_exhaustive()
    }
}
