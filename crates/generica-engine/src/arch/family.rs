//! How each relative of Llama differs from it, read from its settings as `transformers` reads them.

use serde_json::{Value, json};

use super::Sizes;
use super::feed_forward::{Experts, FeedForwardConfig};
use super::rotary::Rotary;
use crate::Result;
use crate::backend::{Activation, Heads};
use crate::config::Config;
use Family::*;

/// Far above any real model.
const MOST_LAYERS: usize = 4096;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Family {
    Gemma2,
    Gemma3,
    Llama,
    Mistral,
    Mixtral,
    Olmo2,
    Phi3,
    Qwen2,
    Qwen3,
    Qwen3Moe,
    SmolLm3,
}

/// Each `model_type`, and its family.
pub(super) const FAMILIES: [(&str, Family); 12] = [
    ("gemma2", Gemma2),
    ("gemma3", Gemma3),
    ("gemma3_text", Gemma3),
    ("llama", Llama),
    ("mistral", Mistral),
    ("mixtral", Mixtral),
    ("olmo2", Olmo2),
    ("phi3", Phi3),
    ("qwen2", Qwen2),
    ("qwen3", Qwen3),
    ("qwen3_moe", Qwen3Moe),
    ("smollm3", SmolLm3),
];

/// The names of the norms on the input and on the output of one half of a block.
#[derive(Clone, Copy)]
pub(super) struct NormNames {
    pub input: Option<&'static str>,
    pub output: Option<&'static str>,
}

/// What one norm of queries or keys covers.
#[derive(Clone, Copy)]
pub(super) enum NormSpan {
    Head,
    AllHeads,
}

pub(super) struct LayerConfig {
    pub heads: Heads,
    /// One of the model's `rotaries`; `None` in a layer that ignores positions.
    pub rotary: Option<usize>,
    pub feed_forward: FeedForwardConfig,
}

pub(crate) struct LlamaConfig {
    pub(super) sizes: Sizes,
    pub(super) layers: Vec<LayerConfig>,
    pub(super) rotaries: Vec<Rotary>,
    pub(super) epsilon: f32,
    /// Those of attention, then those of the feed-forward layer.
    pub(super) norms: [NormNames; 2],
    /// Whether norms multiply by 1 more than their weights.
    pub(super) offset_norms: bool,
    pub(super) query_and_key_norms: Option<NormSpan>,
    /// Whether one matrix gives queries, keys and values.
    pub(super) fused_attention: bool,
    pub(super) input_bias: bool,
    pub(super) output_bias: bool,
    pub(super) embedding_scale: Option<f32>,
    pub(super) logit_cap: Option<f32>,
    pub(super) tied_head: bool,
}

impl LlamaConfig {
    pub(super) fn new(config: &Config, family: Family) -> Result<Self> {
        let config = &config.with_defaults(family.defaults());
        if config.flag_or("use_bidirectional_attention", false)? {
            return Err(config.unsupported("its attention is not causal"));
        }
        let mut sizes = Sizes::new(config)?;
        if sizes.layers > MOST_LAYERS {
            return Err(config.bad(format!("it claims {} layers", sizes.layers)));
        }
        let heads = family.heads(config, sizes.width)?;
        let rotaries = match family {
            Gemma3 => Rotary::global_and_local(config, heads.size)?.into(),
            _ => vec![Rotary::new(config, heads.size)?],
        };
        for rotary in &rotaries {
            sizes.window = sizes.window.min(rotary.reach);
        }
        let rotates = family.rotating_layers(config, sizes.layers)?;
        let windows = family.sliding_windows(config, &rotates)?;
        let layer = |index: usize| {
            let is_local = family == Gemma3 && windows[index].is_some();
            Ok(LayerConfig {
                heads: Heads {
                    sliding_window: windows[index],
                    ..heads
                },
                rotary: rotates[index].then_some(is_local.into()),
                feed_forward: family.feed_forward(config, index)?,
            })
        };
        let is_gemma = matches!(family, Gemma2 | Gemma3);
        let biased = !matches!(family, Mistral | Mixtral | Phi3 | Qwen2)
            && config.flag_or("attention_bias", false)?;
        Ok(Self {
            sizes,
            layers: (0..sizes.layers).map(layer).collect::<Result<_>>()?,
            rotaries,
            epsilon: config.number_or("rms_norm_eps", 1e-6)?,
            norms: family.norms(),
            offset_norms: is_gemma,
            query_and_key_norms: match family {
                Gemma3 | Qwen3 | Qwen3Moe => Some(NormSpan::Head),
                Olmo2 => Some(NormSpan::AllHeads),
                _ => None,
            },
            fused_attention: family == Phi3,
            input_bias: biased || family == Qwen2,
            output_bias: biased,
            embedding_scale: is_gemma.then(|| (sizes.width as f32).sqrt()),
            logit_cap: (config.positive_if_any("final_logit_softcapping")?).filter(|_| is_gemma),
            tied_head: config.flag_or("tie_word_embeddings", false)?,
        })
    }
}

impl Family {
    /// What `transformers` takes for absent keys, where that differs from Llama.
    fn defaults(self) -> Value {
        match self {
            Gemma2 => json!({
                "head_dim": 256, "query_pre_attn_scalar": 256, "tie_word_embeddings": true,
                "sliding_window": 4096, "sliding_window_pattern": 2,
                "attn_logit_softcapping": 50, "final_logit_softcapping": 30,
            }),
            // Beside a vision tower, even sizes are left out where they are the default.
            Gemma3 => json!({
                "head_dim": 256, "query_pre_attn_scalar": 256, "tie_word_embeddings": true,
                "sliding_window": 4096, "sliding_window_pattern": 6,
                "rope_theta": 1e6, "rope_local_base_freq": 1e4,
                "vocab_size": 262_208, "max_position_embeddings": 131_072,
                "hidden_size": 2304, "intermediate_size": 9216, "num_hidden_layers": 26,
                "num_attention_heads": 8, "num_key_value_heads": 4,
            }),
            Llama => json!({}),
            Mistral => json!({"sliding_window": 4096}),
            Mixtral => json!({
                "rms_norm_eps": 1e-5, "rope_theta": 1e6,
                "num_local_experts": 8, "num_experts_per_tok": 2,
            }),
            Olmo2 => json!({"rms_norm_eps": 1e-5}),
            Phi3 => json!({"rms_norm_eps": 1e-5, "original_max_position_embeddings": 4096}),
            Qwen2 => json!({"sliding_window": 4096, "max_window_layers": 28}),
            Qwen3 => json!({"sliding_window": 4096, "max_window_layers": 28, "head_dim": 128}),
            Qwen3Moe => json!({
                "sliding_window": 4096, "moe_intermediate_size": 768,
                "num_experts": 128, "num_experts_per_tok": 8,
            }),
            SmolLm3 => json!({"rope_theta": 2e6, "tie_word_embeddings": true}),
        }
    }

    fn heads(self, config: &Config, width: usize) -> Result<Heads> {
        let queries = config.size("num_attention_heads")?;
        let keys = config.size_or("num_key_value_heads", queries)?;
        config.quotient(queries, keys, "key heads")?;
        let size = config.size_or("head_dim", (width / queries).max(1))?;
        let mut heads = Heads::new(queries, keys, size);
        if matches!(self, Gemma2 | Gemma3) {
            heads.scale = 1.0 / config.positive("query_pre_attn_scalar")?.sqrt();
        }
        if self == Gemma2 {
            heads.cap = config.positive_if_any("attn_logit_softcapping")?;
        }
        Ok(heads)
    }

    fn norms(self) -> [NormNames; 2] {
        let first = Some("input_layernorm");
        let second = Some("post_attention_layernorm");
        let third = Some("pre_feedforward_layernorm");
        let fourth = Some("post_feedforward_layernorm");
        let names = match self {
            Gemma2 | Gemma3 => [(first, second), (third, fourth)],
            Olmo2 => [(None, second), (None, fourth)],
            _ => [(first, None), (second, None)],
        };
        names.map(|(input, output)| NormNames { input, output })
    }

    /// For each layer, whether it rotates queries and keys.
    fn rotating_layers(self, config: &Config, layers: usize) -> Result<Vec<bool>> {
        if self != SmolLm3 {
            return Ok(vec![true; layers]);
        }
        // Despite its name, the list has a 1 for a layer that rotates.
        let flag = |entry: &Value| entry.as_bool().or(entry.as_u64().map(|number| number > 0));
        let interval = config.size_or("no_rope_layer_interval", 4)?;
        Ok(config
            .list_if_any("no_rope_layers", layers, flag)?
            .unwrap_or_else(|| (1..=layers).map(|number| number % interval > 0).collect()))
    }

    /// The window of each layer, given whether each `rotates`.
    fn sliding_windows(self, config: &Config, rotates: &[bool]) -> Result<Vec<Option<usize>>> {
        let has_window = match self {
            Llama | Olmo2 => false,
            Gemma2 | Gemma3 | Mistral | Mixtral | Phi3 => true,
            Qwen2 | Qwen3 | Qwen3Moe | SmolLm3 => config.flag_or("use_sliding_window", false)?,
        };
        if !has_window {
            return Ok(vec![None; rotates.len()]);
        }
        let window = config.size_if_any("sliding_window")?;
        let listed = config.list_if_any("layer_types", rotates.len(), |kind| {
            match kind.as_str()? {
                "full_attention" => Some(false),
                "sliding_attention" => Some(true),
                _ => None,
            }
        })?;
        let window_of = |index: usize| {
            let slides = match (&listed, self) {
                (Some(listed), _) => listed[index],
                (None, Gemma2 | Gemma3) => {
                    !(index + 1).is_multiple_of(config.size("sliding_window_pattern")?)
                }
                (None, Qwen2 | Qwen3) => {
                    index as f32 >= config.number_or("max_window_layers", 0.0)?
                }
                (None, SmolLm3) => !rotates[index],
                (None, _) => true,
            };
            Ok(window.filter(|_| slides))
        };
        (0..rotates.len()).map(window_of).collect()
    }

    fn feed_forward(self, config: &Config, layer: usize) -> Result<FeedForwardConfig> {
        let has_experts = match self {
            Mixtral => true,
            Qwen3Moe => {
                let dense = config.list_if_any("mlp_only_layers", 0, Value::as_u64)?;
                !dense.unwrap_or_default().contains(&(layer as u64))
                    && (layer + 1).is_multiple_of(config.size_or("decoder_sparse_step", 1)?)
            }
            _ => false,
        };
        let experts = || {
            let count = config.size_if_any("num_local_experts")?;
            Ok::<_, crate::EngineError>(Experts {
                count: count.map_or_else(|| config.size("num_experts"), Ok)?,
                per_token: config.size("num_experts_per_tok")?,
                renormalised: self == Mixtral || config.flag_or("norm_topk_prob", false)?,
            })
        };
        Ok(FeedForwardConfig {
            inner_width: config.size(match self {
                Qwen3Moe if has_experts => "moe_intermediate_size",
                _ => "intermediate_size",
            })?,
            activation: match self {
                Gemma2 | Gemma3 => config.activation_or("hidden_activation", Activation::TanhGelu),
                _ => config.activation_or("hidden_act", Activation::Silu),
            }?,
            biased: config.flag_or("mlp_bias", false)?,
            fused: self == Phi3,
            experts: has_experts.then(experts).transpose()?,
        })
    }
}
