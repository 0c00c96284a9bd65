//! Everything about a generic: its verdict, strength, prevalence and exemplars, as one answer.

use indexmap::IndexSet;
use schemars::JsonSchema;
use serde::Serialize;

use crate::exemplars::Exemplars;
use crate::models::Precision;
use crate::prevalence::{Assessment, Members, Prevalence, Ruling};
use crate::quantify::Quantification;
use crate::{Outcome, Status};

/// A generic's verdict, strength, prevalence and exemplars. A note says why any is missing.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Explanation {
    /// Whether it holds; `None` if it gets no verdict, as when it is about people.
    #[serde(flatten)]
    pub ruling: Option<Ruling>,
    /// How strong it is; `None` if it cannot take a quantifier.
    #[serde(flatten)]
    pub quantification: Option<Quantification>,
    /// The share of the kind that it is true of; `None` if there is no estimate.
    #[serde(flatten)]
    pub prevalence: Option<Prevalence>,
    /// What it comes to for each member; `None` if none was asked about.
    #[serde(flatten)]
    pub members: Option<Members>,
    /// Where it holds and fails; empty if it may have none, as when it is about people.
    #[serde(flatten)]
    pub exemplars: Exemplars,
    /// The row's `precision`, where there is no strength to hold it.
    #[serde(rename = "precision", skip_serializing_if = "Option::is_none")]
    #[schemars(skip)]
    lone_precision: Option<Precision>,
}

impl Explanation {
    /// Joins the outcomes of one sentence. One that was skipped leaves a partial answer.
    pub fn with_verdict(
        strength: Outcome<Quantification>,
        assessment: Outcome<Assessment>,
        exemplars: Outcome<Exemplars>,
    ) -> Outcome<Self> {
        let rest = assessment.answer.clone();
        let parts = assessment.map(|it| (Some(it.ruling), it.prevalence));
        Self::join(strength, parts, exemplars).map(|mut explanation| {
            if let Some(Assessment { members, basis, .. }) = rest {
                (explanation.members, explanation.exemplars.basis) = (members, basis);
            }
            explanation
        })
    }

    /// As [`Self::with_verdict`], for a prevalence alone.
    pub fn of(
        strength: Outcome<Quantification>,
        prevalence: Outcome<Prevalence>,
        exemplars: Outcome<Exemplars>,
    ) -> Outcome<Self> {
        Self::join(strength, prevalence.map(|it| (None, Some(it))), exemplars)
    }

    /// Says so if 8-bit products gave the verdict and the exemplars. Strength is then exact.
    pub(crate) fn found_at(mut self, precision: Precision) -> Self {
        match &mut self.quantification {
            _ if precision != Precision::Int8 => {}
            Some(strength) => strength.precision = precision,
            None => self.lone_precision = Some(precision),
        }
        self
    }

    fn join(
        strength: Outcome<Quantification>,
        prevalence: Outcome<(Option<Ruling>, Option<Prevalence>)>,
        exemplars: Outcome<Exemplars>,
    ) -> Outcome<Self> {
        let reason = |reason: Option<String>| reason.unwrap_or_default();
        match (strength.status, exemplars.status) {
            (Status::Error, _) => return Outcome::error(reason(strength.reason)),
            (_, Status::Error) => return Outcome::error(reason(exemplars.reason)),
            (Status::Skipped, Status::Skipped) if prevalence.answer.is_none() => {
                return Outcome::skipped(reason(strength.reason));
            }
            _ => {}
        }
        let parts = if exemplars.reason.is_some() && exemplars.reason == prevalence.reason {
            vec![
                ("strength", strength.reason, strength.notes),
                (
                    "verdict, prevalence or exemplars",
                    exemplars.reason,
                    exemplars.notes,
                ),
            ]
        } else {
            vec![
                ("strength", strength.reason, strength.notes),
                ("exemplars", exemplars.reason, exemplars.notes),
                ("prevalence", prevalence.reason, prevalence.notes),
            ]
        };
        let notes = parts.into_iter().flat_map(|(part, reason, notes)| {
            let absence = reason.map(|reason| format!("no {part}: {reason}"));
            absence.into_iter().chain(notes)
        });
        let (ruling, prevalence) = prevalence.answer.unwrap_or_default();
        let explanation = Self {
            ruling,
            quantification: strength.answer,
            prevalence,
            members: None,
            exemplars: exemplars.answer.unwrap_or_default(),
            lone_precision: None,
        };
        Outcome::ok(explanation, Vec::from_iter(IndexSet::<_>::from_iter(notes)))
    }
}
