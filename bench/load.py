"""Loads `generica serve` with one client and then with many, and reports rate and memory. Linux only.

python bench/load.py target/release/generica SENTENCES.csv -- --small
"""

import argparse
import collections
import csv
import http.client
import itertools
import json
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit


def client(address: str, sentences: Iterator[str], until: float) -> collections.Counter[int]:
    """Asks for one sentence at a time, and counts the statuses. A broken connection is an error."""
    connection, statuses = http.client.HTTPConnection(address), collections.Counter[int]()
    while time.monotonic() < until:
        connection.request("POST", "/api/v1/quantify", json.dumps({"sentences": [next(sentences)]}))
        response = connection.getresponse()
        body = json.load(response)
        assert response.status == 429 or len(body["results"]) == 1, body
        statuses[response.status] += 1
        if response.status == 429:
            time.sleep(float(response.headers["retry-after"]))
    return statuses


def resident_megabytes(process: int) -> int:
    lines = Path(f"/proc/{process}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith("VmRSS")) // 1024


def phase(process: int, address: str, sentences: list[str], clients: int, seconds: float) -> float:
    start, memory, supply = time.monotonic(), [], itertools.cycle(sentences)
    with ThreadPoolExecutor(clients) as pool:
        futures = [pool.submit(client, address, supply, start + seconds) for _ in range(clients)]
        for _ in range(6):
            time.sleep(seconds / 6)
            memory.append(resident_megabytes(process))
        statuses = sum((future.result() for future in futures), collections.Counter[int]())
    rate = statuses[200] / (time.monotonic() - start)
    print(
        f"{clients} clients: {rate:.1f} sentences a second; statuses {dict(statuses)}; MB {memory}"
    )
    return rate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("generica")
    parser.add_argument("sentences", type=Path, help="a CSV file with a column text or sentence")
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("flags", nargs="*", help="for serve, after --")
    arguments = parser.parse_args()
    with arguments.sentences.open(encoding="utf-8") as file:
        sentences = [row.get("text") or row["sentence"] for row in csv.DictReader(file)]
    command = [arguments.generica, "serve", "--port", "0", *arguments.flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            address = urlsplit(server.stdout.readline().strip()).netloc
            alone = phase(server.pid, address, sentences, 1, arguments.seconds / 3)
            together = phase(server.pid, address, sentences, arguments.clients, arguments.seconds)
            print(f"ratio {together / alone:.2f}")
        finally:
            server.kill()


if __name__ == "__main__":
    main()
