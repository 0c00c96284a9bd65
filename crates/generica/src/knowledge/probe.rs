//! `probe.json`, the versioned file that holds a probe, and the probes that are built in.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use generica_engine::LanguageModel;
use serde::{Deserialize, Serialize};

use super::calibration::Calibration;
use super::reader::{self, View};
use super::{Belief, Prevalence, ProbeError, migration};
use crate::identity::{self, ModelIdentity};
use crate::stats::sigmoid;

pub(crate) const FILE: &str = "probe.json";
pub(crate) const VERSION: u64 = 2;
/// The built-in lessons' shares are crisper than the means of people's answers, so an interval that
/// is calibrated on them is widened by this much. It was chosen on the rare properties for training.
const DISAGREEMENT: f64 = 0.15;

/// For the three sizes of SmolLM2.
static EMBEDDED: LazyLock<Vec<Probe>> = LazyLock::new(|| {
    let assets = [
        include_str!("../../assets/knowledge/probes/large.json"),
        include_str!("../../assets/knowledge/probes/medium.json"),
        include_str!("../../assets/knowledge/probes/small.json"),
    ];
    assets.into_iter().flat_map(Probe::parse).collect()
});

/// What turns one model's hidden states into answers.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Probe {
    pub(crate) version: u64,
    /// Where it was read from, unless it is embedded.
    #[serde(skip)]
    pub(crate) file: Option<PathBuf>,
    pub(crate) model: ModelIdentity,
    pub(crate) view: View,
    pub(crate) knows_abstract_kinds: bool,
    /// The length of standardised features beyond which a sentence is unlike those it learned from.
    pub(crate) distance_limit: f64,
    pub(crate) calibration: Calibration,
    pub(crate) standard: Standard,
    /// Scores a sentence by the rank that its share would have among people's norms.
    pub(crate) share: Weights,
    /// Only for norms without false sentences, and no other lessons.
    pub(crate) falsity: Option<Falsity>,
    /// Absent if it learned shares alone.
    pub(crate) heads: Option<Heads>,
}

/// Centres each feature, and scales all so that statements' features have a length near 1.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Standard {
    pub means: Vec<f32>,
    pub scales: Vec<f32>,
}

/// A weight for each standardised feature.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Weights(pub Vec<f32>);

/// Tells the norms from sentences that pair a kind with another's property.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Falsity {
    /// The score beyond which a sentence may be false.
    pub limit: f64,
    pub weights: Weights,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Head {
    pub bias: f64,
    pub weights: Weights,
}

/// All but `level` give log-odds.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Heads {
    /// More than a very few of the kind have the property.
    pub any: Head,
    /// The share that has it, given that some do.
    pub level: Head,
    /// People would accept the statement.
    pub holds: Head,
    /// It is said of the kind as a whole.
    pub of_kind: Head,
    /// Its words mean nothing to the model.
    pub unknown: Head,
    pub subtype: Head,
    pub people: Head,
    pub people_limits: PeopleLimits,
}

/// For each grade of suspicion, the log-odds above which a subject is taken for people.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct PeopleLimits {
    /// For slang, which WordNet lacks: "Snowbirds retire to Florida".
    pub none: f64,
    pub slight: f64,
    pub strong: f64,
}

impl Standard {
    pub fn apply(&self, features: &[f32]) -> Vec<f32> {
        let terms = features.iter().zip(&self.means).zip(&self.scales);
        terms
            .map(|((feature, mean), scale)| (feature - mean) * scale)
            .collect::<Vec<_>>()
    }
}

impl Weights {
    pub fn score(&self, standardised: &[f32]) -> f64 {
        dot(&self.0, standardised)
    }
}

impl Head {
    pub fn at(&self, standardised: &[f32]) -> f64 {
        self.bias + self.weights.score(standardised)
    }
}

impl Heads {
    pub(super) fn belief(&self, standardised: &[f32]) -> Belief {
        Belief::new(self.holds.at(standardised), self.any.at(standardised))
    }

    fn all(&self) -> [&Head; 7] {
        let Self {
            any,
            level,
            holds,
            of_kind,
            unknown,
            subtype,
            people,
            ..
        } = self;
        [any, level, holds, of_kind, unknown, subtype, people]
    }
}

/// One score from three readings. Norms tell "all" from "most" best, and know nothing of false
/// sentences, so their `rank` is spread over the upper shares and counts half. The gate is softened,
/// since its noise would reorder true sentences.
pub(crate) fn blend(rank: f64, any: f64, level: f64) -> f64 {
    sigmoid(any).sqrt() * (0.65 + 0.7 * rank + level) / 2.0
}

pub(crate) fn length(standardised: &[f32]) -> f64 {
    dot(standardised, standardised).sqrt()
}

fn dot(first: &[f32], second: &[f32]) -> f64 {
    let products = first.iter().zip(second).map(|(a, b)| f64::from(a * b));
    products.sum()
}

impl Probe {
    /// Reads the folder that `generica train --as prevalence` or `--as knowledge` wrote.
    pub fn load(folder: &Path) -> Result<Self, ProbeError> {
        let path = folder.join(FILE);
        let text = std::fs::read_to_string(&path).map_err(|cause| cause.to_string());
        match text.and_then(|text| Self::parse(&text)) {
            Ok(probe) => Ok(Self {
                file: Some(path),
                ..probe
            }),
            Err(cause) => Err(ProbeError::BadProbe { path, cause }),
        }
    }

    /// The model that it reads: a folder, or `ID@REVISION`.
    pub fn model(&self) -> String {
        self.model.spec()
    }

    /// Whether it can tell what is true, as one from `--as knowledge` can, and not only estimate shares.
    pub fn knows_truth(&self) -> bool {
        self.heads.is_some()
    }

    /// Refuses, before anything is downloaded, a Hugging Face id that no embedded probe is for.
    pub(crate) fn check_embedded(spec: &str) -> Result<(), ProbeError> {
        let id = spec.split('@').next().unwrap_or(spec);
        let is_for_it = |probe: &Self| probe.model.name.eq_ignore_ascii_case(id);
        if Path::new(spec).exists() || EMBEDDED.iter().any(is_for_it) {
            Ok(())
        } else {
            Err(ProbeError::NotEmbedded { model: spec.into() })
        }
    }

    fn parse(text: &str) -> Result<Self, String> {
        let probe: Self = match generica_tables::stored::version(text)? {
            1 => migration::from_version_1(text)?,
            _ => generica_tables::stored::parse(text, VERSION)?,
        };
        let falsity = probe.falsity.iter().map(|falsity| &falsity.weights.0);
        let heads = probe.heads.iter().flat_map(Heads::all);
        let fits = (falsity.chain(heads.map(|head| &head.weights.0)))
            .chain([&probe.standard.means, &probe.standard.scales])
            .all(|each| each.len() == probe.share.0.len());
        if fits && probe.view.states() > 0 && probe.calibration.is_sound() {
            Ok(probe)
        } else {
            Err("it is damaged (its parts do not fit together)".into())
        }
    }

    /// The `given` probe, or else an embedded one, if it was fitted on `model`.
    pub(crate) fn choose<'a>(
        given: Option<&'a Self>,
        model: &dyn LanguageModel,
    ) -> Result<&'a Self, ProbeError> {
        let found = match given {
            Some(probe) => Some(probe).filter(|probe| probe.reads(model)),
            None => EMBEDDED.iter().find(|probe| probe.reads(model)),
        };
        let actual = identity::spec(&model.info().name, model.info().revision.as_deref());
        found.ok_or_else(|| match (reader::identify(model, 1), given) {
            (Err(cause), _) => ProbeError::Unreadable {
                model: actual,
                cause,
            },
            (_, Some(probe)) => ProbeError::WrongModel {
                expected: probe.model(),
                actual,
            },
            (_, None) => ProbeError::NotEmbedded { model: actual },
        })
    }

    /// As [`Self::choose`], for work that can do without a probe unless one was `given`.
    pub(crate) fn choose_if_any<'a>(
        given: Option<&'a Self>,
        model: &dyn LanguageModel,
    ) -> Result<Option<&'a Self>, ProbeError> {
        match Self::choose(given, model) {
            Err(_) if given.is_none() => Ok(None),
            chosen => chosen.map(Some),
        }
    }

    fn reads(&self, model: &dyn LanguageModel) -> bool {
        let info = model.info();
        // A commit fixes the weights, and the fingerprint would cost a pass in exact precision.
        if self.file.is_none()
            && info.revision.is_some()
            && self.model() == identity::spec(&info.name, info.revision.as_deref())
        {
            return true;
        }
        let revisions = (self.model.revision.as_ref()).zip(info.revision.as_ref());
        revisions.is_none_or(|(own, given)| own == given)
            && reader::identify(model, self.view.top_layer()).is_ok_and(|(given, width)| {
                width * self.view.states() == self.share.0.len() && self.model.resembles(&given)
            })
    }

    pub(super) fn share_at(&self, standardised: &[f32]) -> Prevalence {
        let rank = self.share.score(standardised);
        let Some(heads) = &self.heads else {
            return self.calibration.at(rank);
        };
        let score = blend(
            rank,
            heads.any.at(standardised),
            heads.level.at(standardised),
        );
        let Prevalence {
            prevalence,
            low,
            high,
            ..
        } = self.calibration.at(score);
        Prevalence::new(prevalence, low - DISAGREEMENT, high + DISAGREEMENT)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::models::Role;

    #[test]
    fn every_default_language_model_has_a_whole_probe() {
        for spec in [(Role::Rank, false), (Role::Rank, true), (Role::Score, true)]
            .map(|(role, small)| role.default_model(small))
        {
            let probe = EMBEDDED.iter().find(|probe| probe.model() == spec);
            assert!(probe.is_some_and(Probe::knows_truth), "{spec}");
        }
    }
}
