"""Writes scipy's bootstrap intervals for made-up clustered data, which a Rust test must match.

python scripts/bootstrap_reference.py crates/generica/src/study/bootstrap/scipy.json
"""

import json
import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import stats

Rows = list[tuple[int, float]]
RESAMPLES = 200_000


def made_up(random: np.random.Generator, clusters: range, binary: bool) -> Rows:
    """One to five rows for each cluster, around a level of the cluster's own."""
    rows = []
    for cluster in clusters:
        level = random.uniform(0.1, 0.8)
        for _ in range(random.integers(1, 6)):
            value = random.random() < level if binary else round(random.exponential(level), 2)
            rows.append((cluster, float(value)))
    return rows


def case(statistic: str, a: Rows, b: Rows) -> dict[str, object]:
    """scipy resamples the clusters' numbers, and the statistic looks their rows up."""
    drawn = 1 + max(cluster for cluster, _ in a + b)

    def mean(rows: Rows, picks: NDArray[np.int_], axis: int, power: int = 1) -> NDArray[np.float64]:
        clusters, values = (np.array(column) for column in zip(*rows, strict=True))
        sums = np.bincount(clusters, values**power, drawn)
        counts = np.bincount(clusters, minlength=drawn)
        return np.asarray(sums[picks].sum(axis) / counts[picks].sum(axis))

    def compute(picks: NDArray[np.int_], axis: int = -1) -> NDArray[np.float64]:
        picks = picks.astype(int)
        if statistic == "root mean square":
            return np.sqrt(mean(a, picks, axis, power=2))
        return mean(a, picks, axis) - mean(b, picks, axis) if b else mean(a, picks, axis)

    everything = np.arange(drawn)
    value = float(compute(everything))
    interval = stats.bootstrap(
        (everything,), compute, n_resamples=RESAMPLES, method="percentile", rng=0
    ).confidence_interval
    k = min(len({cluster for cluster, _ in rows}) for rows in (a, b) if rows)
    stretch = np.sqrt(k / (k - 1)) * stats.t.ppf(0.975, k - 1) / stats.norm.ppf(0.975)
    low, high = (value + stretch * (end - value) for end in interval)
    return {
        "name": f"{statistic}, {k} clusters",
        "statistic": statistic,
        "value": value,
        "low": low,
        "high": high,
        "stretch": stretch,
        "a": a,
        "b": b,
    }


def main() -> None:
    random = np.random.default_rng(0)
    cases = []
    for clusters, binary in [(8, False), (40, True)]:
        a = made_up(random, range(clusters), binary)
        changed = [(cluster, value if random.random() < 0.7 else 1.0) for cluster, value in a]
        overlapping = made_up(random, range(clusters // 4, 3 * clusters // 2), binary)
        cases += [
            case("mean", a, []),
            case("root mean square", a, []),
            case("paired", a, changed),
            case("difference", a, overlapping),
        ]
    lines = ",\n".join(json.dumps(each, separators=(",", ":")) for each in cases)
    Path(sys.argv[1]).write_text(f"[\n{lines}\n]\n")


if __name__ == "__main__":
    main()
