"""Lists, surveys and reads the input of a run."""

from __future__ import annotations

import contextlib
import hashlib
import json
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple
from urllib.parse import unquote

import pyarrow
from pyarrow import fs, parquet

from .. import _calls, _native
from .._errors import InputError
from . import _json_columns
from ._placement import Step

EXTENSIONS = {"parquet": ["parquet"], "jsonl": ["jsonl", "json", "ndjson"]}
_ROWS_A_READ = 1024
_BYTES_A_READ = 1 << 20

Places = list[tuple[int, str | None]]


class Survey(NamedTuple):
    """What a first pass finds in a shard."""

    sha256: str
    rows: int
    traits: dict[str, set[str]]
    """For JSON, those of each column."""
    warnings: list[str]


@dataclass(frozen=True)
class Shard:
    system: fs.FileSystem
    path: str
    name: str
    """Its path within the input."""
    format: str
    stamp: tuple[int, int | None]
    """Its size and time of change when it was listed."""

    def survey(self, step: Step) -> Survey:
        digest = hashlib.sha256()
        with self._reading(), self.system.open_input_stream(self.path, compression=None) as file:
            while chunk := file.read(_BYTES_A_READ):
                digest.update(chunk)
            if self.format == "parquet":
                with self.system.open_input_file(self.path) as source:
                    return Survey(
                        digest.hexdigest(), parquet.read_metadata(source).num_rows, {}, []
                    )
        count = 0
        traits: dict[str, set[str]] = {}
        warnings: list[str] = []
        for _, rows in self._json_rows(step, warnings):
            count += len(rows)
            for row in rows:
                for name, value in row.items():
                    traits.setdefault(name, set()).update(_json_columns.traits(value))
        return Survey(digest.hexdigest(), count, traits, warnings)

    def read(self, step: Step, json_columns: list[str]) -> Iterator[tuple[Places, pyarrow.Table]]:
        """Its rows in batches, with a column for each folder on its path such as ``year=2024``."""
        folders = [folder.partition("=") for folder in PurePosixPath(self.name).parent.parts]
        partitions = {unquote(name): unquote(value) for name, equals, value in folders if equals}
        is_json = self.format == "jsonl"
        for places, table in self._json(step, json_columns) if is_json else self._parquet():
            self._check_unchanged()
            for name, value in partitions.items():
                if name not in table.column_names:
                    cell = None if value == "__HIVE_DEFAULT_PARTITION__" else value
                    cells = pyarrow.array([cell] * len(table), pyarrow.string())
                    table = table.append_column(name, cells)
            yield places, table
        self._check_unchanged()

    def _parquet(self) -> Iterator[tuple[Places, pyarrow.Table]]:
        done = 0
        with self._reading(), self.system.open_input_file(self.path) as file:
            for batch in parquet.ParquetFile(file).iter_batches(_ROWS_A_READ):
                numbers = range(done + 1, done + 1 + len(batch))
                yield [(number, None) for number in numbers], pyarrow.Table.from_batches([batch])
                done += len(batch)

    def _json(self, step: Step, columns: list[str]) -> Iterator[tuple[Places, pyarrow.Table]]:
        for places, rows in self._json_rows(step, []):
            texts = [
                [_json_columns.text_of(row[name]) if name in row else None for row in rows]
                for name in columns
            ]
            cells = [pyarrow.array(each, pyarrow.large_string()) for each in texts]
            yield places, pyarrow.table(cells, names=columns)

    def _json_rows(
        self, step: Step, warnings: list[str]
    ) -> Iterator[tuple[Places, list[dict[str, Any]]]]:
        """The command's own reader gives them, so a bad row costs only itself here too."""
        with self._reading(), self._local() as path:
            reader = _native.JsonShard(path, step.command, _calls.options_text(step.options))
            while True:
                rows, more = reader.take(_ROWS_A_READ)
                warnings += [warning.replace(path, self.name) for warning in more]
                if not rows:
                    return
                places = [(number, damage) for number, _, damage in rows]
                yield places, [json.loads(text) for _, text, _ in rows]

    @contextlib.contextmanager
    def _local(self) -> Iterator[str]:
        if isinstance(self.system, fs.LocalFileSystem):
            yield self.path
            return
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(folder, PurePosixPath(self.name).name)
            with self.system.open_input_stream(self.path, None) as file, copy.open("wb") as target:
                shutil.copyfileobj(file, target)
            yield str(copy)

    @contextlib.contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (OSError, pyarrow.ArrowException) as cause:
            raise InputError(f"cannot read {self.name}: {cause}") from cause

    def _check_unchanged(self) -> None:
        info = self.system.get_file_info(self.path)
        if (info.size, info.mtime_ns) != self.stamp:
            raise InputError(f"{self.name} changed during the run")


def visible_files(system: fs.FileSystem, path: str) -> dict[str, fs.FileInfo]:
    """The file or the files under ``path`` by name, but for hidden ones and such as _SUCCESS."""
    info = system.get_file_info(path)
    if info.type != fs.FileType.Directory:
        return {info.base_name: info} if info.is_file else {}
    found = {}
    for each in system.get_file_info(fs.FileSelector(path, recursive=True)):
        name = PurePosixPath(each.path).relative_to(path)
        is_hidden = any(part[0] in "._" and "=" not in part for part in name.parts)
        if each.is_file and not is_hidden:
            found[str(name)] = each
    return dict(sorted(found.items()))


def shards_at(location: str, given_format: str | None, results: str) -> list[Shard]:
    """In the order of their names. The folder of ``results`` may lie among them."""
    system, path = fs.FileSystem.from_uri(location)
    inside = f"{fs.FileSystem.from_uri(results)[1].rstrip('/')}/"

    def format_of(name: str) -> str:
        extension = name.lower().removesuffix(".gz").removesuffix(".zst").rpartition(".")[2]
        if formats := [each for each, known in EXTENSIONS.items() if extension in known]:
            return formats[0]
        raise InputError(
            f"{location} holds {name}, which is no shard; move it, or give --input-format"
        )

    shards = [
        Shard(system, info.path, name, given_format or format_of(name), (info.size, info.mtime_ns))
        for name, info in visible_files(system, path).items()
        if not info.path.startswith(inside)
    ]
    if len({shard.format for shard in shards}) != 1:
        raise InputError(
            f"{location} must hold Parquet or JSON Lines, but has {'both' if shards else 'no file'}"
        )
    return shards
