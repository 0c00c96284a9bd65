//! The choice between our method and a paper's.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Whose method to follow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Recipe {
    /// Our best measured method
    #[default]
    Default,
    /// The method as published
    Paper,
    /// The Penguins paper's few-shot baseline (exemplars only)
    FewShot,
}
