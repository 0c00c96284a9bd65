"""Generica's commands as steps of a Ray Data pipeline. Needs the extra ``generica[ray]``.

Steps on CPUs are tasks, not actors. A worker process keeps its models from task to task anyway, and
tasks hold no CPU while they wait, so the same pipeline fits two cores and two thousand. Ray runs a
task again if its worker dies, and a row's answer depends on that row alone.
"""

from __future__ import annotations

import hashlib
from typing import TYPE_CHECKING, Any

try:
    import pyarrow
    from ray.data import Dataset
except ImportError as cause:
    raise ImportError('generica.ray needs Ray; install the extra "generica[ray]"') from cause

from .. import _calls
from ._placement import ROWS_A_TASK, Step

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from .. import _options

__all__ = ["exemplars", "mine", "prevalence", "quantify", "review"]

_ID_COLUMNS = {"doc_id", "id", "doc", "url"}


def _named(documents: pyarrow.Table, options: dict[str, Any]) -> pyarrow.Table:
    """Documents with no id get a digest of their row, since their place in a batch is chance."""
    names = {name.lower() for name in documents.column_names}
    if options.get("id_column") or names & _ID_COLUMNS:
        return documents
    digests = [hashlib.sha256(repr(row).encode()).hexdigest()[:16] for row in documents.to_pylist()]
    return documents.append_column("doc_id", pyarrow.array(digests, pyarrow.string()))


def _step(method: str, rows: Dataset, given: Any, gpus: float | None) -> Dataset:
    step = Step.checked(method, given, gpus)

    def answer(batch: pyarrow.Table) -> Any:
        if method in _calls.ON_DOCUMENTS:
            batch = _named(batch, step.options)
        return _calls.answer(method, batch, step.options)

    return step.map(rows, answer, ROWS_A_TASK.get(method))


def mine(
    documents: Dataset, *, gpus: float | None = None, **options: Unpack[_options.Mine]
) -> Dataset:
    """As `generica.mine`.

    In every step, ``threads`` (1) is also the CPUs that a task reserves. Its workers instead reserve
    ``gpus``, a share of one GPU, if that is given or ``device`` is "cuda".
    """
    return _step("mine", documents, options, gpus)


def review(
    documents: Dataset, *, gpus: float | None = None, **options: Unpack[_options.Review]
) -> Dataset:
    """As `generica.review` on a data frame. The driver reads a ``source``."""
    return _step("review", documents, options, gpus)


def quantify(
    sentences: Dataset, *, gpus: float | None = None, **options: Unpack[_options.Quantify]
) -> Dataset:
    """As `generica.quantify` on a data frame."""
    return _step("quantify", sentences, options, gpus)


def prevalence(
    sentences: Dataset, *, gpus: float | None = None, **options: Unpack[_options.Prevalence]
) -> Dataset:
    """As `generica.prevalence` on a data frame."""
    return _step("prevalence", sentences, options, gpus)


def exemplars(
    sentences: Dataset, *, gpus: float | None = None, **options: Unpack[_options.Exemplars]
) -> Dataset:
    """As `generica.exemplars` on a data frame: a row for each exemplar."""
    return _step("exemplars", sentences, options, gpus)
