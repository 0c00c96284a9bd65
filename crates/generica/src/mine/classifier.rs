//! Tells generic clauses from others by their grammar and their words.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::features::{Features, SIGNS};

/// It changes whenever a feature does.
pub(super) const VERSION: u32 = 2;

/// A clause with fewer words is filled up with neutral ones, lest one word decide.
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
    /// The weights of the [`measures`].
    pub(super) measures: Vec<f32>,
    /// How often a word of ordinary prose is each sign.
    pub(super) usual_signs: [f32; SIGNS],
    /// The weights of the named features.
    #[serde(serialize_with = "sorted")]
    pub(super) weights: HashMap<String, f32>,
    /// By how many nats each word raises the odds that its clause is generic.
    #[serde(serialize_with = "sorted")]
    pub(super) leanings: HashMap<String, f32>,
}

fn sorted<S: serde::Serializer>(map: &HashMap<String, f32>, to: S) -> Result<S::Ok, S::Error> {
    BTreeMap::from_iter(map).serialize(to)
}

impl Classifier {
    /// The one that is compiled in.
    pub fn embedded() -> &'static Self {
        &EMBEDDED
    }

    /// The log-odds that a clause is generic.
    pub fn log_odds(&self, features: &Features) -> f64 {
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
        (measured.sum::<f32>() + named.sum::<f32>()).into()
    }
}

/// A constant, the mean leanings of a clause's words and of those before it, and how far each sign
/// is from its usual rate.
pub(super) fn measures(
    features: &Features,
    usual_signs: &[f32; SIGNS],
    leaning: impl Fn(&str) -> f32,
) -> Vec<f32> {
    let mean = |words: &[String]| {
        words.iter().map(|word| leaning(word)).sum::<f32>() / words.len().max(FEWEST_WORDS) as f32
    };
    let (trust, words) = (features.trust, features.earlier_words);
    let signs = features.signs.iter().zip(usual_signs);
    let signs =
        signs.map(|(count, usual)| trust * (count - usual * words) / (words + STEADYING_WORDS));
    let leanings = [mean(&features.words), trust * mean(&features.nearby_words)];
    [1.0].into_iter().chain(leanings).chain(signs).collect()
}
