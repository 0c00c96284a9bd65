//! Compares a summary's generalisations with the text that it is based on.

mod limits;
mod pairing;
mod population;
mod reword;
mod sentence;
mod terms;
#[cfg(test)]
mod tests;
mod widenings;

use std::ops::Range;

use schemars::JsonSchema;
use serde::Serialize;

use pairing::Index;
use widenings::Pair;

/// The text that a summary is based on, indexed by its words.
pub(crate) struct Source(Index);

/// A generalisation in a summary. Ranges are bytes of `sentence`.
pub(crate) struct Claim<'a> {
    pub sentence: &'a str,
    /// From the subject to the end of the predicate, without a frame such as "A study shows that".
    pub clause: Range<usize>,
    pub subject: Range<usize>,
    /// The finite verb or first auxiliary.
    pub verb: Range<usize>,
}

/// A claim beside the sentence that it rests on.
pub(crate) struct Comparison {
    pub source_text: String,
    /// None if the claim keeps the source's scope.
    pub widenings: Vec<Widening>,
    /// The clause, reworded to the source's scope.
    pub suggestion: Option<String>,
}

/// One way in which a claim reaches further than its source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Widening {
    /// What was widened.
    pub kind: WideningKind,
    /// What the source says instead, in one sentence.
    pub reason: String,
}

/// What a claim widened.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum WideningKind {
    /// A past result became a timeless claim.
    Tense,
    /// A quantifier or an adverb of frequency was dropped.
    Quantifier,
    /// A hedge was dropped.
    Hedge,
    /// The claim is about more than those who were studied.
    Population,
}

impl Source {
    pub fn new(sentences: Vec<String>) -> Self {
        Self(Index::new(sentences))
    }

    /// `None` when no sentence of the source is about this claim.
    pub fn compare(&self, claim: &Claim) -> Option<Comparison> {
        let words = sentence::tag(claim.sentence);
        let (at, source_clause) = self.0.pair(claim, &words)?;
        let pair = Pair {
            claim,
            words: &words,
            source: &self.0.sentences[at],
            source_words: self.0.words(at),
            source_clause,
        };
        let population = self
            .0
            .studied(at)
            .and_then(|(group, text)| pair.population(&group, text));
        let found = [pair.tense(), pair.quantifier(), pair.hedge(), population];
        let is_advice = matches!(&claim.sentence[claim.verb.clone()], "should" | "must");
        let (widenings, edits): (Vec<_>, Vec<_>) =
            found.into_iter().flatten().filter(|_| !is_advice).unzip();
        let edits: Option<Vec<_>> = edits.into_iter().collect();
        Some(Comparison {
            source_text: pair.source.to_owned(),
            suggestion: edits
                .filter(|it| !it.is_empty())
                .and_then(|it| reword::apply(claim, it)),
            widenings,
        })
    }
}
