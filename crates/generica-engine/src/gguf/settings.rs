//! GGUF's metadata as the `config.json` that it was converted from.

use serde_json::{Map, Value, json};

use super::Gguf;
use crate::Result;
use crate::checkpoint::Checkpoint;
use crate::config::Config;

/// What each rotary frequency is divided by; this is how GGUF keeps Llama 3's scaling.
pub(super) const ROTARY_DIVISORS: &str = "rope_freqs.weight";

impl Gguf {
    pub fn config(&self, model: &str) -> Result<Config> {
        let own = |name| Ok::<_, crate::EngineError>(self.metadata.get(&self.key(name)?));
        let has = |tensor: &str| self.tensors.contains_key(tensor);
        let has_experts = own("expert_count")?.is_some_and(|count| count != 0);
        let (model_type, epsilon) = match self.architecture()? {
            "llama" if has_experts => ("mixtral", "attention.layer_norm_rms_epsilon"),
            same @ ("llama" | "qwen2" | "qwen3") => (same, "attention.layer_norm_rms_epsilon"),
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

        let heads = self.size("attention.head_count")?;
        let epsilon =
            own(epsilon)?.ok_or_else(|| self.metadata.bad(format!("it has no {epsilon}")))?;
        set(
            &["hidden_size", "n_embd"],
            self.size("embedding_length")?.into(),
        );
        set(
            &["num_hidden_layers", "n_layer"],
            self.size("block_count")?.into(),
        );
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
        set(
            &["use_parallel_residual"],
            json!(own("use_parallel_residual")?),
        );
        if has_experts {
            set(&["num_local_experts"], self.size("expert_count")?.into());
            set(
                &["num_experts_per_tok"],
                self.size("expert_used_count")?.into(),
            );
        }
        set(&["rope_parameters"], self.rotary()?);
        Ok(Config::new(model, &self.path, values))
    }

    fn rotary(&self) -> Result<Value> {
        let number = |name, default| self.metadata.number_or(&self.key(name)?, default);
        let head_size = self.head_size()?;
        let turning = self.size_or("rope.dimension_count", head_size)?;
        let divisors = self.tensors.get(ROTARY_DIVISORS).map(|entry| {
            let alone = Checkpoint {
                path: self.path.clone(),
                entries: [(ROTARY_DIVISORS.into(), entry.clone())].into(),
                is_regular: true,
            };
            alone
                .tensor(ROTARY_DIVISORS, &[(turning / 2).max(1)])
                .map(|stored| stored.to_f32())
        });
        let factor = number("rope.scaling.factor", number("rope.scale_linear", 0.0)?)?;
        let kind = match self
            .text(&self.key("rope.scaling.type")?)
            .unwrap_or("linear")
        {
            "none" => "default",
            "linear" if factor == 0.0 => "default",
            other => other,
        };
        Ok(json!({
            "rope_type": kind,
            "factor": factor,
            "rope_theta": number("rope.freq_base", 1e4)?,
            // The half keeps the count from being rounded down again.
            "partial_rotary_factor": (turning as f64 + 0.5) / head_size as f64,
            "divisors": divisors.transpose()?,
        }))
    }
}
