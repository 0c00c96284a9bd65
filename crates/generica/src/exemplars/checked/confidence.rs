//! Turns evidence into the probability that an exemplar is right.
//!
//! Every probe gives calibrated log-odds, so one set of regressions serves them all.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::evidence::Evidence;
use crate::exemplars::Template;
use crate::generic::Polarity;
use crate::stats::sigmoid;

/// Templates that share one regression.
pub(super) const FAMILIES: [&[Template]; 5] = [
    &[Template::T1, Template::T2],
    &[Template::T3],
    &[Template::T4],
    &[Template::T5],
    &[Template::T6, Template::T7],
];

/// For each of [`FAMILIES`], without and with the judge's evidence.
static EMBEDDED: LazyLock<[[Logistic; 2]; FAMILIES.len()]> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../../assets/confidence.json")).expect("tests read it")
});

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Logistic {
    pub weights: Vec<f32>,
    pub bias: f32,
}

impl Logistic {
    /// Never above the probability that the claim is true and about a real subtype, whatever else
    /// speaks for it.
    pub fn confidence(&self, template: Template, evidence: &Evidence) -> f64 {
        let terms = self.weights.iter().zip(features(template, evidence));
        let odds = self.bias + terms.map(|(weight, feature)| weight * feature).sum::<f32>();
        sigmoid(
            f64::from(odds)
                .min(evidence.truth(template))
                .min(evidence.membership),
        )
    }
}

pub(super) fn of(template: Template, evidence: &Evidence) -> f64 {
    let family = FAMILIES
        .iter()
        .position(|family| family.contains(&template));
    let regressions = &EMBEDDED[family.expect("every template has a family")];
    regressions[usize::from(evidence.judged.is_some())].confidence(template, evidence)
}

/// The judge's features come last, so that a regression without them reads only the start.
pub(super) fn features(template: Template, evidence: &Evidence) -> Vec<f32> {
    let shape = template.shape();
    let sign = if shape.polarity == Polarity::Same {
        1.0
    } else {
        -1.0
    };
    let truth = evidence.truth(template);
    let odds = [
        truth,
        sign * evidence.said.holds,
        sign * evidence.said.any,
        sign * evidence.generic.holds,
        evidence.membership,
        // Logarithms of probabilities add, as the two conditions multiply.
        sigmoid(truth).ln(),
        sigmoid(evidence.membership).ln(),
    ];
    (odds.into_iter().map(|odds| odds as f32))
        .chain(evidence.wording.features())
        .chain([f32::from(shape.concept_subtype)])
        .chain(
            evidence
                .inclusion
                .into_iter()
                .flatten()
                .map(|odds| odds as f32),
        )
        .chain(evidence.judged.into_iter().flatten())
        .collect()
}
