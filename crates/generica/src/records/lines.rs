//! Splits bytes into numbered lines of text, of bounded length, with look-ahead.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader};
use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};

use super::bytes::Bytes;
use super::{MAX_ROW_BYTES, ReadError};

pub(super) struct Line {
    pub number: u64,
    /// With its line ending, which counts inside a quoted cell.
    pub raw: String,
    /// Why some of its bytes could not be decoded.
    pub problem: Option<String>,
    /// The line is over the limit, and the next `Line` continues it.
    pub is_cut: bool,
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
    pub file: Arc<str>,
    /// Whether the input may be a pipe or a terminal, where looking ahead could wait for ever.
    pub is_live: bool,
    pub warnings: Vec<String>,
    input: BufReader<Bytes>,
    encoding: Option<&'static Encoding>,
    has_guessed: bool,
    is_fenced: bool,
    ahead: VecDeque<Arc<Line>>,
    next_number: u64,
    has_ended: bool,
    /// Held back until the lines before it have been used.
    failure: Option<ReadError>,
}

impl Lines {
    pub fn new(
        input: Bytes,
        encoding: Option<&'static Encoding>,
        file: &str,
        is_live: bool,
    ) -> Self {
        Self {
            file: file.into(),
            is_live,
            warnings: Vec::new(),
            input: BufReader::with_capacity(64 << 10, input),
            encoding,
            has_guessed: false,
            is_fenced: false,
            ahead: VecDeque::new(),
            next_number: 1,
            has_ended: false,
            failure: None,
        }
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
        let is_ready = !self.is_live || index < self.ahead.len() || has_line();
        if is_ready { self.peek(index) } else { None }
    }

    /// Drops blank lines, and peeks at the line after them.
    pub fn skip_blank_lines(&mut self) -> Option<Arc<Line>> {
        while self.peek(0)?.is_blank() {
            self.ahead.pop_front();
        }
        self.peek(0)
    }

    /// The next line, or piece of a line that is over the limit.
    pub fn next_piece(&mut self) -> Option<Arc<Line>> {
        self.peek(0)?;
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

    pub fn warn(&mut self, warning: String) {
        self.warnings.push(format!("{}: {warning}", self.file));
    }

    /// Stops reading. The first failure is kept, since later ones follow from it.
    pub fn fail(&mut self, row: u64, cause: String) {
        self.has_ended = true;
        let file = self.file.to_string();
        self.failure
            .get_or_insert(ReadError::Broken { file, row, cause });
    }

    /// Like `fail`, and drops the lines that were peeked at too.
    pub fn abandon(&mut self, row: u64, cause: String) {
        self.ahead.clear();
        self.fail(row, cause);
    }

    pub fn take_failure(&mut self) -> Option<ReadError> {
        self.failure.take()
    }

    fn read_line(&mut self) -> io::Result<Option<Line>> {
        let mut bytes = Vec::new();
        let mut is_cut = false;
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
                Some(0x80..=0xBF) if (MAX_ROW_BYTES..MAX_ROW_BYTES + 3).contains(&bytes.len()) => 1,
                Some(_) if bytes.len() >= MAX_ROW_BYTES => {
                    is_cut = true;
                    break;
                }
                Some(_) => {
                    let end = buffer.iter().position(is_line_end).unwrap_or(buffer.len());
                    end.min(MAX_ROW_BYTES - bytes.len())
                }
            };
            bytes.extend_from_slice(&buffer[..length]);
            self.input.consume(length);
            self.has_ended = length == 0;
        }
        if bytes.is_empty() {
            return Ok(None);
        }
        let number = self.next_number;
        self.next_number += u64::from(!is_cut);
        let (mut raw, problem) = self.decode(bytes, number);
        // Files joined with `cat` have byte-order marks in the middle.
        if raw.starts_with('\u{FEFF}') {
            raw.remove(0);
        }
        // What is copied from a chat or a README comes between Markdown fences.
        let fence_label = raw.trim_end().strip_prefix("```");
        if fence_label.is_some_and(|label| label.chars().all(char::is_alphanumeric)) {
            self.is_fenced |= number == 1;
            if self.is_fenced {
                raw.clear();
            }
        }
        Ok(Some(Line {
            number,
            raw,
            problem,
            is_cut,
        }))
    }

    fn decode(&mut self, bytes: Vec<u8>, number: u64) -> (String, Option<String>) {
        let encoding = self.encoding.unwrap_or(UTF_8);
        let invalid = || {
            let name = encoding.name();
            Some(format!(
                "it has bytes that are not {name}; name the file's encoding with --encoding"
            ))
        };
        match String::from_utf8(bytes) {
            Ok(text) if encoding != UTF_8 && text.contains('\u{FFFD}') => (text, invalid()),
            Ok(text) => {
                // Other encodings hardly ever make valid UTF-8 by chance.
                if !text.is_ascii() && !self.has_guessed {
                    self.encoding = Some(encoding);
                }
                (text, None)
            }
            Err(error) if self.encoding.is_none() && suits_windows_1252(error.as_bytes()) => {
                if !std::mem::replace(&mut self.has_guessed, true) {
                    self.warn(format!(
                        "row {number} is not UTF-8, so such rows are read as Windows-1252; \
                         --encoding names another encoding"
                    ));
                }
                let (text, _) = WINDOWS_1252.decode_without_bom_handling(error.as_bytes());
                (text.into_owned(), None)
            }
            Err(error) => (
                String::from_utf8_lossy(error.as_bytes()).into_owned(),
                invalid(),
            ),
        }
    }
}

fn is_line_end(byte: &u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

/// Any bytes decode as Windows-1252, so this rules out those that English text would not have:
/// unassigned codes, þ and ÿ, the long runs of other scripts, and UTF-8 with a damaged byte.
fn suits_windows_1252(bytes: &[u8]) -> bool {
    !bytes
        .iter()
        .any(|byte| matches!(byte, 0x81 | 0x8D | 0x8F | 0x90 | 0x9D | 0xFE | 0xFF))
        && !bytes
            .windows(4)
            .any(|run| run.iter().all(|&byte| byte >= 0xC0))
        && !bytes
            .windows(2)
            .any(|pair| matches!(pair, [0xC3, 0xA0..=0xBF] | [0xE2, 0x80]))
}

pub(super) fn too_long() -> String {
    format!("it is longer than the limit of {} MiB", MAX_ROW_BYTES >> 20)
}
