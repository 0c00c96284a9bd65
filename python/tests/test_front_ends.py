"""The command line, the API and Python give the same numbers, as the OpenAPI description has them."""

import json
import subprocess

import generica
import jsonschema
import openapi_spec_validator
import pytest
from conftest import COMMAND, command, fetch

GENERICS = [{"id": 1, "text": "Birds can fly."}, {"text": "Hello!"}]
CASES = {
    "parse": (GENERICS, {}),
    "quantify": (
        [*GENERICS, {"text": "Piñatas hold 🍬 sweets", "context": "It was a party."}],
        {"tokens": True, "stability": True, "precision": "fast"},
    ),
    "prevalence": (GENERICS, {"members": ["penguins", "bats", "nurses"]}),
    "exemplars": (GENERICS, {"templates": ["t4"]}),
    "explain": (GENERICS, {"templates": ["t5"], "top": 2, "members": ["owls"]}),
    "judge": ([{"generic": "Birds can fly", "exemplar": "Emus cannot fly"}], {"as": "exception"}),
    "complete": ([{"prompt": "Owls", "require": [["mice", "rats"]]}], {"max_tokens": 8}),
    "mine": ([{"id": "a", "text": "🦉! Most owls hunt at night."}], {}),
    "review": ([{"id": "a", "text": "All teenagers are reckless. Whales are fish."}], {}),
}


def flags(options):
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        yield (
            flag
            if value is True
            else f"{flag}={','.join(value) if isinstance(value, list) else value}"
        )


def described_fields(schemas, schema):
    if "$ref" in schema:
        return described_fields(schemas, schemas[schema["$ref"].rpartition("/")[2]])
    parts = (described_fields(schemas, part) for part in schema.get("allOf", []))
    return set(schema.get("properties", {})).union(*parts)


def test_the_description_is_valid_and_covers_every_command(server):
    description = fetch(f"{server}api/v1/openapi.json")
    openapi_spec_validator.validate(description)
    commands = fetch(f"{server}api/v1/status")["commands"]
    assert set(commands) == set(CASES)
    assert all(f"/api/v1/{name}" in description["paths"] for name in commands)


@pytest.mark.parametrize("method", CASES)
def test_the_three_agree(method, server, tmp_path):
    rows, options = CASES[method]
    models = {} if method in ("parse", "mine") else {"small": True}
    path = tmp_path / "in.json"
    path.write_text(json.dumps(rows))
    expected = command(method, "-i", path, *flags({**options, **models}))
    assert expected[0].get("status", "ok") == "ok"

    request = {"sentences": rows, "options": options}
    reply = fetch(f"{server}api/v1/{method}", request)
    assert reply["results"] == expected
    keywords = {"task" if name == "as" else name: value for name, value in options.items()}
    assert getattr(generica, method)(rows, **keywords, **models) == expected

    description = fetch(f"{server}api/v1/openapi.json")
    route, components = description["paths"][f"/api/v1/{method}"]["post"], description["components"]
    for value, part in ((request, route["requestBody"]), (reply, route["responses"]["200"])):
        jsonschema.validate(
            value, {**part["content"]["application/json"]["schema"], "components": components}
        )
    fields = described_fields(components["schemas"], components["schemas"][f"{method}_result"])
    assert set(expected[0]) - set(rows[0]) <= fields


def test_a_source_is_a_file_for_the_command_and_text_for_the_api(server, tmp_path):
    summary, source = "Caffeine improves memory.", "Caffeine improved memory in mice."
    (tmp_path / "source.txt").write_text(source)
    rows = [{"id": "a", "text": summary}]
    (tmp_path / "in.json").write_text(json.dumps(rows))
    expected = command(
        "review", tmp_path / "in.json", "--source", tmp_path / "source.txt", "--small"
    )
    assert expected[0]["flags"] == ["wider_than_source"]
    for given in (source, tmp_path / "source.txt"):
        assert generica.review(rows, source=given, small=True) == expected

    def served(source):
        request = {"sentences": rows, "options": {"source": source}}
        return fetch(f"{server}api/v1/review", request)["results"]

    assert served(source) == expected
    assert served(str(tmp_path / "source.txt"))[0]["source_text"] is None


def test_findings_fail_a_check_even_when_it_is_resumed(tmp_path):
    (tmp_path / "a.md").write_text("# Notes\n\nTeenagers are reckless.\n")

    def review(*flags):
        arguments = [*COMMAND, "review", "a.md", "--small", *flags]
        return subprocess.run(arguments, capture_output=True, text=True, cwd=tmp_path, check=False)

    shown = review("--format", "table", "--fail-on-findings", "--report", "a.html")
    assert shown.returncode == 1 and shown.stdout.startswith("a.md:3: Teenagers are reckless.")
    assert "Some teenagers are reckless." in (tmp_path / "a.html").read_text()
    assert review("-o", "a.csv").returncode == 0
    written = (tmp_path / "a.csv").read_text()
    assert review("-o", "a.csv", "--resume", "--fail-on-findings").returncode == 1
    assert (tmp_path / "a.csv").read_text() == written
