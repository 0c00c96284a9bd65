"""The other contenders of `cargo xtask bench`.

Usage: python bench/rivals.py MODEL THREADS
Reads one JSON request a line, and answers each with the seconds taken and the answers. A model is
loaded by the first request that needs it, which is a warm-up.
"""

import json
import sys
import time
from collections.abc import Callable
from functools import cache
from typing import Any

import torch
import transformers
from minicons import scorer
from tuned_scorer import TunedScorer

BATCH_SIZE = 32
NAME, _, REVISION = sys.argv[1].partition("@")
Pairs = list[tuple[str, str]]


@cache
def load(kind: str) -> Any:
    options = {"dtype": torch.float32} if "Model" in kind else {}
    return getattr(transformers, kind).from_pretrained(NAME, revision=REVISION or None, **options)


@cache
def minicons_scorer() -> Any:
    return scorer.IncrementalLMScorer(NAME, "cpu", dtype=torch.float32)


@cache
def tuned_scorer() -> TunedScorer:
    return TunedScorer(load("AutoModelForCausalLM"), load("AutoTokenizer"))


def minicons(pairs: Pairs) -> list[float]:
    surprisals: list[float] = []
    for start in range(0, len(pairs), BATCH_SIZE):
        prefixes, endings = zip(*pairs[start : start + BATCH_SIZE], strict=True)
        scores = minicons_scorer().conditional_score(list(prefixes), list(endings), bos_token=True)
        surprisals.extend(-score for score in scores)
    return surprisals


def beam(prompts: list[str], beam: int, tokens: int) -> list[float]:
    """The tokens of each prompt's best text."""
    tokenizer = load("AutoTokenizer")
    tokenizer.pad_token = tokenizer.eos_token
    started = [tokenizer.bos_token + prompt for prompt in prompts]
    batch = tokenizer(
        started, add_special_tokens=False, padding=True, padding_side="left", return_tensors="pt"
    )
    sequences = load("AutoModelForCausalLM").generate(
        **batch,
        do_sample=False,
        num_beams=beam,
        min_new_tokens=tokens,
        max_new_tokens=tokens,
        pad_token_id=tokenizer.eos_token_id,
    )
    texts = tokenizer.batch_decode(sequences[:, batch["input_ids"].shape[1] :])
    encoded = tokenizer([text.strip() for text in texts], add_special_tokens=False).input_ids
    return [token for text in encoded for token in text]


def nli(pairs: Pairs) -> list[float]:
    """Each pair's probabilities, computed in batches of like length."""
    tokenizer, model = load("AutoTokenizer"), load("AutoModelForSequenceClassification")
    encoded = [tokenizer(premise, hypothesis) for premise, hypothesis in pairs]
    order = sorted(range(len(pairs)), key=lambda index: len(encoded[index].input_ids))
    probabilities = torch.empty(len(pairs), model.config.num_labels)
    for start in range(0, len(order), BATCH_SIZE // 2):
        chosen = order[start : start + BATCH_SIZE // 2]
        batch = tokenizer.pad([encoded[index] for index in chosen], return_tensors="pt")
        probabilities[chosen] = model(**batch).logits.softmax(-1)
    return list(probabilities.flatten().tolist())


TASKS: dict[str, Callable[..., list[float]]] = {
    "wait": list,
    "minicons": minicons,
    "tuned": lambda pairs: tuned_scorer().surprisals(pairs),
    "beam": beam,
    "nli": nli,
}


def main() -> None:
    torch.set_num_threads(int(sys.argv[2]))
    transformers.logging.disable_progress_bar()
    transformers.logging.set_verbosity_error()
    for line in sys.stdin:
        request = json.loads(line)
        started = time.perf_counter()
        with torch.no_grad():
            answers = TASKS[request.pop("task")](**request)
        seconds = time.perf_counter() - started
        print(json.dumps({"seconds": seconds, "answers": answers}), flush=True)


if __name__ == "__main__":
    main()
