"""Rows on their way from a shard, through the steps, to a file of results."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import pyarrow

from .. import _calls, _frames, _native
from ._placement import Step


@dataclass(frozen=True)
class Part:
    """One task's rows."""

    file: str
    """The file of results that they end in."""
    share: Fraction
    """How much of that file they are, so that it is whole when its parts add up to one."""
    order: tuple[int, ...]
    """Their place in it."""
    shard: str
    places: Sequence[tuple[int, str | None]]
    """Each row's number in the shard, and what kept it from being read whole."""
    table: pyarrow.Table
    json_columns: int
    """How many of the first columns hold JSON text, or null where a row lacks the key."""
    warnings: tuple[str, ...] = ()

    def rows(self) -> Iterator[dict[str, Any]]:
        encoded = set(self.table.column_names[: self.json_columns])
        for row in self.table.to_pylist():
            yield {
                name: json.loads(cell) if name in encoded else cell
                for name, cell in row.items()
                if cell is not None or name not in encoded
            }

    def split(self, most_rows: int) -> Iterator[Part]:
        """At least one part, since even one with no rows has its share."""
        count = len(self.table)
        starts = range(0, max(count, 1), most_rows)
        for start in starts:
            end = min(start + most_rows, count)
            yield replace(
                self,
                share=self.share / len(starts),
                order=(*self.order, start),
                places=self.places[start:end],
                # A slice would be pickled with all the rows around it.
                table=self.table.take(pyarrow.array(range(start, end), pyarrow.int64())),
                warnings=() if start else self.warnings,
            )

    def answered(self, step: Step) -> Part:
        texts = _calls.row_texts(list(self.rows()))
        rows = [(row, text, damage) for (row, damage), text in zip(self.places, texts, strict=True)]
        frame, options = _frames.Arrow(self.table), _calls.options_text(step.options)
        reply = json.loads(
            _native.answer_excerpt(step.command, self.shard, frame.names(), rows, options)
        )
        table = _calls.table_of(step.command, frame, reply)
        part = replace(self, table=table, warnings=(*self.warnings, *reply["warnings"]))
        if step.command in _calls.ON_DOCUMENTS:
            places = [(place + 1, None) for place, _ in reply["flat"]]
            return replace(part, shard=f"the claims of {self.shard}", places=places, json_columns=0)
        return replace(part, places=[(self.places[place][0], None) for place, _ in reply["flat"]])
