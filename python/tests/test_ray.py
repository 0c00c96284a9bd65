"""Pipelines on a real local cluster: a head that does no work, and two worker nodes."""

import json
import os
import random
import signal
import subprocess
import sys
import time

import generica
import generica.ray
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import ray
from conftest import command
from generica.ray import _json_columns
from generica.ray._placement import Step
from ray.cluster_utils import Cluster

KINDS = ["owls", "cats", "dogs", "bees", "rats", "cows", "pigs", "hens"]
FOODS = ["seeds", "fish", "grass", "worms", "leaves", "fruit"]
DOCUMENTS = [
    {"id": kind, "text": " ".join(f"Most {kind} eat {food}." for food in FOODS)} for kind in KINDS
] + [{"id": "none", "text": "It rained."}]


@pytest.fixture(scope="module")
def cluster():
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    # Ray would start eight processes to read the footers of a few tiny files.
    os.environ["RAY_DATA_PARQUET_FOOTER_NUM_ACTORS"] = "1"
    node = {"object_store_memory": 200_000_000}
    cluster = Cluster(
        initialize_head=True, head_node_args={"num_cpus": 0, "include_dashboard": False, **node}
    )
    # To Ray a GPU is only a count, so a node can claim one that the machine lacks.
    for gpus in (0, 1):
        cluster.add_node(num_cpus=1, num_gpus=gpus, **node)
    ray.init(address=cluster.address)
    yield cluster
    ray.shutdown()
    cluster.shutdown()


def in_order(rows):
    return sorted(
        rows,
        key=lambda row: (row["doc_id"], row["start"], row.get("kind") or "", row.get("rank") or 0),
    )


def test_a_killed_worker_costs_no_row_and_doubles_none(cluster, tmp_path, monkeypatch):
    shards, calls = tmp_path / "shards", tmp_path / "calls"
    shards.mkdir(), calls.mkdir()
    for number, document in enumerate(DOCUMENTS):
        pq.write_table(pa.Table.from_pylist([document]), shards / f"{number}.parquet")
    expected = generica.quantify(generica.mine(pa.Table.from_pylist(DOCUMENTS)), small=True)
    monkeypatch.setitem(generica.ray.ROWS_A_TASK, "quantify", 6)

    def die_midway(batch):
        node = ray.get_runtime_context().get_node_id()
        (calls / f"{node}-{os.urandom(4).hex()}").touch()
        if len(os.listdir(calls)) >= 5 and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return batch

    rows = generica.ray.quantify(generica.ray.mine(ray.data.read_parquet(str(shards))), small=True)
    rows.map_batches(die_midway, batch_format="pyarrow", batch_size=None, num_cpus=1).write_parquet(
        str(tmp_path / "out")
    )
    assert (tmp_path / "killed").exists()
    assert len({name.split("-")[0] for name in os.listdir(calls)}) == 2
    assert len(expected) == len(KINDS) * len(FOODS)
    assert in_order(pq.read_table(tmp_path / "out").to_pylist()) == in_order(expected.to_pylist())


SCRIPT = [sys.executable, "-m", "generica.ray"]


def script(*arguments):
    return subprocess.run(
        [*SCRIPT, *map(str, arguments)], capture_output=True, text=True, check=False
    )


def lines_in(folder):
    texts = [path.read_text() for path in sorted(folder.glob("*.jsonl"))]
    return [json.loads(line) for text in texts for line in text.splitlines()]


def test_the_script_gives_the_rows_of_one_process(cluster, tmp_path):
    documents = [
        {"id": "a", "text": "Birds can fly."},
        {"id": "b", "text": "Most nurses work at night."},
        DOCUMENTS[-1],
    ]
    (tmp_path / "in").mkdir()
    for document in documents:
        (tmp_path / "in" / f"{document['id']}.jsonl").write_text(json.dumps(document) + "\n")
    options = ["--set=small=true", "--set=templates=t4", f"--address={cluster.address}"]
    done = script(tmp_path / "in", tmp_path / "out", *options)
    assert done.returncode == 0, done.stderr
    scored = generica.quantify(generica.mine(pa.Table.from_pylist(documents)), small=True)
    expected = generica.exemplars(scored, small=True, templates=["t4"]).to_pylist()
    assert {row["status"] for row in expected} == {"ok", "skipped"}
    assert in_order(pq.read_table(tmp_path / "out").to_pylist()) == in_order(expected)

    done = script(
        tmp_path / "in",
        tmp_path / "lines",
        "--steps=mine,quantify",
        "--format=jsonl",
        *options[::2],
    )
    assert done.returncode == 0, done.stderr
    assert lines_in(tmp_path / "lines") == scored.to_pylist()


def test_the_script_refuses_before_it_starts_a_cluster(tmp_path):
    (tmp_path / "a.jsonl").write_text("{}")
    for arguments, cause in [
        ([tmp_path, tmp_path], "holds files already"),
        ([tmp_path / "none", tmp_path / "out"], "has no file"),
        ([tmp_path, tmp_path / "out", "--set=smal=true"], "no step has the option"),
        ([tmp_path, tmp_path / "out", "--set=top=0"], "invalid value"),
        ([tmp_path, tmp_path / "out", "--set=gpus=2"], "a share of one GPU"),
        ([tmp_path, tmp_path, "--resume"], "no _run.json to resume from"),
    ]:
        done = script(*arguments)
        assert done.returncode == 2 and cause in done.stderr


def test_a_review_is_a_step(cluster, tmp_path):
    source = tmp_path / "source.txt"
    source.write_text("Caffeine improved memory in mice.")
    texts = ["Caffeine improves memory.", "It rained.", "Teenagers are reckless."]
    documents = [{"id": str(number), "text": text} for number, text in enumerate(texts)]
    rows = generica.ray.review(ray.data.from_items(documents), source=source, small=True).take_all()
    assert [list(row["flags"]) for row in in_order(rows)] == [["wider_than_source"], ["people"]]


def test_json_gives_the_rows_of_the_command(cluster, tmp_path):
    shards = {
        "a.jsonl": [
            '{"id":"2020-01-02","text":"Birds can fly","created":"2019-04-25T12:57:54Z"}',
            '{"id":1,"text":"Dogs bark","score":NaN,"status":"new"}',
            '{"id":2,"text":',
            '{"id":3}',
        ],
        "b.jsonl": ['{"id":36893488147419103232,"text":"Owls hoot","score":0.1,"meta":{"a":[1]},}'],
    }
    (tmp_path / "in").mkdir()
    expected = []
    for name, lines in shards.items():
        (tmp_path / "in" / name).write_text("\n".join(lines))
        expected += command("quantify", "--small", "-i", name, cwd=tmp_path / "in")
    options = ["--steps=quantify", "--set=small=true", f"--address={cluster.address}"]

    done = script(
        tmp_path / "in", tmp_path / "lines", *options, "--format=jsonl", "--rows-per-file=1"
    )
    assert done.returncode == 0, done.stderr
    assert [row["status"] for row in expected] == ["ok", "ok", "error", "error", "ok"]
    for row, direct in zip(lines_in(tmp_path / "lines"), expected, strict=True):
        direct |= {f"surprisal_{name}": it for name, it in direct.pop("surprisal", {}).items()}
        assert {name: row[name] for name in direct} == direct
        assert all(row[name] is None for name in row.keys() - direct.keys())

    done = script(tmp_path / "in", tmp_path / "out", *options)
    assert done.returncode == 0, done.stderr
    table = pq.read_table(tmp_path / "out").to_pydict()
    assert table["id"] == ["2020-01-02", "1", None, "3", "36893488147419103232"]
    assert table["created"][0] == "2019-04-25T12:57:54Z"
    assert (table["score"][4], table["meta"][4]) == (0.1, '{"a":[1]}')


def test_json_columns_get_the_types_that_the_command_gives(tmp_path):
    values = [None, True, 7, -7, 2**60, -(2**60), 2**63, 0.5, "a", {"a": 1}]
    values += [[], ["a"], [1, None], [0.5], [[1]], [True]]
    chance = random.Random(5)
    columns = {f"c{n}": chance.choices(chance.sample(values, 2), k=3) for n in range(200)}
    rows = [{"text": "Owls hoot", **{k: v[n] for k, v in columns.items()}} for n in range(3)]
    (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, rows)))
    command("parse", "-i", "in.jsonl", "-o", "out.parquet", cwd=tmp_path)
    expected = pq.read_table(tmp_path / "out.parquet")
    for name, cells in columns.items():
        kind = _json_columns.type_of(set().union(*map(_json_columns.traits, cells)))
        typed = _json_columns.typed(map(_json_columns.text_of, cells), kind)
        assert (kind, typed.to_pylist()) == (expected[name].type, expected[name].to_pylist())


def test_a_run_whose_driver_is_killed_is_resumed_with_every_row_once(cluster, tmp_path):
    shards, out = tmp_path / "shards", tmp_path / "out"
    (shards / "year=2024").mkdir(parents=True)
    sentences = [f"Most {kind} eat {food}." for kind in KINDS for food in FOODS]
    table = pa.table({"id": range(len(sentences)), "text": sentences})
    for number in range(3):
        pq.write_table(table.slice(16 * number, 16), shards / "year=2024" / f"{number}.parquet")
    options = ["--steps=quantify", "--set=small=true", "--rows-per-file=3", "--resume"]
    arguments = [shards, out, *options, f"--address={cluster.address}"]
    with subprocess.Popen([*SCRIPT, *map(str, arguments)]) as driver:
        while driver.poll() is None and not list(out.glob("*.parquet")):
            time.sleep(0.005)
        driver.kill()
    kept = {path: path.stat().st_mtime_ns for path in out.glob("*.parquet")}
    assert 0 < len(kept) < 18

    def assert_refused(done, cause):
        assert done.returncode != 0 and cause in done.stderr, done.stderr

    assert_refused(script(*arguments[:-2]), "is unfinished; add --resume")
    assert_refused(
        script(*arguments, "--set=no_bos=true"), "quantify.no_bos was not given and is now true"
    )
    changed = shards / "year=2024" / "1.parquet"
    before = changed.read_bytes()
    pq.write_table(table.slice(0, 16), changed)
    assert_refused(script(*arguments), "the shard year=2024/1.parquet has changed")
    changed.write_bytes(before)

    done = script(*arguments, "--set=threads=1")
    assert done.returncode == 0 and f"has {len(kept)} of its 18 files" in done.stderr, done.stderr
    assert kept == {path: path.stat().st_mtime_ns for path in kept}
    expected = generica.quantify(table.append_column("year", [["2024"] * len(table)]), small=True)
    assert pq.read_table(out).to_pylist() == expected.to_pylist()

    record = json.loads((out / "_run.json").read_text())
    assert record["finished"] and record["models"]["quantify.model"]["revision"]
    (out / "_run.json").write_text(json.dumps({**record, "version": 2}))
    assert_refused(script(*arguments), "is of version 2")


def test_a_step_on_a_gpu_keeps_its_worker(cluster, tmp_path):
    def where(batch):
        return pa.table({"gpus": [len(ray.get_gpu_ids())], "process": [os.getpid()]})

    step = Step.checked("quantify", {"device": "cuda"}, None)
    places = step.map(ray.data.range(4, override_num_blocks=4), where, 1).take_all()
    assert places == [{"gpus": 1, "process": places[0]["process"]}] * 4

    documents = pa.Table.from_pylist(DOCUMENTS)
    expected = generica.mine(documents).to_pylist()
    mined = generica.ray.mine(ray.data.from_arrow(documents), gpus=0.5).take_all()
    assert in_order(mined) == in_order(expected)

    pq.write_table(documents, tmp_path / "in.parquet")
    options = ["--steps=mine", "--set=gpus=0.5", f"--address={cluster.address}"]
    done = script(tmp_path / "in.parquet", tmp_path / "out", *options)
    assert done.returncode == 0, done.stderr
    assert pq.read_table(tmp_path / "out").to_pylist() == expected
