"""Pipelines on a real local cluster: a head that does no work, and two worker nodes."""

import json
import os
import signal
import subprocess
import sys

import generica
import generica.ray
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import ray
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
    for _ in range(2):
        cluster.add_node(num_cpus=1, **node)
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
    monkeypatch.setitem(generica.ray._ROWS_A_TASK, "quantify", 6)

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


def script(*arguments):
    return subprocess.run(
        [sys.executable, "-m", "generica.ray", *map(str, arguments)],
        capture_output=True,
        text=True,
        check=False,
    )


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
    lines = [json.loads(line) for path in (tmp_path / "lines").iterdir() for line in path.open()]
    assert in_order(lines) == in_order(scored.to_pylist())


def test_the_script_refuses_before_it_starts_a_cluster(tmp_path):
    (tmp_path / "a.jsonl").write_text("{}")
    for arguments, cause in [
        ([tmp_path, tmp_path], "holds files already"),
        ([tmp_path / "none", tmp_path / "out"], "has no file"),
        ([tmp_path, tmp_path / "out", "--set=smal=true"], "no step has the option"),
        ([tmp_path, tmp_path / "out", "--set=top=0"], "invalid value"),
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
