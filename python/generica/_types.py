"""What the functions take, for type checkers, without naming a library that may be missing."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from typing import Any, Protocol, TypeVar


class _HasColumns(Protocol):
    @property
    def columns(self) -> Any: ...


class Series(Protocol):
    def to_frame(self) -> Any: ...


Table = TypeVar("Table", bound=_HasColumns)
_Row = str | Mapping[str, Any] | PathLike[str]
Rows = _Row | Iterable[_Row | Sequence[str]]
