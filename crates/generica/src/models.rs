//! Which models do which job, and loading each of them once.

use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, PoisonError};

pub use generica_engine::hub::{CachedModel, DownloadEvent, Hub};
use generica_engine::{CausalModel, RobertaEncoder, Runtime};
pub use generica_engine::{Encoder, LanguageModel, Precision};

use crate::Result;

/// A job that a model does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// Scores sentences, and shortlists subtypes.
    Score,
    /// Proposes and ranks exemplars.
    Rank,
    /// Judges entailment and contradiction, and carries the discriminators.
    Nli,
    /// Fills gaps to find subtypes.
    Infill,
    /// Generates in the Penguins paper's recipe.
    PaperGenerator,
}

impl Role {
    /// Every role.
    pub const ALL: &[Self] = &[
        Self::Score,
        Self::Rank,
        Self::Nli,
        Self::Infill,
        Self::PaperGenerator,
    ];

    /// The Hub id of the model that does this job unless another is named, in the usual or the small set.
    /// Those that embedded probes were fitted on are pinned to that revision.
    pub fn default_model(self, small: bool) -> &'static str {
        match (self, small) {
            (Self::Score, false) | (Self::Rank, true) => {
                "HuggingFaceTB/SmolLM2-360M@f8027fd0eaeea54caa13c31d31b9fdc459c38b49"
            }
            (Self::Score, true) => "HuggingFaceTB/SmolLM2-135M",
            (Self::Rank, false) => {
                "HuggingFaceTB/SmolLM2-1.7B@effd688a12921b4cc83e3312b6feb579f70f9c71"
            }
            (Self::Nli, _) => crate::judge::NLI_MODEL,
            (Self::Infill, _) => "FacebookAI/roberta-base",
            (Self::PaperGenerator, _) => "openai-community/gpt2",
        }
    }

    fn is_encoder(self) -> bool {
        matches!(self, Self::Nli | Self::Infill)
    }
}

/// Finds, downloads and loads models, each once. A model is named by a `spec`: a Hugging Face id,
/// `ID@REVISION`, a folder or a GGUF file.
pub struct Models {
    hub: Hub,
    runtime: Runtime,
    language_models: Loaded<CausalModel>,
    encoders: Loaded<RobertaEncoder>,
}

type Loaded<T> = Mutex<HashMap<String, Arc<T>>>;

fn load_once<T>(
    loaded: &Loaded<T>,
    spec: &str,
    load: impl FnOnce() -> Result<T>,
) -> Result<Arc<T>> {
    let mut loaded = loaded.lock().unwrap_or_else(PoisonError::into_inner);
    if !loaded.contains_key(spec) {
        loaded.insert(spec.into(), Arc::new(load()?));
    }
    Ok(loaded[spec].clone())
}

impl Models {
    /// Models that run on `threads` threads (by default, one for each core), from the Hub and cache
    /// that the usual environment variables name.
    pub fn new(threads: Option<NonZeroUsize>) -> Result<Self> {
        Ok(Self {
            hub: Hub::from_env(),
            runtime: Runtime::new(threads)?,
            language_models: Mutex::default(),
            encoders: Mutex::default(),
        })
    }

    /// The Hub and its cache.
    pub fn hub(&self) -> &Hub {
        &self.hub
    }

    /// The threads that the models run on.
    pub fn runtime(&self) -> &Runtime {
        &self.runtime
    }

    /// The bytes that loading `spec` would download. Fails if the model could not do the job.
    pub fn download_size(&self, spec: &str, role: Role) -> Result<u64> {
        self.check(spec, role.is_encoder())
    }

    fn check(&self, spec: &str, as_encoder: bool) -> Result<u64> {
        match self.hub.config(spec)? {
            Some(config) if as_encoder => RobertaEncoder::check(spec, &config)?,
            Some(config) => CausalModel::check(spec, &config)?,
            None if as_encoder => {
                return Err(crate::Error::Options(format!(
                    "{spec} is GGUF, but an encoder must be a RoBERTa in safetensors"
                )));
            }
            None => {}
        }
        Ok(self.hub.missing_bytes(spec)?)
    }

    /// A causal language model. One that is unsupported or too large is refused before its weights are fetched.
    pub fn language_model(
        &self,
        spec: &str,
        on_download: &mut dyn FnMut(DownloadEvent),
    ) -> Result<Arc<dyn LanguageModel>> {
        let model = load_once(&self.language_models, spec, || {
            generica_engine::check_fits(spec, self.check(spec, false)?)?;
            Ok(CausalModel::load(
                &self.hub.locate(spec, on_download)?,
                &self.runtime,
            )?)
        });
        Ok(model?)
    }

    /// A RoBERTa encoder. An unsupported one is refused before its weights are fetched.
    pub fn encoder(
        &self,
        spec: &str,
        on_download: &mut dyn FnMut(DownloadEvent),
    ) -> Result<Arc<dyn Encoder>> {
        let encoder = load_once(&self.encoders, spec, || {
            self.check(spec, true)?;
            Ok(RobertaEncoder::load(
                &self.hub.locate(spec, on_download)?,
                &self.runtime,
            )?)
        });
        Ok(encoder?)
    }
}
