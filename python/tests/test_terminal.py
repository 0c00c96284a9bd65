"""On a real terminal, escape sequences and direction marks in a user's text are shown as text."""

import contextlib
import json
import os
import re
import subprocess

import pytest
from conftest import COMMAND

pty = pytest.importorskip("pty")

TEXT = "Owls hunt \x1b]0;x\x07 \x9b2J \u202emice\r."
OWN_COLOURS = re.compile(r"\x1b\[\d+m")


def shown(*arguments, cwd):
    screen, terminal = pty.openpty()
    environment = {**os.environ, "TERM": "xterm"}
    environment.pop("NO_COLOR", None)
    with subprocess.Popen(
        [*COMMAND, *arguments], stdout=terminal, stderr=subprocess.PIPE, cwd=cwd, env=environment
    ) as process:
        os.close(terminal)
        output = b""
        # Linux ends a terminal's output with an error.
        with contextlib.suppress(OSError):
            while more := os.read(screen, 4096):
                output += more
        os.close(screen)
        return (output + process.stderr.read()).decode().replace("\r\n", "\n")


@pytest.mark.parametrize(
    "arguments",
    [
        *(["parse", TEXT, "--format", name] for name in ("table", "jsonl", "json", "csv", "tsv")),
        ["parse", TEXT, "--format", "csv", "-o", "/dev/stdout"],
        ["parse", "-i", TEXT],
        ["mine", "rows.jsonl"],
        ["labels", "combine", "rows.jsonl", "--format", "jsonl"],
    ],
)
def test_nothing_steers_the_terminal(arguments, tmp_path):
    row = {"id": TEXT, "rater": TEXT, "text": "Owls hunt mice.", "answer": "yes"}
    (tmp_path / "rows.jsonl").write_text(json.dumps(row))
    output = OWN_COLOURS.sub("", shown(*arguments, cwd=tmp_path))
    assert "\\u001b]0;x\\u0007 \\u009b2J \\u202emice" in output
    assert not set(output) & set("\x1b\x07\x9b\u202e\r")


def test_a_pipe_gets_the_text_itself_and_a_terminal_its_colours(tmp_path):
    piped = subprocess.check_output([*COMMAND, "parse", TEXT, "--format", "csv"])
    assert TEXT.encode() in piped
    assert OWN_COLOURS.search(shown("parse", "Owls hunt mice", cwd=tmp_path))
