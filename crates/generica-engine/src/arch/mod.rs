//! Architectures, each written once against [`Backend`].

mod gpt2;
pub(crate) mod layers;
mod llama;
pub(crate) mod roberta;

use std::path::PathBuf;

use self::gpt2::{Gpt2, Gpt2Config};
use self::layers::{Loader, Norm};
use self::llama::{Llama, LlamaConfig};
use crate::Result;
use crate::backend::{Backend, Pass};
use crate::checkpoint::Checkpoint;
use crate::config::Config;

/// The sizes that every causal architecture has.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sizes {
    pub vocabulary: usize,
    pub window: usize,
    pub width: usize,
    pub layers: usize,
}

/// A causal model's validated settings.
pub(crate) enum DecoderConfig {
    Gpt2(Gpt2Config),
    Llama(LlamaConfig),
}

impl DecoderConfig {
    pub fn new(config: &Config) -> Result<Self> {
        if config.get("quantization_config").is_some() {
            return Err(config.unsupported("its safetensors weights are quantised"));
        }
        match config.model_type()? {
            "gpt2" => Gpt2Config::new(config).map(Self::Gpt2),
            "llama" => LlamaConfig::new(config).map(Self::Llama),
            other => Err(config.unsupported(format!(
                "its architecture is {other:?}, and scoring needs a causal model of type \"gpt2\" or \"llama\""
            ))),
        }
    }
}

enum Body<B: Backend> {
    Gpt2(Gpt2<B>),
    Llama(Llama<B>),
}

/// A causal transformer.
pub(crate) struct Decoder<B: Backend> {
    body: Body<B>,
    pub sizes: Sizes,
    pub final_norm: Norm<B>,
    /// `[vocabulary, width]`
    pub head: B::Matrix,
}

impl<B: Backend> Decoder<B> {
    pub fn load(backend: &B, config: &DecoderConfig, weights: &[PathBuf]) -> Result<Self> {
        match config {
            DecoderConfig::Gpt2(config) => gpt2::load(
                &Loader {
                    backend,
                    checkpoint: &Checkpoint::open(weights, "transformer.")?,
                },
                config,
            ),
            DecoderConfig::Llama(config) => llama::load(
                &Loader {
                    backend,
                    checkpoint: &Checkpoint::open(weights, "model.")?,
                },
                config,
            ),
        }
    }

    /// The wanted rows' hidden states after `pass.layers` layers, before the final norm.
    pub fn forward(
        &self,
        backend: &B,
        pass: &Pass,
        attention: &mut B::Attention<'_>,
    ) -> Result<B::Tensor> {
        match &self.body {
            Body::Gpt2(body) => body.forward(backend, pass, attention),
            Body::Llama(body) => body.forward(backend, pass, attention),
        }
    }
}
