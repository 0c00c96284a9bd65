"""A workbench for generics: sentences such as "Birds can fly" that generalise without saying how many.

Each function takes a string, a list of strings or dicts, or the ``Path`` of a file, and gives a list
of dicts with the fields that the command line gives. Given a pandas or polars data frame or series,
or an Arrow table, it gives a table of that library. Keyword arguments are the command's flags, with
underscores; ``generica COMMAND --help`` describes them.

>>> parse("Most birds can fly.")[0]["property"]
'fly'
"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, overload

from . import _calls, _native
from ._display import Results, Summary
from ._errors import (
    GenericaError,
    GenericaWarning,
    InputError,
    ModelError,
    OptionError,
    OutputError,
)

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from . import _options
    from ._types import Rows, Series, Table

    _Task = Literal["exception", "instantiation", "viability"]

__version__: str = _native.__version__
__all__ = [
    "GenericaError",
    "GenericaWarning",
    "InputError",
    "ModelError",
    "OptionError",
    "OutputError",
    "Results",
    "Summary",
    "complete",
    "exemplars",
    "explain",
    "judge",
    "mine",
    "parse",
    "prevalence",
    "quantify",
    "review",
    "study",
    "unload",
]


@overload
def explain(sentences: Table, /, **options: Unpack[_options.Explain]) -> Table: ...
@overload
def explain(sentences: Series, /, **options: Unpack[_options.Explain]) -> Any: ...
@overload
def explain(sentences: Rows, /, **options: Unpack[_options.Explain]) -> Results: ...
def explain(sentences: Any, /, **options: Any) -> Any:
    """Everything about each generic: the fields of `quantify`, `prevalence` and `exemplars`."""
    return _calls.answer("explain", sentences, options)


@overload
def quantify(sentences: Table, /, **options: Unpack[_options.Quantify]) -> Table: ...
@overload
def quantify(sentences: Series, /, **options: Unpack[_options.Quantify]) -> Any: ...
@overload
def quantify(sentences: Rows, /, **options: Unpack[_options.Quantify]) -> Results: ...
def quantify(sentences: Any, /, **options: Any) -> Any:
    """The quantifier that a language model finds most natural for each generic.

    Adds ``surprisal`` (quantifier to nats), ``winner``, ``margin``, ``implicit`` and more.
    """
    return _calls.answer("quantify", sentences, options)


@overload
def exemplars(sentences: Table, /, **options: Unpack[_options.Exemplars]) -> Table: ...
@overload
def exemplars(sentences: Series, /, **options: Unpack[_options.Exemplars]) -> Any: ...
@overload
def exemplars(sentences: Rows, /, **options: Unpack[_options.Exemplars]) -> Results: ...
def exemplars(sentences: Any, /, **options: Any) -> Any:
    """Each generic's ``exceptions`` and ``instantiations``, best first.

    In a data frame each exemplar has a row of its own.
    """
    return _calls.answer("exemplars", sentences, options)


@overload
def prevalence(sentences: Table, /, **options: Unpack[_options.Prevalence]) -> Table: ...
@overload
def prevalence(sentences: Series, /, **options: Unpack[_options.Prevalence]) -> Any: ...
@overload
def prevalence(sentences: Rows, /, **options: Unpack[_options.Prevalence]) -> Results: ...
def prevalence(sentences: Any, /, **options: Any) -> Any:
    """Whether each generic holds, and of how many.

    Adds ``verdict``, ``grounds``, ``baseline``, ``summary``, and ``prevalence`` with an 80% interval
    from ``low`` to ``high``. With ``members``, names or ``"known"``, each of those gets a verdict too.
    """
    return _calls.answer("prevalence", sentences, options)


@overload
def parse(sentences: Table, /, **options: Unpack[_options.Parse]) -> Table: ...
@overload
def parse(sentences: Series, /, **options: Unpack[_options.Parse]) -> Any: ...
@overload
def parse(sentences: Rows, /, **options: Unpack[_options.Parse]) -> Results: ...
def parse(sentences: Any, /, **options: Any) -> Any:
    """Each generic's ``quantifier``, ``concept``, ``relation`` and ``property``. Needs no model."""
    return _calls.answer("parse", sentences, options)


@overload
def judge(pairs: Table, /, task: _Task, **options: Unpack[_options.Judge]) -> Table: ...
@overload
def judge(pairs: Series, /, task: _Task, **options: Unpack[_options.Judge]) -> Any: ...
@overload
def judge(pairs: Rows, /, task: _Task, **options: Unpack[_options.Judge]) -> Results: ...
def judge(pairs: Any, /, task: _Task, **options: Any) -> Any:
    """The ``probability`` that each exemplar is a true exception or instantiation, or is viable.

    A row has ``generic`` and ``exemplar``, or is a pair of the two.
    """
    return _calls.answer("judge", pairs, {**options, "as": task})


@overload
def complete(prompts: Table, /, **options: Unpack[_options.Complete]) -> Table: ...
@overload
def complete(prompts: Series, /, **options: Unpack[_options.Complete]) -> Any: ...
@overload
def complete(prompts: Rows, /, **options: Unpack[_options.Complete]) -> Results: ...
def complete(prompts: Any, /, **options: Any) -> Any:
    """The best ``completions`` of each prompt, under ``require`` and ``ban``."""
    return _calls.answer("complete", prompts, options)


@overload
def mine(documents: Table, /, **options: Unpack[_options.Mine]) -> Table: ...
@overload
def mine(documents: Series, /, **options: Unpack[_options.Mine]) -> Any: ...
@overload
def mine(documents: Rows, /, **options: Unpack[_options.Mine]) -> Results: ...
def mine(documents: Any, /, **options: Any) -> Any:
    """A row for each generic or quantified clause of the documents. By default needs no model.

    A string is a document, and a ``Path`` is a file or a folder. ``start`` and ``end`` slice the
    document's string.
    """
    return _calls.answer("mine", documents, options)


@overload
def review(documents: Table, /, **options: Unpack[_options.Review]) -> Table: ...
@overload
def review(documents: Series, /, **options: Unpack[_options.Review]) -> Any: ...
@overload
def review(documents: Rows, /, **options: Unpack[_options.Review]) -> Results: ...
def review(documents: Any, /, **options: Any) -> Any:
    """The rows of `mine`, each with its ``flags``, their ``reasons``, and ``suggestions``.

    ``source`` is what the documents summarise: its text, or the ``Path`` of a file.
    """
    return _calls.answer("review", documents, options)


def study(
    name: Literal[
        "confusion",
        "implicit",
        "context",
        "stereotypes",
        "prevalence",
        "exemplars",
        "ablations",
        "nli",
        "inheritance",
        "generations",
    ],
    data: Any = None,
    *,
    output: _options.Location,
    predicates: Any = None,
    redraw: bool = False,
    **options: Unpack[_options.Study],
) -> Summary:
    """Runs an experiment, writes its report, figures and rows into ``output``, and gives its summary.

    ``data`` and ``predicates`` are rows, a data frame or paths. Without ``data`` a study uses its
    built-in items, or the paper's data if that is installed.
    """
    return _calls.study(name, data, predicates, Path(output), redraw, options)


def unload() -> None:
    """Frees the models, which otherwise stay loaded from their first use on."""
    _native.unload()
