"""Mines, quantifies and finds exemplars over Parquet or JSON Lines shards, on a laptop or a cluster."""

from __future__ import annotations

import argparse
import json
import sys
from pathlib import Path
from typing import Any

import ray

from .. import GenericaError, _calls, _native
from .. import ray as steps
from ._placement import Step
from ._results import Results
from ._run import Plan, run, usual_rows_a_file
from ._shards import EXTENSIONS, shards_at

_INTERRUPTED = 130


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
    add("output", help="a new folder, which this process writes; s3:// too")
    add("--steps", default="mine,quantify,exemplars", help="in order (default: %(default)s)")
    add("--input-format", choices=EXTENSIONS, help="(default: by the files' names)")
    add("--format", choices=EXTENSIONS, default="parquet", help="of the output (default: parquet)")
    add("--resume", action="store_true", help="finish an interrupted run, or start one")
    add(
        "--rows-per-file",
        type=int,
        metavar="N",
        help="input rows for each file of results (default: about an hour of one core's work)",
    )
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
        help="an option, such as small=true, gpus=1 or exemplars.top=3, for each step that has it",
    )
    return parser


def _located(path: str) -> str:
    # Workers have another working folder.
    return path if "://" in path else str(Path(path).absolute())


def _kinds(step: str) -> dict[str, Any]:
    """What each option of ``step`` holds."""
    kinds = {option["name"]: option["kind"] for option in json.loads(_native.options(step))}
    return {**kinds, "gpus": "number"}


def _plan(arguments: argparse.Namespace) -> Plan:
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
            value = _calls.with_source_read({name: Path(str(value))})[name]
        for _, options in takers:
            options[name] = _located(value) if is_path else value
    # Steps run side by side, so those on a GPU must be able to share one.
    share = 1 / max(1, sum(options.get("device") == "cuda" for _, options in plan))
    checked = []
    for name, options in plan:
        gpus = options.pop("gpus", share if options.get("device") == "cuda" else 0)
        checked.append(Step.checked(name, options, gpus))
    if arguments.rows_per_file is not None and arguments.rows_per_file < 1:
        raise ValueError("--rows-per-file must be at least 1")
    return Plan(checked, arguments.format, arguments.rows_per_file or usual_rows_a_file(checked))


def _tell(message: str) -> None:
    print(message, file=sys.stderr)


def main() -> int:
    parser = _parser()
    arguments = parser.parse_args()
    destination = _located(arguments.output)
    try:
        plan = _plan(arguments)
        results = Results(destination, arguments.resume)
        shards = shards_at(_located(arguments.input), arguments.input_format, destination)
        results.depend_on("options", plan.options())
    except (ValueError, OSError) as cause:
        parser.error(str(cause))

    ray.init(address=arguments.address)
    wanted, there = sum(step.gpus for step in plan.steps), ray.cluster_resources().get("GPU", 0)
    if wanted > there:
        _tell(f"warning: the steps wait for {wanted:g} GPUs, and the cluster has {there:g}")
    try:
        run(plan, shards, results, _tell)
    except (GenericaError, OSError) as cause:
        _tell(f"error: {getattr(cause, 'cause', cause)}")
        return 1
    except KeyboardInterrupt:
        _tell(f"Stopped: {arguments.output} is unfinished (add --resume to go on)")
        return _INTERRUPTED
    return 0


if __name__ == "__main__":
    sys.exit(main())
