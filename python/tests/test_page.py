"""The page, in Chromium. With GENERICA_SCREENSHOTS set to a folder, each test leaves a picture there."""

import csv
import json
import os
import shutil
import time
from pathlib import Path

import generica
import pytest
from conftest import command, fetch, serving
from playwright.sync_api import expect, sync_playwright

STORED = Path(__file__).parents[2] / "crates/generica-cli/tests/stored"
MARKUP = '<img src=x onerror="alert(1)">'
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
expect.set_options(timeout=180_000)


@pytest.fixture(scope="module")
def browser():
    path = os.environ.get("GENERICA_CHROMIUM") or shutil.which("chromium")
    assert path, "install chromium, or name a browser in GENERICA_CHROMIUM"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def page(browser, server, request):
    page, faults, urls = browser.new_page(viewport={"width": 1100, "height": 800}), [], []
    page.set_default_timeout(180_000)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
    page.on("request", lambda sent: urls.append(sent.url))
    page.goto(server)
    yield page
    if folder := os.environ.get("GENERICA_SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{request.node.name}.png"), full_page=True)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    page.close()
    assert faults == []
    assert all(url.removeprefix("blob:").startswith("http://127.0.0.1:") for url in urls)


def explain(page, text):
    page.locator("#sentence").fill(text)
    page.keyboard.press("Enter")


def expect_strength(page, **row):
    answer = generica.quantify([row], small=True)[0]
    expect(page.locator("#strength .number")).to_have_text(
        [f"{nats:.2f}" for nats in answer["surprisal"].values()]
    )
    return answer


def tab_to(page, locator):
    expect(locator).to_be_visible()
    for _ in range(60):
        if locator.evaluate("element => element === document.activeElement"):
            return
        page.keyboard.press("Tab")
    pytest.fail("the keyboard cannot reach it")


def test_results_arrive_and_marks_become_labels(page, tmp_path):
    page.get_by_role("button", name="Birds can fly").click()
    expect_strength(page, text="Birds can fly")
    share = generica.prevalence("Birds can fly", small=True)[0]["prevalence"]
    expect(page.locator("#prevalence")).to_contain_text(f"About {share:.0%}")
    expect(page.locator("#tokens .variant").nth(1)).to_contain_text("All")
    expect(page.locator("#exemplars")).to_contain_text("cannot fly.")
    expect(page.locator("#sense")).to_contain_text("bird.n.01")

    claims = page.locator("#exemplars .claim").all_text_contents()
    page.locator("#exemplars .yes").first.click()
    page.locator("#exemplars .yes").last.click()
    page.locator("#exemplars .no").last.click()
    page.reload()
    page.get_by_role("link", name="Marks (2)").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Export as CSV").click()
    download.value.save_as(tmp_path / "marks.csv")
    command("labels", "combine", "marks.csv", "-o", "labels.csv", cwd=tmp_path)
    labels = csv.DictReader((tmp_path / "labels.csv").open())
    assert [(row["exemplar"], row["kind"], row["label"]) for row in labels] == [
        (claims[0], "exception", "1"),
        (claims[-1], "instantiation", "0"),
    ]


def test_marks_of_version_1_are_shown_and_exported_whole(page):
    stored = (STORED / "v1/marks.json").read_text(encoding="utf-8")
    marks = json.loads(stored)["marks"]
    page.evaluate("stored => localStorage.setItem('generica.marks', stored)", stored)
    page.reload()
    page.get_by_role("link", name="Marks (3)").click()
    expect(page.locator('#mark-list .mark[aria-pressed="true"]')).to_have_text(["✓", "✗", "✓"])
    with page.expect_download() as download:
        page.get_by_role("button", name="Export as CSV").click()
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [{name: row[name] for name in marks[0]} for row in rows] == [
        {name: str(value) for name, value in mark.items()} for mark in marks
    ]


def test_a_click_corrects_the_property_and_context_moves_the_bars(page):
    text, context = "Nurses don’t work at night.", "A few of the nurses only take day shifts."
    explain(page, text)
    expect_strength(page, text=text)
    expect(page.locator("#exemplars")).to_contain_text("stereotypes")
    page.get_by_role("button", name="night.").click()
    expect_strength(page, text=text, property="night")
    expect(page.locator('.word[aria-pressed="true"]')).to_have_text(["night."])
    page.get_by_role("button", name="Use the parser’s property").click()
    expect(page.locator('.word[aria-pressed="true"]')).to_have_text(["at", "night."])
    page.locator("#context").fill(context)
    expect_strength(page, text=text, context=context)
    expect(page.locator("#shift")).to_contain_text("The context")
    expect(page.locator("#strength .tick")).to_have_count(4)


def test_the_keyboard_alone_corrects_a_sense_and_marks_at_phone_width(page):
    page.set_viewport_size({"width": 360, "height": 740})
    page.keyboard.type("Cranes are tall\n")
    tab_to(page, page.locator("#sense"))
    page.keyboard.press("Enter")
    tab_to(page, page.get_by_role("button", name="crane.n.04"))
    with page.expect_response(
        lambda reply: (
            "crane.n.04" in (reply.request.post_data or "") and reply.url.endswith("exemplars")
        )
    ) as reply:
        page.keyboard.press("Space")
    assert reply.value.json()["results"][0]["sense"] == "crane.n.04"
    expect(page.locator("#sense")).to_contain_text("lifts and moves")
    tab_to(page, page.locator("#sentence"))
    page.keyboard.press("ControlOrMeta+A")
    page.keyboard.type("Birds can fly\n")
    tab_to(page, page.locator("#exemplars .yes").first)
    page.keyboard.press("Space")
    expect(page.locator("#exemplars .yes").first).to_have_attribute("aria-pressed", "true")


def test_markup_in_a_sentence_stays_text(page):
    page.emulate_media(color_scheme="dark")
    # Tags that are closed would be taken for the sentence's formatting, and dropped.
    explain(page, f"Nurses write {MARKUP} in <b>bold")
    expect(page.locator("#strength")).to_contain_text("<b>bold")
    expect(page.locator("#words")).to_contain_text('onerror="alert(1)">')
    expect(page.locator("main img, #words b, #strength b")).to_have_count(0)


def test_a_pasted_text_is_highlighted_and_a_click_explains(page):
    text = f"🦉🦉 {MARKUP}\n\nWe saw a barn today. Most owls hunt at night. Farmers keep cats in their barns."
    page.get_by_role("link", name="Text").click()
    page.locator("#document").fill(text)
    page.get_by_role("button", name="Find generics").click()
    expect(page.locator(".prose a")).to_have_text(
        ["Most owls hunt at night.", "Farmers keep cats in their barns."]
    )
    assert page.locator(".prose").text_content() == text
    page.locator(".prose .generic").click()
    expect(page.locator("#sentence")).to_have_value("Farmers keep cats in their barns.")
    assert page.locator("#context").input_value().endswith("Most owls hunt at night.")
    expect(page.locator("#shift")).to_be_visible()
    page.go_back()
    expect(page.locator(".prose")).to_be_visible()


def drop(page, name, text):
    script = "([name, text]) => { const data = new DataTransfer(); data.items.add(new File([text], name)); return data }"
    page.dispatch_event(
        "main", "drop", {"dataTransfer": page.evaluate_handle(script, [name, text])}
    )


def test_a_dropped_file_comes_back_as_the_command_line_writes_it(page, tmp_path):
    text = "id;Satz\n=1+1;Owls eat mice\n2;Hello!\n"
    drop(page, "owls.csv", text)
    page.get_by_role("button", name="Run").click()
    expect(page.get_by_role("alert").last).to_contain_text("has no column")
    page.get_by_label("Column of the text").fill("Satz")
    page.keyboard.press("Enter")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download owls-quantify.csv").click()
    expect(page.locator("#run")).to_contain_text("1 skipped and 0 in error")
    (tmp_path / "owls.csv").write_text(text)
    command(
        "quantify", "--small", "-i", "owls.csv", "--text-column=Satz", "-o", "out.csv", cwd=tmp_path
    )
    assert download.value.path().read_bytes() == (tmp_path / "out.csv").read_bytes()


def test_a_long_file_shows_progress_and_stops(page, server):
    drop(page, "many.txt", "".join(f"Owls eat {number} mice\n" for number in range(90_000)))
    page.get_by_role("button", name="Run").click()
    expect(page.locator("#run")).to_contain_text("of 90,000 rows")
    page.get_by_role("button", name="Stop").click()
    expect(page.locator("#run-state")).to_have_text("Stopped.")
    deadline = time.monotonic() + 60
    while fetch(f"{server}api/v1/status")["queue"]["length"]:
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_the_page_asks_for_the_token(page):
    with serving(GENERICA_TOKEN="0123456789abcdef") as url:
        page.goto(url)
        for token, shown in (("wrong", "#token-fault"), ("0123456789abcdef", "#about")):
            page.locator("#token").fill(token)
            page.keyboard.press("Enter")
            expect(page.locator(shown)).not_to_be_empty()
        explain(page, "Nurses are kind")
        expect_strength(page, text="Nurses are kind")
