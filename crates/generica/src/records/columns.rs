//! Finds the columns that a command needs among those that a file has.

use serde_json::Value;

use super::{ReadError, ReadOptions, Record};

/// The names of the sentence column, the most preferred first.
const SENTENCE_COLUMNS: [&str; 4] = ["text", "sentence", "generic", "generic sentence"];

/// The column called `wanted`, or else one that differs only in case, spacing or underscores.
pub(super) fn find<'a>(
    mut names: impl Iterator<Item = &'a String> + Clone,
    wanted: &str,
) -> Option<&'a String> {
    let exact = names.clone().find(|name| *name == wanted);
    exact.or_else(|| names.find(|name| folded(name).eq(folded(wanted))))
}

fn folded(name: &str) -> impl Iterator<Item = char> {
    let characters = name.trim().chars().flat_map(char::to_lowercase);
    characters.map(|c| {
        if c == '_' || c.is_whitespace() {
            ' '
        } else {
            c
        }
    })
}

/// The columns that every row must fill.
pub(super) struct Required {
    /// The names that the text may go by.
    text: Vec<String>,
    others: Vec<String>,
}

impl Required {
    pub fn new(options: &ReadOptions) -> Self {
        let text = match options.text_column.as_ref().or(options.required.first()) {
            Some(name) => vec![name.clone()],
            None => SENTENCE_COLUMNS.map(String::from).to_vec(),
        };
        let others = options.required.iter().skip(1).cloned().collect();
        Self { text, others }
    }

    /// The column that a bare sentence is put in.
    pub fn text_name(&self) -> &str {
        &self.text[0]
    }

    pub fn is_text_alone(&self) -> bool {
        self.others.is_empty()
    }

    /// The columns that could hold the text, the best first.
    pub fn text_columns<'a>(
        &self,
        names: impl Iterator<Item = &'a String> + Clone,
    ) -> impl Iterator<Item = &'a String> {
        self.text
            .iter()
            .filter_map(move |wanted| find(names.clone(), wanted))
    }

    /// The first requirement that `names` do not meet, in words, with the way to meet it.
    fn unmet<'a>(
        &self,
        names: impl Iterator<Item = &'a String> + Clone,
    ) -> Option<(String, &'static str)> {
        if self.text_columns(names.clone()).next().is_none() {
            let quoted = Vec::from_iter(self.text.iter().map(|name| format!("{name:?}")));
            let advice = match self.is_text_alone() {
                true => {
                    "choose one with --text-column, or give --input-format text if each line is one sentence"
                }
                false => "choose one with --text-column",
            };
            return Some((quoted.join(" or "), advice));
        }
        let missing = self
            .others
            .iter()
            .find(|name| find(names.clone(), name).is_none())?;
        Some((format!("{missing:?}"), "give one of the columns that name"))
    }

    pub fn are_in<'a>(&self, names: impl Iterator<Item = &'a String> + Clone) -> bool {
        self.unmet(names).is_none()
    }

    pub fn check_file(&self, file: &str, names: &[String]) -> Result<(), ReadError> {
        match self.unmet(names.iter()) {
            None => Ok(()),
            Some((wanted, advice)) => Err(ReadError::MissingColumn {
                file: file.to_owned(),
                wanted,
                found: names.to_vec(),
                advice,
            }),
        }
    }

    /// Why a row's required columns cannot be used, if they cannot.
    pub fn check_row(&self, record: &Record) -> Option<String> {
        if let Some((wanted, _)) = self.unmet(record.columns().keys()) {
            return Some(format!("it has no column {wanted}"));
        }
        let text_column = record.text_column.as_ref()?;
        let kind = match &record.columns()[text_column] {
            Value::String(_) | Value::Null => None,
            Value::Bool(_) => Some("true or false"),
            Value::Number(_) => Some("a number"),
            Value::Array(_) => Some("a list"),
            Value::Object(_) => Some("an object"),
        };
        if let Some(kind) = kind {
            return Some(format!("{text_column:?} holds {kind}, not text"));
        }
        if record.text().contains('\0') {
            return Some(format!(
                "{text_column:?} holds binary data (a NUL character)"
            ));
        }
        let mut required = [text_column].into_iter().chain(&self.others);
        let empty = required.find(|name| record.get(name).is_none())?;
        Some(format!("{empty:?} is empty"))
    }
}
