"""Loads `generica serve`, and reports rates, waits and memory. Linux only.

python bench/load.py target/release/generica SENTENCES.csv --scenario clients -- --small
python bench/load.py target/release/generica SENTENCES.csv --scenario beside

`clients` asks from one client and then from many. `beside` times one sentence alone and then beside
three heavy requests. No question is asked twice, since the server would remember its answer.
"""

import argparse
import collections
import contextlib
import csv
import http.client
import itertools
import json
import random
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

Request = tuple[str, dict[str, object]]

LIGHT = ["parse", "mine", "quantify", "prevalence", "complete"]
TRIOS = [
    "mine,mine,mine",
    "context,context,context",
    "beam,beam,beam",
    "explain,exemplars,review",
    "quantify,prevalence,context",
]


def client(address: str, sentences: Iterator[str], until: float) -> collections.Counter[int]:
    """Asks for one sentence at a time, and counts the statuses. A broken connection is an error."""
    connection, statuses = http.client.HTTPConnection(address), collections.Counter[int]()
    while time.monotonic() < until:
        sentence = next(sentences, None)
        assert sentence, "the file has too few different sentences"
        connection.request("POST", "/api/v1/quantify", json.dumps({"sentences": [sentence]}))
        response = connection.getresponse()
        body = json.load(response)
        assert response.status == 429 or len(body["results"]) == 1, body
        statuses[response.status] += 1
        if response.status == 429:
            time.sleep(float(response.headers["retry-after"]))
    return statuses


def resident_megabytes(process: int, field: str = "VmRSS") -> int:
    lines = Path(f"/proc/{process}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) // 1024


def phase(process: int, address: str, supply: Iterator[str], clients: int, seconds: float) -> float:
    start, memory = time.monotonic(), []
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


def heavy(kind: str, sentences: list[str]) -> Request:
    """Many seconds of work. `context` and `beam` are a single row each."""

    def prose(characters: int) -> str:
        chosen = random.choices(sentences, k=characters // 10)
        return " ".join(chosen)[:characters].rsplit(" ", 1)[0]

    match kind:
        case "mine":
            return kind, {"sentences": [prose(10_000_000)]}
        case "review":
            return kind, {"sentences": [prose(100_000)]}
        case "context":
            return "quantify", {"sentences": [{"text": "Owls eat mice", "context": prose(30_000)}]}
        case "beam":
            options = {"beam": 256, "min_tokens": 60, "max_tokens": 64}
            return "complete", {"sentences": [prose(40)], "options": options}
        case _:
            return kind, {
                "sentences": [f"{each} here" for each in random.choices(sentences, k=3000)]
            }


def send(address: str, request: Request) -> http.client.HTTPConnection:
    connection = http.client.HTTPConnection(address)
    connection.request("POST", f"/api/v1/{request[0]}", json.dumps(request[1]))
    return connection


def wait_for_one(address: str, command: str, sentence: str) -> float:
    options = {"max_tokens": 8, "beam": 4} if command == "complete" else {}
    start = time.monotonic()
    request: Request = (command, {"sentences": [sentence], "options": options})
    with contextlib.closing(send(address, request)) as connection:
        response = connection.getresponse()
        body = json.load(response)
    assert response.status == 200, body
    return time.monotonic() - start


def queue_length(address: str) -> int:
    with contextlib.closing(http.client.HTTPConnection(address)) as connection:
        connection.request("GET", "/api/v1/status")
        return int(json.load(connection.getresponse())["queue"]["length"])


def beside(process: int, address: str, sentences: list[str], trios: list[str], rounds: int) -> None:
    """Prints a table of each command's longest wait, in seconds."""
    supply = iter(sentences)
    for command in LIGHT:
        wait_for_one(address, command, next(supply))
    print("| Beside | " + " | ".join(LIGHT) + " | Still running | Own MB |")
    print("|---" * (len(LIGHT) + 3) + "|")
    for trio in ["", *trios]:
        requests = [heavy(kind, sentences) for kind in trio.split(",") if kind]
        with contextlib.ExitStack() as stack:
            for request in requests:
                stack.callback(send(address, request).close)
            time.sleep(2 if requests else 0)
            waits = collections.defaultdict(list)
            for _, command in itertools.product(range(rounds), LIGHT):
                waits[command].append(wait_for_one(address, command, next(supply)))
            cells = [trio or "nothing", *(f"{max(waits[command]):.2f}" for command in LIGHT)]
            cells += [str(queue_length(address)), str(resident_megabytes(process, "RssAnon"))]
            print("| " + " | ".join(cells) + " |", flush=True)
        while queue_length(address):
            time.sleep(0.1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("generica")
    parser.add_argument("sentences", type=Path, help="a CSV file with a column text or sentence")
    parser.add_argument("--scenario", choices=["clients", "beside"], default="clients")
    parser.add_argument("--heavy", action="append", help=f"in place of {' '.join(TRIOS)}")
    parser.add_argument("--rounds", type=int, default=3, help="of light requests beside each trio")
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("flags", nargs="*", help="for serve, after --")
    arguments = parser.parse_intermixed_args()
    random.seed(0)
    with arguments.sentences.open(encoding="utf-8") as file:
        texts = (row.get("text") or row["sentence"] for row in csv.DictReader(file))
        sentences = list(dict.fromkeys(texts))
    command = [arguments.generica, "serve", "--port", "0", *arguments.flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            address = urlsplit(server.stdout.readline().strip()).netloc
            if arguments.scenario == "beside":
                beside(server.pid, address, sentences, arguments.heavy or TRIOS, arguments.rounds)
                return
            supply = iter(sentences)
            alone = phase(server.pid, address, supply, 1, arguments.seconds / 3)
            together = phase(server.pid, address, supply, arguments.clients, arguments.seconds)
            print(f"ratio {together / alone:.2f}")
        finally:
            server.kill()


if __name__ == "__main__":
    main()
