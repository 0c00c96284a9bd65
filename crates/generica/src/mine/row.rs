//! What is told of a generalisation.

use std::ops::Range;

use generica_english::syntax::Tag;
use schemars::JsonSchema;
use serde::Serialize;

use super::clause::{Bytes, Clause};
use super::sentences::Sentence;
use super::{Form, MineOptions, Place, passage};
use crate::generic::{Generic, Word};

/// A generic or quantified clause of a document.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Mined {
    /// How many characters (Unicode code points) of the document precede it, markup included.
    pub start: usize,
    /// The same for what follows it.
    pub end: usize,
    /// Its line, page or paragraph.
    #[serde(flatten)]
    pub location: Place,
    /// The clause, without markup, citations or line breaks.
    pub text: String,
    /// Its determiner or adverb of frequency, in lower case; "gen" if it has neither.
    pub quantifier: String,
    /// The form of its subject.
    pub form: Form,
    /// What softens it: "may", "tend to", "probably".
    pub hedge: Option<String>,
    /// The words that embed it: "Critics argue that".
    pub frame: Option<String>,
    /// Whether it is about people.
    pub people: bool,
    /// The prose before it, with a line for each paragraph.
    pub context: String,
    /// The probability that it generalises, to three decimals.
    pub confidence: f64,
    #[serde(skip)]
    pub(crate) setting: Setting,
}

/// How a row stands in its passage.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Setting {
    /// The index of its block.
    pub block: usize,
    /// The bytes of its sentence in that block.
    pub sentence: Range<usize>,
    /// `None` if the row is the whole sentence, which only implies a generalisation.
    pub bytes: Option<Bytes>,
    /// See [`Clause::is_limited`].
    pub is_limited: bool,
    /// Whether its frame says only when it holds.
    pub is_occasional: bool,
    pub is_quoted: bool,
}

impl Setting {
    /// The row's bytes in its block.
    pub fn in_block(&self) -> Range<usize> {
        let start = self.sentence.start;
        match &self.bytes {
            Some(bytes) => start + bytes.clause.start..start + bytes.clause.end,
            None => self.sentence.clone(),
        }
    }
}

impl Mined {
    /// `None` unless the other commands can read the clause by itself.
    pub(super) fn of_clause(
        sentence: &Sentence,
        clause: Clause,
        confidence: f64,
        options: &MineOptions,
    ) -> Option<Self> {
        let range = clause.bytes.clause.clone();
        let text = &sentence.text()[range.clone()];
        // Searching for the verb again takes as long as finding the clause did, so it is left out
        // where the subject has no word that could be taken for it.
        let is_plain = |word: &Word| {
            word.tag.is_noun() || word.tag.is_adjective() || word.is_any(&["and", "of", "in"])
        };
        let mut subject = clause
            .subject()
            .iter()
            .skip_while(|it| it.tag == Tag::Determiner);
        let generic = if subject.all(is_plain) {
            Generic::with_verb(text, clause.words.clone(), clause.verbs.finite).ok()?
        } else {
            Generic::parse(text).ok()?
        };
        generic.bare().ok()?;
        let mut row = Self::of_bytes(sentence, range, clause.form?, confidence, options);
        row.quantifier = generic.quantifier().to_owned();
        row.people = clause.is_about_people(sentence.before(clause.bytes.clause.start));
        (row.hedge, row.frame) = (clause.hedge, clause.frame);
        row.setting.is_limited = clause.is_limited;
        row.setting.is_occasional = clause.is_occasional;
        row.setting.bytes = Some(clause.bytes);
        Some(row)
    }

    /// A sentence that generalises about people, though none of its clauses does: "Nobody works as
    /// hard as the Dutch."
    pub(super) fn of_sentence(
        sentence: &Sentence,
        form: Form,
        confidence: f64,
        options: &MineOptions,
    ) -> Self {
        Self {
            people: true,
            ..Self::of_bytes(sentence, 0..sentence.range.len(), form, confidence, options)
        }
    }

    fn of_bytes(
        sentence: &Sentence,
        bytes: Range<usize>,
        form: Form,
        confidence: f64,
        options: &MineOptions,
    ) -> Self {
        let source = sentence.source(&bytes);
        let text = &sentence.text()[bytes.clone()];
        let quote = text.len() - text.trim_start_matches(['"', '“']).len();
        Self {
            start: source.start,
            end: source.end,
            location: sentence.block.place(sentence.range.start + bytes.start),
            text: text.to_owned(),
            quantifier: "gen".to_owned(),
            form,
            hedge: None,
            frame: None,
            people: false,
            context: passage::context(sentence.before(bytes.start), options.context_chars).into(),
            confidence,
            setting: Setting {
                block: sentence.index,
                sentence: sentence.range.clone(),
                bytes: None,
                is_limited: false,
                is_occasional: false,
                is_quoted: sentence.is_quoted(bytes.start + quote),
            },
        }
    }
}
