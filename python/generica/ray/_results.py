"""The folder of results: files that are whole or absent, and the record of what made them."""

from __future__ import annotations

import contextlib
import json
import math
import os
import uuid
from collections.abc import Iterator, Mapping
from typing import Any

import pyarrow
from pyarrow import fs, parquet

from .._errors import OutputError
from . import _json_columns
from ._parts import Part
from ._shards import visible_files

RECORD = "_run.json"
VERSION = 1
_DRAFT = ".draft-"
_CHANGES_SHOWN = 10


class Results:
    """The record has three sections, each of names and values: options, input and models."""

    def __init__(self, location: str, is_resumed: bool) -> None:
        self.location = location
        self._system, self._path = fs.FileSystem.from_uri(location)
        self.files = set(visible_files(self._system, self._path))
        self._earlier = self._read_record()
        self._record: dict[str, Any] = {"version": VERSION, "finished": False}
        self._is_recorded = False
        if self._earlier and not is_resumed:
            if not self._earlier["finished"]:
                raise OutputError(f"{location} is unfinished; add --resume, or name a new folder")
            raise OutputError(f"{location} holds a finished run; name a new folder")
        if self.files and not self._earlier:
            lack = f", but no {RECORD} to resume from" if is_resumed else ""
            raise OutputError(f"{location} holds files already{lack}; name a new folder")

    def _read_record(self) -> dict[str, Any] | None:
        path = f"{self._path}/{RECORD}"
        if not self._system.get_file_info(path).is_file:
            return None
        try:
            with self._system.open_input_stream(path) as file:
                record: dict[str, Any] = json.loads(file.read())
            if (version := record["version"]) != VERSION:
                raise OutputError(
                    f"{path} is of version {version}, and this release reads version {VERSION}"
                )
            sections = {name: dict(record[name]) for name in ("options", "input", "models")}
            return {"finished": record["finished"], **sections}
        except (ValueError, KeyError, TypeError) as cause:
            raise OutputError(f"{path} is damaged ({cause!r}); name a new folder") from cause

    def depend_on(self, section: str, values: Mapping[str, Any]) -> None:
        """Notes what the results depend on, and refuses to add to those that had anything else."""
        self._record[section] = values
        if not self._earlier:
            return
        old = self._earlier[section]
        changes = [
            _change(section, name, old.get(name), values.get(name))
            for name in {**old, **values}
            if old.get(name) != values.get(name)
        ]
        if changes:
            more = len(changes) - _CHANGES_SHOWN
            listed = "; ".join(changes[:_CHANGES_SHOWN]) + (f"; and {more} more" * (more > 0))
            raise OutputError(f"cannot resume {self.location}: {listed}")

    def write(self, parts: list[Part], json_types: list[pyarrow.DataType]) -> None:
        """The file that ``parts`` are the whole of."""
        if not self._is_recorded:
            self._write_record()
        parts = sorted(parts, key=lambda part: part.order)
        with self._replacing(parts[0].file) as file:
            if parts[0].file.endswith(".parquet"):
                table = pyarrow.concat_tables(part.table for part in parts)
                for place, kind in enumerate(json_types[: parts[0].json_columns]):
                    cells = _json_columns.typed(table.column(place).to_pylist(), kind)
                    table = table.set_column(place, table.column_names[place], cells)
                parquet.write_table(table, file)
            else:
                for row in (row for part in parts for row in part.rows()):
                    file.write(f"{json.dumps(_plain(row), ensure_ascii=False)}\n".encode())
        self.files.add(parts[0].file)

    def finish(self) -> None:
        self._record["finished"] = True
        self._write_record()
        for info in self._system.get_file_info(fs.FileSelector(self._path)):
            if info.base_name.startswith(_DRAFT):
                self._system.delete_file(info.path)

    def _write_record(self) -> None:
        self._system.create_dir(self._path)
        with self._replacing(RECORD) as file:
            file.write(f"{json.dumps(self._record, indent=2)}\n".encode())
        self._is_recorded = True

    @contextlib.contextmanager
    def _replacing(self, name: str) -> Iterator[pyarrow.NativeFile]:
        draft = f"{self._path}/{_DRAFT}{uuid.uuid4().hex}"
        with self._system.open_output_stream(draft, buffer_size=1 << 20) as file:
            yield file
        if isinstance(self._system, fs.LocalFileSystem):
            # After a power cut, the name could else stand for bytes that never reached the disk.
            with open(draft, "rb+") as written:
                os.fsync(written.fileno())
        self._system.move(draft, f"{self._path}/{name}")


def _change(section: str, name: str, old: Any, new: Any) -> str:
    if section == "input":
        what = "is new" if old is None else "is gone" if new is None else "has changed"
        return f"the shard {name} {what}"
    was, now = ("not given" if value is None else json.dumps(value) for value in (old, new))
    return f"{name} was {was} and is now {now}"


def _plain(value: Any) -> Any:
    """A value of Parquet as JSON can hold it."""
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if value is None or isinstance(value, str | int | float):
        return value
    return value.isoformat() if hasattr(value, "isoformat") else str(value)
