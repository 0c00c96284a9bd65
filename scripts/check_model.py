"""Check that Generica scores a real model as `transformers` does in f32.

Usage: python scripts/check_model.py GENERICA MODEL [GGUF]
MODEL is a Hub id or folder with weights in bf16. GGUF is its conversion, to be checked too.
"""

import json
import subprocess
import sys
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

GENERICA, MODEL, *CONVERSIONS = sys.argv[1:]
SENTENCES = [
    "Mosquitoes carry malaria",
    "Spiders have 8 legs and don't have wings",
    "Piñatas hold sweets at birthday parties",
    "Glaciers carve U-shaped valleys over 10,000 years",
]
TOLERANCE = 0.001


def generica_rows(model: str) -> list[Any]:
    flags = ["--model", model, "--quantifiers", "gen", "--tokens", "--format", "jsonl"]
    command = [GENERICA, "quantify", *SENTENCES, *flags]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
    return [json.loads(row) for row in output.splitlines()]


def widen(layer: Any, *_: Any) -> None:
    layer.float()


def narrow(layer: Any, *_: Any) -> None:
    layer.bfloat16()


def reference_surprisals(rows: list[Any]) -> torch.Tensor:
    model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.bfloat16)
    for part in [model.model.embed_tokens, model.model.norm, model.lm_head]:
        part.float()
    # One layer at a time is in f32, which halves the memory.
    for layer in model.model.layers:
        layer.register_forward_pre_hook(widen)
        layer.register_forward_hook(narrow)
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    texts = [row["bos_token"] + row["scored_text"] for row in rows]
    batch = tokenizer(
        texts, add_special_tokens=False, padding=True, padding_side="right", return_tensors="pt"
    )
    with torch.no_grad():
        predictions = model(**batch).logits.log_softmax(-1)
    scores = predictions[:, :-1].gather(-1, batch.input_ids[:, 1:, None])[..., 0]
    return -scores[batch.attention_mask[:, 1:] == 1]


def main() -> None:
    found = {model: generica_rows(model) for model in [MODEL, *CONVERSIONS]}
    expected = reference_surprisals(found[MODEL])
    for model, rows in found.items():
        ours = torch.tensor([token["surprisal"] for row in rows for token in row["tokens"]["gen"]])
        largest = (ours - expected).abs().max()
        print(f"{model}: {len(ours)} tokens behind {rows[0]['bos_token']}, within {largest:.5f}")
        if not largest < TOLERANCE:
            sys.exit(f"{model} does not agree with transformers")


if __name__ == "__main__":
    main()
