//! A document's running text, free of markup, in blocks that remember where each word came from.

pub(crate) mod marks;
pub(crate) mod markup;
pub(crate) mod place;

use std::collections::VecDeque;
use std::ops::Range;

use generica_english::{segment, spelling};
use serde::Serialize;

use self::place::Place;

/// A block longer than this many bytes is cut between two sentences, which bounds memory.
const LONGEST_BLOCK: usize = 16 << 10;

/// A sentence in plain [spelling](spelling::plain), without the markup, colours, citations or emoji
/// that were copied with it. An emoji among its words may stand for one, and so may a lone tag.
pub(crate) fn plain_sentence(text: &str) -> String {
    let is_decoration = |c: char| marks::is_picture(c) || c.is_whitespace() || c == '\u{200d}';
    let trimmed = text.trim_end_matches(is_decoration);
    let text = if trimmed.ends_with(segment::is_terminal) {
        trimmed
    } else {
        text
    };
    let trimmed = text.trim_start_matches(is_decoration);
    let text = if trimmed.starts_with(char::is_lowercase) {
        text
    } else {
        trimmed
    };
    let is_marked =
        markup::guess::markup(text) != markup::Markup::Text && text.matches('<').count() != 1;
    if !is_marked && !text.contains(['\u{1b}', ']']) {
        return spelling::plain(text);
    }
    let whole = Box::new(std::iter::once(Ok(text.to_owned())));
    let blocks = markup::Blocks::guessed(whole, text, usize::MAX).flatten();
    spelling::plain(&Vec::from_iter(blocks.map(|block| block.text)).join(" "))
}

/// What a block is to its reader.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub(crate) enum Role {
    #[default]
    Paragraph,
    Heading,
    /// An item of a list or a cell of a table.
    Item,
}

/// From this byte of a block on, its characters are those of the source from `source.start` on.
/// Only the last may be longer in the source, as an entity is; it ends at `source.end`.
#[derive(Clone, Debug, Serialize)]
struct Stretch {
    at: usize,
    source: Range<usize>,
}

/// Text that no sentence runs out of, with single spaces between its words.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Block {
    pub role: Role,
    pub text: String,
    /// Whether it is the rest of a long block.
    pub continues: bool,
    stretches: Vec<Stretch>,
    /// Each place that it lies in, after the character of the source where that starts.
    pub places: Vec<(usize, Place)>,
}

impl Block {
    /// The line, page or paragraph of the character that starts at a byte of the text.
    pub fn place(&self, byte: usize) -> Place {
        let source = self.source(byte..self.text.len()).start;
        let started = self.places.partition_point(|&(at, _)| at <= source);
        let place = self.places.get(started.saturating_sub(1));
        place.map_or_else(Place::default, |&(_, place)| place)
    }

    /// The characters of the source that some bytes of the text, at least one, came from.
    pub fn source(&self, bytes: Range<usize>) -> Range<usize> {
        let stretch_of = |byte| self.stretches.partition_point(|stretch| stretch.at <= byte) - 1;
        let within = |index: usize, byte| {
            let stretch = &self.stretches[index];
            stretch.source.start + self.text[stretch.at..byte].chars().count()
        };
        let last = stretch_of(bytes.end - 1);
        let stretch_end = self
            .stretches
            .get(last + 1)
            .map_or(self.text.len(), |next| next.at);
        let end = if bytes.end == stretch_end {
            self.stretches[last].source.end
        } else {
            within(last, bytes.end)
        };
        within(stretch_of(bytes.start), bytes.start)..end
    }

    fn truncate(&mut self, length: usize) {
        if length > 0 && length < self.text.len() {
            let end = self.source(0..length).end;
            self.stretches.retain(|stretch| stretch.at < length);
            self.stretches
                .last_mut()
                .expect("some text is left")
                .source
                .end = end;
        } else if length == 0 {
            self.stretches.clear();
        }
        self.text.truncate(length);
    }

    /// Takes off the text from byte `at` on, which must have some.
    fn split_off(&mut self, at: usize) -> Self {
        let first = self.stretches.partition_point(|stretch| stretch.at <= at) - 1;
        let mut stretches = self.stretches[first..].to_vec();
        stretches[0].source.start = self.source(at..self.text.len()).start;
        for stretch in &mut stretches {
            stretch.at = stretch.at.saturating_sub(at);
        }
        let text = self.text[at..].to_owned();
        self.truncate(self.text[..at].trim_end().len());
        Self {
            role: self.role,
            text,
            continues: true,
            stretches,
            places: Vec::new(),
        }
    }
}

/// Gathers text into blocks. It collapses white space, spells out ligatures, and drops invisible
/// characters, a terminal's colours, emoji, citations and the marks of footnotes.
#[derive(Default)]
pub(crate) struct Prose {
    pub finished: VecDeque<Block>,
    block: Block,
    /// Where white space was met that is not written yet.
    space: Option<usize>,
    /// Whether the last character took up one character of the source.
    can_extend: bool,
    /// Whether the text at hand is a superscript.
    pub is_raised: bool,
    escape: Escape,
}

/// How far into a terminal's control sequence the text is.
#[derive(Clone, Copy, Default)]
enum Escape {
    #[default]
    Outside,
    Opened,
    Parameters,
}

impl Escape {
    /// Whether `c` belongs to a sequence.
    fn takes(&mut self, c: char) -> bool {
        let (next, is_taken) = match (*self, c) {
            (_, '\u{1b}') => (Self::Opened, true),
            (Self::Opened, '[') | (Self::Parameters, '0'..='?') => (Self::Parameters, true),
            (Self::Parameters, '@'..='~') => (Self::Outside, true),
            _ => (Self::Outside, false),
        };
        *self = next;
        is_taken
    }
}

impl Prose {
    /// The block so far.
    pub fn text(&self) -> &str {
        &self.block.text
    }

    /// Its role.
    pub fn role(&self) -> Role {
        self.block.role
    }

    /// Adds text that stands in the source as it is, from character `start` on.
    pub fn push(&mut self, text: &str, start: usize) {
        for (c, at) in text.chars().zip(start..) {
            self.push_char(c, at..at + 1);
        }
    }

    /// Adds text that the source spells otherwise, as it does an entity.
    pub fn push_spelled(&mut self, text: &str, source: Range<usize>) {
        for c in text.chars() {
            self.push_char(c, source.clone());
        }
    }

    /// Adds a gap between words.
    pub fn space(&mut self, at: usize) {
        self.space.get_or_insert(at);
    }

    /// Joins the next text to the last word, after taking `bytes` off its end.
    pub fn rejoin(&mut self, bytes: usize) {
        self.block.truncate(self.block.text.len() - bytes);
        self.space = None;
    }

    /// Ends the block, and starts one with the given role.
    pub fn start(&mut self, role: Role) {
        self.drop_footnote(None);
        self.is_raised = false;
        let block = std::mem::replace(
            &mut self.block,
            Block {
                role,
                ..Block::default()
            },
        );
        if !block.text.is_empty() {
            self.finished.push_back(block);
        }
        self.space = None;
    }

    /// Makes the block so far a heading, and ends it.
    pub fn end_as_heading(&mut self) {
        self.block.role = Role::Heading;
        self.start(Role::Paragraph);
    }

    fn push_char(&mut self, c: char, source: Range<usize>) {
        if self.escape.takes(c) {
            return;
        }
        if c.is_whitespace() || c.is_control() || marks::is_picture(c) {
            return self.space(source.start);
        }
        if matches!(
            c,
            '\u{ad}' | '\u{200b}' | '\u{200d}' | '\u{2060}' | '\u{feff}'
        ) {
            return;
        }
        if let Some(at) = self.space.take().filter(|_| !self.block.text.is_empty()) {
            self.drop_footnote(Some(c));
            self.write(' ', at..at + 1);
        }
        match spelling::letters_of(c) {
            Some(letters) => letters.for_each(|letter| self.write(letter, source.clone())),
            None if self.is_raised => self.write(marks::raised(c), source),
            None => self.write(c, source),
        }
        if c == ']' {
            self.drop_citation();
        }
        if self.block.text.len() > LONGEST_BLOCK {
            self.cut();
        }
    }

    fn write(&mut self, c: char, source: Range<usize>) {
        let is_plain = source.len() == 1;
        match self.block.stretches.last_mut() {
            Some(last) if self.can_extend && last.source.end == source.start => {
                last.source.end = source.end;
            }
            _ => self.block.stretches.push(Stretch {
                at: self.block.text.len(),
                source,
            }),
        }
        self.can_extend = is_plain;
        self.block.text.push(c);
    }

    fn drop_citation(&mut self) {
        let text = &self.block.text;
        let opening = text.bytes().rev().take(32).position(|byte| byte == b'[');
        let Some(start) = opening.map(|back| text.len() - 1 - back) else {
            return;
        };
        if marks::is_citation(&text[start + 1..text.len() - 1]) {
            self.block.truncate(text[..start].trim_end().len());
            self.can_extend = false;
        }
    }

    fn drop_footnote(&mut self, next: Option<char>) {
        let Some(mark) = marks::footnote(&self.block.text, next) else {
            return;
        };
        let place = |at: usize, c: char| self.block.source(at..at + c.len_utf8());
        let punctuation: Vec<_> = self.block.text[mark.end..]
            .char_indices()
            .map(|(at, c)| (c, place(mark.end + at, c)))
            .collect();
        self.block.truncate(mark.start);
        self.can_extend = false;
        for (c, source) in punctuation {
            self.write(c, source);
        }
    }

    /// Finishes all but the last sentence. A "sentence" that fills the block is far too long
    /// to be mined, so it may be cut anywhere.
    fn cut(&mut self) {
        let text = &self.block.text;
        let half = text.ceil_char_boundary(text.len() / 2);
        let last_sentence = segment::sentences(text)
            .pop()
            .map(|sentence| sentence.start);
        let at = last_sentence.filter(|&at| at > 0).unwrap_or(half);
        let rest = self
            .block
            .split_off(at + usize::from(text[at..].starts_with(' ')));
        self.finished
            .push_back(std::mem::replace(&mut self.block, rest));
    }
}
