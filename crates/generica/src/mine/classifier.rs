//! Tells generics from episodic and existential sentences of the same form.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::features::{Features, SIGNS};

/// It changes whenever a feature does.
pub(super) const VERSION: u32 = 1;

/// The earlier prose counts in full only for sentences of this many words. It mostly shows the
/// genre, and "Birds can fly" is generic in any.
const FULL_LENGTH: f32 = 20.0;
/// A sentence with fewer words is filled up with neutral ones, lest one word decide.
const FEWEST_WORDS: usize = 15;
/// A few earlier words count as if this many ordinary ones came with them.
const STEADYING_WORDS: f32 = 20.0;

static EMBEDDED: LazyLock<Classifier> = LazyLock::new(|| {
    let classifier: Classifier =
        serde_json::from_str(include_str!("../../assets/mining/classifier.json"))
            .expect("the embedded classifier is well formed");
    assert_eq!(
        classifier.version, VERSION,
        "rebuild it with `cargo xtask miner`"
    );
    classifier
});

/// A logistic regression.
#[derive(Serialize, Deserialize)]
pub struct Classifier {
    pub(super) version: u32,
    pub(super) bias: f32,
    /// The weights of the [`measures`].
    pub(super) measures: Vec<f32>,
    /// How often a word of ordinary prose is each sign.
    pub(super) usual_signs: [f32; SIGNS],
    /// The weights of the named features.
    pub(super) weights: BTreeMap<String, f32>,
    /// By how many nats each word raises the odds that its clause is generic.
    pub(super) leanings: BTreeMap<String, f32>,
}

impl Classifier {
    /// The one that is compiled in.
    pub fn embedded() -> &'static Self {
        &EMBEDDED
    }

    /// The probability that a candidate is generic.
    pub fn probability(&self, features: &Features) -> f64 {
        let leaning = |word: &str| self.leanings.get(word).copied().unwrap_or(0.0);
        let measures = measures(features, &self.usual_signs, leaning);
        let measured = measures
            .iter()
            .zip(&self.measures)
            .map(|(value, weight)| value * weight);
        let named = features
            .names
            .iter()
            .filter_map(|name| self.weights.get(name));
        let logit = self.bias + measured.sum::<f32>() + named.sum::<f32>();
        crate::stats::sigmoid(logit.into())
    }
}

/// The mean leaning of a candidate's words, then how far each sign is from its usual rate.
pub(super) fn measures(
    features: &Features,
    usual_signs: &[f32; SIGNS],
    leaning: impl Fn(&str) -> f32,
) -> Vec<f32> {
    let leanings = features.words.iter().map(|word| leaning(word));
    let mean = leanings.sum::<f32>() / features.words.len().max(FEWEST_WORDS) as f32;
    let trust = (features.length as f32 / FULL_LENGTH).min(1.0);
    let words = features.earlier_words;
    let signs = features.signs.iter().zip(usual_signs);
    let signs =
        signs.map(|(count, usual)| trust * (count - usual * words) / (words + STEADYING_WORDS));
    [mean].into_iter().chain(signs).collect()
}
