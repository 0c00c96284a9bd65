//! What goes into a sentence command, and what comes out for each sentence.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A sentence, with whatever else its row says about it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Sentence {
    /// The generic.
    pub text: String,
    /// The text that comes before it.
    pub context: Option<String>,
    /// Its property, in place of the parser's.
    pub property: Option<String>,
    /// `quasi-definitional`, `principled` or `characterizing`.
    pub category: Option<String>,
    /// The WordNet sense of its concept, such as `crane.n.05`.
    pub sense: Option<String>,
    /// Members of its kind to give a verdict for, such as "penguins"; "known" stands for the familiar ones.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub members: Vec<String>,
}

impl From<&str> for Sentence {
    fn from(text: &str) -> Self {
        Self {
            text: text.into(),
            ..Self::default()
        }
    }
}

/// Whether a row has an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// It has one, perhaps partial.
    Ok,
    /// The method does not apply to it.
    Skipped,
    /// Something is wrong with it.
    Error,
}

/// The answer for one row, or the reason why there is none. One bad row never fails its batch.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Outcome<T> {
    /// Whether there is an answer.
    pub status: Status,
    /// Why there is none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// What was assumed, changed or left out on the way.
    pub notes: Vec<String>,
    /// The answer, if the status is ok.
    #[serde(flatten)]
    pub answer: Option<T>,
}

impl<T> Outcome<T> {
    /// An answer.
    pub fn ok(answer: T, notes: Vec<String>) -> Self {
        Self {
            status: Status::Ok,
            reason: None,
            notes,
            answer: Some(answer),
        }
    }

    /// A row that the method does not apply to.
    pub fn skipped(reason: impl ToString) -> Self {
        Refusal::skipped(reason).into()
    }

    /// A row that has something wrong with it.
    pub fn error(reason: impl ToString) -> Self {
        Refusal::error(reason).into()
    }

    pub(crate) fn into_result(self) -> Result<T, Refusal> {
        self.answer.ok_or(Refusal {
            status: self.status,
            reason: self.reason.unwrap_or_default(),
        })
    }

    /// The same outcome, with its answer passed through `change`.
    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Outcome<U> {
        Outcome {
            status: self.status,
            reason: self.reason,
            notes: self.notes,
            answer: self.answer.map(change),
        }
    }
}

/// Why a row has no answer.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Refusal {
    status: Status,
    pub reason: String,
}

impl Refusal {
    pub fn skipped(reason: impl ToString) -> Self {
        Self {
            status: Status::Skipped,
            reason: reason.to_string(),
        }
    }

    pub fn error(reason: impl ToString) -> Self {
        Self {
            status: Status::Error,
            reason: reason.to_string(),
        }
    }
}

impl<T> From<Refusal> for Outcome<T> {
    fn from(Refusal { status, reason }: Refusal) -> Self {
        Self {
            status,
            reason: Some(reason),
            notes: Vec::new(),
            answer: None,
        }
    }
}
