"""The view in which a document is reviewed."""

import io
import random
import re
import subprocess
import zipfile

import generica
import pytest
from conftest import COMMAND, command
from playwright.sync_api import expect

MARKUP = '<img src=x onerror="alert(1)">'
FILLER = "We walked to the old barn that morning, and then we went home again.\n\n" * 15
TEXT = f"🦉🦉 {MARKUP} We set out.\n\n{FILLER}All **owls** hunt at night. Teenagers are reckless.\n"
WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
RELATIONSHIPS = """<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">
<Relationship Id="main" Target="word/document.xml"
 Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument"/>
</Relationships>"""
REWORD = """async cases => {
    const { reword } = await import("./page/text/rewording.js");
    return cases.map(each => reword(...each));
}"""


def docx(text, rest=""):
    body = f"<w:body><w:p><w:r><w:t>{text}</w:t></w:r></w:p>{rest}</w:body>"
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("_rels/.rels", RELATIONSHIPS)
        archive.writestr("word/document.xml", f'<w:document xmlns:w="{WORD}">{body}</w:document>')
    return file.getvalue()


def review(user):
    user.press(user["#text-form .primary"])
    expect(user["#findings"]).to_contain_text("a second look")


def test_a_text_is_reviewed_reworded_and_copied_without_losing_the_place(user):
    user.press("Text", "link")
    user.type("#draft", TEXT)
    user.page.reload()
    expect(user["#draft"]).to_have_value(TEXT)
    user.look("text-form")
    review(user)
    expect(user[".prose .flagged"]).to_have_text(
        ["All **owls** hunt at night.", "Teenagers are reckless."]
    )
    expect(user["main img"]).to_have_count(0)

    user.press("Next finding")
    expect(user["#finding-1"]).to_be_in_viewport()
    user.press("Accept: Most owls hunt at night.")
    expect(user[".prose .reworded"]).to_have_text("Most **owls** hunt at night.")
    expect(user.page.get_by_role("button", name="Undo: Most owls")).to_be_focused()
    user.look("text-reviewed")

    user.press(user[".prose .flagged"])
    expect(user["#verdict"]).to_contain_text("about people")
    expect(user["#verdict .verdict"]).to_be_in_viewport()
    expect(user["#context"]).to_have_value(re.compile("owls hunt at night.$"))
    user.page.go_back()
    expect(user[".prose .flagged"]).to_be_in_viewport()
    expect(user[".prose .flagged"]).to_be_focused()
    user.page.reload()
    expect(user[".prose .reworded"]).to_be_in_viewport()

    user.press("Copy the text")
    expect(user["#notice"]).to_contain_text("1 rewording")
    assert user.clipboard() == TEXT.replace("All **owls**", "Most **owls**")
    user.press("Edit")
    expect(user["#draft"]).to_have_value(user.clipboard())
    assert user.dialogs == []


def test_a_docx_is_compared_with_a_pdf_and_reported_as_the_command_does(user, tmp_path):
    claim, source = "Exercise improves memory.", "Exercise improved memory in mice."
    printer = user.new_tab()
    printer.set_content(f"<p>{source}</p>")
    (tmp_path / "paper.pdf").write_bytes(printer.pdf())
    printer.close()
    (tmp_path / "news.docx").write_bytes(docx(claim))

    user.drop("main", **{"news.docx": docx(claim)})
    expect(user["#draft"]).to_have_value(f"{claim}\n\n")
    user.press(user["#source-part summary"])
    user["#source-file"].set_input_files(tmp_path / "paper.pdf")
    expect(user["#source"]).to_have_value(f"{source}\n\n")
    review(user)
    expect(user[".finding q"]).to_have_text(source)
    user.look("text-source")
    report = user.download("Download the report", tmp_path)
    command(
        "review", "--small", "news.docx", "--source=paper.pdf", "--report=own.html", cwd=tmp_path
    )
    assert report.name == "news-review.html"
    assert report.read_bytes() == (tmp_path / "own.html").read_bytes()


def test_every_front_end_says_what_it_could_not_read_of_a_source(stranger, server, tmp_path):
    source, cause = tmp_path / "paper.docx", "embedded in it is left out"
    source.write_bytes(docx("Owls hunted mice.", "<w:altChunk/>"))
    stranger.page.goto(f"{server}#text")
    stranger["#source-file"].set_input_files(source)
    expect(stranger["main"]).to_contain_text(cause)
    with pytest.warns(generica.GenericaWarning, match=cause):
        generica.review("It rained.", source=source, small=True)
    arguments = [*COMMAND, "review", source, "--source", source, "--small"]
    assert (
        subprocess.run(arguments, capture_output=True, text=True, check=True).stderr.count(cause)
        == 2
    )


def test_a_file_replaces_the_text_only_if_the_user_agrees_and_it_can_be_read(user):
    user.press("Text", "link")
    user.type("#draft", "My own words.")
    user.agrees = False
    user.drop("#draft", **{"other.md": b"# Other"})
    assert user.dialogs == ["Replace the text on this page with other.md?"]
    user.agrees = True
    user.drop("#draft", **{"cut.docx": docx("Owls hunt.")[:60]})
    expect(user["#opening .fault"]).to_contain_text("cut.docx")
    expect(user["#draft"]).to_have_value("My own words.")
    user.drop("#draft", **{"other.md": "# Crêpes are *thin*".encode("utf-16")})
    expect(user["#draft"]).to_have_value("# Crêpes are *thin*")


def test_a_rewording_changes_its_words_and_keeps_all_markup(stranger, server):
    stranger.page.goto(server)
    draw, words, cases = (
        random.Random(1),
        ["owls", "hunt", "most", "at", "night", "mice", "rarely"],
        [],
    )
    for _ in range(300):
        claim, rewording = (draw.choices(words, k=draw.randint(1, 7)) for _ in range(2))
        typed = [draw.choice(["{}", "{}", "*{}*", "{}[3]"]).format(word) for word in claim]
        cases.append([" ".join(each) + "." for each in (typed, claim, rewording)])
    for (typed, _, rewording), result in zip(
        cases, stranger.page.evaluate(REWORD, cases), strict=True
    ):
        assert result.replace("*", "").replace("[3]", "") == rewording
        assert [result.count(mark) for mark in "*3"] == [typed.count(mark) for mark in "*3"]
    wrapped = ["All ele-\nphants swim.", "All elephants swim.", "Most elephants swim."]
    assert stranger.page.evaluate(REWORD, [wrapped]) == ["Most elephants swim."]
