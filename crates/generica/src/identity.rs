//! Which model a head or a probe was fitted on.

use generica_engine::ModelInfo;
use serde::{Deserialize, Serialize};

/// What a model reads to give its fingerprint.
pub(crate) const FINGERPRINT_TEXT: &str = "birds fly";
const FINGERPRINT_LENGTH: usize = 32;
/// Relative distance. Rounding the weights to 16 bits stays within it; other weights do not.
const FINGERPRINT_TOLERANCE: f32 = 0.03;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ModelIdentity {
    pub name: String,
    pub revision: Option<String>,
    /// Features of a fixed text. They recognise a model in a folder, which has no revision.
    fingerprint: Vec<f32>,
}

impl ModelIdentity {
    /// `features` are the model's for [`FINGERPRINT_TEXT`].
    pub fn new(info: &ModelInfo, features: impl IntoIterator<Item = f32>) -> Self {
        let name = info.name.clone();
        let revision = info.revision.clone();
        // A folder has to be found again from any working directory.
        let path = std::path::absolute(&name)
            .ok()
            .filter(|path| revision.is_none() && path.exists());
        Self {
            name: path.map_or(name, |path| path.display().to_string()),
            revision,
            fingerprint: features.into_iter().take(FINGERPRINT_LENGTH).collect(),
        }
    }

    /// The folder or `ID@REVISION`.
    pub fn spec(&self) -> String {
        spec(&self.name, self.revision.as_deref())
    }

    pub fn resembles(&self, other: &Self) -> bool {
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
