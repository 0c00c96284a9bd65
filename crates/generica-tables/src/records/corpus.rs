//! Opens an input that holds documents, not sentences.

use super::input::ByteSource;
use super::limits::Holding;
use super::lines::Lines;
use super::{InputFormat, ReadError, ReadOptions, ReadProgress, Reader, reader};

/// Documents, from [`ByteSource::open`] or [`ByteSource::stream`].
pub enum Documents {
    /// A document a row, from JSON, a table, Parquet or xlsx. A row may be 256 MiB long, and
    /// [`Record::text`](super::Record::text) is exactly as it was stored.
    Rows(Box<Reader>),
    /// Anything else: plain text, Markdown or HTML.
    Text(Box<RunningText>),
}

impl Documents {
    /// The signature, `options` or the extension tells the format; failing those, an input is
    /// JSON if it starts with an object that has a key, and otherwise text.
    pub fn open(input: ByteSource, options: &ReadOptions) -> Result<Self, ReadError> {
        let format = input.format(options.format)?;
        let is_table = options.table_flag().is_some();
        if format.is_some_and(|format| format != InputFormat::Text) || is_table {
            let reader = Reader::start(input, options, Holding::Documents)?;
            return Ok(Self::Rows(Box::new(reader)));
        }
        let first = input.start.iter().find(|byte| byte.is_ascii_graphic());
        let may_be_json = format.is_none() && first.is_none_or(|byte| b"{[".contains(byte));
        let holding = if may_be_json {
            Holding::Documents
        } else {
            Holding::Text
        };
        let mut lines = Lines::new(input, options.encoding.as_deref(), holding)?;
        let starts_object = |line: &str| {
            let start = line.chars().filter(|c| !c.is_whitespace()).take(3);
            let start: String = start.collect();
            start.starts_with("{\"") || ["[{\"", "[{", "[", "{"].contains(&&*start)
        };
        if may_be_json && lines.peek(0).is_some_and(|line| starts_object(&line.raw)) {
            let log = lines.log.clone();
            let rows = reader::rows_of_lines(lines, Some(InputFormat::Json), options)?;
            let reader = Reader::with_rows(rows, log, options, Holding::Documents)?;
            return Ok(Self::Rows(Box::new(reader)));
        }
        Ok(Self::Text(Box::new(RunningText {
            progress: ReadProgress::new(!lines.is_live()),
            lines,
            has_bad_bytes: false,
        })))
    }
}

/// Yields a text's lines, decoded and with their line endings, so that together they are the text.
///
/// Byte-order marks are dropped. A very long line comes in pieces. Bytes that cannot be
/// decoded become U+FFFD, with a warning.
pub struct RunningText {
    lines: Lines,
    progress: ReadProgress,
    has_bad_bytes: bool,
}

impl RunningText {
    /// What was assumed since the last call.
    pub fn take_warnings(&mut self) -> Vec<String> {
        self.lines.log.take_warnings()
    }

    /// How far it has read.
    pub fn progress(&self) -> ReadProgress {
        self.progress.clone()
    }
}

impl Iterator for RunningText {
    type Item = Result<String, ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        let Some(line) = self.lines.next_piece() else {
            return self.lines.take_failure().map(Err);
        };
        self.progress.advance(self.lines.share(0));
        if let Some(problem) = &line.problem
            && !std::mem::replace(&mut self.has_bad_bytes, true)
        {
            self.lines
                .log
                .warn(format!("line {}: {problem}", line.number));
        }
        let line = std::sync::Arc::try_unwrap(line);
        Some(Ok(
            line.map_or_else(|shared| shared.raw.clone(), |line| line.raw)
        ))
    }
}
