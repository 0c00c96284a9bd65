"""Mines, quantifies and finds exemplars over Parquet or JSON Lines shards, on a laptop or a cluster."""

from __future__ import annotations

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from .. import GenericaError, _calls, _native
from .. import ray as steps
from ._json_lines import JsonLines

_ROWS_A_FILE = 50_000
_EXTENSIONS = {"parquet": ["parquet"], "jsonl": ["jsonl", "json", "ndjson"]}


def _option(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"give NAME=VALUE, not {text!r}")
    try:
        return name, json.loads(value)
    except ValueError:
        return name, value


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m generica.ray", description=__doc__)
    add = parser.add_argument
    add("input", help="a shard or a folder of shards, which every node can read; s3:// too")
    add("output", help="a new folder, which every node can write")
    add("--steps", default="mine,quantify,exemplars", help="in order (default: %(default)s)")
    add("--input-format", choices=_EXTENSIONS, help="(default: by the files' names)")
    add("--format", choices=_EXTENSIONS, default="parquet", help="of the output (default: parquet)")
    add(
        "--address",
        help="the cluster's (default: RAY_ADDRESS, a running cluster, or a new local one)",
    )
    add(
        "--set",
        type=_option,
        action="append",
        default=[],
        metavar="[STEP.]NAME=VALUE",
        help="an option, such as small=true or exemplars.top=3, for each step that has it",
    )
    return parser


def _located(path: str) -> str:
    # Workers have another working folder.
    return path if "://" in path else str(Path(path).absolute())


def _kinds(step: str) -> dict[str, Any]:
    """What each option of ``step`` holds."""
    return {option["name"]: option["kind"] for option in json.loads(_native.options(step))}


def _plan(arguments: argparse.Namespace) -> list[tuple[str, dict[str, Any]]]:
    """Each step with its options, checked before a cluster is started."""
    plan: list[tuple[str, dict[str, Any]]] = [(name, {}) for name in arguments.steps.split(",")]
    if unknown := [name for name, _ in plan if name not in steps.__all__]:
        raise ValueError(
            f"there is no step {unknown[0]!r}; the steps are {', '.join(steps.__all__)}"
        )
    for full_name, value in arguments.set:
        step, _, name = full_name.rpartition(".")
        takers = [each for each in plan if step in ("", each[0]) and name in _kinds(each[0])]
        if not takers:
            raise ValueError(f"no step has the option {full_name!r}")
        if name in ("min_confidence", "text_column") and len(takers) > 1:
            raise ValueError(f"{name} differs from step to step; write {takers[0][0]}.{name}")
        is_path = _kinds(takers[0][0])[name] == "path" and Path(str(value)).exists()
        if name == "source":
            value = _native.read_source(Path(str(value)))
        for _, options in takers:
            options[name] = _located(value) if is_path else value
    for name, options in plan:
        _native.check(name, _calls.options_text(options))
    return plan


def _files(location: str) -> list[str]:
    """The names of the files at ``location``, but for hidden ones and markers such as _SUCCESS."""
    from pyarrow import fs

    system, path = fs.FileSystem.from_uri(location)
    infos = [system.get_file_info(path)]
    if infos[0].type == fs.FileType.Directory:
        infos = system.get_file_info(fs.FileSelector(path, recursive=True))
    return [info.base_name for info in infos if info.is_file and info.base_name[0] not in "._"]


def _format_of(location: str) -> str:
    def format_of(name: str) -> str:
        extension = name.lower().removesuffix(".gz").removesuffix(".zst").rpartition(".")[2]
        if formats := [each for each, known in _EXTENSIONS.items() if extension in known]:
            return formats[0]
        raise ValueError(
            f"{location} holds {name}, which is no shard; move it, or give --input-format"
        )

    formats = {format_of(name) for name in _files(location)}
    if len(formats) != 1:
        raise ValueError(
            f"{location} must hold Parquet or JSON Lines, but has {'both' if formats else 'no file'}"
        )
    return formats.pop()


def main() -> int:
    import ray

    parser = _parser()
    arguments = parser.parse_args()
    source, destination = _located(arguments.input), _located(arguments.output)
    try:
        plan, input_format = _plan(arguments), arguments.input_format or _format_of(source)
        if _files(destination):
            raise ValueError(f"{arguments.output} holds files already; name a new folder")
    except (ValueError, OSError) as cause:
        parser.error(str(cause))

    ray.init(address=arguments.address)
    read = ray.data.read_parquet if input_format == "parquet" else ray.data.read_json
    rows = read(source, file_extensions=None)
    for name, options in plan:
        rows = getattr(steps, name)(rows, **options)
    # With the writer's min_rows_per_file, the last step would do a whole file's rows in one task.
    rows = rows.repartition(target_num_rows_per_block=_ROWS_A_FILE, strict=True)
    try:
        if arguments.format == "parquet":
            rows.write_parquet(destination)
        else:
            rows.write_datasink(JsonLines(destination))
    except GenericaError as cause:
        print(f"error: {getattr(cause, 'cause', cause)}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
