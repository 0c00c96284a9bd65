"""Computes, with `transformers`, the values that the engine's RoBERTa must match.

Usage: python scripts/roberta_reference.py > crates/generica-engine/tests/reference/roberta.json
"""

import json
from typing import Any

import torch
import transformers
from transformers import (
    AutoModelForMaskedLM,
    AutoModelForSequenceClassification,
    AutoTokenizer,
)

BASE = ("FacebookAI/roberta-base", "e2da8e2f811d1448a5b465c236feacd80ffbac7b")
NLI = ("FacebookAI/roberta-large-mnli", "2a8f12d27941090092df78e4ba6f0928eb5eac98")

PAIRS = [
    ("Birds can fly.", "Penguins cannot fly."),
    ("Tigers have stripes.", "Bengal tigers have stripes."),
    ("knives are used to cut bread .", "a knife can be used to spread butter"),
    ("Cafés serve crêpes — 2 for €5.", "A café in 東京 doesn't  serve any!"),
]
SINGLES = ["Owls hunt at night", " Émus run 🙂"]
GAPS = [
    ("A ", " is a kind of bird."),
    ("", " are birds that cannot fly."),
    ("Tools such as the", ""),
]
FILLERS = 5
# Every sixteenth feature keeps the file small; an error in any would spread to these.
STRIDE = 16


def rounded(values: torch.Tensor) -> list[float]:
    return [round(value, 6) for value in values.tolist()]


def readings(
    model: Any, tokenizer: Any, texts: list[tuple[str, str | None]], layer: int
) -> list[dict[str, Any]]:
    """Tokens, pooled features and, from a classifier, probabilities."""
    rows = []
    for first, second in texts:
        inputs = tokenizer(first, second, return_tensors="pt")
        output = model(**inputs, output_hidden_states=True)
        is_classifier = output.logits.dim() == 2
        probabilities = output.logits[0].softmax(-1)
        rows.append(
            {
                "first": first,
                "second": second,
                "tokens": inputs["input_ids"][0].tolist(),
                "pooled": rounded(output.hidden_states[layer][0].mean(0)[::STRIDE]),
                "probabilities": rounded(probabilities) if is_classifier else [],
            }
        )
    return rows


def gap(model: Any, tokenizer: Any, before: str, after: str) -> dict[str, Any]:
    """The likeliest fillers, with their log-probabilities."""
    inputs = tokenizer(before + tokenizer.mask_token + after, return_tensors="pt")
    place = inputs["input_ids"][0].tolist().index(tokenizer.mask_token_id)
    top = model(**inputs).logits[0, place].log_softmax(-1).topk(FILLERS)
    words = [
        tokenizer.decode([token], skip_special_tokens=True, clean_up_tokenization_spaces=False)
        for token in top.indices.tolist()
    ]
    fillers = list(zip(words, rounded(top.values), strict=True))
    return {"before": before, "after": after, "fillers": fillers}


def reference(
    loader: Any,
    source: tuple[str, str],
    layer: int,
    texts: list[tuple[str, str | None]],
    gaps: list[tuple[str, str]],
) -> dict[str, Any]:
    name, revision = source
    tokenizer = AutoTokenizer.from_pretrained(name, revision=revision)
    model = loader.from_pretrained(name, revision=revision).eval()
    return {
        "model": f"{name}@{revision}",
        "layer": layer,
        "stride": STRIDE,
        "readings": readings(model, tokenizer, texts, layer),
        "gaps": [gap(model, tokenizer, before, after) for before, after in gaps],
    }


def main() -> None:
    texts: list[tuple[str, str | None]] = [*PAIRS, *((text, None) for text in SINGLES)]
    with torch.no_grad():
        values = {
            "transformers": transformers.__version__,
            "base": reference(AutoModelForMaskedLM, BASE, 9, texts, GAPS),
            "nli": reference(AutoModelForSequenceClassification, NLI, 18, [*PAIRS], []),
        }
    print(json.dumps(values, ensure_ascii=False))


if __name__ == "__main__":
    main()
