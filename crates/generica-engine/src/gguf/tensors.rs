//! GGUF's tensors under the names, and in the order of rows, that `transformers` uses.

use std::collections::HashMap;

use super::Gguf;
use super::settings::ROTARY_TENSORS;
use crate::Result;
use crate::checkpoint::{Checkpoint, Entry};

/// GGUF's name for each layer, and the usual one. `#` stands for the number of a block.
type Names = &'static [(&'static str, &'static str)];

const GPT2: Names = &[
    ("token_embd", "wte"),
    ("position_embd", "wpe"),
    ("output_norm", "ln_f"),
    ("output", "lm_head"),
    ("blk.#.attn_norm", "h.#.ln_1"),
    ("blk.#.attn_qkv", "h.#.attn.c_attn"),
    ("blk.#.attn_output", "h.#.attn.c_proj"),
    ("blk.#.ffn_norm", "h.#.ln_2"),
    ("blk.#.ffn_up", "h.#.mlp.c_fc"),
    ("blk.#.ffn_down", "h.#.mlp.c_proj"),
];
const NEOX: Names = &[
    ("token_embd", "embed_in"),
    ("output_norm", "final_layer_norm"),
    ("output", "lm_head"),
    ("blk.#.attn_norm", "layers.#.input_layernorm"),
    ("blk.#.attn_qkv", "layers.#.attention.query_key_value"),
    ("blk.#.attn_output", "layers.#.attention.dense"),
    ("blk.#.ffn_norm", "layers.#.post_attention_layernorm"),
    ("blk.#.ffn_up", "layers.#.mlp.dense_h_to_4h"),
    ("blk.#.ffn_down", "layers.#.mlp.dense_4h_to_h"),
];
const LLAMA: Names = &[
    ("token_embd", "embed_tokens"),
    ("output_norm", "norm"),
    ("output", "lm_head"),
    ("blk.#.attn_norm", "layers.#.input_layernorm"),
    ("blk.#.attn_q", "layers.#.self_attn.q_proj"),
    ("blk.#.attn_k", "layers.#.self_attn.k_proj"),
    ("blk.#.attn_v", "layers.#.self_attn.v_proj"),
    ("blk.#.attn_q_norm", "layers.#.self_attn.q_norm"),
    ("blk.#.attn_k_norm", "layers.#.self_attn.k_norm"),
    ("blk.#.attn_output", "layers.#.self_attn.o_proj"),
    ("blk.#.ffn_norm", "layers.#.post_attention_layernorm"),
    ("blk.#.ffn_gate", "layers.#.mlp.gate_proj"),
    ("blk.#.ffn_up", "layers.#.mlp.up_proj"),
    ("blk.#.ffn_down", "layers.#.mlp.down_proj"),
    ("blk.#.ffn_gate_inp", "layers.#.mlp.gate"),
    // Files from before April 2024 have a tensor for each expert; later ones stack them.
    ("blk.#.ffn_gate.#", "layers.#.mlp.experts.#.gate_proj"),
    ("blk.#.ffn_down.#", "layers.#.mlp.experts.#.down_proj"),
    ("blk.#.ffn_up.#", "layers.#.mlp.experts.#.up_proj"),
];
/// For blocks that have norms on their outputs. Like [`FUSED`], these names come before [`LLAMA`]'s.
const OUTPUT_NORMS: Names = &[
    (
        "blk.#.post_attention_norm",
        "layers.#.post_attention_layernorm",
    ),
    ("blk.#.ffn_norm", "layers.#.pre_feedforward_layernorm"),
    ("blk.#.post_ffw_norm", "layers.#.post_feedforward_layernorm"),
];
const FUSED: Names = &[
    ("blk.#.attn_qkv", "layers.#.self_attn.qkv_proj"),
    ("blk.#.ffn_up", "layers.#.mlp.gate_up_proj"),
];

impl Gguf {
    pub fn checkpoint(&self) -> Result<Checkpoint> {
        let architecture = self.architecture()?;
        let names = match architecture {
            "gpt2" => GPT2.to_vec(),
            "gptneox" => NEOX.to_vec(),
            "gemma2" | "gemma3" | "olmo2" => [OUTPUT_NORMS, LLAMA].concat(),
            "phi3" => [FUSED, LLAMA].concat(),
            _ => LLAMA.to_vec(),
        };
        let mut entries = HashMap::new();
        for (name, entry) in self
            .tensors
            .iter()
            .filter(|(name, _)| !ROTARY_TENSORS.contains(&name.as_str()))
        {
            for (part, mut entry) in unstacked(name, entry) {
                // llama.cpp rotates neighbouring features in these architectures, so its converter interleaves them.
                if matches!(architecture, "llama" | "smollm3")
                    && [".attn_q.", ".attn_k."]
                        .iter()
                        .any(|layer| name.contains(layer))
                {
                    entry.interleaved =
                        Some(self.head_size()?).filter(|size| size.is_multiple_of(2));
                }
                let usual = renamed(&part, &names).ok_or_else(|| {
                    self.metadata.unsupported(format!(
                        "it has a tensor {name:?}, which its architecture does not use"
                    ))
                })?;
                entries.insert(usual, entry);
            }
        }
        Ok(Checkpoint {
            path: self.path.clone(),
            entries,
            is_regular: true,
        })
    }
}

/// Each expert of a stack of them, or else the tensor itself.
fn unstacked(name: &str, entry: &Entry) -> Vec<(String, Entry)> {
    const MOST_EXPERTS: usize = 1024;
    match (
        name.strip_suffix("_exps.weight"),
        &entry.shape[..],
        &entry.element,
    ) {
        (Some(layer), &[experts @ ..=MOST_EXPERTS, rows, columns], Ok(element)) => (0..experts)
            .map(|expert| {
                let offset = entry.offset + expert * rows * element.bytes(columns);
                (
                    format!("{layer}.{expert}.weight"),
                    Entry {
                        offset,
                        shape: vec![rows, columns],
                        ..entry.clone()
                    },
                )
            })
            .collect(),
        _ => vec![(name.into(), entry.clone())],
    }
}

fn renamed(name: &str, names: &[(&str, &str)]) -> Option<String> {
    let (layer, kind) = name
        .rsplit_once('.')
        .filter(|(_, kind)| matches!(*kind, "weight" | "bias"))?;
    let is_number = |part: &&str| part.parse::<u32>().is_ok();
    let pattern: Vec<_> = layer
        .split('.')
        .map(|part| if is_number(&part) { "#" } else { part })
        .collect();
    let (_, usual) = names
        .iter()
        .find(|(own, _)| own.split('.').eq(pattern.iter().copied()))?;
    let numbers = layer.split('.').filter(is_number);
    let usual = numbers.fold(usual.to_string(), |usual, number| {
        usual.replacen('#', number, 1)
    });
    Some(format!("{usual}.{kind}"))
}
