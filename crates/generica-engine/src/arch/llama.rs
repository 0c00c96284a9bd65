//! The Llama architecture (Touvron et al. 2023), and those that differ from it in details: SmolLM2
//! in none, Mistral by a sliding window, Mixtral by experts, Qwen2 by biases and Qwen3 by norms.

use super::feed_forward::{FeedForward, FeedForwardConfig};
use super::layers::{Linear, Loader, Norm, narrowed};
use super::rotary::Rotary;
use super::{Body, Decoder, Observer, Sizes};
use crate::Result;
use crate::backend::{Backend, Heads, Pass};
use crate::config::Config;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Family {
    Llama,
    Mistral,
    Mixtral,
    Qwen2,
    Qwen3,
}

pub(crate) struct LlamaConfig {
    sizes: Sizes,
    heads: Heads,
    rotary: Rotary,
    feed_forward: FeedForwardConfig,
    epsilon: f32,
    sliding_window: Option<usize>,
    input_bias: bool,
    output_bias: bool,
    head_norms: bool,
    tied_head: bool,
}

impl LlamaConfig {
    /// Absent keys take the defaults that `transformers` has for the `family`.
    pub(super) fn new(config: &Config, family: Family) -> Result<Self> {
        use Family::*;
        let width = config.size("hidden_size")?;
        let queries = config.size("num_attention_heads")?;
        let heads = Heads {
            queries,
            keys: config.size_or("num_key_value_heads", queries)?,
            size: config.size_or(
                "head_dim",
                if family == Qwen3 {
                    128
                } else {
                    (width / queries).max(1)
                },
            )?,
        };
        config.quotient(heads.queries, heads.keys, "key heads")?;
        if config.flag_or("use_sliding_window", false)? {
            return Err(config.unsupported("it has a sliding window in only some layers"));
        }
        let sliding_window = match (family, config.get("sliding_window")) {
            (Mistral | Mixtral, Some(_)) => Some(config.size("sliding_window")?),
            (Mistral, None) if !config.is_null("sliding_window") => Some(4096),
            _ => None,
        };
        let biased = matches!(family, Llama | Qwen3) && config.flag_or("attention_bias", false)?;
        Ok(Self {
            sizes: Sizes::new(config)?,
            heads,
            rotary: Rotary::new(
                config,
                heads.size,
                if family == Mixtral { 1e6 } else { 1e4 },
                1.0,
            )?,
            feed_forward: FeedForwardConfig::new(config, family == Mixtral)?,
            epsilon: config
                .number_or("rms_norm_eps", if family == Mixtral { 1e-5 } else { 1e-6 })?,
            sliding_window,
            input_bias: biased || family == Qwen2,
            output_bias: biased,
            head_norms: family == Qwen3,
            tied_head: config.flag_or("tie_word_embeddings", false)?,
        })
    }
}

/// A projection to queries or keys, each head of which may be normalised.
struct Projection<B: Backend>(Linear<B>, Option<Norm<B>>);

impl<B: Backend> Projection<B> {
    fn apply(&self, backend: &B, x: &B::Tensor) -> Result<B::Tensor> {
        let projected = self.0.apply(backend, x)?;
        match &self.1 {
            Some(norm) => norm.apply(backend, &projected),
            None => Ok(projected),
        }
    }
}

struct Block<B: Backend> {
    input_layernorm: Norm<B>,
    q_proj: Projection<B>,
    k_proj: Projection<B>,
    v_proj: Linear<B>,
    o_proj: Linear<B>,
    post_attention_layernorm: Norm<B>,
    mlp: FeedForward<B>,
}

pub(super) struct Llama<B: Backend> {
    embed_tokens: B::Matrix,
    blocks: Vec<Block<B>>,
    rotary: Rotary,
    heads: Heads,
}

pub(super) fn load<B: Backend>(loader: &Loader<'_, B>, config: &LlamaConfig) -> Result<Decoder<B>> {
    let sizes = config.sizes;
    let heads = config.heads;
    let epsilon = config.epsilon;
    let width = sizes.width;
    let query_width = heads.queries * heads.size;
    let key_width = heads.keys * heads.size;
    let block = |index| {
        let layer = format!("layers.{index}");
        let norm = |name: &str, width| loader.rms_norm(&format!("{layer}.{name}"), width, epsilon);
        let input = |name, outputs| {
            loader.linear(
                &format!("{layer}.self_attn.{name}_proj"),
                outputs,
                width,
                config.input_bias,
            )
        };
        let head_norm = |name| {
            config
                .head_norms
                .then(|| norm(&format!("self_attn.{name}_norm"), heads.size))
                .transpose()
        };
        Ok(Block {
            input_layernorm: norm("input_layernorm", width)?,
            q_proj: Projection(input("q", query_width)?, head_norm("q")?),
            k_proj: Projection(input("k", key_width)?, head_norm("k")?),
            v_proj: input("v", key_width)?,
            o_proj: loader.linear(
                &format!("{layer}.self_attn.o_proj"),
                width,
                query_width,
                config.output_bias,
            )?,
            post_attention_layernorm: norm("post_attention_layernorm", width)?,
            mlp: FeedForward::load(loader, &layer, width, config.feed_forward)?,
        })
    };
    let body = Llama {
        embed_tokens: loader.matrix("embed_tokens", sizes.vocabulary, width)?,
        blocks: loader.blocks("layers", sizes.layers, block)?,
        rotary: config.rotary.clone(),
        heads,
    };
    let head = if config.tied_head {
        "embed_tokens"
    } else {
        "lm_head"
    };
    Ok(Decoder {
        body: Body::Llama(body),
        sizes,
        sliding_window: config.sliding_window,
        final_norm: loader.rms_norm("norm", width, epsilon)?,
        head: loader.matrix(head, sizes.vocabulary, width)?,
    })
}

impl<B: Backend> Llama<B> {
    pub fn forward(
        &self,
        backend: &B,
        pass: &Pass,
        attention: &mut B::Attention<'_>,
        observe: &mut Observer<'_, B>,
    ) -> Result<B::Tensor> {
        let mut angles = self.rotary.angles(backend, pass)?;
        let mut x = backend.embed(&self.embed_tokens, &pass.tokens)?;
        for (layer, block) in self.blocks[..pass.layers].iter().enumerate() {
            crate::interrupt::check()?;
            observe(layer, &x)?;
            let narrow = |tensor| narrowed(backend, pass, layer, tensor);
            let normed = block.input_layernorm.apply(backend, &x)?;
            let keys = angles.rotate(backend, block.k_proj.apply(backend, &normed)?)?;
            let values = block.v_proj.apply(backend, &normed)?;
            angles = angles.narrowed(backend, pass, layer)?;
            let queries = angles.rotate(backend, block.q_proj.apply(backend, &narrow(normed)?)?)?;
            let attended =
                backend.attend(attention, layer, self.heads, [&queries, &keys, &values])?;
            x = backend.add(narrow(x)?, &block.o_proj.apply(backend, &attended)?)?;

            let normed = block.post_attention_layernorm.apply(backend, &x)?;
            x = block.mlp.add_to(backend, x, &normed)?;
        }
        Ok(x)
    }
}
