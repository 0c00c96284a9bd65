"""A run from shards to a folder of results, which can be resumed after its driver has died.

Each stretch of a shard's rows has one file of results, whose name follows from its place. Only the
driver writes, and only whole files. So the files that are there are the work that is done.
"""

from __future__ import annotations

import hashlib
import json
import pickle
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Any

import pyarrow
import ray

from .. import _calls, _native
from . import _json_columns
from ._parts import Part
from ._placement import Step
from ._results import Results
from ._shards import Shard

_TASKS_A_FILE = 64
# A guess, which only keeps the work behind one file in bounds.
_CLAIMS_A_DOCUMENT = 16
_CHANGES_NO_RESULT = {"threads", "endpoint_concurrency", "endpoint_timeout"}


def usual_rows_a_file(steps: list[Step]) -> int:
    """About an hour of one core's work."""
    rows = _TASKS_A_FILE * min(step.rows_a_task() for step in steps)
    is_multiplied = any(step.command in _calls.ON_DOCUMENTS for step in steps[:-1])
    return rows // _CLAIMS_A_DOCUMENT if is_multiplied else rows


@dataclass(frozen=True)
class Plan:
    steps: list[Step]
    format: str
    rows_a_file: int

    def options(self) -> dict[str, Any]:
        """All that a result depends on, besides the input and the models."""
        options = {
            "Generica's version": _native.__version__,
            "--steps": ",".join(step.command for step in self.steps),
            "--format": self.format,
            "--rows-per-file": self.rows_a_file,
        }
        for step in self.steps:
            for name, value in step.options.items():
                if name in ("source", "documents"):
                    content = value.encode() if name == "source" else Path(value).read_bytes()
                    value = f"sha256:{hashlib.sha256(content).hexdigest()}"
                if name not in _CHANGES_NO_RESULT:
                    options[f"{step.command}.{name}"] = value
        return options

    def models(self) -> dict[str, Any]:
        """Workers load them, since the driver may be on a machine that cannot."""
        models = {}
        for step in self.steps:
            identify = ray.remote(**step.resources())(_models)
            for name, model in ray.get(identify.remote(step)).items():
                models[f"{step.command}.{name}"] = model
        return models


def _models(step: Step) -> Any:
    return json.loads(_native.models(step.command, _calls.options_text(step.options)))


@dataclass
class _Reading:
    """What is still to be done of one shard."""

    shard: Shard
    rows: int
    files: dict[int, str] = field(default_factory=dict)
    """The name of each that is missing, by the place of its first row."""

    def parts(self, plan: Plan, json_columns: list[str]) -> Iterator[Part]:
        done, size = 0, plan.rows_a_file
        for places, table in self.shard.read(plan.steps[0], json_columns):
            for first in range(done - done % size, done + len(places), size):
                if first not in self.files:
                    continue
                start, end = max(first - done, 0), min(first + size - done, len(places))
                yield from Part(
                    file=self.files[first],
                    share=Fraction(end - start, min(size, self.rows - first)),
                    order=(done + start,),
                    shard=self.shard.name,
                    places=places[start:end],
                    table=table.slice(start, end - start),
                    json_columns=len(json_columns),
                ).split(plan.steps[0].rows_a_task())
            done += len(places)


def _block(item: object) -> pyarrow.Table:
    """To Ray Data, a reading or a part is one opaque row, so it keeps its rows together."""
    return pyarrow.table({"item": pyarrow.array([pickle.dumps(item)], pyarrow.large_binary())})


def _items(block: pyarrow.Table) -> Iterator[Any]:
    return (pickle.loads(cell) for cell in block["item"].to_pylist()) if len(block) else iter(())


def _on_items(work: Callable[[Any], Iterable[Part]]) -> Callable[[Any], Iterator[pyarrow.Table]]:
    def read(block: pyarrow.Table) -> Iterator[pyarrow.Table]:
        for item in _items(block):
            yield from map(_block, work(item))

    return read


def _answering(step: Step, following: Step | None) -> Callable[[Part], Iterable[Part]]:
    def answer(part: Part) -> Iterable[Part]:
        answered = part.answered(step)
        return answered.split(following.rows_a_task()) if following else [answered]

    return answer


def _answered(plan: Plan, readings: list[_Reading], json_columns: list[str]) -> Iterator[Part]:
    items = [{"item": pickle.dumps(reading)} for reading in readings]
    parts = ray.data.from_items(items, override_num_blocks=len(items)).map_batches(
        _on_items(lambda reading: reading.parts(plan, json_columns)),
        batch_format="pyarrow",
        batch_size=None,
    )
    for step, following in zip(plan.steps, [*plan.steps[1:], None], strict=True):
        parts = step.map(parts, _on_items(_answering(step, following)), 1)
    # A block that is fetched ahead would hold back the one before it, and so its file.
    for block in parts.iter_batches(batch_format="pyarrow", batch_size=None, prefetch_batches=0):
        yield from _items(block)


def run(plan: Plan, shards: list[Shard], results: Results, tell: Callable[[str], None]) -> None:
    """Writes the files that ``results`` lacks."""
    survey = ray.remote(Shard.survey)
    first_step = ray.put(plan.steps[0])
    surveys = ray.get([survey.remote(shard, first_step) for shard in shards])
    results.depend_on("input", {a.name: b.sha256 for a, b in zip(shards, surveys, strict=True)})
    results.depend_on("models", plan.models())

    told: set[str] = set()

    def warn(warnings: Iterable[str]) -> None:
        for warning in warnings:
            if warning not in told:
                told.add(warning)
                tell(f"warning: {warning}")

    traits: dict[str, set[str]] = {}
    readings, total = [], 0
    for number, (shard, found) in enumerate(zip(shards, surveys, strict=True)):
        warn(found.warnings)
        for name, column in found.traits.items():
            traits.setdefault(name, set()).update(column)
        reading = _Reading(shard, found.rows)
        for place, first in enumerate(range(0, found.rows, plan.rows_a_file)):
            total += 1
            if (name := f"{number:06}-{place:06}.{plan.format}") not in results.files:
                reading.files[first] = name
        readings += [reading] * bool(reading.files)
    if done := total - sum(len(reading.files) for reading in readings):
        tell(f"Resuming {results.location}, which has {done} of its {total} files")
    if not total:
        warn(["the input has no rows"])

    json_types = [_json_columns.type_of(column) for column in traits.values()]
    waiting: dict[str, list[Part]] = {}
    shares: dict[str, Fraction] = {}
    for part in _answered(plan, readings, list(traits)) if readings else ():
        warn(part.warnings)
        waiting.setdefault(part.file, []).append(part)
        shares[part.file] = shares.get(part.file, Fraction()) + part.share
        if shares[part.file] == 1:
            results.write(waiting.pop(part.file), json_types)
    if lacking := {name for each in readings for name in each.files.values()} - results.files:
        raise RuntimeError(f"Ray lost or repeated rows of {min(lacking)}; add --resume to go on")
    results.finish()
