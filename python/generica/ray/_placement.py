"""What a step reserves of a cluster, and in what kind of worker it runs."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ray.data import ActorPoolStrategy, Dataset

from .. import _calls, _native
from .._errors import OptionError

# Rows in a task: about a minute of one core's work, which is the most that a killed worker loses.
ROWS_A_TASK = {"quantify": 256, "prevalence": 256, "exemplars": 4, "review": 1}
_DOCUMENTS_A_TASK = 256


class Step(NamedTuple):
    """A command with its options, and the GPUs that each of its workers reserves."""

    command: str
    options: dict[str, Any]
    gpus: float

    @classmethod
    def checked(cls, command: str, given: Mapping[str, Any], gpus: Any) -> Step:
        options = dict(_calls.with_source_read({"threads": 1, **given}))
        _native.check(command, _calls.options_text(options))
        if gpus is None:
            gpus = int(options.get("device") == "cuda")
        if isinstance(gpus, bool) or not isinstance(gpus, int | float) or not 0 <= gpus <= 1:
            message = f"gpus takes a share of one GPU, from 0 to 1, not {gpus!r}"
            raise OptionError(message, "gpus")
        return cls(command, options, gpus)

    def rows_a_task(self) -> int:
        return ROWS_A_TASK.get(self.command, _DOCUMENTS_A_TASK)

    def resources(self) -> dict[str, float]:
        # A worker on a GPU stays for the whole run, and would keep its CPUs from the other steps.
        return {"num_cpus": 0 if self.gpus else self.options["threads"], "num_gpus": self.gpus}

    def map(self, rows: Dataset, answer: Callable[[Any], Any], count: int | None) -> Dataset:
        """Gives ``answer`` Arrow tables of ``count`` rows, or else the blocks as they are."""
        if count:
            # Unless it is strict, Ray fuses the steps around it, and a whole shard is one task.
            rows = rows.repartition(target_num_rows_per_block=count, strict=True)
        answer.__name__ = answer.__qualname__ = self.command
        settings = {"batch_format": "pyarrow", **self.resources()}
        if not self.gpus:
            return rows.map_batches(answer, batch_size=None, **settings)
        # Ray ends the process of a task that had a GPU, so only an actor keeps its models.
        actor = type(self.command, (), {"__call__": lambda _, batch: answer(batch)})
        pool, size = ActorPoolStrategy(min_size=1), count or self.rows_a_task()
        return rows.map_batches(actor, compute=pool, batch_size=size, **settings)
