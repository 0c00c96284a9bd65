//! One row of an input.

use std::borrow::Cow;
use std::sync::Arc;

use serde_json::{Map, Value};
use unicode_normalization::UnicodeNormalization;

use super::columns;

/// One row of an input, with its columns in their order.
#[derive(Debug, Clone)]
pub struct Record {
    pub(super) origin: Arc<Origin>,
    pub(super) row: Row,
    pub(super) text_column: Option<String>,
    text: String,
}

/// What the rows of one input share.
#[derive(Debug)]
pub(super) struct Origin {
    pub file: Arc<str>,
    /// The columns known when reading began, from which a flat output makes its header.
    pub columns: Vec<String>,
    /// Whether later rows may bring others, as in JSON.
    pub may_grow: bool,
}

/// A row as its format's reader found it, before the required columns are checked.
#[derive(Debug, Clone, Default)]
pub(super) struct Row {
    pub number: u64,
    pub columns: Map<String, Value>,
    pub problem: Option<String>,
    /// JSON integers beyond 64 bits. They are held as strings, and written as numbers again.
    pub big_integers: Vec<String>,
}

impl Row {
    pub fn single(number: u64, column: &str, text: &str) -> Self {
        Self {
            number,
            columns: Map::from_iter([(column.to_owned(), text.into())]),
            ..Self::default()
        }
    }

    pub fn with_problem(self, problem: Option<String>) -> Self {
        let problem = problem.or(self.problem);
        Self { problem, ..self }
    }
}

impl Record {
    pub(super) fn new(origin: Arc<Origin>, row: Row, text_column: Option<String>) -> Self {
        let value = text_column.as_ref().and_then(|name| row.columns.get(name));
        let text = tidy(value.and_then(Value::as_str).unwrap_or_default()).into_owned();
        Self {
            origin,
            row,
            text_column,
            text,
        }
    }

    /// The name of the input.
    pub fn source(&self) -> &str {
        &self.origin.file
    }

    /// The line that the row starts on, or its place in a list; counted from 1.
    pub fn row(&self) -> u64 {
        self.row.number
    }

    /// Every column as it was read. Cells of tables are strings; JSON keeps its types, except
    /// that an integer beyond 64 bits is a string of its digits.
    pub fn columns(&self) -> &Map<String, Value> {
        &self.row.columns
    }

    /// The sentence (or the first required column); empty only if there is a problem.
    ///
    /// It is trimmed, its accents are composed, and its typographic spaces are plain ones.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// A column in any letter case, tidied as the text is; `None` if it is absent, null or empty.
    ///
    /// Values other than strings come as JSON, just as they would stand in a table's cell.
    pub fn get(&self, column: &str) -> Option<Cow<'_, str>> {
        match &self.columns()[columns::find(self.columns().keys(), column)?] {
            Value::Null => None,
            Value::String(text) => Some(tidy(text)).filter(|text| !text.is_empty()),
            other => Some(other.to_string().into()),
        }
    }

    /// Like [`get`](Self::get), but a string keeps its spaces and line breaks as they are.
    pub fn verbatim(&self, column: &str) -> Option<Cow<'_, str>> {
        let tidied = self.get(column)?;
        let value = &self.columns()[columns::find(self.columns().keys(), column)?];
        Some(value.as_str().map_or(tidied, Cow::from))
    }

    /// Why this row cannot be used, naming the file and the row.
    pub fn problem(&self) -> Option<String> {
        let cause = self.row.problem.as_ref()?;
        Some(format!("{}, row {}: {cause}", self.source(), self.row()))
    }
}

/// Removes differences that nobody can see but that a tokenizer would act on.
fn tidy(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return text.trim().into();
    }
    let visible = text
        .chars()
        .filter(|c| !matches!(c, '\u{AD}' | '\u{200B}' | '\u{2060}' | '\u{FEFF}'));
    let plain = visible.map(|c| {
        if c.is_whitespace() && !c.is_ascii() {
            ' '
        } else {
            c
        }
    });
    String::from_iter(plain.nfc()).trim().to_owned().into()
}

/// The start of a text that may be too long to show or keep.
pub(super) fn excerpt(text: &str, characters: usize) -> String {
    match text.char_indices().nth(characters) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
