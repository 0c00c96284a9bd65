//! The flags that choose models and how they run, and fetching what they name.

use std::num::NonZeroUsize;
use std::path::Path;

use anyhow::Result;
use generica::judge::Discriminators;
use generica::models::{Models, Precision, Role};

use crate::progress;

/// How models run. The fields that can change results are recorded as a run's settings.
#[derive(clap::Args, serde::Serialize)]
#[command(next_help_heading = "Models", about = None)]
pub struct ComputeArgs {
    /// Threads to compute on (default: one for each core)
    #[arg(long, value_name = "N")]
    #[serde(skip)]
    threads: Option<NonZeroUsize>,
    /// exact: 32-bit floats; fast: bf16 products where the CPU has them
    #[arg(long, default_value = "exact", value_name = "exact|fast")]
    pub precision: Precision,
}

impl ComputeArgs {
    /// Checks that each of the `needed` models can do its job, and says how much there is to download.
    pub fn models(&self, needed: &[(&str, Role)]) -> Result<Models> {
        let models = Models::new(self.threads)?;
        progress::announce_downloads(&models, needed, false)?;
        Ok(models)
    }
}

/// The language model that scores.
#[derive(clap::Args)]
#[command(next_help_heading = "Models", about = None)]
pub struct ModelArgs {
    /// The model that scores: a Hugging Face id, ID@REVISION or a folder
    #[arg(long, short)]
    pub model: Option<String>,
    /// Use a small set of models: a shorter download, and weaker answers
    #[arg(long)]
    pub small: bool,
    #[command(flatten)]
    pub compute: ComputeArgs,
}

impl ModelArgs {
    /// `--model`, or else the default for `role`.
    pub fn spec(&self, role: Role) -> &str {
        self.model
            .as_deref()
            .unwrap_or(role.default_model(self.small))
    }
}

/// The discriminators in `folder`, or else the embedded ones.
pub fn discriminators(folder: Option<&Path>, models: &Models) -> Result<Discriminators> {
    Ok(match folder {
        Some(folder) => Discriminators::load(folder, models.runtime())?,
        None => Discriminators::embedded(),
    })
}
