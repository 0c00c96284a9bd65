"""The view that answers a whole file."""

import codecs
import io
import os
import time

import openpyxl
from conftest import command, fetch
from playwright.sync_api import expect


def choose(user, **choices):
    for name, label in choices.items():
        control = user[f"#{name.replace('_', '-')}"]
        if user.screen == "phone":
            user.reach(control)
        control.select_option(label=label)
        user.wait()


def run(user):
    user.press(user["#start"])
    expect(user["#run .verdict"]).to_be_visible()


def test_a_sheet_and_column_are_chosen_by_their_rows_and_results_come_as_xlsx(user, tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "Birds"
    for sheet, kind in ((book.active, "Owls"), (book.create_sheet("Fish"), "Sharks")):
        for row in (["id", "Satz"], [1, f"{kind} eat meat"], [2, "Hello!"]):
            sheet.append(row)
    book.save(file := io.BytesIO())
    user.drop("main", **{"zoo.xlsx": file.getvalue()})
    expect(user["#preview .fault"]).to_contain_text("choose one with “Sheet”")
    choose(user, sheet="Fish")
    expect(user["#preview .fault"]).to_contain_text("choose one with “Sentence column”")
    expect(user["#preview table"]).to_contain_text("Sharks eat meat")
    assert "--" not in user["#preview"].text_content()
    user.look("file-choosing")
    choose(user, text_column="Satz")
    expect(user["#preview td.chosen"]).to_have_text(["Sharks eat meat", "Hello!"])
    run(user)
    expect(user["#run"]).to_contain_text("1 skipped and 0 in error")
    user.look("file-done")

    user.page.reload()
    expect(user["#sheet"]).to_have_value("Fish")
    saved = user.download("Download zoo-prevalence.xlsx", tmp_path)
    header, first, _ = openpyxl.load_workbook(saved).active.values
    expected = command("prevalence", "--small", "Sharks eat meat")[0]
    assert dict(zip(header, first, strict=True))["summary"] == expected["summary"]
    assert user.dialogs == []


def test_encoding_and_header_are_chosen_and_csv_opens_in_a_spreadsheet(user, tmp_path):
    content = "Птицы;2024\nid;text\n=1+1;Owls eat mice\nСова;Owls hunt\n".encode("windows-1251")
    user.drop("main", **{"owls.csv": content})
    expect(user["#preview table"]).to_be_visible()
    choose(user, encoding="Cyrillic", header="None")
    expect(user["#preview td"].first).to_have_text("Птицы")
    choose(user, header="Row 2", command="Strength", format="CSV")
    expect(user["#preview td"]).to_have_text(["=1+1", "Owls eat mice", "Сова", "Owls hunt"])
    run(user)
    saved = user.download("Download owls-quantify.csv", tmp_path)
    (tmp_path / "owls.csv").write_bytes(content)
    flags = ["--small", "--encoding=windows-1251", "--header-row=2"]
    command("quantify", "-i", "owls.csv", *flags, "-o", "out.csv", cwd=tmp_path)
    assert saved.read_bytes() == codecs.BOM_UTF8 + (tmp_path / "out.csv").read_bytes()


def test_no_drop_or_edit_loses_work_or_goes_unnoticed(user, tmp_path):
    path = tmp_path / "owls.txt"
    path.write_text("Owls eat mice\n")
    user.press("File", "link")
    user["#upload"].set_input_files(path)
    choose(user, command="Parts of each sentence")
    path.write_text("Owls eat mice\nOwls hunt\n")
    os.utime(path, (0, 1e9))
    user.press(user["#start"])
    expect(user["#run .fault"]).to_contain_text("owls.txt was changed or moved")
    user["#upload"].set_input_files(path)
    expect(user["#preview tbody tr"]).to_have_count(2)
    run(user)

    user.drop("main", **{"a.txt": b"Cats purr", "b.txt": b"Dogs bark"})
    expect(user["#notice"]).to_contain_text("one file at a time")
    user.agrees = False
    with user.page.expect_event("dialog"):
        user.drop("main", **{"a.txt": b"Cats purr"})
    assert user.dialogs == ["Discard owls-parse.xlsx? You have not downloaded it."]
    expect(user["#run"]).to_contain_text("2 rows from owls.txt")


def test_a_long_run_shows_progress_guards_the_tab_and_stops(user, server, tmp_path):
    path = tmp_path / "many.txt"
    path.write_text("".join(f"Owls eat {number} mice\n" for number in range(20_000)))
    user.press("File", "link")
    user["#upload"].set_input_files(path)
    choose(user, command="Strength")
    user.press(user["#start"])
    expect(user["#run"]).to_contain_text("of 20,000 rows")
    user.agrees = False
    with user.page.expect_event("dialog"):
        user.page.evaluate("setTimeout(() => location.reload())")
    assert user.dialogs == ["beforeunload"]
    user.press("Stop")
    expect(user["#notice"]).to_contain_text("stopped")
    deadline = time.monotonic() + 60
    while fetch(f"{server}api/v1/status")["queue"]["length"]:
        assert time.monotonic() < deadline
        time.sleep(0.05)
