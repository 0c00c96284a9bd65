"""Make a tiny random model of each architecture with `transformers`, and record what it predicts.

Usage: python scripts/architecture_reference.py crates/generica-engine/tests/reference/architectures
"""

import json
import sys
from pathlib import Path
from typing import Any

import torch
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
}


def main() -> None:
    for name, (model_type, settings) in MODELS.items():
        torch.manual_seed(0)
        model = AutoModelForCausalLM.from_config(
            AutoConfig.for_model(model_type, **{**SIZES, **settings})
        )
        # The usual initialisation leaves biases at 0 and norms at 1, which would hide mistakes.
        for parameter in model.parameters():
            parameter.data.uniform_(-0.6, 0.6)
        folder = Path(sys.argv[1]) / name
        model.to(torch.bfloat16).save_pretrained(folder)
        (folder / "generation_config.json").unlink()

        saved = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
        tokens = torch.randint(48, (3, 24))
        tokens[1, :9] = tokens[0, :9]
        with torch.no_grad():
            predictions = saved(tokens).logits.log_softmax(-1)
        scores = predictions[:, :-1].gather(-1, tokens[:, 1:, None])[..., 0]
        rounded = [[round(score, 5) for score in row] for row in scores.tolist()]
        expected = {"tokens": tokens.tolist(), "log_probabilities": rounded}
        (folder / "expected.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    main()
