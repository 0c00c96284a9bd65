//! The parts of a generic, as `generica parse` reports them.

use schemars::JsonSchema;
use serde::Serialize;

use crate::generic::Generic;
use crate::{Outcome, Sentence};

/// A generic, taken apart.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Parts {
    /// Its determiner or adverb of frequency, or `gen` if it has neither.
    pub quantifier: String,
    /// The subject phrase.
    pub concept: String,
    /// The auxiliaries, negation and main verb.
    pub relation: String,
    /// The rest; the verb itself, where nothing follows it.
    pub property: String,
    /// Whether the relation is negative.
    pub negated: bool,
}

/// Takes a sentence apart. Needs no model.
pub fn parse(sentence: &Sentence) -> Outcome<Parts> {
    let generic = match Generic::of(sentence) {
        Ok(generic) => generic,
        Err(refusal) => return refusal.into(),
    };
    let property = sentence
        .property
        .as_deref()
        .map_or(generic.property(), str::trim)
        .into();
    let parts = Parts {
        quantifier: generic.quantifier().into(),
        concept: generic.concept().into(),
        relation: generic.relation().into(),
        property,
        negated: generic.negated(),
    };
    Outcome::ok(parts, generic.notes().to_vec())
}
