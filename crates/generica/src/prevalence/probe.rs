//! `probe.json`, the versioned file that holds a probe, and the probes that are built in.

use std::path::{Path, PathBuf};

use generica_engine::LanguageModel;
use serde::{Deserialize, Serialize};

use super::calibration::Calibration;
use super::{ProbeError, features};
use crate::identity::{self, ModelIdentity};

pub(crate) const FILE: &str = "probe.json";
pub(crate) const VERSION: u64 = 1;

/// For the usual and the small scoring model.
const EMBEDDED: [&str; 2] = [
    include_str!("../../assets/prevalence/usual.json"),
    include_str!("../../assets/prevalence/small.json"),
];

/// What turns one model's hidden states into a prevalence.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Probe {
    pub(crate) version: u64,
    /// Where it was read from, unless it is embedded.
    #[serde(skip)]
    pub(crate) file: Option<PathBuf>,
    pub(crate) model: ModelIdentity,
    /// How many layers run before the hidden states are read.
    pub(crate) layer: usize,
    pub(crate) knows_abstract_kinds: bool,
    /// The length of standardised features beyond which a sentence is unlike the norms.
    pub(crate) distance_limit: f64,
    pub(crate) calibration: Calibration,
    pub(crate) standard: Standard,
    /// Scores a sentence by the rank that its share would have among the norms.
    pub(crate) share: Weights,
    /// Absent if the norms held false sentences of their own, or could not be crossed.
    pub(crate) falsity: Option<Falsity>,
}

/// Centres each feature, and scales all so that the norms' features have a length near 1.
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

impl Standard {
    pub fn apply(&self, features: &[f32]) -> Vec<f32> {
        let terms = features.iter().zip(&self.means).zip(&self.scales);
        Vec::from_iter(terms.map(|((feature, mean), scale)| (feature - mean) * scale))
    }
}

impl Weights {
    pub fn score(&self, standardised: &[f32]) -> f64 {
        dot(&self.0, standardised)
    }
}

pub(crate) fn length(standardised: &[f32]) -> f64 {
    dot(standardised, standardised).sqrt()
}

fn dot(first: &[f32], second: &[f32]) -> f64 {
    let products = first.iter().zip(second).map(|(a, b)| f64::from(a * b));
    products.sum()
}

impl Probe {
    /// Reads the folder that `generica train --as prevalence` wrote.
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

    /// Refuses, before anything is downloaded, a Hugging Face id that no embedded probe is for.
    #[doc(hidden)]
    pub fn check_embedded(spec: &str) -> Result<(), ProbeError> {
        let id = spec.split('@').next().unwrap_or(spec);
        let is_for_it = |probe: Self| probe.model.name.eq_ignore_ascii_case(id);
        if Path::new(spec).exists() || Self::embedded().any(is_for_it) {
            Ok(())
        } else {
            Err(ProbeError::NotEmbedded { model: spec.into() })
        }
    }

    fn parse(text: &str) -> Result<Self, String> {
        let probe: Self = crate::stored::parse(text, VERSION)?;
        let falsity = probe.falsity.iter().map(|falsity| &falsity.weights.0);
        let vectors = falsity.chain([&probe.standard.means, &probe.standard.scales]);
        let fits = vectors
            .into_iter()
            .all(|each| each.len() == probe.share.0.len());
        if fits && probe.calibration.is_sound() {
            Ok(probe)
        } else {
            Err("it is damaged (its parts do not fit together)".into())
        }
    }

    fn embedded() -> impl Iterator<Item = Self> {
        EMBEDDED
            .into_iter()
            .filter_map(|text| Self::parse(text).ok())
    }

    /// The `given` probe, or else an embedded one, if it was fitted on `model`.
    pub(super) fn choose(
        given: Option<Self>,
        model: &dyn LanguageModel,
    ) -> Result<Self, ProbeError> {
        let actual = identity::spec(&model.info().name, model.info().revision.as_deref());
        if let Err(cause) = features::identify(model, 1) {
            let model = actual;
            return Err(ProbeError::Unreadable { model, cause });
        }
        match given {
            Some(probe) if probe.reads(model) => Ok(probe),
            Some(probe) => Err(ProbeError::WrongModel {
                expected: probe.model(),
                actual,
            }),
            None => (Self::embedded().find(|probe| probe.reads(model)))
                .ok_or(ProbeError::NotEmbedded { model: actual }),
        }
    }

    fn reads(&self, model: &dyn LanguageModel) -> bool {
        let revisions = self
            .model
            .revision
            .as_ref()
            .zip(model.info().revision.as_ref());
        revisions.is_none_or(|(own, given)| own == given)
            && features::identify(model, self.layer).is_ok_and(|(given, width)| {
                width * features::VIEWS == self.share.0.len() && self.model.resembles(&given)
            })
    }
}
