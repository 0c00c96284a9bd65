//! A causal language model that runs on this machine.

use crate::arch::{Decoder, DecoderConfig};
use crate::checkpoint::MappedFiles;
use crate::config::Config;
use crate::disk_cache::Shelf;
use crate::format::OpenModel;
use crate::hub::ModelFiles;
use crate::inference::Inference;
use crate::session::TreeSession;
use crate::tokenizer::FileTokenizer;
use crate::{DiskCache, LanguageModel, ModelInfo, Precision, Result, Runtime, Session, Tokenizer};

/// A model of the GPT-2, GPT-NeoX or Llama architecture, or a relative of the last, read from safetensors or GGUF.
pub struct CausalModel(Box<dyn LanguageModel>);

pub(crate) struct Loaded<B: Inference> {
    pub info: ModelInfo,
    pub tokenizer: FileTokenizer,
    pub decoder: Decoder<B>,
    pub weight_files: MappedFiles,
    pub backend: B,
    pub runtime: Runtime,
    pub shelf: Option<Shelf>,
}

impl CausalModel {
    /// Refuses, from its `config.json` alone, a model that [`Self::load`] could not run.
    pub fn check(name: &str, config: &std::path::Path) -> Result<()> {
        DecoderConfig::new(&Config::read(name, config)?).map(drop)
    }

    /// Maps the model's weights; they are read from disk as they are first used.
    pub fn load(files: &ModelFiles, runtime: &Runtime) -> Result<Self> {
        Self::load_with(files, runtime, None)
    }

    /// As [`Self::load`]. Its weights in 8 bits and the states of fixed prompts are kept in `cache`.
    pub fn load_with(
        files: &ModelFiles,
        runtime: &Runtime,
        cache: Option<&DiskCache>,
    ) -> Result<Self> {
        #[cfg(feature = "train")]
        if let Some(candle) = &runtime.candle {
            return Ok(Self(Box::new(Loaded::new(files, runtime, candle, None)?)));
        }
        let shelf = cache.and_then(|cache| cache.shelf(files, runtime.cpu.instructions().name()));
        let cpu = runtime.cpu.for_model(shelf.clone());
        Ok(Self(Box::new(Loaded::new(files, runtime, &cpu, shelf)?)))
    }
}

impl LanguageModel for CausalModel {
    fn info(&self) -> &ModelInfo {
        self.0.info()
    }

    fn tokenizer(&self) -> &dyn Tokenizer {
        self.0.tokenizer()
    }

    fn session(&self, precision: Precision) -> Box<dyn Session + '_> {
        self.0.session(precision)
    }
}

impl<B: Inference> Loaded<B> {
    fn new(
        files: &ModelFiles,
        runtime: &Runtime,
        backend: &B,
        shelf: Option<Shelf>,
    ) -> Result<Self> {
        let opened = OpenModel::open(files)?;
        let architecture = DecoderConfig::new(&opened.config)?;
        runtime.check_fits(&files.name, crate::memory::weight_bytes(files))?;
        let vocabulary = architecture.sizes().vocabulary;
        let checkpoint = opened.checkpoint(architecture.base_prefix())?;
        let (decoder, tokenizer) = runtime.run(|| {
            rayon::join(
                || Decoder::load(backend, &architecture, &checkpoint),
                || opened.tokenizer(vocabulary),
            )
        });
        let decoder = decoder?;
        let info = ModelInfo {
            name: files.name.clone(),
            revision: files.revision.clone(),
            window: decoder.sizes.window,
            vocabulary,
        };
        Ok(Self {
            info,
            tokenizer: tokenizer?,
            decoder,
            weight_files: checkpoint.files(),
            backend: backend.clone(),
            runtime: runtime.clone(),
            shelf,
        })
    }
}

impl<B: Inference> LanguageModel for Loaded<B> {
    fn info(&self) -> &ModelInfo {
        &self.info
    }

    fn tokenizer(&self) -> &dyn Tokenizer {
        &self.tokenizer
    }

    fn session(&self, precision: Precision) -> Box<dyn Session + '_> {
        Box::new(TreeSession::new(self, self.backend.at(precision)))
    }
}
