//! Splits a generic into quantifier, concept, relation and property, and rephrases it.
//!
//! One decomposition serves everything. [`Generic::bare`] readies the sentence to take a
//! quantifier, and [`Generic::frame`] says the same or the opposite of other subjects.
//!
//! ```
//! use generica::generic::{Generic, NounPhrase, Polarity};
//!
//! let generic = Generic::parse("Usually, a bird can fly.")?;
//! assert_eq!(generic.property(), "fly");
//! assert_eq!(generic.bare()?.variant(Some("most"), false, false).text, "Most birds can fly");
//! let penguins = NounPhrase::kind_of("penguin");
//! let exception = generic.frame()?.sentence(&penguins, Polarity::Opposite, None);
//! assert_eq!(exception, "Penguins cannot fly.");
//! # Ok::<(), generica::generic::Unparsed>(())
//! ```

mod agreement;
mod bare;
mod concept;
mod exclusions;
mod frame;
mod likely_people;
pub(crate) mod main_verb;
mod noun_phrase;
mod opening;
mod people;
mod predicate;
mod property_head;
mod screen;
mod verb_group;
mod words;

use std::ops::Range;

pub use generica_english::inflect::Number;
pub use generica_english::wordnet::Pos;
use generica_english::{segment, spelling};

use crate::outcome::Refusal;
use crate::prose::plain_sentence;
pub(crate) use bare::FIRST_VERB_NOTE;
pub use bare::{Bare, Variant};
pub use concept::ConceptHead;
pub(crate) use concept::{head_index, is_coordinated, is_countable_thing};
pub use frame::{Frame, Polarity};
pub(crate) use likely_people::{names_group, names_people};
pub use noun_phrase::NounPhrase;
pub(crate) use opening::Opening;
pub(crate) use people::{Suspicion, brings_in_people, is_device, is_people};
pub use property_head::PropertyHead;
pub(crate) use screen::{MAX_CHARACTERS, split_closing_punctuation};
pub(crate) use verb_group::{NEGATIVE_ADVERBS, VerbGroup};
pub(crate) use words::{Sentence, Word, is_title, render};

/// Why a sentence could not be read, or rephrased, as a generic.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Unparsed {
    /// It has no words.
    #[error("the sentence is empty")]
    Empty,
    /// It is far longer than any sentence.
    #[error("the text has {characters} characters, and a sentence may have at most {limit}")]
    TooLong {
        /// Its length.
        characters: usize,
        /// The greatest length that is read.
        limit: usize,
    },
    /// It is a question.
    #[error("this is a question; state it as a claim, such as \"Birds can fly\"")]
    Question,
    /// Most of its words are unknown.
    #[error("this does not look like English, the only language supported")]
    NotEnglish,
    /// No subject with a verb was found.
    #[error(
        "found no subject followed by a verb; write a whole sentence, such as \"Birds can fly\""
    )]
    NoVerb,
    /// Its subject, given here, is a particular group or individual.
    #[error("\"{0}\" is a particular group or individual, not a kind")]
    NotAKind(String),
    /// It opens with this phrase, before which no quantifier can stand.
    #[error("the sentence opens with \"{0}\" instead of its subject, so it cannot be rephrased")]
    OpensWithPhrase(String),
    /// This property was given for it, but is not in it.
    #[error("the property \"{0}\" does not occur in the sentence")]
    PropertyAbsent(String),
}

/// A parsed generic. Ranges index `words`.
#[derive(Clone, Debug)]
pub struct Generic {
    words: Vec<Word>,
    closing_punctuation: String,
    opening: Opening,
    concept: Range<usize>,
    verbs: VerbGroup,
    /// "In a hotel, you will find a bed": the concept is the place, and not the subject.
    is_locative: bool,
    parts: Parts,
    notes: Vec<String>,
}

#[derive(Clone, Debug)]
struct Parts {
    quantifier: String,
    concept: String,
    relation: String,
    property: String,
}

impl Generic {
    /// Parses an English sentence about a kind.
    pub fn parse(text: &str) -> Result<Self, Unparsed> {
        Self::parse_towards(text, None)
    }

    /// Parses a row's sentence. If the row gives a property, a reading that has it is preferred.
    pub(crate) fn of(row: &crate::Sentence) -> Result<Self, Refusal> {
        let parsed = Self::parse_towards(&row.text, row.property.as_deref());
        if let Some(property) = &row.property
            && !(parsed.as_ref()).is_ok_and(|generic| generic.bare_around(property).is_ok())
        {
            Bare::with_property(&row.text, property).map_err(Refusal::error)?;
        }
        parsed.map_err(Refusal::skipped)
    }

    /// Whether `property`, but for closing punctuation, is this generic's.
    pub(crate) fn has_property(&self, property: &str) -> bool {
        screen::split_closing_punctuation(&spelling::plain(property)).0 == self.property()
    }

    fn parse_towards(text: &str, property: Option<&str>) -> Result<Self, Unparsed> {
        let text = plain_sentence(text);
        let property = property.map(spelling::plain);
        let (body, closing) = screen::check(&text)?;
        let generic = Self::read(body, closing, property.as_deref())?;
        // "Eggs" is only a part of the property of "A dog likes duck eggs", where nothing ducks.
        let is_forced = property.is_some()
            && generic.has_singular_determiner()
            && generic.stated_number() == Number::Plural;
        let unforced = is_forced.then(|| Self::read(body, closing, None).ok());
        Ok(unforced.flatten().unwrap_or(generic))
    }

    fn read(
        body: &str,
        closing_punctuation: &str,
        property: Option<&str>,
    ) -> Result<Self, Unparsed> {
        let mut sentence = Sentence::new(body);
        let opening = Opening::read(&sentence.words);
        let start =
            property.and_then(|property| body.rfind(screen::split_closing_punctuation(property).0));
        let first_word = start.and_then(|start| {
            sentence
                .lattice
                .words()
                .iter()
                .position(|word| word.start == start)
        });
        let verb = first_word
            .and_then(|_| main_verb::find(&mut sentence, opening.subject, first_word))
            .or_else(|| main_verb::find(&mut sentence, opening.subject, None))
            .ok_or(Unparsed::NoVerb)?;
        let mut generic = Self::assemble(sentence.words, opening, verb, closing_punctuation)?;
        if segment::sentences(body).len() > 1 {
            let note = "there is more than one sentence; the property runs to the end";
            generic.notes.push(note.to_owned());
        }
        Ok(generic)
    }

    /// As [`Self::parse`], for a text whose `words` are tagged and whose finite verb is known.
    pub(crate) fn with_verb(text: &str, words: Vec<Word>, verb: usize) -> Result<Self, Unparsed> {
        let opening = Opening::read(&words[..=verb]);
        if opening.subject >= verb {
            return Err(Unparsed::NoVerb);
        }
        Self::assemble(words, opening, verb, screen::check(text)?.1)
    }

    fn assemble(
        mut words: Vec<Word>,
        opening: Opening,
        verb: usize,
        closing_punctuation: &str,
    ) -> Result<Self, Unparsed> {
        let verbs = VerbGroup::read(&mut words, opening.subject, verb).ok_or(Unparsed::NoVerb)?;

        let place = opening.place(&words, verbs.start);
        let is_locative = place.is_some();
        let concept = place.unwrap_or(opening.subject..verbs.start);
        if !is_locative
            && !opening.states_purpose(&words)
            && concept::is_particular(&words[concept.clone()])
        {
            return Err(Unparsed::NotAKind(render(
                &words[opening.determiner.start..concept.end],
            )));
        }

        let relation_start = if is_locative {
            opening.subject
        } else {
            verbs.start
        };
        let mut relation = words[relation_start..verbs.property].to_vec();
        if let Some(adverb) = verbs.frequency_adverb {
            relation[adverb - relation_start].remove();
        }
        let quantifier = [opening.determiner.clone(), opening.adverb.clone()]
            .into_iter()
            .chain(
                verbs
                    .frequency_adverb
                    .or(verbs.negative_adverb)
                    .map(|at| at..at + 1),
            )
            .find(|range| !range.is_empty())
            .map_or("gen".to_owned(), |range| {
                render(&words[range]).to_lowercase()
            });
        let parts = Parts {
            quantifier,
            concept: render(&words[concept.clone()])
                .trim_end_matches(',')
                .to_owned(),
            relation: render(&relation),
            property: render(&words[verbs.property..]),
        };
        let closing_punctuation = closing_punctuation.to_owned();
        Ok(Self {
            words,
            closing_punctuation,
            opening,
            concept,
            verbs,
            is_locative,
            parts,
            notes: Vec::new(),
        })
    }

    /// Its determiner ("most", "not all") or else its adverb of frequency, in lower case; "gen"
    /// if it has neither.
    pub fn quantifier(&self) -> &str {
        &self.parts.quantifier
    }

    /// The subject phrase, without the quantifier.
    pub fn concept(&self) -> &str {
        &self.parts.concept
    }

    /// The auxiliaries, negation and main verb; without the verb if that is the property.
    pub fn relation(&self) -> &str {
        &self.parts.relation
    }

    /// What follows the main verb, or the verb itself if nothing does.
    pub fn property(&self) -> &str {
        &self.parts.property
    }

    /// Whether the relation holds "not", "never", "rarely" or the like.
    pub fn negated(&self) -> bool {
        self.verbs.not.is_some() || self.verbs.negative_adverb.is_some()
    }

    /// What a user should know about how the sentence was read.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    fn concept_words(&self) -> &[Word] {
        &self.words[self.concept.clone()]
    }
}
