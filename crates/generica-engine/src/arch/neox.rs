//! GPT-NeoX (Black et al. 2022), the architecture of Pythia.

use serde_json::json;

use super::layers::{Linear, Loader, Norm, narrowed};
use super::rotary::Rotary;
use super::{Body, Decoder, Observer, Sizes};
use crate::Result;
use crate::backend::{Activation, Backend, Heads, Pass};
use crate::config::Config;

pub(crate) struct NeoxConfig {
    pub sizes: Sizes,
    heads: Heads,
    rotary: Rotary,
    inner_width: usize,
    epsilon: f32,
    activation: Activation,
    attention_bias: bool,
    parallel_residual: bool,
    tied_head: bool,
}

impl NeoxConfig {
    pub fn new(config: &Config) -> Result<Self> {
        let sizes = Sizes::new(config)?;
        let count = config.size("num_attention_heads")?;
        let heads = config.plain_heads(sizes.width, count)?;
        let rotary = Rotary::new(
            &config.with_defaults(json!({"rotary_pct": 0.25})),
            heads.size,
        )?;
        Ok(Self {
            sizes: Sizes {
                window: sizes.window.min(rotary.reach),
                ..sizes
            },
            heads,
            rotary,
            inner_width: config.size("intermediate_size")?,
            epsilon: config.number_or("layer_norm_eps", 1e-5)?,
            activation: config.activation_or("hidden_act", Activation::Gelu)?,
            attention_bias: config.flag_or("attention_bias", true)?,
            parallel_residual: config.flag_or("use_parallel_residual", true)?,
            tied_head: config.flag_or("tie_word_embeddings", false)?,
        })
    }
}

struct Block<B: Backend> {
    input_layernorm: Norm<B>,
    query_key_value: [Linear<B>; 3],
    dense: Linear<B>,
    post_attention_layernorm: Norm<B>,
    dense_h_to_4h: Linear<B>,
    dense_4h_to_h: Linear<B>,
}

pub(super) struct Neox<B: Backend> {
    embed_in: B::Matrix,
    blocks: Vec<Block<B>>,
    rotary: Rotary,
    heads: Heads,
    activation: Activation,
    /// Whether attention and the feed-forward layer both read the block's input.
    parallel_residual: bool,
}

/// One of the three projections whose rows `transformers` interleaves: each head's queries, keys, then values.
fn projection<B: Backend>(
    loader: &Loader<'_, B>,
    layer: &str,
    part: usize,
    config: &NeoxConfig,
) -> Result<Linear<B>> {
    let width = config.sizes.width;
    let size = config.heads.size;
    let runs: Vec<_> = (0..config.heads.queries)
        .map(|head| {
            if loader.checkpoint.is_regular {
                part * width + head * size
            } else {
                (3 * head + part) * size
            }
        })
        .map(|start| start..start + size)
        .collect();
    let weight = loader
        .checkpoint
        .tensor(&format!("{layer}.weight"), &[3 * width, width])?
        .gathered(&runs)?;
    let bias = || {
        let stored = loader
            .checkpoint
            .tensor(&format!("{layer}.bias"), &[3 * width])?;
        loader.backend.vector(
            &format!("{layer}.{part}.bias"),
            stored.as_column().gathered(&runs)?,
        )
    };
    Ok(Linear {
        weight: loader
            .backend
            .matrix(&format!("{layer}.{part}.weight"), weight)?,
        bias: config.attention_bias.then(bias).transpose()?,
    })
}

pub(super) fn load<B: Backend>(loader: &Loader<'_, B>, config: &NeoxConfig) -> Result<Decoder<B>> {
    let sizes = config.sizes;
    let width = config.sizes.width;
    let inner_width = config.inner_width;
    let block = |index| {
        let name = |name| format!("layers.{index}.{name}");
        let part = |part| projection(loader, &name("attention.query_key_value"), part, config);
        Ok(Block {
            input_layernorm: loader.layer_norm(&name("input_layernorm"), width, config.epsilon)?,
            query_key_value: [part(0)?, part(1)?, part(2)?],
            dense: loader.linear(
                &name("attention.dense"),
                width,
                width,
                config.attention_bias,
            )?,
            post_attention_layernorm: loader.layer_norm(
                &name("post_attention_layernorm"),
                width,
                config.epsilon,
            )?,
            dense_h_to_4h: loader.linear(&name("mlp.dense_h_to_4h"), inner_width, width, true)?,
            dense_4h_to_h: loader.linear(&name("mlp.dense_4h_to_h"), width, inner_width, true)?,
        })
    };
    let [embed_in, head] =
        loader.embedding_and_head(["embed_in", "lm_head"], config.tied_head, sizes)?;
    let body = Neox {
        embed_in,
        blocks: loader.blocks("layers", sizes.layers, block)?,
        rotary: config.rotary.clone(),
        heads: config.heads,
        activation: config.activation,
        parallel_residual: config.parallel_residual,
    };
    Ok(Decoder {
        body: Body::Neox(body),
        sizes,
        logit_cap: None,
        final_norm: loader.layer_norm("final_layer_norm", width, config.epsilon)?,
        head,
    })
}

impl<B: Backend> Neox<B> {
    pub fn forward(
        &self,
        backend: &B,
        pass: &Pass,
        attention: &mut B::Attention<'_>,
        observe: &mut Observer<'_, B>,
    ) -> Result<B::Tensor> {
        let mut angles = self.rotary.angles(backend, pass)?;
        let mut x = backend.embed(&self.embed_in, &pass.tokens)?;
        for (layer, block) in self.blocks[..pass.layers].iter().enumerate() {
            crate::interrupt::check()?;
            observe(layer, &x)?;
            let [query, key, value] = &block.query_key_value;
            let normed = block.input_layernorm.apply(backend, &x)?;
            let keys = angles.rotate(backend, key.apply(backend, &normed)?)?;
            let values = value.apply(backend, &normed)?;
            angles = angles.narrowed(backend, pass, layer)?;
            x = narrowed(backend, pass, layer, x)?;
            let queries = angles.rotate(
                backend,
                query.apply(backend, &narrowed(backend, pass, layer, normed)?)?,
            )?;
            let attended =
                backend.attend(attention, layer, self.heads, [&queries, &keys, &values])?;
            let after_attention = backend.add(block.dense.apply(backend, &attended)?, &x)?;

            let normed = block.post_attention_layernorm.apply(
                backend,
                if self.parallel_residual {
                    &x
                } else {
                    &after_attention
                },
            )?;
            let inner = backend.activate(
                block.dense_h_to_4h.apply(backend, &normed)?,
                self.activation,
                None,
            )?;
            x = backend.add(
                after_attention,
                &block.dense_4h_to_h.apply(backend, &inner)?,
            )?;
        }
        Ok(x)
    }
}
