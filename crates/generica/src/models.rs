//! Which models do which job, and loading each of them once.

use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, PoisonError};

pub use generica_engine::hub::DownloadEvent;
use generica_engine::hub::Hub;
use generica_engine::remote::RemoteModel;
pub use generica_engine::remote::{Endpoint, EndpointOptions, Generator};
use generica_engine::{CausalModel, RobertaEncoder};
pub use generica_engine::{
    Device, DiskCache, Encoder, EngineError, LanguageModel, ModelInfo, Precision, Runtime,
    interruptible, use_own_threads,
};

use crate::OptionError;
use crate::Result;

/// The `spec` of whichever model the server has; see [`Models::served_by`].
pub const SERVED_MODEL: &str = "(served)";

/// The encoder that the embedded heads were fitted on, as `ID@REVISION`.
pub const NLI_MODEL: &str =
    "FacebookAI/roberta-large-mnli@2a8f12d27941090092df78e4ba6f0928eb5eac98";

const CACHE_VARIABLE: &str = "GENERICA_CACHE_GB";
/// Holds the usual and the small set, which take 2.4 GB.
const CACHE_GIGABYTES: f64 = 3.0;

/// A job that a model does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// Scores sentences, and shortlists subtypes.
    Score,
    /// Knows what is true: gives verdicts and prevalence, and proposes and checks exemplars.
    Rank,
    /// Judges entailment and contradiction, and carries the discriminators.
    Nli,
    /// Fills gaps to find subtypes.
    Infill,
    /// Generates in the Penguins paper's recipe.
    PaperGenerator,
    /// Tells people from things beside a model that has no probe.
    Guard,
    /// Tells which clauses of a document generalise.
    Classify,
}

impl Role {
    /// Every role.
    pub const ALL: &[Self] = &[
        Self::Score,
        Self::Rank,
        Self::Nli,
        Self::Infill,
        Self::PaperGenerator,
        Self::Guard,
        Self::Classify,
    ];

    /// The Hub id of the model that does this job unless another is named, in the usual or the small set.
    /// Those that embedded probes were fitted on are pinned to that revision.
    pub fn default_model(self, small: bool) -> &'static str {
        match (self, small) {
            (Self::Score, false) | (Self::Rank, true) | (Self::Guard, _) => {
                "HuggingFaceTB/SmolLM2-360M@f8027fd0eaeea54caa13c31d31b9fdc459c38b49"
            }
            (Self::Score, true) => {
                "HuggingFaceTB/SmolLM2-135M@93efa2f097d58c2a74874c7e644dbc9b0cee75a2"
            }
            (Self::Rank, false) => {
                "HuggingFaceTB/SmolLM2-1.7B@effd688a12921b4cc83e3312b6feb579f70f9c71"
            }
            (Self::Nli, _) => NLI_MODEL,
            (Self::Infill | Self::Classify, _) => {
                "FacebookAI/roberta-base@e2da8e2f811d1448a5b465c236feacd80ffbac7b"
            }
            (Self::PaperGenerator, _) => "openai-community/gpt2",
        }
    }

    /// Whether the job takes an encoder, and not a causal language model.
    pub fn is_encoder(self) -> bool {
        matches!(self, Self::Nli | Self::Infill | Self::Classify)
    }
}

/// Finds, downloads and loads models, each once. A model is named by a `spec`: a Hugging Face id,
/// `ID@REVISION`, a folder or a GGUF file.
pub struct Models {
    hub: Hub,
    runtime: Runtime,
    computed: Option<DiskCache>,
    endpoint: Option<Arc<Endpoint>>,
    language_models: Loaded<dyn LanguageModel>,
    served_models: Loaded<dyn LanguageModel>,
    encoders: Loaded<dyn Encoder>,
}

/// Each model has a lock of its own, so that a long download keeps no other from being used.
struct Loaded<T: ?Sized>(Mutex<HashMap<String, Arc<Slot<T>>>>);

type Slot<T> = Mutex<Option<Arc<T>>>;

impl<T: ?Sized> Loaded<T> {
    fn new() -> Self {
        Self(Mutex::default())
    }

    fn slot(&self, spec: &str) -> Arc<Slot<T>> {
        let mut slots = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        slots.entry(spec.into()).or_default().clone()
    }

    fn has(&self, spec: &str) -> bool {
        let slot = self.slot(spec);
        slot.try_lock().is_ok_and(|model| model.is_some())
    }

    fn get_or_load(&self, spec: &str, load: impl FnOnce() -> Result<Arc<T>>) -> Result<Arc<T>> {
        let slot = self.slot(spec);
        let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
        let model = slot.clone().map_or_else(load, Ok)?;
        Ok(slot.insert(model).clone())
    }
}

impl Models {
    /// Models that run on `threads` threads (by default, one for each core), from the Hub and cache
    /// that the usual environment variables name.
    pub fn new(threads: Option<NonZeroUsize>) -> Result<Self> {
        Ok(Self {
            hub: Hub::from_env(),
            runtime: Runtime::new(threads)?,
            computed: disk_cache()?,
            endpoint: None,
            language_models: Loaded::new(),
            served_models: Loaded::new(),
            encoders: Loaded::new(),
        })
    }

    /// Runs the models that are loaded from now on on `device`. Fails if it was not compiled in or is not there.
    pub fn on(self, device: Device) -> Result<Self> {
        Ok(Self {
            runtime: self.runtime.on(device)?,
            ..self
        })
    }

    /// Takes language models from a server, which must be able to score. Their `spec` then names
    /// the tokenizer, and may be [`SERVED_MODEL`]. Encoders stay on this machine.
    pub fn served_by(self, endpoint: Arc<Endpoint>) -> Self {
        Self {
            endpoint: Some(endpoint),
            served_models: Loaded::new(),
            ..self
        }
    }

    pub(crate) fn endpoint(&self) -> Option<&Arc<Endpoint>> {
        self.endpoint.as_ref()
    }

    /// The Hub and its cache.
    pub fn hub(&self) -> &Hub {
        &self.hub
    }

    /// Where what is computed from models is kept for later processes; `None` if there is no home folder.
    pub fn computed(&self) -> Option<&DiskCache> {
        self.computed.as_ref()
    }

    /// The device and threads that the models run on.
    pub fn runtime(&self) -> &Runtime {
        &self.runtime
    }

    /// The bytes that loading `spec` would download. Fails if the model could not do the job.
    /// A served model's tokenizer is not counted.
    pub fn download_size(&self, spec: &str, role: Role) -> Result<u64> {
        let is_at_hand = if role.is_encoder() {
            self.encoders.has(spec)
        } else {
            self.endpoint.is_some() || self.language_models.has(spec)
        };
        if is_at_hand {
            return Ok(0);
        }
        self.check(spec, role.is_encoder())
    }

    fn check(&self, spec: &str, as_encoder: bool) -> Result<u64> {
        match self.hub.config(spec)? {
            Some(config) if as_encoder => RobertaEncoder::check(spec, &config)?,
            Some(config) => CausalModel::check(spec, &config)?,
            None if as_encoder => {
                return Err(OptionError::general(format!(
                    "{spec} is GGUF, but an encoder must be a RoBERTa in safetensors"
                ))
                .into());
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
        let Some(endpoint) = &self.endpoint else {
            return self.local_language_model(spec, on_download);
        };
        self.served_models.get_or_load(spec, || {
            let spec = Some(spec).filter(|&spec| spec != SERVED_MODEL);
            let model = RemoteModel::connect(endpoint, &self.hub, spec, on_download)?;
            Ok(Arc::new(model))
        })
    }

    /// The same, on this machine even if there is a server.
    pub(crate) fn local_language_model(
        &self,
        spec: &str,
        on_download: &mut dyn FnMut(DownloadEvent),
    ) -> Result<Arc<dyn LanguageModel>> {
        self.language_models.get_or_load(spec, || {
            self.runtime.check_fits(spec, self.check(spec, false)?)?;
            let files = self.hub.locate(spec, on_download)?;
            let model = CausalModel::load_with(&files, &self.runtime, self.computed())?;
            Ok(Arc::new(model))
        })
    }

    /// A RoBERTa encoder. An unsupported one is refused before its weights are fetched.
    pub fn encoder(
        &self,
        spec: &str,
        on_download: &mut dyn FnMut(DownloadEvent),
    ) -> Result<Arc<dyn Encoder>> {
        self.encoders.get_or_load(spec, || {
            self.check(spec, true)?;
            let files = self.hub.locate(spec, on_download)?;
            Ok(Arc::new(RobertaEncoder::load(&files, &self.runtime)?))
        })
    }
}

fn disk_cache() -> Result<Option<DiskCache>> {
    let stated = std::env::var(CACHE_VARIABLE).unwrap_or_default();
    let gigabytes = match stated.trim().parse::<f64>() {
        Ok(gigabytes) if gigabytes >= 0.0 => gigabytes,
        _ if stated.is_empty() => CACHE_GIGABYTES,
        _ => {
            let cause = format!("{CACHE_VARIABLE} is {stated:?}, not a number of gigabytes");
            return Err(OptionError::general(cause).into());
        }
    };
    let within =
        |home: std::path::PathBuf| DiskCache::new(home.join("computed"), (gigabytes * 1e9) as u64);
    Ok(crate::home::folder().map(within))
}

/// Threads for work that needs no model; by default, one for each core.
pub(crate) fn thread_pool(threads: Option<NonZeroUsize>) -> Result<rayon::ThreadPool> {
    let builder = rayon::ThreadPoolBuilder::new().num_threads(threads.map_or(0, NonZeroUsize::get));
    let refusal = |cause| OptionError::new("threads", format!("cannot be started: {cause}"));
    Ok(builder.build().map_err(refusal)?)
}
