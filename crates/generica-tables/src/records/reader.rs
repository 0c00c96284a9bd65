//! Opens an input in whatever format it has, and yields its records.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use super::columns::{self, Required};
use super::contexts::Contexts;
use super::input::ByteSource;
use super::limits::Holding;
use super::lines::Lines;
use super::log::Log;
use super::record::{Origin, Row, Rows};
use super::{InputFormat, ReadError, ReadOptions, ReadProgress, Record};
use super::{delimited, header, json, parquet, text, workbook};

/// The records of one input, read as they are asked for.
///
/// An error ends the input; a bad row is a record with a [problem](Record::problem).
pub struct Reader {
    rows: Box<dyn Iterator<Item = Result<Row, ReadError>> + Send>,
    required: Required,
    holding: Holding,
    contexts: Option<Contexts>,
    origin: Arc<Origin>,
    progress: ReadProgress,
    log: Log,
}

impl Reader {
    /// Reads a file, whose extension or content tells its format, or a folder of Parquet files.
    pub fn open(path: &Path, options: &ReadOptions) -> Result<Self, ReadError> {
        let log = Log::new(&path.display().to_string());
        Self::open_with(path, log, options, Holding::Sentences)
    }

    /// Reads a stream, such as standard input, which messages call `name`.
    ///
    /// This waits for the first line, and no record waits for the lines after it. Parquet and
    /// xlsx, which are read from their end, are first copied to a temporary file.
    pub fn new(
        input: impl Read + Send + 'static,
        name: &str,
        options: &ReadOptions,
    ) -> Result<Self, ReadError> {
        Self::start(
            ByteSource::stream(input, name)?,
            options,
            Holding::Sentences,
        )
    }

    /// Takes sentences as they are, one record each, from a source called "arguments".
    pub fn from_sentences(
        sentences: impl IntoIterator<Item = impl AsRef<str>>,
        options: &ReadOptions,
    ) -> Result<Self, ReadError> {
        let column = Required::new(options).text_name().to_owned();
        let sentences: Vec<_> = sentences.into_iter().collect();
        let row = |(sentence, number): (&str, u64)| Row {
            share: Some(number as f64 / sentences.len() as f64),
            ..Row::single(number, &column, sentence)
        };
        let rows: Vec<_> = sentences
            .iter()
            .map(AsRef::as_ref)
            .zip(1..)
            .map(row)
            .collect();
        let rows = Rows::new(vec![column], true, rows.into_iter().map(Ok));
        Self::with_rows(rows, Log::new("arguments"), options, Holding::Sentences)
    }

    /// What was assumed or left out since the last call, such as an encoding or a title.
    pub fn take_warnings(&mut self) -> Vec<String> {
        self.log.take_warnings()
    }

    /// A handle that tells any thread how far this reader has come.
    pub fn progress(&self) -> ReadProgress {
        self.progress.clone()
    }

    fn open_with(
        path: &Path,
        log: Log,
        options: &ReadOptions,
        holding: Holding,
    ) -> Result<Self, ReadError> {
        if !path.is_dir() {
            return Self::start(ByteSource::open_with(path, log)?, options, holding);
        }
        let rows = parquet::folder::open(path, &log, holding)?;
        refuse_sheet(options, &log)?;
        refuse_table_flags(options, "Parquet", &log)?;
        Self::with_rows(rows, log, options, holding)
    }

    pub(super) fn start(
        mut input: ByteSource,
        options: &ReadOptions,
        holding: Holding,
    ) -> Result<Self, ReadError> {
        let log = input.log.clone();
        let format = input.format(options.format)?;
        if format != Some(InputFormat::Xlsx) {
            refuse_sheet(options, &log)?;
        }
        let rows = match format {
            Some(InputFormat::Xlsx) => {
                workbook::open(input.file()?, &log, options, holding)?.watched(input.watch, &log)
            }
            Some(InputFormat::Parquet) => {
                refuse_table_flags(options, "Parquet", &log)?;
                parquet::open(input.file()?, &log, holding)?.watched(input.watch, &log)
            }
            format => {
                let lines = Lines::new(input, options.encoding.as_deref(), holding)?;
                rows_of_lines(lines, format, options)?
            }
        };
        Self::with_rows(rows, log, options, holding)
    }

    pub(super) fn with_rows(
        mut rows: Rows,
        log: Log,
        options: &ReadOptions,
        holding: Holding,
    ) -> Result<Self, ReadError> {
        let mut required = Required::new(options);
        if has_columns(&rows)
            && let Some(field) = required.settle(&log.file, &rows.columns, &rows.nested)?
        {
            log.warn(format!(
                "the text is taken from {field:?}; --text-column chooses"
            ));
        }
        if let [chosen, other, ..] = required.text_columns(&rows.columns)[..] {
            log.warn(format!(
                "the sentences are taken from {chosen:?}, not {other:?}; --text-column chooses"
            ));
        }
        let mut context_column = "context".to_owned();
        if let Some(column) = &options.context_column {
            require(&rows, column, "choose one with --context-column", &log)?;
            context_column.clone_from(column);
        }
        let mut contexts = None;
        if let Some(path) = &options.documents {
            let advice = "--documents needs it to find each sentence's document";
            require(&rows, Contexts::KEY, advice, &log)?;
            while columns::find(&rows.columns, &context_column).is_some() {
                context_column.insert_str(0, "document_");
            }
            rows.columns.push(context_column.clone());
            let log = log.beside(&path.display().to_string());
            let options = ReadOptions::default();
            let documents = Self::open_with(path, log.clone(), &options, Holding::Documents)?;
            contexts = Some(Contexts::new(documents, log)?);
        }
        let origin = Origin {
            file: log.file.clone(),
            text_columns: required.text.clone(),
            context_column,
            stand_ins: required.stand_ins(&rows.columns),
            columns: rows.columns,
            may_grow: rows.may_grow,
        };
        Ok(Self {
            rows: rows.rows,
            required,
            holding,
            contexts,
            origin: Arc::new(origin),
            progress: ReadProgress::new(rows.is_sized),
            log,
        })
    }

    fn record(&mut self, row: Row) -> Result<Record, ReadError> {
        self.progress.advance(row.share.unwrap_or_default());
        let mut record = Record::new(self.origin.clone(), row, self.holding);
        if record.row.problem.is_none() {
            record.row.problem = record.check(&self.required, self.holding);
        }
        if let Some(contexts) = &mut self.contexts {
            contexts.add_to(&mut record)?;
        }
        Ok(record)
    }
}

/// Reads text, a table or JSON: in `format`, or else in the one that the first lines show.
pub(super) fn rows_of_lines(
    mut lines: Lines,
    format: Option<InputFormat>,
    options: &ReadOptions,
) -> Result<Rows, ReadError> {
    let required = Required::new(options);
    if lines.skip_blank_lines().is_none() {
        let is_sized = !lines.is_live();
        return Ok(Rows::new(Vec::new(), is_sized, lines.into_rows(|_| None)));
    }
    let is_table = options.table_flag().is_some();
    let needs_columns = is_table || options.text_column.is_some() || !required.is_text_alone();
    let is_json = !is_table && json::starts_json(&mut lines);
    let format = format.or(is_json.then_some(InputFormat::Json));
    match format.or(needs_columns.then_some(InputFormat::Csv)) {
        Some(InputFormat::Text) => {
            refuse_table_flags(options, "text", &lines.log)?;
            Ok(text::open(lines, required.text_name()))
        }
        Some(InputFormat::Json) => {
            refuse_table_flags(options, "JSON", &lines.log)?;
            json::open(lines, &required)
        }
        table => match header::find(&mut lines, &required, table, options)? {
            Some(header) => delimited::open(lines, header, &required, options),
            None => Ok(text::open(lines, required.text_name())),
        },
    }
}

/// An empty input lacks no column, and JSON with no object in it has faulty rows, which say more
/// than a missing column would.
fn has_columns(rows: &Rows) -> bool {
    rows.columns.iter().any(|name| name != json::UNPARSED)
}

fn require(rows: &Rows, wanted: &str, advice: &'static str, log: &Log) -> Result<(), ReadError> {
    let found = [&rows.columns[..], &rows.nested].concat();
    if !has_columns(rows) || columns::find(&found, wanted).is_some() {
        return Ok(());
    }
    Err(ReadError::MissingColumn {
        file: log.file.to_string(),
        wanted: format!("{wanted:?}"),
        found,
        advice,
    })
}

fn refuse_sheet(options: &ReadOptions, log: &Log) -> Result<(), ReadError> {
    match options.sheet {
        Some(_) => Err(log.invalid("it is no workbook, so leave out --sheet")),
        None => Ok(()),
    }
}

fn refuse_table_flags(options: &ReadOptions, format: &str, log: &Log) -> Result<(), ReadError> {
    let refusal = |flag| log.invalid(format!("it is {format}, and {flag} is for tables"));
    options.table_flag().map(refusal).map_or(Ok(()), Err)
}

impl Iterator for Reader {
    type Item = Result<Record, ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        let record = self.rows.next().map(|row| self.record(row?));
        match record {
            Some(Ok(_)) => {}
            Some(Err(_)) => self.rows = Box::new(std::iter::empty()),
            None => self.progress.advance(1.0),
        }
        record
    }
}

impl std::fmt::Debug for Reader {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Reader")
            .field("origin", &self.origin)
            .finish_non_exhaustive()
    }
}
