//! A logistic head on a frozen encoder.

use generica_engine::{Encoder, EngineError, Precision, Reading};
use serde::{Deserialize, Serialize};

use super::{JudgeError, Nli, Task};
use crate::identity::{FINGERPRINT_TEXT, ModelIdentity, spec};

/// Keeps the logarithm of a probability finite.
const LEAST_PROBABILITY: f32 = 1e-6;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Head {
    pub encoder: ModelIdentity,
    /// How many layers run before the hidden states are averaged.
    pub layer: usize,
    pub bias: f32,
    /// For [`nli_features`], if the head uses them.
    pub nli_weights: Option<[f32; 3]>,
    pub weights: Vec<f32>,
}

/// The encoder's identity at `layer`.
pub(crate) fn identify(encoder: &dyn Encoder, layer: usize) -> Result<ModelIdentity, EngineError> {
    let reading = Reading {
        classify: false,
        pool_layer: Some(layer),
        precision: Precision::Exact,
    };
    let encoded = encoder.encode(&[encoder.sequence(FINGERPRINT_TEXT, None)?], reading)?;
    let features = encoded.into_iter().flat_map(|encoded| encoded.pooled);
    Ok(ModelIdentity::new(encoder.info(), features))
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
            _ => (self.encoder).resembles(&identify(encoder, self.layer)?),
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
