"""Writes python/generica/_options.py from the installed package's own schemas.

Run it after `maturin develop`, whenever an option or a command has changed.
"""

import json
from itertools import product
from pathlib import Path
from typing import Any

import generica
from generica import _calls, _native

TARGET = Path(__file__).parents[1] / "python/generica/_options.py"
OPENING = '''"""The keyword arguments of each function. scripts/python_options.py writes this file."""

from __future__ import annotations

from collections.abc import Sequence
from os import PathLike
from typing import Literal, TypedDict

Location = str | PathLike[str]
'''
# A mined clause takes its context from its document.
REFUSED = set(product(_calls.ON_DOCUMENTS, ["documents", "context_column"]))
SCALARS = {
    "boolean": "bool",
    "integer": "int",
    "number": "float",
    "text": "str",
    "path": "Location",
}


def annotation(kind: str | dict[str, Any]) -> str:
    if isinstance(kind, str):
        return SCALARS[kind]
    if "choice" in kind:
        return f"Literal[{', '.join(map(json.dumps, kind['choice']))}]"
    item = annotation(kind["list"])
    return f"Location | Sequence[{item}]" if item == "Location" else f"Sequence[{item}]"


def source() -> str:
    text = OPENING
    for function in sorted(set(filter(str.islower, generica.__all__)) - {"unload"}):
        text += f"\n\nclass {function.capitalize()}(TypedDict, total=False):\n"
        for option in json.loads(_native.options(function)):
            # What is required is a parameter of the function.
            if not option["is_required"] and (function, option["name"]) not in REFUSED:
                # Python reads a source's file for the core.
                kind = "path" if option["name"] == "source" else option["kind"]
                text += f"    {option['name']}: {annotation(kind)}\n"
    return text


if __name__ == "__main__":
    TARGET.write_text(source())
