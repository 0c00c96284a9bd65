//! Fits a probe on a language model's hidden states.

mod data;
mod features;
mod heads;
mod lessons;
mod shares;

use generica_engine::{EngineError, LanguageModel, Precision};
use serde::Serialize;

pub use self::data::ProbeData;
pub use self::heads::Accuracies;
pub use self::lessons::{Lesson, Lessons};
use super::{ModelFolder, TrainError, TrainingEvent};
use crate::knowledge::calibration::Calibration;
use crate::knowledge::probe::{self, Falsity, Heads, Probe, Standard, Weights};
use crate::knowledge::reader::{self, View};
use crate::prevalence::Agreement;

/// No model is known to have more.
const MOST_LAYERS: usize = 256;

/// How to fit a probe.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ProbeOptions {
    /// The layer whose hidden states are read; by default, those half and two thirds of the way up.
    pub layer: Option<usize>,
    /// Decides the folds, and which sentences are crossed to make false ones.
    pub seed: u64,
    /// How the model multiplies.
    pub precision: Precision,
}

/// What fitting a probe did. It is also saved as `training.json`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ProbeReport {
    /// The model that the probe reads.
    pub model: String,
    /// The highest layer that it reads.
    pub layer: usize,
    /// The L2 penalty of its shares.
    pub penalty: f32,
    /// How many rows it learned from.
    pub training_rows: usize,
    /// How many kinds those are about.
    pub kinds: usize,
    /// How its shares did on each fold while that fold's kinds were held out.
    pub cross_validation: Agreement,
    /// The share of made-up false sentences, about held-out kinds, that got a warning.
    pub false_caught: Option<f64>,
    /// How its other answers did on held-out kinds, if it learned any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accuracy: Option<Accuracies>,
    /// The rows that `generica prevalence` would skip, each with its place and the reason.
    pub left_out: Vec<String>,
}

/// What was learned from the hidden states.
struct Learned {
    standard: Standard,
    distance_limit: f64,
    share: Weights,
    penalty: f32,
    /// Scores while their kinds were held out, with people's shares.
    held_out: Vec<(f64, f64)>,
    /// With the share of false sentences that it caught.
    falsity: Option<(Falsity, f64)>,
    heads: Option<(Heads, Accuracies)>,
}

/// Reads each sentence once, calibrates by cross-validation over kinds, and saves a folder that
/// [`Probe::load`] reads.
pub fn fit_probe(
    model: &dyn LanguageModel,
    data: &ProbeData,
    options: &ProbeOptions,
    destination: &ModelFolder,
    on_progress: &mut dyn FnMut(TrainingEvent),
) -> Result<ProbeReport, TrainError> {
    let view = View::at(
        options
            .layer
            .map_or_else(|| usual_layers(model), |layer| Ok(vec![layer]))?,
    );
    let (identity, _) = reader::identify(model, view.top_layer())?;
    data.check_fits(model, &view)?;
    destination.create()?;
    let mut read =
        |questions: &[_]| features::read(model, &view, options.precision, questions, on_progress);
    let learned = match &data.lessons {
        Some(lessons) => heads::learn(&data.norms, lessons, options.seed, &mut read)?,
        None => shares::learn(data, options.seed, &mut read)?,
    };
    let calibration = Calibration::fit(&learned.held_out);
    let estimates = learned
        .held_out
        .iter()
        .map(|&(score, share)| (calibration.at(score), share));
    let ((falsity, false_caught), (heads, accuracy)) =
        (learned.falsity.unzip(), learned.heads.unzip());
    let report = ProbeReport {
        model: identity.spec(),
        layer: view.top_layer(),
        penalty: learned.penalty,
        training_rows: data.rows().count(),
        kinds: data.kinds().len(),
        cross_validation: Agreement::of(&Vec::from_iter(estimates)),
        false_caught,
        accuracy,
        left_out: data.left_out.clone(),
    };
    let probe = Probe {
        version: probe::VERSION,
        file: None,
        model: identity,
        view,
        knows_abstract_kinds: heads.is_some() || data.often(|row| row.statement.is_abstract()),
        distance_limit: learned.distance_limit,
        calibration,
        standard: learned.standard,
        share: learned.share,
        falsity,
        heads,
    };
    destination.finish_probe(&probe, &report)?;
    Ok(report)
}

/// A model refuses a layer that it lacks before it computes anything, so asking is cheap.
fn usual_layers(model: &dyn LanguageModel) -> Result<Vec<usize>, EngineError> {
    reader::identify(model, 1)?;
    let has = |layer: &usize| reader::identify(model, *layer).is_ok();
    let depth = (1..=MOST_LAYERS).rfind(has).unwrap_or(1);
    let mut layers = vec![depth.div_ceil(2), (2 * depth).div_ceil(3)];
    layers.dedup();
    Ok(layers)
}
