//! A causal model's settings, tokenizer and weights, whichever format holds them.

use std::path::PathBuf;

use crate::Result;
use crate::checkpoint::Checkpoint;
use crate::config::Config;
use crate::gguf::Gguf;
use crate::hub::{ModelFiles, is_gguf_file};
use crate::tokenizer::FileTokenizer;

/// A model whose settings have been read.
pub(crate) struct OpenModel {
    pub config: Config,
    format: Format,
}

enum Format {
    Safetensors {
        tokenizer: PathBuf,
        weights: Vec<PathBuf>,
    },
    Gguf(Gguf),
}

impl OpenModel {
    /// Reads the settings; the tokenizer and weights are left until they are asked for.
    pub fn open(files: &ModelFiles) -> Result<Self> {
        Ok(if is_gguf_file(&files.config) {
            let gguf = Gguf::open(&files.name, &files.config, &files.weights)?;
            Self {
                config: gguf.config(&files.name)?,
                format: Format::Gguf(gguf),
            }
        } else {
            Self {
                config: Config::read(&files.name, &files.config)?,
                format: Format::Safetensors {
                    tokenizer: files.tokenizer.clone(),
                    weights: files.weights.clone(),
                },
            }
        })
    }

    /// The tokenizer of a model that predicts `vocabulary` tokens.
    pub fn tokenizer(&self, vocabulary: usize) -> Result<FileTokenizer> {
        match &self.format {
            Format::Safetensors { tokenizer, .. } => {
                FileTokenizer::load(tokenizer, &self.config, vocabulary)
            }
            Format::Gguf(gguf) => {
                FileTokenizer::new(gguf.tokenizer()?, None, &self.config, vocabulary)
            }
        }
    }

    /// The weights, named without the `base_prefix` that only some exports write.
    pub fn checkpoint(&self, base_prefix: &str) -> Result<Checkpoint> {
        match &self.format {
            Format::Safetensors { weights, .. } => Checkpoint::open(weights, base_prefix),
            Format::Gguf(gguf) => gguf.checkpoint(),
        }
    }
}
