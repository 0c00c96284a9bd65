"""Compute with PyTorch the surprisals that the tests compare Generica's with.

Usage: python scripts/surprisal_reference.py > crates/generica/tests/real_models/surprisals.csv

Each variant runs alone, in f32, and is spelled out here so that no code is shared with Generica.
"""

import csv
import sys

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

MODELS = ["openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M"]
QUANTIFIERS = ["gen", "all", "most", "some"]

# The sentence, its context, what stands between a quantifier and the property, and the property.
SENTENCES = [
    ("Herons wade through shallow water.", "", "herons wade", "through shallow water"),
    ("Most kettles have a spout", "", "kettles have", "a spout"),
    ("Geese honk!", "", "geese", "honk"),
    ("Copper conducts heat well.", "", "copper conducts", "heat well"),
    ("Some Norwegians ski to work.", "", "Norwegians ski", "to work"),
    ("USB cables carry 5 volts.", "", "USB cables carry", "5 volts"),
    ("Crêpes contain 🥚 and milk.", "", "crêpes contain", "🥚 and milk"),
    ("All moles are not blind.", "", "moles are not", "blind"),
    ("Otters hold hands.", "We watched them drift on the bay.", "otters hold", "hands"),
    ("Lighthouses warn ships.", "The fog came in. " * 40 + "So?", "lighthouses warn", "ships"),
]


def main() -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    expected = [f"expected_{quantifier}" for quantifier in QUANTIFIERS]
    writer.writerow(["model", "text", "context", "property", *expected])
    for name in MODELS:
        tokenizer = AutoTokenizer.from_pretrained(name)
        model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
        for text, context, stem, property_text in SENTENCES:
            surprisals = []
            for quantifier in QUANTIFIERS:
                start = stem if quantifier == "gen" else f"{quantifier} {stem}"
                before = f"{context} {start[0].upper()}{start[1:]}".lstrip()
                first = 1 + len(tokenizer.encode(before, add_special_tokens=False))
                whole = tokenizer.encode(f"{before} {property_text}", add_special_tokens=False)
                tokens = torch.tensor([tokenizer.bos_token_id, *whole])
                with torch.no_grad():
                    logits = model(tokens[None]).logits[0]
                mean = torch.nn.functional.cross_entropy(logits[first - 1 : -1], tokens[first:])
                surprisals.append(f"{mean.item():.6f}")
            writer.writerow([name, text, context, property_text, *surprisals])


if __name__ == "__main__":
    main()
