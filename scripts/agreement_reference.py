"""Compute with statsmodels and SciPy the statistics that the tests compare Generica's with.

Usage: python scripts/agreement_reference.py > crates/generica/tests/labels/reference.json
"""

import json
import random

from scipy.stats import spearmanr
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

# Items, raters, classes, and how often a rater gives the true class and does not guess.
PANELS = [(12, 2, 2, 0.7), (40, 3, 2, 0.6), (30, 5, 3, 0.5), (25, 7, 5, 0.8), (20, 4, 2, 0.0)]
# Pairs, and distinct values; few values make many ties.
SERIES = [(5, 1000), (30, 1000), (40, 4), (25, 2)]


def panel(items: int, raters: int, classes: int, skill: float) -> dict[str, object]:
    truths = random.choices(range(classes), weights=range(1, classes + 1), k=items)
    answers = [
        [truth if random.random() < skill else random.randrange(classes) for _ in range(raters)]
        for truth in truths
    ]
    counts, _ = aggregate_raters(answers, n_cat=classes)
    rows = " ".join("".join("abcde"[answer] for answer in row) for row in answers)
    return {"answers": rows, "kappa": fleiss_kappa(counts)}


def series(pairs: int, values: int) -> dict[str, object]:
    first = [random.randrange(values) for _ in range(pairs)]
    second = [value + random.randrange(2 * values) for value in first]
    return {"first": first, "second": second, "spearman": spearmanr(first, second).statistic}


def main() -> None:
    random.seed(1)
    reference = {
        "panels": [panel(*each) for each in PANELS],
        "series": [series(*each) for each in SERIES],
    }
    print(json.dumps(reference))


if __name__ == "__main__":
    main()
