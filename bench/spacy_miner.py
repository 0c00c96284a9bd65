"""The spaCy side of `cargo xtask bench-mine`: bare plural subjects in the present tense.

Takes a JSON Lines file of documents and a number of processes, and prints the seconds taken and the
sentences found. Loading is not timed, and only the tagger and the parser run.
"""

import json
import multiprocessing
import os
import sys
import time
from typing import Any

# Each process gets one core, which is faster than sharing cores within a matrix product.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", BLIS_NUM_THREADS="1")

import spacy

# The fastest of 4, 16, 64 and 256 paragraphs.
BATCH_SIZE = 256
QUANTIFIERS = {"all", "most", "some", "many", "few", "no"}
SELECTING = {"other", "such", "certain", "various", "numerous", "multiple", "several", "more"}
CONDITIONS = {"if", "when", "whenever", "once", "unless", "until", "after", "before"}

NLP = spacy.load("en_core_web_sm", exclude=["ner", "lemmatizer", "attribute_ruler", "senter"])

# A document's id, where the paragraph starts in it, and the paragraph.
Paragraph = tuple[str, int, str]


def is_candidate(sentence: Any) -> bool:
    children = list(sentence.root.children)
    subject = next((word for word in children if word.dep_ in ("nsubj", "nsubjpass")), None)
    if subject is None or subject.tag_ not in ("NNS", "NNPS"):
        return False
    if sentence[0].lower_ in CONDITIONS or sentence[-1].text in ("?", ":"):
        return False
    finite = next((word for word in children if word.dep_ in ("aux", "auxpass")), sentence.root)
    is_present = finite.tag_ in ("VBP", "MD") and finite.lower_ != "would"
    is_bare = subject.left_edge.lower_ not in SELECTING and all(
        word.dep_ not in ("det", "poss", "nummod") or word.lower_ in QUANTIFIERS
        for word in subject.children
    )
    return is_present and is_bare


def mine(paragraphs: list[Paragraph]) -> list[dict[str, Any]]:
    parsed = NLP.pipe((text for _, _, text in paragraphs), batch_size=BATCH_SIZE)
    return [
        {"doc_id": name, "start": start + sentence.start_char, "end": start + sentence.end_char}
        for (name, start, _), document in zip(paragraphs, parsed, strict=True)
        for sentence in document.sents
        if is_candidate(sentence)
    ]


def read(path: str) -> list[Paragraph]:
    paragraphs = []
    with open(path, encoding="utf-8") as lines:
        for document in map(json.loads, lines):
            start = 0
            for text in document["text"].split("\n\n"):
                paragraphs.append((document["id"], start, text))
                start += len(text) + 2
    return paragraphs


def main() -> None:
    paragraphs, processes = read(sys.argv[1]), int(sys.argv[2])
    mine(paragraphs[:10])
    # Filtering in the workers spares them from sending whole parses back, as n_process would.
    with multiprocessing.get_context("fork").Pool(processes) as pool:
        started = time.perf_counter()
        parts = pool.map(mine, [paragraphs[first::processes] for first in range(processes)])
        seconds = time.perf_counter() - started
    words = sum(len(text.split()) for _, _, text in paragraphs)
    rows = [row for part in parts for row in part]
    print(json.dumps({"words": words, "seconds": seconds, "rows": rows}))


if __name__ == "__main__":
    main()
