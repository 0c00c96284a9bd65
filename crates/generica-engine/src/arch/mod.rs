//! Architectures, each written once against [`Backend`].

mod family;
mod feed_forward;
mod gpt2;
pub(crate) mod layers;
mod llama;
mod neox;
pub(crate) mod roberta;
mod rotary;

use self::family::{FAMILIES, LlamaConfig};
use self::gpt2::{Gpt2, Gpt2Config};
use self::layers::{Loader, Norm};
use self::llama::Llama;
use self::neox::{Neox, NeoxConfig};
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

impl Sizes {
    /// Reads them under the names that all but GPT-2 use.
    fn new(config: &Config) -> Result<Self> {
        Ok(Self {
            vocabulary: config.size("vocab_size")?,
            window: config.size("max_position_embeddings")?,
            width: config.size("hidden_size")?,
            layers: config.size("num_hidden_layers")?,
        })
    }
}

/// A causal model's validated settings.
pub(crate) enum DecoderConfig {
    Gpt2(Gpt2Config),
    Llama(LlamaConfig),
    Neox(NeoxConfig),
}

impl DecoderConfig {
    pub fn new(config: &Config) -> Result<Self> {
        if config.get("quantization_config").is_some() {
            return Err(config.unsupported("its safetensors weights are quantised"));
        }
        match config.model_type()? {
            "gpt2" => Gpt2Config::new(config).map(Self::Gpt2),
            "gpt_neox" => NeoxConfig::new(config).map(Self::Neox),
            other => match FAMILIES.iter().find(|(name, _)| *name == other) {
                Some(&(_, family)) => LlamaConfig::new(config, family).map(Self::Llama),
                None => Err(config.unsupported(format!(
                    "its architecture is {other:?}, and scoring needs a causal model of type gpt2, gpt_neox, {}",
                    FAMILIES.map(|(name, _)| name).join(", ")
                ))),
            },
        }
    }

    pub fn sizes(&self) -> Sizes {
        match self {
            Self::Gpt2(config) => config.sizes,
            Self::Llama(config) => config.sizes,
            Self::Neox(config) => config.sizes,
        }
    }

    /// What some exports put before the name of every tensor but the head's.
    pub fn base_prefix(&self) -> &'static str {
        match self {
            Self::Gpt2(_) => "transformer.",
            Self::Llama(_) => "model.",
            Self::Neox(_) => "gpt_neox.",
        }
    }
}

enum Body<B: Backend> {
    Gpt2(Gpt2<B>),
    Llama(Llama<B>),
    Neox(Neox<B>),
}

/// Sees every row's hidden state before each layer, with the number of layers that have run.
pub(crate) type Observer<'a, B> = dyn FnMut(usize, &<B as Backend>::Tensor) -> Result<()> + 'a;

/// A causal transformer.
pub(crate) struct Decoder<B: Backend> {
    body: Body<B>,
    pub sizes: Sizes,
    pub final_norm: Norm<B>,
    /// `[vocabulary, width]`
    pub head: B::Matrix,
    /// Turns each logit `s` into `cap · tanh(s / cap)`.
    pub logit_cap: Option<f32>,
}

impl<B: Backend> Decoder<B> {
    pub fn load(backend: &B, config: &DecoderConfig, checkpoint: &Checkpoint) -> Result<Self> {
        let loader = Loader {
            backend,
            checkpoint,
        };
        let mut decoder = match config {
            DecoderConfig::Gpt2(config) => gpt2::load(&loader, config),
            DecoderConfig::Llama(config) => llama::load(&loader, config),
            DecoderConfig::Neox(config) => neox::load(&loader, config),
        }?;
        backend.balance(&mut decoder.head, &decoder.final_norm.scale);
        Ok(decoder)
    }

    /// The wanted rows' hidden states after `pass.layers` layers, before the final norm.
    pub fn forward(
        &self,
        backend: &B,
        pass: &Pass,
        attention: &mut B::Attention<'_>,
        observe: &mut Observer<'_, B>,
    ) -> Result<B::Tensor> {
        match &self.body {
            Body::Gpt2(body) => body.forward(backend, pass, attention, observe),
            Body::Neox(body) => body.forward(backend, pass, attention, observe),
            Body::Llama(body) => body.forward(backend, pass, attention, observe),
        }
    }
}
