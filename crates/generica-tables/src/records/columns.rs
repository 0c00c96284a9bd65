//! Finds the columns that a command needs among those that a file has.

use serde_json::{Map, Value};

use super::{ReadError, ReadOptions};

/// The names of the sentence column, the most preferred first.
const SENTENCE_COLUMNS: [&str; 4] = ["text", "sentence", "generic", "generic sentence"];

/// The first sentence of a pair, or a lone one, in the files of "Penguins Don't Fly".
const FIRST_SENTENCE: &str = "sentence1";

/// What stands in for a column that a file lacks, in published data and in our own results.
const STAND_INS: [(&str, &[&str]); 3] = [
    ("exemplar", &["sentence2", "exception", "instantiation"]),
    (
        "generic",
        &[FIRST_SENTENCE, "generic sentence", "text", "sentence"],
    ),
    ("label", &["human label"]),
];

/// The column called `wanted`, or else one that differs only in case, spacing or underscores.
pub(super) fn find<'a>(
    names: impl IntoIterator<Item = &'a String, IntoIter: Clone>,
    wanted: &str,
) -> Option<&'a String> {
    let mut names = names.into_iter();
    let exact = names.clone().find(|name| *name == wanted);
    exact.or_else(|| names.find(|name| is_named(name, wanted)))
}

pub(super) fn is_named(column: &str, wanted: &str) -> bool {
    folded(column).eq(folded(wanted))
}

/// The name and value of a row's column, or of a field inside one: `knowledge.sentence`.
pub(super) fn cell<'a>(row: &'a Map<String, Value>, wanted: &str) -> Option<(&'a str, &'a Value)> {
    if let Some(name) = find(row.keys(), wanted) {
        return Some((name, &row[name]));
    }
    wanted.match_indices('.').find_map(|(dot, _)| {
        let inner = row[find(row.keys(), &wanted[..dot])?].as_object()?;
        cell(inner, &wanted[dot + 1..])
    })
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

fn stand_ins_for(wanted: &str) -> &'static [&'static str] {
    let entry = STAND_INS.iter().find(|(name, _)| *name == wanted);
    entry.map_or(&[], |(_, others)| others)
}

/// The columns that every row must fill.
#[derive(Clone)]
pub(super) struct Required {
    /// The names that the text may go by.
    pub text: Vec<String>,
    /// Those that it may go by in a file that has none of them.
    text_stand_ins: Vec<&'static str>,
    pub others: Vec<String>,
}

impl Required {
    pub fn new(options: &ReadOptions) -> Self {
        let others: Vec<_> = options.required.iter().skip(1).cloned().collect();
        let (text, text_stand_ins) = match (&options.text_column, options.required.first()) {
            (Some(name), _) => (vec![name.clone()], Vec::new()),
            (None, None) => (
                SENTENCE_COLUMNS.map(String::from).to_vec(),
                [options.text_stand_ins, &[FIRST_SENTENCE]].concat(),
            ),
            (None, Some(name)) => {
                let mut stand_ins = stand_ins_for(name).to_vec();
                // Where no generic is needed, a file's one sentence is the one that is meant.
                if name == "exemplar" && !others.iter().any(|other| other == "generic") {
                    stand_ins.extend([FIRST_SENTENCE, "text", "sentence"]);
                }
                (vec![name.clone()], stand_ins)
            }
        };
        Self {
            text,
            text_stand_ins,
            others,
        }
    }

    /// The column that a bare sentence is put in.
    pub fn text_name(&self) -> &str {
        &self.text[0]
    }

    pub fn is_text_alone(&self) -> bool {
        self.others.is_empty()
    }

    /// The columns that could hold the text, the best first.
    pub fn text_columns<'a>(&self, names: &'a [String]) -> Vec<&'a String> {
        let mut found: Vec<_> = self
            .text
            .iter()
            .filter_map(|wanted| find(names, wanted))
            .collect();
        if found.is_empty() {
            found.extend(
                self.text_stand_ins
                    .iter()
                    .find_map(|wanted| find(names, wanted)),
            );
        }
        found
    }

    /// Each column that `names` lack, with the one that takes its place.
    pub fn stand_ins(&self, names: &[String]) -> Vec<(&'static str, String)> {
        let text = self.text_columns(names).first().copied();
        let lacking = STAND_INS
            .iter()
            .filter(|(name, _)| find(names, name).is_none());
        let stand_in = |&(name, others): &(_, &[&str])| {
            let mut found = others.iter().filter_map(|other| find(names, other));
            Some((name, found.find(|&other| Some(other) != text)?.clone()))
        };
        lacking.filter_map(stand_in).collect()
    }

    fn missing_other(&self, names: &[String]) -> Option<&String> {
        let stand_ins = self.stand_ins(names);
        self.others.iter().find(|&wanted| {
            find(names, wanted).is_none() && !stand_ins.iter().any(|(name, _)| name == wanted)
        })
    }

    pub fn are_in(&self, names: &[String]) -> bool {
        !self.text_columns(names).is_empty() && self.missing_other(names).is_none()
    }

    /// Checks a file's columns, and fixes the text's if that is a stand-in or one of the `nested`
    /// fields. Returns the field, if it was not asked for by name.
    pub fn settle(
        &mut self,
        file: &str,
        columns: &[String],
        nested: &[String],
    ) -> Result<Option<String>, ReadError> {
        let names = [columns, nested].concat();
        let missing = |wanted, advice| ReadError::MissingColumn {
            file: file.to_owned(),
            wanted,
            found: names.clone(),
            advice,
        };
        let mut guess = None;
        if !self
            .text
            .iter()
            .any(|wanted| find(&names, wanted).is_some())
        {
            let stand_in = self.text_columns(columns).first().copied();
            guess = self
                .only_field(nested)
                .filter(|_| stand_in.is_none())
                .cloned();
            let advice = if self.is_text_alone() {
                "choose one with --text-column; if there is no header, give --column-names, \
                 or --input-format text if each line is one sentence"
            } else {
                "choose one with --text-column; if there is no header, give --column-names"
            };
            let name = stand_in.or(guess.as_ref());
            self.text = vec![
                name.ok_or_else(|| missing(self.wanted_text(), advice))?
                    .clone(),
            ];
        }
        match self.missing_other(&names) {
            None => Ok(guess),
            Some(name) => {
                let advice =
                    "give one of the columns that name; if there is no header, give --column-names";
                Err(missing(format!("{name:?}"), advice))
            }
        }
    }

    /// The nested field that has a name of the text's, if there is just one.
    fn only_field<'a>(&self, nested: &'a [String]) -> Option<&'a String> {
        let mut fields = nested.iter().filter(|path| {
            let last = path.rsplit('.').next().unwrap_or_default();
            self.text
                .iter()
                .any(|wanted| folded(wanted).eq(folded(last)))
        });
        fields.next().filter(|_| fields.next().is_none())
    }

    pub fn wanted_text(&self) -> String {
        // Only where any of several names will do are a command's own stand-ins offered too.
        let is_offered = |name: &&str| self.text.len() > 1 && *name != FIRST_SENTENCE;
        (self.text.iter().map(String::as_str))
            .chain(self.text_stand_ins.iter().copied().filter(is_offered))
            .map(|name| format!("{name:?}"))
            .collect::<Vec<_>>()
            .join(" or ")
    }
}
