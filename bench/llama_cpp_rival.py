"""llama.cpp as a contender of `cargo xtask bench`.

Usage: python bench/llama_cpp_rival.py MODEL.gguf THREADS
Speaks as rivals.py does. `pip install --no-binary llama-cpp-python llama-cpp-python` builds
llama.cpp for this CPU.
"""

import json
import sys
import time

import llama_cpp
import numpy as np

WINDOW = 1024


def last_surprisal(model: llama_cpp.Llama, prompt: list[int]) -> float:
    model.reset()
    model.eval(prompt[:-1])
    pointer = llama_cpp.llama_get_logits_ith(model.ctx, -1)
    logits = np.ctypeslib.as_array(pointer, shape=(model.n_vocab(),))
    return float(np.logaddexp.reduce(logits.astype(np.float64)) - logits[prompt[-1]])


def main() -> None:
    threads = int(sys.argv[2])
    model = llama_cpp.Llama(
        sys.argv[1], n_ctx=WINDOW, n_threads=threads, n_threads_batch=threads, verbose=False
    )
    for line in sys.stdin:
        prompts = json.loads(line).get("prompts", [])
        started = time.perf_counter()
        answers = [last_surprisal(model, prompt) for prompt in prompts]
        seconds = time.perf_counter() - started
        print(json.dumps({"seconds": seconds, "answers": answers}), flush=True)


if __name__ == "__main__":
    main()
