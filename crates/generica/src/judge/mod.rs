//! Rates exemplars: is this a valid exception, a valid instantiation, a viable statement?
//!
//! Allaway et al. (2023) fine-tune a RoBERTa for each question. The embedded discriminators are
//! logistic heads on a middle layer of one frozen NLI model instead, so that a single pass over a
//! pair gives both its rating and its NLI label. [`crate::train`] makes either kind.
//! They judge form more than truth, which a [`Referee`] adds.
//!
//! ```no_run
//! use generica::judge::{Discriminators, Judge, NLI_MODEL, Task};
//! use generica::models::{Models, Precision};
//!
//! let encoder = Models::new(None)?.encoder(NLI_MODEL, &mut drop)?;
//! let judge = Judge::new(encoder, Precision::Exact, Discriminators::embedded());
//! for rating in judge.rate(Task::Exception, &[("Birds can fly.", "Penguins cannot fly.")])? {
//!     println!("{:.2}", rating?.probability);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod discriminators;
mod error;
pub(crate) mod head;
pub(crate) mod manifest;
mod nli;
pub(crate) mod normalize;
mod referee;
#[cfg(test)]
pub(crate) mod tests;

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use generica_engine::{Encoded, Encoder, Precision, Reading, Token};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::discriminators::Discriminator;
pub use self::discriminators::Discriminators;
pub use self::error::JudgeError;
pub(crate) use self::nli::NliLabels;
pub use self::nli::{Nli, NliFilter};
pub use self::referee::Referee;
pub use crate::models::NLI_MODEL;

/// What a discriminator decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Task {
    /// Whether the exemplar is a valid exception to the generic.
    Exception,
    /// Whether the exemplar is a valid instantiation of the generic.
    Instantiation,
    /// Whether the exemplar is true and specific enough. The generic plays no part.
    Viability,
}

impl Task {
    /// Every task.
    pub const ALL: [Self; 3] = [Self::Exception, Self::Instantiation, Self::Viability];

    /// Its name in options and files.
    pub fn name(self) -> &'static str {
        match self {
            Self::Exception => "exception",
            Self::Instantiation => "instantiation",
            Self::Viability => "viability",
        }
    }

    pub(crate) fn reads_generic(self) -> bool {
        self != Self::Viability
    }

    /// What this task's discriminator reads, in training and in use alike.
    pub(crate) fn sequence(
        self,
        encoder: &dyn Encoder,
        (generic, exemplar): (&str, &str),
    ) -> Result<Vec<Token>, JudgeError> {
        let [generic, exemplar] = [generic, exemplar].map(crate::prose::plain_sentence);
        let exemplar = normalize::exemplar(&exemplar).ok_or(JudgeError::NoWords("exemplar"))?;
        if !self.reads_generic() {
            return Ok(encoder.sequence(&exemplar, None)?);
        }
        let generic = normalize::generic(&generic).ok_or(JudgeError::NoWords("generic"))?;
        Ok(encoder.sequence(&generic, Some(&exemplar))?)
    }
}

impl fmt::Display for Task {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl FromStr for Task {
    type Err = JudgeError;

    fn from_str(name: &str) -> Result<Self, JudgeError> {
        let task = Self::ALL.into_iter().find(|task| task.name() == name);
        task.ok_or_else(|| JudgeError::UnknownTask(name.to_owned()))
    }
}

/// A discriminator's verdict on one exemplar.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Rating {
    /// The probability that people would accept the exemplar.
    pub probability: f32,
    /// The generic as premise and the exemplar as hypothesis, both normalised. `None` for
    /// viability, which reads no generic, and when the encoder is not an NLI model.
    pub nli: Option<Nli>,
}

/// One answer for each pair. A pair that is too long or has no words fails alone.
pub type Rows<T> = Vec<Result<T, JudgeError>>;

/// An encoder and the discriminators that go with it.
#[derive(Clone)]
pub struct Judge {
    encoder: Arc<dyn Encoder>,
    precision: Precision,
    discriminators: Discriminators,
}

impl Judge {
    /// Never fails: [`Judge::nli`] works even on an encoder that the discriminators refuse.
    pub fn new(
        encoder: Arc<dyn Encoder>,
        precision: Precision,
        discriminators: Discriminators,
    ) -> Self {
        Self {
            encoder,
            precision,
            discriminators,
        }
    }

    /// Whether `task` can be rated. A head that was fitted on another encoder gives
    /// [`JudgeError::WrongEncoder`].
    pub fn check(&self, task: Task) -> Result<(), JudgeError> {
        match self.discriminators.get(task)? {
            Discriminator::Head(head) => head.check(task, &*self.encoder),
            Discriminator::FineTuned(_) => Ok(()),
        }
    }

    /// How each hypothesis relates to its premise. The texts are read exactly as given.
    pub fn nli(&self, pairs: &[(&str, &str)]) -> Result<Rows<Nli>, JudgeError> {
        let encoder = &*self.encoder;
        let labels = NliLabels::of(encoder).ok_or_else(|| JudgeError::NotNli {
            model: encoder.info().name.clone(),
        })?;
        let sequences = pairs
            .iter()
            .map(|(premise, hypothesis)| Ok(encoder.sequence(premise, Some(hypothesis))?));
        encode(encoder, sequences, self.classification(), |encoded| {
            Ok(labels.read(encoded))
        })
    }

    /// Rates each `(generic, exemplar)`. Letter case, closing punctuation and an adverb such as
    /// "Usually," before the generic make no difference.
    ///
    /// A head takes one encoder pass for each pair; a fine-tuned model adds a pass of its own.
    pub fn rate(&self, task: Task, pairs: &[(&str, &str)]) -> Result<Rows<Rating>, JudgeError> {
        self.check(task)?;
        let encoder = &*self.encoder;
        let labels = NliLabels::of(encoder).filter(|_| task.reads_generic());
        let sequences = |encoder| pairs.iter().map(move |&pair| task.sequence(encoder, pair));
        match self.discriminators.get(task)? {
            Discriminator::Head(head) => {
                let reading = Reading {
                    classify: labels.is_some(),
                    pool_layer: Some(head.layer),
                    precision: self.precision,
                };
                encode(encoder, sequences(encoder), reading, |encoded| {
                    let nli = labels.map(|labels| labels.read(encoded));
                    let probability = head.probability(&encoded.pooled, nli);
                    let probability = probability.ok_or_else(|| head.refusal(task, encoder))?;
                    Ok(Rating { probability, nli })
                })
            }
            Discriminator::FineTuned(model) => {
                let reading = self.classification();
                let mut ratings = encode(&**model, sequences(&**model), reading, |encoded| {
                    Ok(Rating {
                        probability: encoded.probabilities[manifest::ACCEPTED],
                        nli: None,
                    })
                })?;
                if let Some(labels) = labels {
                    let read = |encoded: &Encoded| Ok(labels.read(encoded));
                    let relations = encode(encoder, sequences(encoder), reading, read)?;
                    for (rating, nli) in ratings.iter_mut().zip(relations) {
                        if let Ok(rating) = rating {
                            rating.nli = nli.ok();
                        }
                    }
                }
                Ok(ratings)
            }
        }
    }

    fn classification(&self) -> Reading {
        Reading {
            classify: true,
            pool_layer: None,
            precision: self.precision,
        }
    }
}

/// Encodes the usable `sequences` together, and leaves the errors of the others in their places.
fn encode<T>(
    encoder: &dyn Encoder,
    sequences: impl Iterator<Item = Result<Vec<Token>, JudgeError>>,
    reading: Reading,
    read: impl Fn(&Encoded) -> Result<T, JudgeError>,
) -> Result<Rows<T>, JudgeError> {
    let mut usable = Vec::new();
    let places: Vec<_> = sequences
        .map(|sequence| {
            usable.push(sequence?);
            Ok(usable.len() - 1)
        })
        .collect();
    let encoded = encoder.encode(&usable, reading)?;
    let answer = |place: Result<usize, JudgeError>| match place {
        Ok(place) => read(&encoded[place]).map(Ok),
        Err(error) => Ok(Err(error)),
    };
    places.into_iter().map(answer).collect()
}
