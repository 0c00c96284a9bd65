"""Marks on exemplars, and their export."""

import csv
import json
from pathlib import Path

from conftest import command
from playwright.sync_api import expect

STORED = Path(__file__).parents[2] / "crates/generica-cli/tests/stored"
FILL_STORAGE = """() => {
    for (let size = 1 << 22, number = 0; size >= 1; ) {
        try { localStorage.setItem(`${number++}`, "x".repeat(size)) } catch { size >>= 1 }
    }
}"""


def store(user, text):
    user.page.evaluate("text => localStorage.setItem('generica.marks', text)", text)
    user.page.reload()


def exported_labels(user, folder):
    user.download("Export as CSV", folder)
    command("labels", "combine", "marks.csv", "-o", "labels.csv", cwd=folder)
    with (folder / "labels.csv").open(encoding="utf-8") as file:
        return [(row["exemplar"], row["kind"], row["label"]) for row in csv.DictReader(file)]


def test_two_spellings_share_a_mark_and_marks_become_labels(user, tmp_path):
    user.explain("Birds can fly")
    first, last = (user["#cases .lists > div"].nth(place).locator("li").first for place in (0, 1))
    claims = [each.locator(".claim").text_content() for each in (first, last)]
    user.press(first.locator(".no"))
    user.press(last.locator(".no"))
    expect(last.locator(".no")).to_be_focused()
    user.explain("birds can fly.")
    expect(first.locator(".no")).to_have_attribute("aria-pressed", "true")
    user.press(first.locator(".yes"))
    user.page.reload()
    user.press("Marks (2)", "link")
    user.look("marks")
    assert exported_labels(user, tmp_path) == [
        (claims[0], "exception", "1"),
        (claims[1], "instantiation", "0"),
    ]


def test_marks_of_version_1_are_shown_and_exported_whole(user, tmp_path):
    stored = (STORED / "v1/marks.json").read_text(encoding="utf-8")
    marks = json.loads(stored)["marks"]
    store(user, stored)
    user.press("Marks (3)", "link")
    expect(user['#mark-list .mark[aria-pressed="true"]']).to_have_text(["✓", "✗", "✓"])
    with user.download("Export as CSV", tmp_path).open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert rows == [{name: str(value) for name, value in mark.items()} for mark in marks]


def test_stored_marks_that_disagree_are_both_shown_and_the_later_is_exported(user, tmp_path):
    mark = json.loads((STORED / "v1/marks.json").read_text(encoding="utf-8"))["marks"][0]
    later = {**mark, "generic": mark["generic"].lower(), "answer": "no"}
    store(user, json.dumps({"version": 1, "marks": [mark, later]}))
    user.press("Marks (2)", "link")
    expect(user["#mark-list li"].first).to_contain_text("you marked it otherwise later")
    assert exported_labels(user, tmp_path) == [(mark["exemplar"], "exception", "0")]


def test_tabs_agree_and_a_full_storage_is_reported(user):
    user.explain("Birds can fly")
    other = user.new_tab()
    other.goto(user.page.url)
    expect(other.locator("#cases .yes").first).to_be_visible()
    user.page.bring_to_front()
    user.press(user["#cases .yes"].first)
    expect(other.locator("#cases .yes").first).to_have_attribute("aria-pressed", "true")

    user.page.evaluate(FILL_STORAGE)
    user.press(user["#cases .no"].last)
    expect(user["#notice"]).to_contain_text("storage is full")
    expect(user["#to-marks"]).to_have_text("Marks (1)")
    user.look("storage-full")


def test_marks_of_a_later_version_are_left_alone(user):
    stored = '{"version":2}'
    store(user, stored)
    user.explain("Birds can fly")
    user.press(user["#cases .yes"].first)
    expect(user["#notice"]).to_contain_text("a later version")
    assert user.page.evaluate("localStorage.getItem('generica.marks')") == stored
