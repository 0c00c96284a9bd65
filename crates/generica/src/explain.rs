//! Everything about a generic: its strength and its exemplars, as one answer.

use serde::Serialize;

use crate::exemplars::Exemplars;
use crate::quantify::Quantification;
use crate::{Outcome, Status};

/// A generic's strength and exemplars. A note says why either is missing.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Explanation {
    /// How strong it is; `None` if it cannot take a quantifier.
    #[serde(flatten)]
    pub quantification: Option<Quantification>,
    /// Where it holds and fails; empty if it may have none, as when it is about people.
    #[serde(flatten)]
    pub exemplars: Exemplars,
}

impl Explanation {
    /// Joins the two outcomes of one sentence. One that was skipped leaves a partial answer.
    pub fn of(strength: Outcome<Quantification>, exemplars: Outcome<Exemplars>) -> Outcome<Self> {
        let [strength_reason, exemplar_reason] =
            [strength.reason, exemplars.reason].map(Option::unwrap_or_default);
        match (strength.status, exemplars.status) {
            (Status::Error, _) => return Outcome::error(strength_reason),
            (_, Status::Error) => return Outcome::error(exemplar_reason),
            (Status::Skipped, Status::Skipped) => return Outcome::skipped(strength_reason),
            _ => {}
        }
        let mut notes = strength.notes;
        notes.extend(
            strength
                .answer
                .is_none()
                .then(|| format!("no strength: {strength_reason}")),
        );
        notes.extend(
            exemplars
                .answer
                .is_none()
                .then(|| format!("no exemplars: {exemplar_reason}")),
        );
        for note in exemplars.notes {
            if !notes.contains(&note) {
                notes.push(note);
            }
        }
        Outcome::ok(
            Self {
                quantification: strength.answer,
                exemplars: exemplars.answer.unwrap_or_default(),
            },
            notes,
        )
    }
}
