//! What both formats are read into.

use std::ops::Range;

/// What a paragraph is to its reader.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    /// Running text.
    #[default]
    Paragraph,
    /// A title or a heading.
    Heading,
    /// An item of a list or a cell of a table.
    Item,
}

/// Text that no sentence runs out of.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Paragraph {
    /// What it is.
    pub role: Role,
    /// Its number in a docx file, from 1.
    pub number: Option<usize>,
    /// The printed lines of a PDF, or what lies between a docx file's line breaks.
    pub lines: Vec<Line>,
}

/// A line of a paragraph.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Line {
    /// Without a list's bullet or number.
    pub text: String,
    /// Its page in a PDF, from 1.
    pub page: Option<usize>,
    /// The bytes of each superscript.
    raised: Vec<Range<usize>>,
}

impl Line {
    /// The text in parts, each with whether it is a superscript.
    pub fn parts(&self) -> impl Iterator<Item = (&str, bool)> {
        let ends = self.raised.iter().flat_map(|it| [it.start, it.end]);
        let ends = ends.chain([self.text.len()]).enumerate();
        let parts = ends.scan(0, |start, (index, end)| {
            let part = &self.text[std::mem::replace(start, end)..end];
            Some((part, index % 2 == 1))
        });
        parts.filter(|(part, _)| !part.is_empty())
    }

    pub(crate) fn on_page(page: usize) -> Self {
        Self {
            page: Some(page),
            ..Self::default()
        }
    }

    pub(crate) fn drop_first_word(&mut self) {
        let length = self.text.find(' ').map_or(0, |space| space + 1);
        self.text.drain(..length);
        for range in &mut self.raised {
            *range = range.start.saturating_sub(length)..range.end.saturating_sub(length);
        }
    }

    pub(crate) fn push(&mut self, text: &str, is_raised: bool) {
        let start = self.text.len();
        self.text.push_str(text);
        match self.raised.last_mut() {
            _ if !is_raised => {}
            Some(last) if last.end == start => last.end = self.text.len(),
            _ => self.raised.push(start..self.text.len()),
        }
    }
}
