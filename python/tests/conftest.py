"""These tests use the installed package and its command, on the small set of real models."""

import contextlib
import json
import os
import subprocess
import sys
import urllib.request

import pytest

pytest_plugins = ["visitor"]

COMMAND = [sys.executable, "-m", "generica"]


def command(*arguments, cwd=None):
    """The rows that the command line gives."""
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, cwd=cwd, check=False
    )
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]


def fetch(url, body=None):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(url, body and json.dumps(body).encode()) as response:
        return json.load(response)


@contextlib.contextmanager
def serving(*flags, port=0, **variables):
    arguments = [*COMMAND, "serve", "--port", str(port), "--small", *flags]
    environment = {**os.environ, **variables}
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.kill()


@pytest.fixture(scope="session")
def server():
    with serving() as url:
        yield url
