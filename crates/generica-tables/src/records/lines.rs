//! Splits bytes into numbered lines of text, of bounded length, with look-ahead.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader};
use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8};

use super::input::{BUFFER_BYTES, ByteSource, Bytes, Stored};
use super::limits::Holding;
use super::log::Log;
use super::record::Row;
use super::{ReadError, encoding};

pub(super) struct Line {
    pub number: u64,
    /// With its line ending, which counts inside a quoted cell.
    pub raw: String,
    /// Why some of its bytes could not be decoded.
    pub problem: Option<String>,
    /// The line is over the limit, and the next `Line` continues it.
    pub is_cut: bool,
    /// How many bytes of the unpacked input lie before its end.
    pub end: u64,
}

impl Line {
    pub fn text(&self) -> &str {
        self.raw.trim_end_matches(['\r', '\n'])
    }

    pub fn is_blank(&self) -> bool {
        self.raw.trim().is_empty() && !self.is_cut
    }
}

pub(super) struct Lines {
    pub log: Log,
    pub holding: Holding,
    input: BufReader<Bytes>,
    stored: Option<Stored>,
    /// How many unpacked bytes were looked at before the first line.
    sampled: u64,
    encoding: &'static Encoding,
    is_fenced: bool,
    ahead: VecDeque<Arc<Line>>,
    next_number: u64,
    /// The ends of the last line that was read, and of the last that was handed out.
    read: u64,
    used: u64,
    has_ended: bool,
    /// Held back until the lines before it have been used.
    failure: Option<ReadError>,
}

impl Lines {
    pub fn new(
        input: ByteSource,
        encoding: Option<&str>,
        holding: Holding,
    ) -> Result<Self, ReadError> {
        let (bytes, encoding) = encoding::to_utf8(input.bytes, &input.start, encoding, &input.log)?;
        let mut lines = Self {
            log: input.log,
            holding,
            input: BufReader::with_capacity(BUFFER_BYTES, bytes),
            stored: input.stored,
            sampled: input.start.len() as u64,
            encoding,
            is_fenced: false,
            ahead: VecDeque::new(),
            next_number: 1,
            read: 0,
            used: 0,
            has_ended: false,
            failure: None,
        };
        if lines.peek(0).is_some_and(|line| line.raw.contains('\0')) {
            let advice =
                "save it as CSV or Parquet, or if it is text, name its encoding with --encoding";
            return Err(lines.log.unsupported("binary data", advice));
        }
        Ok(lines)
    }

    /// Whether the input may be a pipe or a terminal, where looking ahead could wait for ever.
    pub fn is_live(&self) -> bool {
        self.stored.is_none()
    }

    /// The share of the file up to `unused` bytes before the end of the last line handed out.
    pub fn share(&self, unused: usize) -> f64 {
        let unpacked = self
            .sampled
            .max(self.read + self.input.buffer().len() as u64);
        let used = self.used.saturating_sub(unused as u64) as f64 / unpacked.max(1) as f64;
        self.stored.as_ref().map_or(0.0, |file| file.share() * used)
    }

    /// Yields what `next_row` makes of the lines, and then the failure that ended them, if any.
    pub fn into_rows(
        mut self,
        mut next_row: impl FnMut(&mut Self) -> Option<Row> + Send,
    ) -> impl Iterator<Item = Result<Row, ReadError>> + Send {
        std::iter::from_fn(move || match next_row(&mut self) {
            Some(mut row) => {
                row.share.get_or_insert_with(|| self.share(0));
                Some(Ok(row))
            }
            None => self.take_failure().map(Err),
        })
    }

    /// The line `index` places ahead, which stays to be read.
    pub fn peek(&mut self, index: usize) -> Option<Arc<Line>> {
        while self.ahead.len() <= index && !self.has_ended {
            match self.read_line() {
                Ok(Some(line)) => self.ahead.push_back(Arc::new(line)),
                Ok(None) => self.has_ended = true,
                Err(cause) => self.fail(self.next_number, cause.to_string()),
            }
        }
        self.ahead.get(index).cloned()
    }

    /// Like `peek`, but never waits for a line that has not been sent yet.
    pub fn peek_if_ready(&mut self, index: usize) -> Option<Arc<Line>> {
        let has_line = || self.input.buffer().iter().any(is_line_end);
        let is_ready = !self.is_live() || index < self.ahead.len() || has_line();
        if is_ready { self.peek(index) } else { None }
    }

    /// Drops blank lines, and peeks at the line after them.
    pub fn skip_blank_lines(&mut self) -> Option<Arc<Line>> {
        while self.peek(0)?.is_blank() {
            self.next_piece();
        }
        self.peek(0)
    }

    /// The next line, or piece of a line that is over the limit.
    pub fn next_piece(&mut self) -> Option<Arc<Line>> {
        self.used = self.peek(0)?.end;
        self.ahead.pop_front()
    }

    /// The next line; of one that is over the limit, only the start.
    pub fn next_line(&mut self) -> Option<Arc<Line>> {
        let line = self.next_piece()?;
        if line.is_cut {
            while self.next_piece().is_some_and(|piece| piece.is_cut) {}
        }
        Some(line)
    }

    /// Stops reading. The first failure is kept, since later ones follow from it.
    pub fn fail(&mut self, row: u64, cause: String) {
        self.has_ended = true;
        self.failure.get_or_insert(self.log.broken(row, cause));
    }

    /// Like `fail`, and drops the lines that were peeked at too.
    pub fn abandon(&mut self, row: u64, cause: String) {
        self.ahead.clear();
        self.fail(row, cause);
    }

    pub fn take_failure(&mut self) -> Option<ReadError> {
        self.failure.take()
    }

    /// The bytes of the next line, and whether the limit cut it.
    fn read_bytes(&mut self) -> io::Result<(Vec<u8>, bool)> {
        let mut bytes = Vec::new();
        let mut is_cut = false;
        let limit = self.holding.max_row_bytes();
        while !self.has_ended && bytes.last() != Some(&b'\n') {
            let buffer = match self.input.fill_buf() {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                other => other?,
            };
            let length = match buffer.first() {
                None => 0,
                Some(b'\n') => 1,
                Some(_) if bytes.last() == Some(&b'\r') => break,
                Some(b'\r') => 1,
                // A cut waits for the end of a character, which is at most three bytes away.
                Some(0x80..=0xBF) if (limit..limit + 3).contains(&bytes.len()) => 1,
                Some(_) if bytes.len() >= limit => {
                    is_cut = true;
                    break;
                }
                Some(_) => {
                    let end = buffer.iter().position(is_line_end).unwrap_or(buffer.len());
                    end.min(limit - bytes.len())
                }
            };
            bytes.extend_from_slice(&buffer[..length]);
            self.input.consume(length);
            self.has_ended = length == 0;
        }
        Ok((bytes, is_cut))
    }

    fn read_line(&mut self) -> io::Result<Option<Line>> {
        let (bytes, is_cut) = self.read_bytes()?;
        if bytes.is_empty() {
            return Ok(None);
        }
        let number = self.next_number;
        self.next_number += u64::from(!is_cut);
        self.read += bytes.len() as u64;
        let (mut raw, problem) = self.decode(bytes);
        // Files joined with `cat` have byte-order marks in the middle.
        if raw.starts_with('\u{FEFF}') {
            raw.remove(0);
        }
        // What is copied from a chat or a README comes between Markdown fences.
        let fence_label = raw.trim_end().strip_prefix("```");
        if fence_label.is_some_and(|label| label.chars().all(char::is_alphanumeric)) {
            self.is_fenced |= number == 1 && self.holding == Holding::Sentences;
            if self.is_fenced {
                raw.clear();
            }
        }
        Ok(Some(Line {
            number,
            raw,
            problem,
            is_cut,
            end: self.read,
        }))
    }

    /// A line's text, and why some of its bytes could not be decoded.
    fn decode(&self, bytes: Vec<u8>) -> (String, Option<String>) {
        let text = match String::from_utf8(bytes) {
            // From another encoding, this character stands for the bytes that it does not have.
            Ok(text) if self.encoding != UTF_8 && text.contains(char::REPLACEMENT_CHARACTER) => {
                text
            }
            Ok(text) => return (text, None),
            Err(error) => String::from_utf8_lossy(error.as_bytes()).into_owned(),
        };
        let name = self.encoding.name();
        let problem =
            format!("it has bytes that are not {name}; name the file's encoding with --encoding");
        (text, Some(problem))
    }
}

fn is_line_end(byte: &u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}
