"""Run a command, and print how soon it wrote its first line and how much memory it took.

Usage: python bench/footprint.py COMMAND...
"""

import json
import resource
import subprocess
import sys
import time


def main() -> None:
    started = time.perf_counter()
    with subprocess.Popen(sys.argv[1:], stdout=subprocess.PIPE) as child:
        assert child.stdout
        child.stdout.readline()
        seconds = time.perf_counter() - started
        child.stdout.read()
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * unit
    print(json.dumps({"first_line_seconds": seconds, "peak_bytes": peak}))
    sys.exit(child.returncode)


if __name__ == "__main__":
    main()
