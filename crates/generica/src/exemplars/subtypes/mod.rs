//! Subtypes of a concept or a property, from every source.

pub(super) mod infill;
pub(super) mod lexical;
pub(super) mod phrase;
pub(super) mod prompted;

use generica_english::inflect;
use generica_english::wordnet::Synset;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::generic::NounPhrase;
use crate::knowledge::senses_of;

/// Where a subtype came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Source {
    /// The embedded WordNet
    Wordnet,
    /// ConceptNet, once `generica data download conceptnet` has installed it
    Conceptnet,
    /// A language model, prompted with examples
    Lm,
    /// RoBERTa, filling a gap
    Mlm,
    /// The exemplar has no subtype
    #[cfg_attr(feature = "clap", value(skip))]
    None,
}

impl Source {
    /// Refuses, as the option `subtypes`, the one that is no source.
    pub(crate) fn check_all(sources: &[Self]) -> Result<(), crate::OptionError> {
        if sources.contains(&Self::None) {
            return Err(crate::OptionError::new(
                "subtypes",
                "takes wordnet, conceptnet, lm and mlm",
            ));
        }
        Ok(())
    }

    /// Its name in options and results.
    pub fn name(self) -> &'static str {
        match self {
            Self::Wordnet => "wordnet",
            Self::Conceptnet => "conceptnet",
            Self::Lm => "lm",
            Self::Mlm => "mlm",
            Self::None => "none",
        }
    }
}

/// A kind of the concept, ready to be a subject.
#[derive(Clone, Debug)]
pub(super) struct Subtype {
    pub phrase: NounPhrase,
    pub source: Source,
}

/// Whether WordNet has `phrase` at or below `sense`.
pub(super) fn is_below(phrase: &str, sense: Option<Synset>) -> bool {
    sense.is_some_and(|sense| senses_of(phrase).iter().any(|each| each.is_a(sense)))
}

/// What spellings of one phrase have in common: its content words, singular and in lower case.
pub(super) fn content_words(phrase: &str) -> Vec<String> {
    let words = phrase
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(|word| generica_english::spelling::without_accents(&word.to_lowercase()));
    words
        .filter(|word| !["a", "an", "the", "their", "its"].contains(&word.as_str()))
        .map(|word| inflect::singular(&word))
        .collect()
}

/// Removes all but the first of each spelling: "step ladders", "stepladders", "Stepladder".
pub(super) fn dedup_by_spelling<T>(items: &mut Vec<T>, phrase: impl Fn(&T) -> &str) {
    let mut seen = std::collections::HashSet::new();
    items.retain(|item| seen.insert(content_words(phrase(item)).concat()));
}
