//! Gives each sentence the text that precedes it in its document, for `--documents`.
//!
//! The documents are copied to a temporary file, and memory holds only where each one lies.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use generica_english::segment;
use serde_json::Value;
use unicode_normalization::UnicodeNormalization;

use super::limits::MAX_CONTEXT_CHARACTERS;
use super::log::Log;
use super::{ReadError, Record};

pub(super) struct Contexts {
    texts: File,
    /// Several documents may share an id.
    places: HashMap<String, Vec<Range<u64>>>,
    /// The last document, with its place in `texts`, since its sentences tend to come together.
    last: (Range<u64>, String),
    has_cut: bool,
    log: Log,
}

impl Contexts {
    /// The column that ties a sentence to its document.
    pub const KEY: &str = "doc_id";

    pub fn new(
        documents: impl Iterator<Item = Result<Record, ReadError>>,
        log: Log,
    ) -> Result<Self, ReadError> {
        let unwritable =
            |error| log.invalid(format!("no temporary copy of it can be made ({error})"));
        let mut texts = BufWriter::new(tempfile::tempfile().map_err(unwritable)?);
        let mut places = HashMap::<_, Vec<_>>::new();
        let mut end = 0;
        let mut unusable = 0;
        let mut first_fault = None;
        for document in documents {
            let document = document?;
            let id = document
                .verbatim(Self::KEY)
                .or_else(|| document.verbatim("id"));
            match (id, &document.row.problem) {
                (Some(id), None) => {
                    texts
                        .write_all(document.text().as_bytes())
                        .map_err(unwritable)?;
                    let start = end;
                    end += document.text().len() as u64;
                    places
                        .entry(id.trim().to_owned())
                        .or_default()
                        .push(start..end);
                }
                (_, problem) => {
                    unusable += 1;
                    let cause = problem
                        .as_deref()
                        .unwrap_or("it has no \"doc_id\" or \"id\"");
                    first_fault.get_or_insert_with(|| format!("row {}: {cause}", document.row()));
                }
            }
        }
        match first_fault {
            fault if places.is_empty() => {
                let fault = fault.as_deref().unwrap_or("it is empty");
                return Err(log.invalid(format!(
                    "--documents needs rows of doc_id and text ({fault})"
                )));
            }
            Some(fault) => log.warn(format!(
                "{unusable} of its rows cannot be used; the first is {fault}"
            )),
            None => {}
        }
        let texts = texts
            .into_inner()
            .map_err(|error| unwritable(error.into_error()))?;
        Ok(Self {
            texts,
            places,
            last: Default::default(),
            has_cut: false,
            log,
        })
    }

    /// Fills the record's context column. A sentence that cannot be found is a problem, since it
    /// would else be scored as if it opened its document.
    pub fn add_to(&mut self, record: &mut Record) -> Result<(), ReadError> {
        let mut context = Value::Null;
        if record.row.problem.is_none() {
            match self
                .find(record)
                .map_err(|cause| self.log.unreadable(cause))?
            {
                Ok(text) => context = text.into(),
                Err(problem) => record.row.problem = Some(problem),
            }
        }
        record
            .row
            .columns
            .insert(record.origin.context_column.clone(), context);
        Ok(())
    }

    fn find(&mut self, record: &Record) -> io::Result<Result<String, String>> {
        let Some(id) = record.verbatim(Self::KEY) else {
            return Ok(Err(format!("{:?} is empty", Self::KEY)));
        };
        let Some(places) = self.places.get(id.trim()) else {
            return Ok(Err(format!("{} has no document {id:?}", self.log.file)));
        };
        for place in places {
            if self.last.0 != *place {
                let mut text = String::new();
                self.texts.seek(SeekFrom::Start(place.start))?;
                (&self.texts)
                    .take(place.end - place.start)
                    .read_to_string(&mut text)?;
                self.last = (place.clone(), text);
            }
            let document = &self.last.1;
            let Some(start) = locate(document, record.text()) else {
                continue;
            };
            let before = document[..start].trim();
            let cut = before.char_indices().rev().nth(MAX_CONTEXT_CHARACTERS);
            if cut.is_some() && !std::mem::replace(&mut self.has_cut, true) {
                self.log.warn(format!(
                    "contexts are cut to their last {MAX_CONTEXT_CHARACTERS} characters, as in document {id:?}"
                ));
            }
            return Ok(Ok(
                before[cut.map_or(0, |(at, c)| at + c.len_utf8())..].to_owned()
            ));
        }
        Ok(Err(format!(
            "the sentence is not in document {id:?} of {}",
            self.log.file
        )))
    }
}

/// Where a sentence starts in its document: the first place at which it opens a sentence, or else
/// the first at all. Spacing, punctuation, accents and letter case count only among equals.
fn locate(document: &str, sentence: &str) -> Option<usize> {
    let opens_sentence = |&start: &usize| {
        let is_filler = |c: char| !c.is_alphanumeric() && c != '\n' && !segment::is_terminal(c);
        !document[..start]
            .trim_end_matches(is_filler)
            .ends_with(char::is_alphanumeric)
    };
    let exact = || document.match_indices(sentence).map(|(start, _)| start);
    exact().find(opens_sentence).or_else(|| {
        let wanted: String = letters(sentence).map(|(_, letter)| letter).collect();
        let all: String = letters(document).map(|(_, letter)| letter).collect();
        let mut rest = letters(document);
        let mut passed = 0;
        let found = all.match_indices(&wanted).filter(|_| !wanted.is_empty());
        let mut loose = found.filter_map(|(at, _)| {
            let (start, _) = rest.find(|(_, letter)| {
                passed += letter.len_utf8();
                passed > at
            })?;
            Some(start).filter(|&start| !document[..start].ends_with(char::is_alphanumeric))
        });
        let first = loose.next();
        let opening = first.into_iter().chain(loose).find(opens_sentence);
        opening.or_else(|| exact().next()).or(first)
    })
}

/// A text's letters and digits, plain and in lower case, each with the byte that it comes from.
fn letters(text: &str) -> impl Iterator<Item = (usize, char)> {
    text.char_indices().flat_map(|(at, c)| {
        let plain = std::iter::once(c).nfkd().flat_map(char::to_lowercase);
        plain.filter(|c| c.is_alphanumeric()).map(move |c| (at, c))
    })
}
