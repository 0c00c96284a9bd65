//! GGUF's metadata as the `config.json` that it was converted from.

use serde_json::{Map, Value, json};

use super::Gguf;
use crate::Result;
use crate::checkpoint::Checkpoint;
use crate::config::Config;

/// What each rotary frequency is divided by; this is how GGUF keeps Llama 3's scaling.
const DIVISORS: &str = "rope_freqs.weight";
/// The same for LongRoPE, within the window that the model was first trained on.
const SHORT_DIVISORS: &str = "rope_factors_short.weight";
/// Settings that are stored as tensors.
pub(super) const ROTARY_TENSORS: [&str; 3] = [DIVISORS, SHORT_DIVISORS, "rope_factors_long.weight"];

/// Keys that are passed on if they are there, and their usual names.
const OPTIONAL: [(&str, &str); 10] = [
    ("use_parallel_residual", "use_parallel_residual"),
    ("expert_count", "num_local_experts"),
    ("expert_used_count", "num_experts_per_tok"),
    ("expert_feed_forward_length", "moe_intermediate_size"),
    ("attn_logit_softcapping", "attn_logit_softcapping"),
    ("final_logit_softcapping", "final_logit_softcapping"),
    ("attention.sliding_window_pattern", "sliding_window_pattern"),
    ("attention.rope_pattern", "no_rope_layers"),
    ("rope.freq_base_swa", "rope_local_base_freq"),
    (
        "rope.scaling.original_context_length",
        "original_max_position_embeddings",
    ),
];

impl Gguf {
    /// The value of a key that belongs to the architecture. A 0 says that there is no such thing.
    fn own(&self, name: &str) -> Result<Option<&Value>> {
        let value = self.metadata.get(&self.key(name)?);
        Ok(value.filter(|value| value.as_f64() != Some(0.0)))
    }

    pub fn config(&self, model: &str) -> Result<Config> {
        const RMS: &str = "attention.layer_norm_rms_epsilon";
        let has = |tensor: &str| self.tensors.contains_key(tensor);
        let sliding_window = self.own("attention.sliding_window")?;
        let (model_type, epsilon) = match self.architecture()? {
            "llama" if self.own("expert_count")?.is_some() => ("mixtral", RMS),
            "olmo2" if sliding_window.is_some() => ("olmo3", RMS),
            "qwen3moe" => ("qwen3_moe", RMS),
            same @ ("gemma2" | "gemma3" | "llama" | "olmo2" | "phi3" | "qwen2" | "qwen3"
            | "smollm3") => (same, RMS),
            "gpt2" => ("gpt2", "attention.layer_norm_epsilon"),
            "gptneox" => ("gpt_neox", "attention.layer_norm_epsilon"),
            // Its tokenizer may still serve a remote model; running it is refused by this name.
            other => (other, ""),
        };
        let mut values = Map::new();
        let mut set = |keys: &[&str], value: Value| {
            values.extend(keys.iter().map(|&key| (key.into(), value.clone())))
        };
        set(&["model_type"], model_type.into());
        set(&["vocab_size"], self.list("tokens")?.len().into());
        set(
            &["max_position_embeddings", "n_positions"],
            self.size("context_length")?.into(),
        );
        for key in ["bos_token_id", "eos_token_id"] {
            set(
                &[key],
                json!(self.metadata.get(&format!("tokenizer.ggml.{key}"))),
            );
        }
        if epsilon.is_empty() {
            return Ok(Config::new(model, &self.path, values));
        }

        let width = self.size("embedding_length")?;
        let layers = self.size("block_count")?;
        let heads = self.size("attention.head_count")?;
        let epsilon = (self.metadata.get(&self.key(epsilon)?))
            .ok_or_else(|| self.metadata.bad(format!("it has no {epsilon}")))?;
        set(&["hidden_size", "n_embd"], width.into());
        set(&["num_hidden_layers", "n_layer"], layers.into());
        set(
            &["intermediate_size", "n_inner"],
            self.size("feed_forward_length")?.into(),
        );
        set(&["num_attention_heads", "n_head"], heads.into());
        set(
            &["num_key_value_heads"],
            self.size_or("attention.head_count_kv", heads)?.into(),
        );
        set(&["head_dim"], self.head_size()?.into());
        set(
            &["rms_norm_eps", "layer_norm_eps", "layer_norm_epsilon"],
            epsilon.clone(),
        );
        set(&["tie_word_embeddings"], (!has("output.weight")).into());
        set(
            &["attention_bias"],
            (has("blk.0.attn_q.bias") || has("blk.0.attn_qkv.bias")).into(),
        );
        set(&["mlp_bias"], has("blk.0.ffn_up.bias").into());
        set(&["sliding_window"], json!(sliding_window));
        let is_causal = (self.metadata).flag_or(&self.key("attention.causal")?, true)?;
        set(&["use_bidirectional_attention"], (!is_causal).into());
        set(&["rope_scaling"], self.rotary()?);
        for (own, usual) in OPTIONAL {
            if let Some(value) = self.own(own)? {
                set(&[usual], value.clone());
            }
        }

        // GGUF records neither of these, so they are as llama.cpp takes them. It knows Gemma's 27B
        // models, whose queries are scaled otherwise, by their depth.
        let scalar = match (model_type, layers) {
            ("gemma2", 46) | ("gemma3", 62) => width / heads,
            _ => self.head_size()?,
        };
        set(&["query_pre_attn_scalar"], scalar.into());
        set(&["norm_topk_prob"], true.into());
        Ok(Config::new(model, &self.path, values))
    }

    fn rotary(&self) -> Result<Value> {
        let number = |name, default| self.metadata.number_or(&self.key(name)?, default);
        let head_size = self.head_size()?;
        let turning = self.size_or("rope.dimension_count", head_size)?;
        let divisors = |name: &str| {
            let Some(entry) = self.tensors.get(name) else {
                return Ok(None);
            };
            let alone = Checkpoint {
                path: self.path.clone(),
                entries: [(name.into(), entry.clone())].into(),
                is_regular: true,
            };
            let stored = alone.tensor(name, &[(turning / 2).max(1)]);
            stored.map(|stored| Some(stored.to_f32()))
        };
        let factor = number("rope.scaling.factor", number("rope.scale_linear", 0.0)?)?;
        let kind = match self
            .text(&self.key("rope.scaling.type")?)
            .unwrap_or("linear")
        {
            _ if self.tensors.contains_key(SHORT_DIVISORS) => "longrope",
            "none" => "default",
            "linear" if factor == 0.0 => "default",
            other => other,
        };
        Ok(json!({
            "rope_type": kind,
            "factor": (factor != 0.0).then_some(factor),
            "rope_theta": number("rope.freq_base", 1e4)?,
            // The half keeps the count from being rounded down again.
            "partial_rotary_factor": (turning as f64 + 0.5) / head_size as f64,
            "divisors": divisors(DIVISORS)?,
            "short_factor": divisors(SHORT_DIVISORS)?,
            "attention_factor": self.own("rope.scaling.attn_factor")?,
            "beta_fast": self.own("rope.scaling.yarn_beta_fast")?,
            "beta_slow": self.own("rope.scaling.yarn_beta_slow")?,
            "truncate": self.own("rope.scaling.yarn_truncate")?,
        }))
    }
}
