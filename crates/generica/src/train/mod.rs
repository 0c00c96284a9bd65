//! Fits discriminators to labelled exemplars, and probes to people's shares and lessons of truth.
//!
//! [`Examples`] are read from a file and [`Split`] by generic. [`fit_head`] then fits a logistic
//! head on a frozen encoder, in minutes; [`fine_tune()`] trains a whole RoBERTa, as the paper does.
//! The result is a folder that [`Discriminators::load`](crate::judge::Discriminators::load) reads.
//! [`fit_probe`] does the like for [`ProbeData`] and a language model.

mod destination;
mod error;
mod examples;
mod fine_tune;
mod head;
mod norms;
mod probe;
mod scores;
mod split;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

pub use self::destination::{Existing, ModelFolder};
pub use self::error::TrainError;
pub use self::examples::{Example, Examples};
pub use self::fine_tune::{CAN_FINE_TUNE, FineTuneOptions, fine_tune};
pub use self::head::{HeadOptions, fit_head};
pub(crate) use self::norms::SHARE_COLUMNS;
pub use self::norms::{Norm, Norms};
pub use self::probe::{
    Accuracies, Lesson, Lessons, ProbeData, ProbeOptions, ProbeReport, fit_probe,
};
pub use self::scores::{Scores, evaluate};
pub use self::split::Split;
use crate::judge::Task;

/// What a training run did. It is also saved as `training.json`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TrainingReport {
    /// What the discriminator decides.
    pub task: Task,
    /// The model that it was made from.
    pub model: String,
    /// How many rows it learned from.
    pub training_rows: usize,
    /// The trial that was saved.
    pub chosen: Trial,
    /// Every trial, in order.
    pub trials: Vec<Trial>,
}

/// One choice of settings, and how it did on the development rows.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Trial {
    /// What was tried.
    pub settings: Settings,
    /// How it did.
    pub dev: Scores,
}

/// The hyperparameters of a [`Trial`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "method", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Settings {
    /// A logistic head.
    Head {
        /// The layer whose hidden states are averaged.
        layer: usize,
        /// The L2 penalty on standardised features, against the mean loss.
        penalty: f64,
        /// Whether the NLI log-probabilities are features too.
        nli_features: bool,
    },
    /// Full fine-tuning.
    FineTune {
        /// Rows in one step.
        batch_size: usize,
        /// AdamW's peak rate.
        learning_rate: f64,
        /// Passes over the training rows.
        epochs: usize,
    },
}

impl std::fmt::Display for Settings {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match *self {
            Self::Head {
                layer,
                penalty,
                nli_features,
            } => {
                let with = if nli_features { "with" } else { "without" };
                write!(
                    formatter,
                    "layer {layer}, penalty {penalty}, {with} NLI features"
                )
            }
            Self::FineTune {
                batch_size,
                learning_rate,
                epochs,
            } => write!(
                formatter,
                "batch size {batch_size}, learning rate {learning_rate:e}, epochs {epochs}"
            ),
        }
    }
}

/// How far training has come.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum TrainingEvent {
    /// The frozen model has read more rows.
    Encoded {
        /// Rows so far.
        done: usize,
        /// Rows in all.
        total: usize,
    },
    /// Fine-tuning has taken another step.
    Stepped {
        /// Steps so far, over all trials.
        done: usize,
        /// Steps in all.
        total: usize,
        /// The mean cross-entropy of this step's rows.
        loss: f32,
    },
    /// A checkpoint is safely on disk.
    Saved,
    /// A trial has been scored.
    Tried(Trial),
}
