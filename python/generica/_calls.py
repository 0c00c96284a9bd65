"""Takes rows and options to the native module, and results back."""

from __future__ import annotations

import json
import os
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from . import _native
from ._display import Results, Summary
from ._errors import GenericaWarning, InputError, OptionError
from ._frames import Frame, column, frame_of

# These take documents, and give any number of rows for each.
ON_DOCUMENTS = ("mine", "review")
_TEXT_COLUMNS = {"complete": "prompt", "judge": "exemplar"}


def _plain_cell(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    # pandas' missing values would otherwise be read as the words "<NA>" and "NaT".
    return None if type(value).__name__ in ("NAType", "NaTType") else str(value)


def _plain_option(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, range):
        return list(value)
    raise OptionError(f"an option cannot be of the type {type(value).__name__}")


def options_text(options: Mapping[str, object]) -> str:
    for name, value in options.items():
        if isinstance(value, float) and value - value != 0:
            raise OptionError(f"{name} must be a finite number, not {value}", name)
    return json.dumps(options, default=_plain_option)


def row_texts(rows: list[Any]) -> list[str]:
    texts = []
    for number, row in enumerate(rows, 1):
        try:
            texts.append(json.dumps(row, default=_plain_cell, skipkeys=True))
        except (ValueError, RecursionError) as cause:
            raise InputError(f"row {number} cannot be read: {cause}") from cause
    return texts


def _listed(data: Any) -> list[Any]:
    if isinstance(data, Mapping) and data and all(isinstance(v, list) for v in data.values()):
        raise TypeError("give a list of rows or a data frame, not a dict of columns")
    if isinstance(data, str | Mapping | os.PathLike):
        return [data]
    if isinstance(data, bytes) or not isinstance(data, Iterable):
        raise TypeError(f"give strings, dicts, a data frame or a Path, not {type(data).__name__}")
    return list(data)


def _paths(items: list[Any]) -> list[Any]:
    """``items`` if they are paths, and otherwise none."""
    paths = [item for item in items if isinstance(item, os.PathLike)]
    if 0 < len(paths) < len(items):
        raise TypeError("give paths or rows, not both")
    return paths


def _warn(messages: list[str]) -> None:
    for message in messages:
        warnings.warn(message, GenericaWarning, stacklevel=4)


def _warn_if_file(text: object) -> None:
    if isinstance(text, str) and os.path.splitext(text)[1][1:] and os.path.isfile(text):
        message = f"{text!r} is taken as text; to read that file, give Path({text!r})"
        warnings.warn(message, GenericaWarning, stacklevel=4)


def with_source_read(options: Mapping[str, object]) -> Mapping[str, object]:
    """The core takes a source's text, never its path."""
    source = options.get("source")
    if isinstance(source, os.PathLike):
        text, cautions = _native.read_source(source)
        _warn(cautions)
        return {**options, "source": text}
    return options


def answer(method: str, data: Any, options: Mapping[str, object]) -> Any:
    text_column = str(options.get("text_column") or _TEXT_COLUMNS.get(method, "text"))
    frame = frame_of(data, text_column)
    rows = frame.rows() if frame else _listed(data)
    _warn_if_file(data)
    _warn_if_file(options.get("source"))
    options = with_source_read(options)
    is_empty = frame is not None and not rows
    if frame and is_empty and method not in ON_DOCUMENTS:
        # A row of nulls lets the columns be checked and renamed as for any other table.
        rows = [dict.fromkeys(frame.names())]
    if method == "judge":
        if isinstance(data, tuple) and _is_pair(data) and options["as"] != "viability":
            rows = [data] if all(isinstance(part, str) for part in data) else rows
        names = (options.get("generic_column", "generic"), text_column)
        rows = [dict(zip(names, row, strict=True)) if _is_pair(row) else row for row in rows]
    paths = _paths(rows)
    texts = [] if paths else row_texts(rows)
    reply = json.loads(_native.answer(method, texts, paths, options_text(options), bool(frame)))
    _warn(reply["warnings"])

    if frame:
        return table_of(method, frame, {**reply, "flat": []} if is_empty else reply)
    renamed = reply["renamed"]
    results = Results(json.loads(reply["nested"]))
    if method not in ON_DOCUMENTS and not paths:
        # The caller's own values come back as they were, and not as their JSON.
        for result, row in zip(results, rows, strict=True):
            for name, value in row.items() if isinstance(row, Mapping) else ():
                if not isinstance(name, str):
                    result.pop(str(name), None)
                result[renamed.get(name, name)] = value
    return results


def table_of(method: str, frame: Frame, reply: Mapping[str, Any]) -> Any:
    """The flat ``reply`` to the rows of ``frame``, as a table of its library."""
    columns = [
        column(name, kind, [cells[place] for _, cells in reply["flat"]])
        for place, (name, kind) in enumerate(reply["columns"])
    ]
    if method in ON_DOCUMENTS:
        return frame.build(columns)
    return frame.extend([place for place, _ in reply["flat"]], reply["renamed"], columns)


def _is_pair(row: object) -> bool:
    return isinstance(row, tuple | list) and len(row) == 2


def _table(data: Any) -> tuple[list[Any], list[str] | None]:
    """A study's input, as paths or as rows. A lone string is a path, since one row is no study."""
    if data is None:
        return [], None
    frame = frame_of(data, "text")
    rows = frame.rows() if frame else _listed(Path(data) if isinstance(data, str) else data)
    paths = _paths(rows)
    return (paths, None) if paths else ([], row_texts(rows))


def study(
    name: str, data: Any, predicates: Any, output: Path, redraw: bool, options: Mapping[str, object]
) -> Summary:
    tables = _table(data), _table(predicates)
    _warn(_native.study(name, output, *tables, redraw, options_text(options)))
    return Summary(output)
