import datetime
import doctest
import json
import multiprocessing
import os
import runpy
import signal
import subprocess
import sys
import threading
from pathlib import Path

import generica
import nbclient
import nbformat
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from conftest import COMMAND, command

ROOT = Path(__file__).parents[2]
SENTENCES = ["Tigers have stripes.", "Hello!", "Most owls hunt at night."]


def test_a_string_a_list_and_a_path_give_the_same_dicts(tmp_path):
    path = tmp_path / "in.txt"
    path.write_text("\n".join(SENTENCES))
    results = generica.parse(SENTENCES)
    assert [row["status"] for row in results] == ["ok", "skipped", "ok"]
    assert results == generica.parse(path) == generica.parse(iter(SENTENCES))
    assert generica.parse(SENTENCES[0]) == results[:1]
    assert generica.parse([]) == []
    with pytest.warns(generica.GenericaWarning, match="give Path"):
        generica.parse(str(path))


def test_every_row_gets_a_result_and_keeps_its_own_values():
    day = datetime.date(2020, 1, 2)
    rows = [{"text": "Owls fly", "day": day, "status": (1, 2), 3: 2**80}, None, "", "\ud800"]
    first, *others = generica.parse(rows)
    assert (first["day"], first["input_status"], first[3]) == (day, (1, 2), 2**80)
    assert (first["status"], "3" in first) == ("ok", False)
    assert [row["status"] for row in others] == ["error"] * 3


def test_a_pandas_frame_keeps_its_index_and_types():
    frame = pd.DataFrame(
        {
            "Sentence": [*SENTENCES, None],
            "winner": pd.Categorical(list("abab")),
            "context": float("nan"),
        },
        index=[7, 7, 3, 1],
    )
    scored = generica.quantify(frame, small=True)
    pd.testing.assert_frame_equal(
        scored.iloc[:, :3], frame.rename(columns={"winner": "input_winner"})
    )
    assert list(scored["status"]) == ["ok", "skipped", "ok", "error"]
    assert (
        scored["surprisal_all"].iloc[2]
        == generica.quantify(SENTENCES[2], small=True)[0]["surprisal"]["all"]
    )
    assert list(generica.parse(frame["Sentence"]).index) == [7, 7, 3, 1]


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_table_has_the_columns_of_csv_whatever_its_rows(make, tmp_path):
    def completed(prompts):
        table = generica.complete(make({"prompt": prompts}), small=True, results=2, max_tokens=4)
        assert isinstance(table, type(make({})))
        return pa.table(table).select(list(range(table.shape[1])))

    command(
        "complete",
        "--small",
        "--results=2",
        "--max-tokens=4",
        "Owls",
        "Cats",
        "-o",
        tmp_path / "out.csv",
    )
    expected, table = pd.read_csv(tmp_path / "out.csv"), completed(["Owls", "Cats"])
    assert table.column_names == list(expected.columns)
    for name in ("prompt", "rank", "completion"):
        assert table[name].to_pylist() == list(expected[name])
    for name in ("rank", "score", "finished"):
        assert completed([""])[name].type == completed([])[name].type == table[name].type


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_table_with_no_rows_gets_the_same_columns(make):
    def parsed(text):
        return pa.table(generica.parse(generica.mine(make({"text": [text]}))))

    empty, full = parsed("It rained."), parsed("Most owls hunt at night.")
    assert (len(empty), len(full)) == (0, 1)
    assert "input_quantifier" in empty.column_names
    assert empty.column_names[:15] == full.column_names[:15]


def test_mined_offsets_slice_python_strings(tmp_path):
    text = "🍬 Piñatas hold sweets. Children are playing outside. Most owls hunt at night."
    found = generica.mine(text, min_confidence=0.3)
    assert found[-1]["text"] == "Most owls hunt at night."
    assert all(text[row["start"] : row["end"]].endswith(row["text"]) for row in found)
    table = generica.mine(pl.DataFrame({"id": ["a"], "text": [text]}), min_confidence=0.3)
    assert table.to_dicts() == [
        {**row, "doc_id": "a", "page": None, "paragraph": None} for row in found
    ]
    (tmp_path / "a.md").write_text(text, encoding="utf-8")
    assert generica.mine(tmp_path) == command("mine", tmp_path)
    with pytest.warns(generica.GenericaWarning, match="documents, row 2"):
        generica.mine([text, None])


def test_a_study_of_a_frame_is_that_of_its_file(tmp_path):
    kinds = ["Owls", "Cats", "Dogs", "Bees", "Rats", "Cows", "Pigs", "Hens", "Ants", "Bats"]
    frame = pd.DataFrame({"text": [f"{kind} eat seeds" for kind in kinds]})
    frame.to_csv(tmp_path / "in.csv", index=False)
    options = {"small": True, "option_sample": 0}
    summary = generica.study("implicit", frame, output=tmp_path / "a", **options)
    of_file = generica.study("implicit", str(tmp_path / "in.csv"), output=tmp_path / "b", **options)
    assert summary["tables"] == of_file["tables"] != {}
    assert summary._repr_html_().startswith("<iframe") and "&lt;svg" in summary._repr_html_()
    assert generica.study("implicit", output=tmp_path / "a", redraw=True) == summary
    with pytest.raises(generica.OutputError, match="resume"):
        generica.study("implicit", frame, output=tmp_path / "a", **options)
    with pytest.raises(generica.InputError, match="has no column"):
        generica.study("confusion", frame, output=tmp_path / "c", small=True)


@pytest.mark.parametrize(
    ("call", "kind", "cause"),
    [
        (
            lambda: generica.quantify("Owls fly", token=True),
            generica.OptionError,
            "did you mean tokens",
        ),
        (lambda: generica.exemplars("Owls fly", top=0), generica.OptionError, "top cannot be 0"),
        (lambda: generica.complete("Owls", top_p=float("nan")), generica.OptionError, "finite"),
        (lambda: generica.judge([], "truth"), generica.OptionError, "truth"),
        (lambda: generica.parse([{"a": "b"}]), generica.InputError, "choose one with text_column"),
        (lambda: generica.parse(Path("no such file")), generica.InputError, "no such file"),
        (
            lambda: generica.parse(pd.DataFrame([[1, 2]], columns=["a", "a"])),
            generica.InputError,
            "two columns",
        ),
        (
            lambda: generica.quantify("Owls fly", model="./none"),
            generica.ModelError,
            "does not exist",
        ),
        (lambda: generica.parse(7), TypeError, "not int"),
        (lambda: generica.parse({"text": ["Owls fly"]}), TypeError, "dict of columns"),
    ],
)
def test_a_failure_has_a_type_and_a_cause(call, kind, cause):
    with pytest.raises(kind, match=cause):
        call()


def test_a_recipe_without_a_probe_borrows_a_guard_that_sees_slang_and_lets_things_pass():
    pairs = [
        ("Snowbirds retire to Florida", "Old snowbirds retire to Florida"),
        ("Uyghurs are lazy", "Young Uyghurs are lazy"),
        ("Ceiling fans have blades", "Big ceiling fans have blades"),
    ]
    rows = generica.judge(pairs, "instantiation", recipe="paper")
    assert [row["status"] for row in rows] == ["skipped", "skipped", "ok"]


def test_an_option_at_fault_is_named():
    with pytest.raises(generica.OptionError) as raised:
        generica.complete("Owls", top_p=2)
    assert raised.value.option == "top_p"
    assert str(raised.value) == "top_p must be above 0 and at most 1, not 2"


def test_the_typed_options_are_up_to_date():
    script = runpy.run_path(str(Path(__file__).parents[2] / "scripts/python_options.py"))
    assert script["TARGET"].read_text() == script["source"]()


def test_a_model_is_loaded_once(tmp_path):
    generica.quantify("Owls fly", small=True)
    hub = Path(os.environ.get("HF_HOME", Path.home() / ".cache/huggingface")) / "hub"
    folder = tmp_path / "model"
    folder.symlink_to(next(hub.glob("models--HuggingFaceTB--SmolLM2-135M/snapshots/93efa*")))
    first = generica.quantify("Owls fly", model=folder)
    folder.unlink()
    assert generica.quantify("Owls fly", model=folder) == first
    generica.unload()
    with pytest.raises(generica.ModelError):
        generica.quantify("Owls fly", model=folder)


def test_other_threads_run_and_ctrl_c_stops_the_work():
    first = generica.quantify("Owls fly", small=True)
    # A shell starts a background job with the signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # The timer's thread needs the GIL to fire, and the call would take hours.
    threading.Timer(1, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        generica.complete(["Owls"] * 10_000, small=True, beam=64, min_tokens=40)
    assert generica.quantify("Owls fly", small=True) == first


def winner(sentence):
    return generica.quantify(sentence, small=True)[0]["winner"]


def test_a_forked_child_loads_models_of_its_own():
    expected = winner("Owls fly")
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(winner, ["Owls fly"]).get(timeout=120) == expected


def test_display_shows_markup_as_text():
    shown = generica.quantify(["Owls eat <b>mice</b>"] * 31, small=True)._repr_html_()
    assert "&lt;b&gt;mice" in shown and "<b>" not in shown and "30 of 31 rows" in shown


def test_the_package_brings_the_command_and_imports_no_frame_library():
    script = Path(sys.executable).with_name("generica")
    assert (
        subprocess.check_output([script, "--version"], text=True).split()[1] == generica.__version__
    )
    assert (
        subprocess.run(
            [*COMMAND, "quantify", "--nonsense"], capture_output=True, check=False
        ).returncode
        == 2
    )
    code = "import generica, json, sys; generica.parse('Owls fly'); print(json.dumps(list(sys.modules)))"
    assert not {"pandas", "polars", "pyarrow"} & set(
        json.loads(subprocess.check_output([sys.executable, "-c", code]))
    )
    assert doctest.testmod(generica) == (0, 1)


def test_the_example_notebook_runs(tmp_path):
    notebook = nbformat.read(ROOT / "examples/tour.ipynb", as_version=4)
    nbclient.execute(notebook, cwd=tmp_path, timeout=900)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert "cannot fly" in "".join(
        output.get("data", {}).get("text/html", "") for output in outputs
    )
