"""Data frames in and out. None of their libraries is imported unless the caller has done so."""

from __future__ import annotations

import json
import sys
from typing import Any, NamedTuple

from ._errors import InputError

_SCALARS = {"number": "float", "integer": "int", "boolean": "bool", "text": "str"}


class Column(NamedTuple):
    """A field's cells. Its type is declared, so that every batch has the same schema."""

    name: str
    kind: str
    cells: list[Any]


def column(name: str, kind: str | dict[str, Any], cells: list[Any]) -> Column:
    """``kind`` is from the result's schema. What no cell can hold becomes JSON text."""
    if isinstance(kind, str):
        return Column(name, _SCALARS[kind], cells)
    item = kind.get("list")
    if item == "text" or (isinstance(item, dict) and "choice" in item):
        return Column(name, "list", cells)
    if "choice" in kind:
        return Column(name, "str", cells)
    return Column(name, "str", [cell if cell is None else json.dumps(cell) for cell in cells])


class Frame:
    """A caller's table. Results take its columns from it, so their types and its index survive."""

    def __init__(self, table: Any) -> None:
        self.table = table

    def names(self) -> list[str]:
        return [str(name) for name in self.table.columns]

    def rows(self) -> list[dict[str, Any]]:
        raise NotImplementedError

    def build(self, columns: list[Column]) -> Any:
        """A table of the same library that has only ``columns``."""
        raise NotImplementedError

    def extend(self, places: list[int], renamed: dict[str, str], columns: list[Column]) -> Any:
        """The rows at ``places``, followed by ``columns``."""
        raise NotImplementedError

    @staticmethod
    def _check_distinct(names: list[str]) -> list[str]:
        if twice := [name for name in names if names.count(name) > 1]:
            raise InputError(f"the table has two columns called {twice[0]!r}")
        return names


class _Pandas(Frame):
    def rows(self) -> list[dict[str, Any]]:
        names = self._check_distinct(self.names())
        cells = self.table.astype(object).where(self.table.notna(), None)
        return [dict(zip(names, row, strict=True)) for row in cells.to_numpy().tolist()]

    def build(self, columns: list[Column]) -> Any:
        pandas = sys.modules["pandas"]
        types = {"float": "float64", "int": "Int64", "bool": "boolean", "list": object}
        return pandas.DataFrame(
            {name: pandas.Series(cells, dtype=types.get(kind)) for name, kind, cells in columns}
        )

    def extend(self, places: list[int], renamed: dict[str, str], columns: list[Column]) -> Any:
        own = self.table.iloc[places].rename(columns=renamed)
        return own.assign(**{name: cells.array for name, cells in self.build(columns).items()})


class _Polars(Frame):
    def rows(self) -> list[dict[str, Any]]:
        return list(self.table.iter_rows(named=True))

    def build(self, columns: list[Column]) -> Any:
        pl = sys.modules["polars"]
        types = {
            "float": pl.Float64,
            "int": pl.Int64,
            "bool": pl.Boolean,
            "list": pl.List(pl.String),
        }
        return pl.DataFrame(
            [pl.Series(name, cells, types.get(kind, pl.String)) for name, kind, cells in columns]
        )

    def extend(self, places: list[int], renamed: dict[str, str], columns: list[Column]) -> Any:
        pl = sys.modules["polars"]
        own = self.table.select(pl.all().gather(pl.Series(places, dtype=pl.Int64)))
        return own.rename(renamed).hstack(self.build(columns))


class Arrow(Frame):
    def names(self) -> list[str]:
        return list(self.table.column_names)

    def rows(self) -> list[dict[str, Any]]:
        self._check_distinct(self.names())
        return list(self.table.to_pylist())

    def build(self, columns: list[Column]) -> Any:
        pa = sys.modules["pyarrow"]
        types = {
            "float": pa.float64(),
            "int": pa.int64(),
            "bool": pa.bool_(),
            "list": pa.list_(pa.string()),
        }
        return pa.table(
            {name: pa.array(cells, types.get(kind, pa.string())) for name, kind, cells in columns}
        )

    def extend(self, places: list[int], renamed: dict[str, str], columns: list[Column]) -> Any:
        pa = sys.modules["pyarrow"]
        own, added = self.table.take(pa.array(places, pa.int64())), self.build(columns)
        names = [renamed.get(name, name) for name in own.column_names] + added.column_names
        return pa.table(own.columns + added.columns, names=names)


def frame_of(data: object, text_column: str) -> Frame | None:
    """``data`` if it is a table, or a series, which becomes the column ``text_column``."""

    def is_a(module: str, name: str) -> bool:
        return isinstance(data, getattr(sys.modules.get(module), name, ()))

    table: Any = data
    if is_a("polars", "LazyFrame"):
        raise TypeError("a LazyFrame has no rows yet; call collect() on it")
    for module, kind in (("pandas", _Pandas), ("polars", _Polars)):
        if is_a(module, "Series"):
            return kind(table.to_frame(text_column))
        if is_a(module, "DataFrame"):
            return kind(table)
    return Arrow(table) if is_a("pyarrow", "Table") else None
