from collections.abc import Sequence
from os import PathLike

__version__: str

def answer(
    command: str, rows: Sequence[str], paths: Sequence[PathLike[str]], options: str, flat: bool
) -> str: ...
def study(
    name: str,
    output: PathLike[str],
    data: tuple[Sequence[PathLike[str]], Sequence[str] | None],
    predicates: tuple[Sequence[PathLike[str]], Sequence[str] | None],
    redraw: bool,
    options: str,
) -> list[str]: ...
def check(command: str, options: str) -> None: ...
def options(function: str) -> str: ...
def unload() -> None: ...
def command_line(arguments: Sequence[str]) -> int: ...
