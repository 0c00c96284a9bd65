"""Make a tiny random model of each architecture with `transformers`, and record what it predicts,
as it was saved and with edited files.

Usage: python scripts/architecture_reference.py crates/generica-engine/tests/reference
Models that are there already are kept.
"""

import json
import sys
import tempfile
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from transformers import AutoConfig, AutoModelForCausalLM

SIZES = {
    "vocab_size": 48,
    "hidden_size": 24,
    "intermediate_size": 20,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "max_position_embeddings": 64,
    "bos_token_id": 0,
    "eos_token_id": 2,
}
GROUPED = {"num_key_value_heads": 2}
LLAMA3_ROPE = {
    "rope_type": "llama3",
    "rope_theta": 100.0,
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 32,
}
LINEAR_ROPE = {"rope_type": "linear", "rope_theta": 50.0, "factor": 2.0}
YARN = {"rope_type": "yarn", "factor": 4.0, "original_max_position_embeddings": 16}
LONG_FACTORS = {"short_factor": [1.0, 1.5, 3.0], "long_factor": [2.0, 4.0, 9.0]}
GEMMA = {**GROUPED, "head_dim": 8, "query_pre_attn_scalar": 8, "sliding_window": 5}
GEMMA3_ROPE = {
    "full_attention": LINEAR_ROPE,
    "sliding_attention": {"rope_type": "default", "rope_theta": 10.0},
}
EXPERTS = {**GROUPED, "num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 12}
VISION = {"hidden_size": 4, "intermediate_size": 4, "num_hidden_layers": 1}

# Each model's type, and the settings that set it apart.
MODELS: dict[str, tuple[str, dict[str, Any]]] = {
    "gpt2": ("gpt2", {"n_ctx": 64}),
    "llama3": ("llama", {**GROUPED, "head_dim": 12, "rope_parameters": LLAMA3_ROPE}),
    "llama-biased": (
        "llama",
        {"attention_bias": True, "mlp_bias": True, "rope_parameters": LINEAR_ROPE},
    ),
    "mistral": ("mistral", {**GROUPED, "sliding_window": 5}),
    "mixtral": ("mixtral", {**GROUPED, "num_local_experts": 4}),
    "qwen2": ("qwen2", {**GROUPED, "tie_word_embeddings": True}),
    "qwen3": ("qwen3", {**GROUPED, "head_dim": 10}),
    "neox": ("gpt_neox", {"num_attention_heads": 3, "rotary_pct": 0.5}),
    "neox-sequential": ("gpt_neox", {"num_attention_heads": 3, "use_parallel_residual": False}),
    "smollm3": ("smollm3", {**GROUPED, "num_hidden_layers": 5, "pad_token_id": 1}),
    "gemma2": (
        "gemma2",
        {**GEMMA, "attn_logit_softcapping": 1.5, "final_logit_softcapping": 4.0},
    ),
    "gemma3": ("gemma3_text", {**GEMMA, "num_hidden_layers": 7, "rope_parameters": GEMMA3_ROPE}),
    "gemma3-vision": ("gemma3", GEMMA),
    "phi3": ("phi3", {**GROUPED, "sliding_window": 5, "pad_token_id": 1}),
    "phi4": (
        "phi3",
        {
            "num_attention_heads": 3,
            "num_key_value_heads": 1,
            "pad_token_id": 1,
            "tie_word_embeddings": True,
            "partial_rotary_factor": 0.75,
            "original_max_position_embeddings": 32,
            "rope_parameters": {"rope_type": "longrope", **LONG_FACTORS},
        },
    ),
    "olmo2": ("olmo2", GROUPED),
    "qwen3-moe": ("qwen3_moe", {**EXPERTS, "norm_topk_prob": True, "rope_parameters": YARN}),
    "qwen3-moe-mixed": (
        "qwen3_moe",
        {**EXPERTS, "num_hidden_layers": 4, "decoder_sparse_step": 2, "mlp_only_layers": [3]},
    ),
}

OLD_GEMMA3 = {"rope_scaling": {"rope_type": "linear", "factor": 8.0}, "sliding_window_pattern": 3}
SPARSE_GEMMA3 = {
    **{key: SIZES[key] for key in SIZES if key != "max_position_embeddings"},
    **GEMMA,
    **OLD_GEMMA3,
    "sliding_window_pattern": 2,
}
BLENDED = {"rope_theta": 20.0, "beta_fast": 2.0, "beta_slow": 0.5, "truncate": False}

# Files as other programs and versions write them. Each edit may `set` and `unset` keys of
# config.json, and `rename` the start of tensors' names.
EDITS: list[dict[str, Any]] = [
    {"model": "llama3", "set": {"tie_word_embeddings": True}},
    {"model": "neox", "set": {"tie_word_embeddings": True}},
    {"model": "qwen2", "rename": ["model.embed_tokens", "lm_head"]},
    {"model": "gpt2", "rename": ["transformer.wte", "lm_head"]},
    {"model": "llama3", "set": {"rope_scaling": {"type": "linear", "factor": 4.0}}},
    {"model": "llama3", "set": {"rope_scaling": {}}},
    {"model": "llama3", "set": {"rope_scaling": {"type": "dynamic", "factor": 4.0}}},
    {"model": "llama3", "set": {"rope_scaling": {"type": "yarn", "factor": 4.0}}},
    {"model": "llama3", "set": {"rope_parameters": {**YARN, **BLENDED}}},
    {"model": "llama3", "set": {"rope_parameters": {**YARN, "attention_factor": 0.8}}},
    {"model": "llama3", "set": {"rope_parameters": {**YARN, "mscale": 2, "mscale_all_dim": 0.5}}},
    {
        "model": "qwen2",
        "set": {"use_sliding_window": True, "sliding_window": 4, "max_window_layers": 1},
        "unset": ["layer_types"],
    },
    {"model": "qwen3-moe", "set": {"use_sliding_window": True, "sliding_window": 4}},
    {
        "model": "smollm3",
        "set": {"no_rope_layer_interval": 2, "use_sliding_window": True, "sliding_window": 4},
        "unset": ["no_rope_layers", "layer_types", "rope_parameters"],
    },
    {
        "model": "gemma2",
        "set": {"query_pre_attn_scalar": 3, "hidden_act": "gelu", "final_logit_softcapping": None},
        "unset": ["layer_types", "attn_logit_softcapping", "tie_word_embeddings"],
    },
    {"model": "gemma3", "set": OLD_GEMMA3, "unset": ["layer_types", "rope_parameters"]},
    {"model": "gemma3-vision", "set": {"text_config": SPARSE_GEMMA3}},
    {"model": "gemma3-vision", "rename": ["language_model.model.", "model.language_model."]},
    {
        "model": "phi4",
        "set": {"rope_scaling": {"type": "yarn", **LONG_FACTORS}, "partial_rotary_factor": 0.75},
        "unset": ["rope_parameters"],
    },
]


def log_probabilities(folder: Path, tokens: torch.Tensor) -> list[list[float]]:
    model = AutoModelForCausalLM.from_pretrained(
        folder, dtype=torch.float32, attn_implementation="eager"
    )
    with torch.no_grad():
        predictions = model(tokens).logits.log_softmax(-1)
    scores = predictions[:, :-1].gather(-1, tokens[:, 1:, None])[..., 0]
    return [[round(score, 5) for score in row] for row in scores.tolist()]


def make(folder: Path, model_type: str, settings: dict[str, Any]) -> None:
    settings = json.loads(json.dumps({**SIZES, **settings}))
    if model_type == "gemma3":
        vision = {**VISION, "num_attention_heads": 1, "image_size": 4, "patch_size": 2}
        settings = {"text_config": settings, "vision_config": vision, "mm_tokens_per_image": 4}
    torch.manual_seed(0)
    model = AutoModelForCausalLM.from_config(AutoConfig.for_model(model_type, **settings))
    # The usual initialisation leaves biases at 0 and norms at 1, which would hide mistakes.
    for parameter in model.parameters():
        parameter.data.uniform_(-0.6, 0.6)
    model.to(torch.bfloat16).save_pretrained(folder)
    (folder / "generation_config.json").unlink()

    tokens = torch.randint(48, (3, 24))
    tokens[1, :9] = tokens[0, :9]
    expected = {"tokens": tokens.tolist(), "log_probabilities": log_probabilities(folder, tokens)}
    (folder / "expected.json").write_text(json.dumps(expected) + "\n")


def edited(original: Path, edit: dict[str, Any]) -> dict[str, Any]:
    config = json.loads((original / "config.json").read_text()) | edit.get("set", {})
    for key in edit.get("unset", []):
        del config[key]
    old, new = edit.get("rename", ["", ""])
    tensors = load_file(original / "model.safetensors")
    assert any(name.startswith(old) for name in tensors)
    renamed = {
        new + name.removeprefix(old) if name.startswith(old) else name: tensor
        for name, tensor in tensors.items()
    }
    tokens = json.loads((original / "expected.json").read_text())["tokens"][:1]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "config.json").write_text(json.dumps(config))
        save_file(renamed, folder / "model.safetensors")
        scores = log_probabilities(folder, torch.tensor(tokens))
    return {**edit, "expected": {"tokens": tokens, "log_probabilities": scores}}


def main() -> None:
    models = Path(sys.argv[1]) / "architectures"
    for name, (model_type, settings) in MODELS.items():
        if not (models / name).exists():
            make(models / name, model_type, settings)
    rows = [json.dumps(edited(models / edit["model"], edit)) for edit in EDITS]
    (models.parent / "edits.jsonl").write_text("\n".join(rows) + "\n")


if __name__ == "__main__":
    main()
