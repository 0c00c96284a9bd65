//! A logistic head on a frozen encoder, and the identity of the encoder that it needs.

use generica_engine::{Encoder, EngineError, ModelInfo, Precision, Reading};
use serde::{Deserialize, Serialize};

use super::{JudgeError, Nli, Task};

const FINGERPRINT_TEXT: &str = "birds fly";
const FINGERPRINT_LENGTH: usize = 32;
/// Relative distance. Rounding the weights to 16 bits stays within it; other weights do not.
const FINGERPRINT_TOLERANCE: f32 = 0.03;
/// Keeps the logarithm of a probability finite.
const LEAST_PROBABILITY: f32 = 1e-6;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Head {
    pub encoder: EncoderIdentity,
    /// How many layers run before the hidden states are averaged.
    pub layer: usize,
    pub bias: f32,
    /// For [`nli_features`], if the head uses them.
    pub nli_weights: Option<[f32; 3]>,
    pub weights: Vec<f32>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct EncoderIdentity {
    name: String,
    revision: Option<String>,
    /// Features of a fixed text. They recognise a model in a folder, which has no revision.
    fingerprint: Vec<f32>,
}

impl EncoderIdentity {
    pub fn of(encoder: &dyn Encoder, layer: usize) -> Result<Self, EngineError> {
        let reading = Reading {
            classify: false,
            pool_layer: Some(layer),
            precision: Precision::Exact,
        };
        let encoded = encoder.encode(&[encoder.sequence(FINGERPRINT_TEXT, None)?], reading)?;
        let features = encoded.into_iter().flat_map(|encoded| encoded.pooled);
        let ModelInfo { name, revision, .. } = encoder.info().clone();
        // A folder has to be found again from any working directory.
        let folder = std::path::absolute(&name)
            .ok()
            .filter(|path| revision.is_none() && path.is_dir());
        Ok(Self {
            name: folder.map_or(name, |folder| folder.display().to_string()),
            revision,
            fingerprint: features.take(FINGERPRINT_LENGTH).collect(),
        })
    }

    /// The folder or `ID@REVISION`.
    pub fn spec(&self) -> String {
        spec(&self.name, self.revision.as_deref())
    }

    fn resembles(&self, other: &Self) -> bool {
        let pairs = self.fingerprint.iter().zip(&other.fingerprint);
        let distance: f32 = pairs.map(|(own, other)| (own - other).powi(2)).sum();
        let length: f32 = self.fingerprint.iter().map(|own| own * own).sum();
        self.fingerprint.len() == other.fingerprint.len()
            && distance.sqrt() <= FINGERPRINT_TOLERANCE * length.sqrt()
    }
}

pub(crate) fn spec(name: &str, revision: Option<&str>) -> String {
    revision.map_or_else(|| name.to_owned(), |revision| format!("{name}@{revision}"))
}

pub(crate) fn nli_features(nli: Nli) -> [f32; 3] {
    [nli.entailment, nli.neutral, nli.contradiction]
        .map(|probability| probability.max(LEAST_PROBABILITY).ln())
}

impl Head {
    /// Refuses any encoder but the one that the head was fitted on.
    pub fn check(&self, task: Task, encoder: &dyn Encoder) -> Result<(), JudgeError> {
        let is_same = match (&self.encoder.revision, &encoder.info().revision) {
            (Some(own), Some(given)) => own == given,
            _ if self.layer >= encoder.layers() => false,
            _ => (self.encoder).resembles(&EncoderIdentity::of(encoder, self.layer)?),
        };
        if is_same {
            Ok(())
        } else {
            Err(self.refusal(task, encoder))
        }
    }

    pub fn refusal(&self, task: Task, encoder: &dyn Encoder) -> JudgeError {
        JudgeError::WrongEncoder {
            task,
            expected: self.encoder.spec(),
            actual: spec(&encoder.info().name, encoder.info().revision.as_deref()),
        }
    }

    /// `None` if the features are not those that the head was fitted on.
    pub fn probability(&self, pooled: &[f32], nli: Option<Nli>) -> Option<f32> {
        let dot = |weights: &[f32], features: &[f32]| {
            let products = weights.iter().zip(features).map(|(w, x)| w * x);
            (weights.len() == features.len()).then(|| products.sum::<f32>())
        };
        let mut logit = self.bias + dot(&self.weights, pooled)?;
        if let Some(weights) = &self.nli_weights {
            logit += dot(weights, &nli_features(nli?))?;
        }
        Some(1.0 / (1.0 + (-logit).exp()))
    }
}
