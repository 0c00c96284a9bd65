//! One row of an input.

use std::borrow::Cow;
use std::sync::Arc;

use serde_json::{Map, Value};
use unicode_normalization::UnicodeNormalization;

use super::columns::{self, Required};
use super::limits::{Holding, MAX_TEXT_CHARACTERS};
use super::typed::TypedRow;
use super::{Echoed, ReadError};

/// One row of an input, with its columns in their order.
#[derive(Debug, Clone)]
pub struct Record {
    pub(super) origin: Arc<Origin>,
    pub(super) row: Row,
    /// The text, if tidying changed it.
    tidied: Option<String>,
    keeps_quotes: bool,
    /// Whether it was read without fault, so that a problem can only lie in a required column.
    pub(super) is_whole: bool,
}

/// What the rows of one input share.
#[derive(Debug)]
pub(super) struct Origin {
    pub file: Arc<str>,
    /// The columns known when reading began, from which a flat output makes its header.
    pub columns: Vec<String>,
    /// Whether later rows may bring others, as in JSON.
    pub may_grow: bool,
    /// The names that the text may go by, the best first.
    pub text_columns: Vec<String>,
    pub context_column: String,
    /// Columns that the input lacks, each with the one that it has in its place.
    pub stand_ins: Vec<(&'static str, String)>,
}

/// What a format's reader makes of an input.
pub(super) struct Rows {
    pub columns: Vec<String>,
    /// The fields inside the columns, as `column.field`.
    pub nested: Vec<String>,
    pub may_grow: bool,
    /// Whether rows tell their share of the input.
    pub is_sized: bool,
    /// Ends after its first error.
    pub rows: Box<dyn Iterator<Item = Result<Row, ReadError>> + Send>,
}

impl Rows {
    pub fn new(
        columns: Vec<String>,
        is_sized: bool,
        rows: impl Iterator<Item = Result<Row, ReadError>> + Send + 'static,
    ) -> Self {
        Self {
            columns,
            nested: Vec::new(),
            may_grow: false,
            is_sized,
            rows: Box::new(rows),
        }
    }
}

/// A row as its format's reader found it, before the required columns are checked.
#[derive(Debug, Clone, Default)]
pub(super) struct Row {
    pub number: u64,
    pub columns: Map<String, Value>,
    pub problem: Option<String>,
    /// JSON integers beyond 64 bits. They are held as strings, and written as numbers again.
    pub big_integers: Vec<String>,
    /// How much of the input lies before its end.
    pub share: Option<f64>,
    /// The same columns with their types, if they come from Parquet.
    pub typed: Option<TypedRow>,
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
    pub(super) fn new(origin: Arc<Origin>, row: Row, holding: Holding) -> Self {
        let mut record = Self {
            is_whole: row.problem.is_none(),
            origin,
            row,
            tidied: None,
            keeps_quotes: true,
        };
        if holding == Holding::Sentences {
            // A row that quotes its own property is a prepared stimulus, to be scored as typed.
            let given = Echoed::PROPERTY.lineage(&record).given;
            let property = given.and_then(|name| record.get(name));
            record.keeps_quotes =
                property.is_some_and(|part| record.tidy(record.text()).contains(&*part));
            let text = record.tidy(record.text());
            record.tidied = (text != record.text()).then(|| text.into_owned());
        }
        record
    }

    /// Removes differences that nobody means, but that a tokenizer would act on.
    fn tidy<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let text = text.trim_end_matches('\0');
        if text.is_ascii() {
            return text.trim().into();
        }
        let plain = text.chars().filter_map(|c| match c {
            '\u{AD}' | '\u{200B}' | '\u{2060}' | '\u{FEFF}' => None,
            _ if c.is_whitespace() && !c.is_ascii() => Some(' '),
            _ if self.keeps_quotes => Some(c),
            '‘' | '’' => Some('\''),
            '“' | '”' | '„' => Some('"'),
            '\u{2010}' | '\u{2011}' | '–' => Some('-'),
            _ => Some(c),
        });
        plain.nfc().collect::<String>().trim().to_owned().into()
    }

    /// The name and the value of the column that holds the text.
    pub(super) fn text_cell(&self) -> Option<(&str, &Value)> {
        let mut names = self.origin.text_columns.iter();
        names.find_map(|name| columns::cell(self.columns(), name))
    }

    pub(super) fn value(&self, column: &str) -> Option<&Value> {
        let stand_ins = self.origin.stand_ins.iter();
        let stand_in = stand_ins.filter(|(name, _)| *name == column);
        let mut names = [column]
            .into_iter()
            .chain(stand_in.map(|(_, name)| &**name));
        names.find_map(|name| Some(columns::cell(self.columns(), name)?.1))
    }

    /// Why the required columns cannot be used, if they cannot.
    pub(super) fn check(&self, required: &Required, holding: Holding) -> Option<String> {
        let Some((column, value)) = self.text_cell() else {
            return Some(format!("it has no column {}", required.wanted_text()));
        };
        let kind = match value {
            Value::String(_) | Value::Null => None,
            Value::Bool(_) => Some("true or false"),
            Value::Number(_) => Some("a number"),
            Value::Array(_) => Some("a list"),
            Value::Object(_) => Some("an object"),
        };
        if let Some(kind) = kind {
            return Some(format!("{column:?} holds {kind}, not text"));
        }
        let other = |name: &String| match self.value(name) {
            None => Some(format!("it has no column {name:?}")),
            Some(_) => check_text(name, &self.get(name).unwrap_or_default(), holding),
        };
        check_text(column, self.text(), holding).or_else(|| required.others.iter().find_map(other))
    }

    /// The name of the input.
    pub fn source(&self) -> &str {
        &self.origin.file
    }

    /// The line that the row starts on, or its place in a list; counted from 1.
    pub fn row(&self) -> u64 {
        self.row.number
    }

    /// Every column as it was read. Cells of CSV and TSV are strings. Other formats keep their
    /// types, except that dates, decimals and integers beyond 64 bits are strings.
    pub fn columns(&self) -> &Map<String, Value> {
        &self.row.columns
    }

    /// The sentence (or the first required column); empty only if there is a problem.
    ///
    /// It is trimmed, its accents are composed, and its typographic spaces are plain ones. So are
    /// its quotes and hyphens, unless the row's `property` is a part of it as typed.
    pub fn text(&self) -> &str {
        let raw = || self.text_cell()?.1.as_str();
        self.tidied.as_deref().or_else(raw).unwrap_or_default()
    }

    /// The name of the column that the text is from.
    pub fn text_column(&self) -> Option<&str> {
        Some(self.text_cell()?.0)
    }

    /// A column in any letter case, tidied as the text is; `None` if it is absent, null or empty.
    ///
    /// `a.b` is the field `b` inside the column `a`. Values other than strings come as JSON,
    /// just as they would stand in a table's cell.
    pub fn get(&self, column: &str) -> Option<Cow<'_, str>> {
        match self.value(column)? {
            Value::Null => None,
            Value::String(text) => Some(self.tidy(text)).filter(|text| !text.is_empty()),
            other => Some(other.to_string().into()),
        }
    }

    /// Like [`get`](Self::get), but a string keeps its spaces and line breaks as they are.
    pub fn verbatim(&self, column: &str) -> Option<Cow<'_, str>> {
        let tidied = self.get(column)?;
        Some(self.value(column)?.as_str().map_or(tidied, Cow::from))
    }

    /// The text before the sentence, exactly as it is. A list of sentences is joined with spaces.
    pub fn context(&self) -> Option<Cow<'_, str>> {
        let column = &self.origin.context_column;
        let sentences = self.value(column)?.as_array();
        let texts =
            sentences.and_then(|items| items.iter().map(Value::as_str).collect::<Option<Vec<_>>>());
        match texts {
            Some(sentences) => (!sentences.is_empty()).then(|| sentences.join(" ").into()),
            None => self.verbatim(column),
        }
    }

    /// Why this row cannot be used, naming the file and the row.
    pub fn problem(&self) -> Option<String> {
        let cause = self.row.problem.as_ref()?;
        Some(format!("{}, row {}: {cause}", self.source(), self.row()))
    }
}

fn check_text(column: &str, text: &str, holding: Holding) -> Option<String> {
    if text.is_empty() {
        return Some(format!("{column:?} is empty"));
    }
    if holding == Holding::Documents {
        return None;
    }
    if text.contains('\0') {
        return Some(format!("{column:?} holds binary data (a NUL character)"));
    }
    let length = text.chars().count();
    (length > MAX_TEXT_CHARACTERS).then(|| {
        format!(
            "{column:?} has {length} characters, and the limit is {MAX_TEXT_CHARACTERS}; \
             `generica mine` finds the sentences in a document"
        )
    })
}
