//! Reads text, Markdown or HTML into blocks of prose, a window at a time.

pub(crate) mod guess;
mod html;
mod markdown;
#[cfg(test)]
mod tests;
mod text;
mod window;

use std::path::Path;

use generica_tables::records::ReadError;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use self::guess::SAMPLE;
pub(crate) use self::text::mend_hyphenation;
pub(crate) use self::window::WINDOW;
use self::window::Window;
use super::place::LineCounter;
use crate::prose::{Block, Prose, Role};

/// How far a window may grow for one tag, script or block.
const LARGEST_WINDOW: usize = 64 << 20;

/// How a document is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Markup {
    /// Plain text, hard-wrapped or not
    #[default]
    Text,
    /// CommonMark, with tables, footnotes and front matter
    Markdown,
    /// A web page, or a part of one
    Html,
}

impl Markup {
    /// The encoding that a file in this markup declares for itself, unless that is UTF-8.
    pub(crate) fn declared_encoding(self, path: &Path) -> Option<String> {
        match self {
            Self::Html => html::declared_encoding(path),
            Self::Text | Self::Markdown => None,
        }
    }
}

enum Reader {
    Text(text::Reader),
    Markdown(Box<markdown::Reader>),
    Html(Box<html::Reader>),
}

/// Why a document cannot be read to its end.
pub(crate) enum Failure {
    Input(ReadError),
    /// What cannot be read in parts starts at this character, and outgrows the largest window.
    TooLong(usize),
}

impl Failure {
    pub fn of_file(self, file: &str) -> ReadError {
        match self {
            Self::Input(error) => error,
            Self::TooLong(at) => ReadError::Invalid {
                file: file.to_owned(),
                cause: format!(
                    "the tag, script or block at character {at} is longer than the limit of {} MiB",
                    LARGEST_WINDOW >> 20
                ),
            },
        }
    }
}

/// A document's text, in pieces of any size.
pub(crate) type Pieces = Box<dyn Iterator<Item = Result<String, ReadError>> + Send>;

/// The blocks of one document.
pub(crate) struct Blocks {
    /// `None` once it has ended.
    pieces: Option<Pieces>,
    /// The piece at hand.
    piece: String,
    /// How many of its bytes are taken.
    taken: usize,
    reader: Reader,
    window: usize,
    unread: String,
    /// The characters before `unread`.
    position: usize,
    prose: Prose,
    lines: LineCounter,
    failure: Option<Failure>,
}

impl Blocks {
    pub fn new(pieces: Pieces, markup: Markup, window: usize) -> Self {
        let reader = match markup {
            Markup::Text => Reader::Text(text::Reader::default()),
            Markup::Markdown => Reader::Markdown(Box::default()),
            Markup::Html => Reader::Html(Box::default()),
        };
        Self {
            pieces: Some(pieces),
            piece: String::new(),
            taken: 0,
            reader,
            window,
            unread: String::new(),
            position: 0,
            prose: Prose::default(),
            lines: LineCounter::default(),
            failure: None,
        }
    }

    /// A text in whatever markup its `start` shows.
    pub fn guessed(pieces: Pieces, start: &str, window: usize) -> Self {
        let mut blocks = Self::new(pieces, guess::markup(start), window);
        if let Reader::Markdown(reader) = &mut blocks.reader {
            reader.as_typed = Some(text::Reader::default());
        }
        blocks
    }

    /// Fills a window. What the last one left unread stays, and makes it grow.
    fn fill(&mut self) {
        let wanted = self
            .unread
            .len()
            .saturating_add(self.window.max(self.unread.len()));
        while let Some(pieces) = self.pieces.as_mut().filter(|_| self.unread.len() < wanted) {
            let rest = &self.piece[self.taken..];
            if !rest.is_empty() {
                let taken = rest.ceil_char_boundary(wanted - self.unread.len());
                self.unread.push_str(&rest[..taken]);
                self.lines.count(&rest[..taken]);
                self.taken += taken;
                continue;
            }
            match pieces.next() {
                Some(Ok(piece)) => {
                    self.piece = piece;
                    self.taken = 0;
                }
                end => {
                    self.failure = end.and_then(Result::err).map(Failure::Input);
                    self.pieces = None;
                }
            }
        }
    }

    fn advance(&mut self) {
        if self.prose.text().is_empty() {
            self.lines.forget_before(self.position);
        }
        self.fill();
        let is_last = self.pieces.is_none();
        let mut window = Window::new(&self.unread, self.position, is_last);
        let read = match &mut self.reader {
            Reader::Text(reader) => reader.read(&mut window, &mut self.prose),
            Reader::Markdown(reader) => reader.read(&mut window, &mut self.prose),
            Reader::Html(reader) => reader.read(&mut window, &mut self.prose),
        };
        self.position = window.position(read);
        self.unread.drain(..read);
        if self.unread.len() >= LARGEST_WINDOW {
            self.pieces = None;
            self.failure = Some(Failure::TooLong(self.position));
        }
        if self.pieces.is_none() {
            self.prose.start(Role::Paragraph);
        }
    }
}

impl Iterator for Blocks {
    type Item = Result<Block, Failure>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.prose.finished.is_empty() && self.pieces.is_some() {
            self.advance();
        }
        let Some(mut block) = self.prose.finished.pop_front() else {
            return self.failure.take().map(Err);
        };
        self.lines.locate(&mut block);
        Some(Ok(block))
    }
}
