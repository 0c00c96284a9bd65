"""The types that the columns of JSON get in Parquet, by the command's rule.

Arrow's own reader takes some strings for timestamps, and fails on a column of mixed types. So a
JSON cell travels as its text, and is given a type that fits every shard only when it is written.
"""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any

import pyarrow

_EXACT_IN_A_DOUBLE = 2**53
# The first type that holds all of a column's traits is its own.
_TYPES = [
    (pyarrow.string(), set()),
    (pyarrow.bool_(), {"bool"}),
    (pyarrow.int64(), {"small", "negative", "long", "negative long"}),
    (pyarrow.uint64(), {"small", "long", "unsigned"}),
    (pyarrow.float64(), {"small", "negative", "float"}),
]


def _trait(value: Any) -> str:
    if type(value) is not int:
        return "nested" if isinstance(value, list | dict) else type(value).__name__
    if abs(value) <= _EXACT_IN_A_DOUBLE:
        return "negative" if value < 0 else "small"
    if -(2**63) <= value < 2**63:
        return "negative long" if value < 0 else "long"
    return "unsigned" if 0 < value < 2**64 else "str"


def traits(value: Any) -> set[str]:
    """What a cell asks of its column's type."""
    if isinstance(value, list):
        return {"list", *(_trait(item) for item in value if item is not None)}
    return set() if value is None else {"single", _trait(value)}


def type_of(column: set[str]) -> pyarrow.DataType:
    if "nested" in column or {"list", "single"} <= column:
        return pyarrow.string()
    items = column - {"list", "single"}
    item = next((kind for kind, holds in _TYPES if items <= holds), pyarrow.string())
    return pyarrow.list_(item) if "list" in column else item


def text_of(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def typed(cells: Iterable[str | None], kind: pyarrow.DataType) -> pyarrow.Array:
    """The column whose ``cells`` are JSON text."""

    def fitted(value: Any, kind: pyarrow.DataType) -> Any:
        if value is None or isinstance(value, str):
            return value
        if pyarrow.types.is_list(kind):
            return [fitted(item, kind.value_type) for item in value]
        return text_of(value) if kind == pyarrow.string() else value

    return pyarrow.array([cell and fitted(json.loads(cell), kind) for cell in cells], kind)
