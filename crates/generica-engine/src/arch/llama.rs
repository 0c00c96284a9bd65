//! The Llama architecture (Touvron et al. 2023), which SmolLM2 shares.

use serde_json::Value;

use super::layers::{Linear, Loader, Norm, narrowed};
use super::{Body, Decoder, Sizes};
use crate::Result;
use crate::backend::{Activation, Backend, Heads, Pass};
use crate::config::Config;

pub(crate) struct LlamaConfig {
    sizes: Sizes,
    heads: Heads,
    inner_width: usize,
    epsilon: f32,
    activation: Activation,
    rope_theta: f32,
    attention_bias: bool,
    mlp_bias: bool,
    tied_head: bool,
}

impl LlamaConfig {
    pub fn new(config: &Config) -> Result<Self> {
        let (width, queries) = (
            config.size("hidden_size")?,
            config.size("num_attention_heads")?,
        );
        let heads = Heads {
            queries,
            keys: config.size_or("num_key_value_heads", queries)?,
            size: config.size_or("head_dim", (width / queries).max(1))?,
        };
        config.quotient(heads.queries, heads.keys, "key heads")?;
        config.quotient(heads.size, 2, "rotary halves")?;
        Ok(Self {
            sizes: Sizes {
                vocabulary: config.size("vocab_size")?,
                window: config.size("max_position_embeddings")?,
                width,
                layers: config.size("num_hidden_layers")?,
            },
            heads,
            inner_width: config.size("intermediate_size")?,
            epsilon: config.number_or("rms_norm_eps", 1e-6)?,
            activation: config.activation_or("hidden_act", Activation::Silu)?,
            rope_theta: rope_theta(config)?,
            attention_bias: config.flag_or("attention_bias", false)?,
            mlp_bias: config.flag_or("mlp_bias", false)?,
            tied_head: config.flag_or("tie_word_embeddings", false)?,
        })
    }
}

/// `transformers` 5 writes `rope_parameters`; earlier versions write `rope_theta` and `rope_scaling`.
fn rope_theta(config: &Config) -> Result<f32> {
    let rope = config.get("rope_parameters").or(config.get("rope_scaling"));
    let field = |key| rope.and_then(|rope| rope.get(key));
    if let Some(kind) = field("rope_type")
        .or(field("type"))
        .filter(|&kind| kind != "default")
    {
        return Err(config.unsupported(format!("it uses {kind} rotary scaling")));
    }
    match field("rope_theta").and_then(Value::as_f64) {
        Some(theta) => Ok(theta as f32),
        None => config.number_or("rope_theta", 10_000.0),
    }
}

struct Block<B: Backend> {
    input_layernorm: Norm<B>,
    q_proj: Linear<B>,
    k_proj: Linear<B>,
    v_proj: Linear<B>,
    o_proj: Linear<B>,
    post_attention_layernorm: Norm<B>,
    gate_proj: Linear<B>,
    up_proj: Linear<B>,
    down_proj: Linear<B>,
}

pub(super) struct Llama<B: Backend> {
    embed_tokens: B::Matrix,
    blocks: Vec<Block<B>>,
    /// Radians per position, for each pair of a head's features.
    frequencies: Vec<f32>,
    heads: Heads,
    activation: Activation,
}

pub(super) fn load<B: Backend>(loader: &Loader<'_, B>, config: &LlamaConfig) -> Result<Decoder<B>> {
    let LlamaConfig {
        sizes,
        heads,
        inner_width,
        epsilon,
        activation,
        ..
    } = *config;
    let Sizes {
        vocabulary,
        width,
        layers,
        ..
    } = sizes;
    let (query_width, key_width) = (heads.queries * heads.size, heads.keys * heads.size);
    let block = |index| {
        let norm = |name| loader.rms_norm(&format!("layers.{index}.{name}"), width, epsilon);
        let attention = |name, outputs, inputs| {
            loader.linear(
                &format!("layers.{index}.self_attn.{name}"),
                outputs,
                inputs,
                config.attention_bias,
            )
        };
        let mlp = |name, outputs, inputs| {
            loader.linear(
                &format!("layers.{index}.mlp.{name}"),
                outputs,
                inputs,
                config.mlp_bias,
            )
        };
        Ok(Block {
            input_layernorm: norm("input_layernorm")?,
            q_proj: attention("q_proj", query_width, width)?,
            k_proj: attention("k_proj", key_width, width)?,
            v_proj: attention("v_proj", key_width, width)?,
            o_proj: attention("o_proj", width, query_width)?,
            post_attention_layernorm: norm("post_attention_layernorm")?,
            gate_proj: mlp("gate_proj", inner_width, width)?,
            up_proj: mlp("up_proj", inner_width, width)?,
            down_proj: mlp("down_proj", width, inner_width)?,
        })
    };
    let frequency = |pair| {
        1.0 / config
            .rope_theta
            .powf((2 * pair) as f32 / heads.size as f32)
    };
    let body = Llama {
        embed_tokens: loader.matrix("embed_tokens", vocabulary, width)?,
        blocks: loader.blocks("layers", layers, block)?,
        frequencies: (0..heads.size / 2).map(frequency).collect(),
        heads,
        activation,
    };
    Ok(Decoder {
        body: Body::Llama(body),
        sizes,
        final_norm: loader.rms_norm("norm", width, epsilon)?,
        head: loader.matrix(
            if config.tied_head {
                "embed_tokens"
            } else {
                "lm_head"
            },
            vocabulary,
            width,
        )?,
    })
}

impl<B: Backend> Llama<B> {
    pub fn forward(
        &self,
        backend: &B,
        pass: &Pass,
        attention: &mut B::Attention<'_>,
    ) -> Result<B::Tensor> {
        let angles = |&position: &u32| {
            self.frequencies
                .iter()
                .map(move |frequency| position as f32 * frequency)
        };
        let (sin, cos): (Vec<_>, Vec<_>) = pass
            .positions
            .iter()
            .flat_map(angles)
            .map(f32::sin_cos)
            .unzip();
        let mut sin = backend.tensor(&sin, self.frequencies.len())?;
        let mut cos = backend.tensor(&cos, self.frequencies.len())?;

        let mut x = backend.embed(&self.embed_tokens, &pass.tokens)?;
        for (layer, block) in self.blocks[..pass.layers].iter().enumerate() {
            let narrow = |tensor| narrowed(backend, pass, layer, tensor);
            let normed = block.input_layernorm.apply(backend, &x)?;
            let keys = backend.rotate(block.k_proj.apply(backend, &normed)?, &cos, &sin)?;
            let values = block.v_proj.apply(backend, &normed)?;
            (cos, sin) = (narrow(cos)?, narrow(sin)?);
            let queries =
                backend.rotate(block.q_proj.apply(backend, &narrow(normed)?)?, &cos, &sin)?;
            let attended =
                backend.attend(attention, layer, self.heads, [&queries, &keys, &values])?;
            x = backend.add(narrow(x)?, &block.o_proj.apply(backend, &attended)?)?;

            let normed = block.post_attention_layernorm.apply(backend, &x)?;
            let up = block.up_proj.apply(backend, &normed)?;
            let inner = backend.activate(
                block.gate_proj.apply(backend, &normed)?,
                self.activation,
                Some(&up),
            )?;
            x = backend.add(x, &block.down_proj.apply(backend, &inner)?)?;
        }
        Ok(x)
    }
}
