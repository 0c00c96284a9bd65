"""Exported Turtle, in a store that shares nothing with the command but the standard."""

import contextlib
import json
import re
import runpy
import shlex
from pathlib import Path
from typing import Any

import pyoxigraph
import pytest
from conftest import command

GUIDE = (Path(__file__).parents[2] / "docs/repair.md").read_text(encoding="utf-8")
PREFIX = "PREFIX g: <urn:generica:> "
AWKWARD = [
    'Signs say "stop" . <urn:x> <urn:y> """z""" # and \\ more',
    "Crème brûlées contain 100% sugar; 🍮 > {salt}|^`",
    "C++ compilers reject a\\u0041 and '''quotes'''.",
    "St. Bernards weigh 80 kg...",
    "Owls have\ttabs,\r\nbreaks, \x1b[2J and \u202etext",
    "=Sums are -1",
]


def blocks(language: str) -> list[str]:
    return re.findall(rf"```{language}\n(.*?)```", GUIDE, re.DOTALL)


def answer(text: str, verdict: str = "holds", **fields: Any) -> dict[str, Any]:
    return {"text": text, "status": "ok", "verdict": verdict, **fields}


def exemplar(text: str, template: str, subtype: str | None, synset: str | None) -> dict[str, Any]:
    fields = {"template": template, "subtype": subtype, "synset": synset}
    return {"text": text, "confidence": 0.9, **fields}


def graph(folder: Path, results: list[dict[str, Any]]) -> pyoxigraph.Store:
    (folder / "results.json").write_text(json.dumps(results))
    command("export", "-i", "results.json", "-o", "graph.ttl", cwd=folder)
    store = pyoxigraph.Store()
    store.load(path=folder / "graph.ttl")
    return store


def rows(store: pyoxigraph.Store, query: str) -> list[str]:
    return sorted(" ".join(term.value for term in row) for row in store.query(query))


def test_awkward_text_stays_text(tmp_path: Path) -> None:
    store = graph(tmp_path, [answer(text, id=text, rank_model=text) for text in AWKWARD])
    for field in ("text", "id", "model"):
        assert rows(store, PREFIX + f"SELECT ?o {{ ?s g:{field} ?o }}") == sorted(AWKWARD)
    assert len(rows(store, PREFIX + "SELECT ?s { ?s a g:Generic }")) == len(AWKWARD)
    assert all(quad.subject.value.startswith("urn:generica:") for quad in store)


def test_the_guides_queries_give_the_right_rows(tmp_path: Path) -> None:
    birds = {"concept_synset": "bird.n.01", "sense": "bird.n.01"}
    store = graph(
        tmp_path,
        [
            answer(
                "Birds can fly",
                exceptions=[
                    exemplar("Penguins cannot fly.", "t4", "penguins", "penguin.n.01"),
                    exemplar("Injured birds cannot fly.", "t4", "injured birds", None),
                    exemplar("Ducks can swim.", "t2", "ducks", "duck.n.01"),
                ],
                instantiations=[exemplar("Owls can fly.", "t5", "owls", "owl.n.01")],
                members=[
                    {"name": "emus", "synset": "emu.n.02", "is_member": True, "verdict": "fails"},
                    {"name": "hens", "is_member": True, "verdict": "unsure"},
                    {"name": "cows", "is_member": False, "verdict": "fails"},
                ],
                **birds,
            ),
            answer("Birds lay eggs", **birds),
            answer(
                "Birds have gills",
                "fails",
                grounds="rare",
                members=[{"name": "owls", "is_member": True, "verdict": "fails"}],
                **birds,
            ),
            answer(
                "Seabirds fly",
                "unsure",
                exceptions=[exemplar("Gulls do not fly.", "t4", "gulls", "gull.n.02")],
                concept_synset="seabird.n.01",
            ),
            answer("Some birds talk", **birds),
            answer("Ostriches do not fly", concept_synset="ostrich.n.02"),
            answer("Swifts fly", "fails", grounds="rare", concept_synset="swift.n.03"),
            answer("Eagles do not fly", "fails", grounds="rare", concept_synset="eagle.n.01"),
            answer("Some geese cannot fly", concept_synset="goose.n.01"),
            answer("Cranes cannot fly", concept_synset="crane.n.04"),
        ],
    )
    flightless, inherited = blocks("sparql")
    assert rows(store, flightless) == ["emu", "injured bird", "ostrich", "penguin"]
    assert rows(store, inherited) == ["CapableOf lay eggs"]
    assert rows(store, PREFIX + 'SELECT ?kind { ?kind g:byDefaultNot [ g:object "gills" ] }') == []
    alternatives = PREFIX + "SELECT ?text { ?s g:alternativeTo [] ; g:text ?text }"
    assert rows(store, alternatives) == ["Ducks can swim."]
    vocabulary = {quad.predicate.value.rpartition("#")[2] for quad in store}
    assert {it for it in vocabulary if "generica" not in it} == {"type", "label", "broader"}


def test_the_guide_runs(tmp_path: Path, capsys: pytest.CaptureFixture[str]) -> None:
    sentences = ["Birds can fly.", "Birds have gills.", "Nurses are kind."]
    sample = "".join(f"ARC\tbird\t\t{sentence}\t0.5\n" for sentence in sentences)
    header = "SOURCE\tTERM\tQUANTIFIER\tGENERIC SENTENCE\tSCORE\n"
    (tmp_path / "sample.tsv").write_text(header + sample)
    for line in "".join(blocks("sh")).splitlines():
        _, name, *flags = shlex.split(line)
        command(name, *flags, *([] if name == "export" else ["--small"]), cwd=tmp_path)
    (tmp_path / "flightless.rq").write_text(blocks("sparql")[0])
    (tmp_path / "ask.py").write_text(blocks("python")[0])
    with contextlib.chdir(tmp_path):
        store = runpy.run_path("ask.py")["store"]

    birds = json.loads((tmp_path / "explained.jsonl").read_text().splitlines()[0])
    exceptions = rows(store, PREFIX + "SELECT ?t { [] g:exceptionTo [ g:row 1 ] ; g:text ?t }")
    assert {it["text"] for it in birds["exceptions"]} <= set(exceptions)
    printed = capsys.readouterr().out.splitlines()
    assert printed and len(printed) == len(exceptions) and "eagle" not in printed
    assert "Nurses" not in (tmp_path / "graph.ttl").read_text()
