//! Turns evidence into the probability that an exemplar is right.

use std::sync::LazyLock;

use generica_engine::ModelInfo;
use serde::{Deserialize, Serialize};

use super::evidence::{Evidence, View};
use crate::exemplars::Template;
use crate::generic::Polarity;

pub(super) const FORMAT_VERSION: u32 = 1;
/// Beyond these log-odds a probe is no more often right.
const SUREST: f32 = 6.0;
/// Above these, an alternative is stated without "can".
const PLAINLY_TRUE: f32 = 2.5;
/// Below this log-probability a phrase is just unfamiliar.
const RAREST: f32 = -20.0;

/// Those for particular models first; the last is for any model.
static EMBEDDED: LazyLock<Vec<Calibration>> = LazyLock::new(|| {
    let assets = [
        include_str!("../../../assets/confidence/large.json"),
        include_str!("../../../assets/confidence/small.json"),
        include_str!("../../../assets/confidence/any.json"),
    ];
    assets
        .iter()
        .map(|asset| serde_json::from_str(asset).expect("embedded calibrations are tested"))
        .collect()
});

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Logistic {
    pub weights: Vec<f32>,
    pub bias: f32,
}

impl Logistic {
    pub fn log_odds(&self, features: &[f32]) -> f32 {
        self.bias
            + self
                .weights
                .iter()
                .zip(features)
                .map(|(weight, feature)| weight * feature)
                .sum::<f32>()
    }
}

/// Templates that share one regression.
pub(super) const FAMILIES: [&[Template]; 5] = [
    &[Template::T1, Template::T2],
    &[Template::T3],
    &[Template::T4],
    &[Template::T5],
    &[Template::T6, Template::T7],
];

/// Reads truth and membership off a model's views of statements.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Probes {
    pub truth: Logistic,
    pub membership: Logistic,
}

/// What was fitted on one ranking model.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::exemplars) struct Calibration {
    pub(super) version: u32,
    pub(super) model: String,
    pub(super) revision: Option<String>,
    pub(super) view: View,
    pub(super) probes: Probes,
    /// For each of [`FAMILIES`], without and with the judge's evidence.
    pub(super) families: Vec<[Logistic; 2]>,
}

impl Calibration {
    /// The calibration of `model`, and whether it is its own. Probes are never used on other weights.
    pub fn of(model: &ModelInfo) -> (&'static Self, bool) {
        let is_own = |each: &&Self| {
            each.view != View::Answer && each.revision.is_some() && each.revision == model.revision
        };
        EMBEDDED
            .iter()
            .find(is_own)
            .map_or((&EMBEDDED[EMBEDDED.len() - 1], false), |own| (own, true))
    }

    pub(super) fn confidence(&self, template: Template, evidence: &Evidence) -> f64 {
        let family = FAMILIES
            .iter()
            .position(|family| family.contains(&template))
            .expect("every template has a family");
        sigmoid(
            self.families[family][usize::from(evidence.judged.is_some())]
                .log_odds(&self.probes.features(template, evidence)),
        )
    }
}

pub(super) fn sigmoid(log_odds: f32) -> f64 {
    1.0 / (1.0 + f64::from(-log_odds).exp())
}

impl Probes {
    /// The log-odds that the sentence of a `template` claim is true as it stands.
    fn plain_truth(&self, template: Template, evidence: &Evidence) -> f32 {
        let agrees = evidence.statement_is_same == (template.shape().polarity == Polarity::Same);
        self.truth
            .log_odds(&evidence.statement)
            .clamp(-SUREST, SUREST)
            * if agrees { 1.0 } else { -1.0 }
    }

    /// Whether a t1 claim seems to hold of the kind as a whole, so that it needs no "can".
    pub fn holds_plainly(&self, evidence: &Evidence) -> bool {
        self.plain_truth(Template::T1, evidence) >= PLAINLY_TRUE
    }

    /// The judge's features come last, so that a regression without them reads only the start.
    pub fn features(&self, template: Template, evidence: &Evidence) -> Vec<f32> {
        let plain = self.plain_truth(template, evidence);
        let is_hedged = !evidence.hedged.is_empty() && evidence.statement_is_same;
        let truth = if is_hedged {
            self.truth.log_odds(&evidence.hedged).clamp(-SUREST, SUREST)
        } else {
            plain
        };
        let membership = if evidence.membership.is_empty() {
            SUREST
        } else {
            self.membership.log_odds(&evidence.membership)
        };
        // Logarithms of probabilities add, as the two conditions multiply.
        let [log_truth, log_membership] = [truth, membership.clamp(-SUREST, SUREST)]
            .map(|log_odds| sigmoid(log_odds).ln() as f32);
        let mut features = vec![
            plain,
            truth,
            log_truth,
            log_membership,
            f32::from(template.shape().concept_subtype),
        ];
        features.extend(evidence.listed.map(|score| score.max(RAREST)));
        features.extend(evidence.lexical.map(f32::from));
        features.extend(evidence.judged.iter().flatten());
        features
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn embedded_calibrations_are_whole_and_only_the_last_fits_any_model() {
        for (index, calibration) in EMBEDDED.iter().enumerate() {
            assert_eq!(
                (calibration.version, calibration.families.len()),
                (FORMAT_VERSION, FAMILIES.len())
            );
            assert_eq!(
                calibration.view == View::Answer,
                index == EMBEDDED.len() - 1
            );
        }
        let mut model = ModelInfo {
            name: "renamed".into(),
            revision: EMBEDDED[0].revision.clone(),
            window: 9,
            vocabulary: 9,
        };
        assert!(Calibration::of(&model).1);
        model.revision = Some("another".into());
        assert_eq!(Calibration::of(&model).0.view, View::Answer);
    }
}
