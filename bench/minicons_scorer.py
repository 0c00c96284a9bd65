"""The minicons side of `cargo xtask bench-quantify`.

Reads one JSON request a line, and answers each with the seconds taken and the surprisals.
"""

import json
import sys
import time

import torch
from minicons import scorer

BATCH_SIZE = 32


def main() -> None:
    model, threads = sys.argv[1], int(sys.argv[2])
    torch.set_num_threads(threads)
    language_model = scorer.IncrementalLMScorer(model, "cpu")
    language_model.model.float()
    for line in sys.stdin:
        request = json.loads(line)
        surprisals: list[float] = []
        started = time.perf_counter()
        for start in range(0, len(request["prefixes"]), BATCH_SIZE):
            scores = language_model.conditional_score(
                request["prefixes"][start : start + BATCH_SIZE],
                request["properties"][start : start + BATCH_SIZE],
                bos_token=True,
            )
            surprisals.extend(-score for score in scores)
        seconds = time.perf_counter() - started
        print(json.dumps({"seconds": seconds, "surprisals": surprisals}), flush=True)


if __name__ == "__main__":
    main()
