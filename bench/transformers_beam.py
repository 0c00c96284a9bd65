"""The transformers side of `cargo xtask bench-decode`: plain beam search.

Reads one JSON request a line, and answers each with the seconds taken and the tokens written.
"""

import json
import sys
import time
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer


def main() -> None:
    name, threads = sys.argv[1], int(sys.argv[2])
    torch.set_num_threads(threads)
    tokenizer: Any = AutoTokenizer.from_pretrained(name, padding_side="left")
    tokenizer.pad_token = tokenizer.eos_token
    model: Any = AutoModelForCausalLM.from_pretrained(name)
    model.float().eval()
    for line in sys.stdin:
        request = json.loads(line)
        started = time.perf_counter()
        # Generica starts every text with this token.
        prompts = [tokenizer.bos_token + prompt for prompt in request["prompts"]]
        batch = tokenizer(prompts, add_special_tokens=False, padding=True, return_tensors="pt")
        with torch.inference_mode():
            sequences = model.generate(
                **batch,
                do_sample=False,
                num_beams=request["beam"],
                min_new_tokens=request["tokens"],
                max_new_tokens=request["tokens"],
                pad_token_id=tokenizer.eos_token_id,
            )
        seconds = time.perf_counter() - started
        new_tokens = sequences.shape[1] - batch["input_ids"].shape[1]
        print(json.dumps({"seconds": seconds, "new_tokens": new_tokens}), flush=True)


if __name__ == "__main__":
    main()
