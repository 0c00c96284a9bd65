"""Drives the page in Chromium. With GENERICA_SCREENSHOTS set to a folder, each look leaves a picture there."""

import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

AXE = Path(__file__).parents[2] / "node_modules/axe-core/axe.min.js"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
SCREENS = {
    "desktop": {"viewport": {"width": 1100, "height": 800}},
    "phone": {"viewport": {"width": 360, "height": 740}, "color_scheme": "dark"},
}
DROP = """files => {
    const data = new DataTransfer();
    for (const [name, bytes] of files) data.items.add(new File([new Uint8Array(bytes)], name));
    return data;
}"""
expect.set_options(timeout=180_000)


class Visitor:
    """On a desktop it uses the mouse. On a phone, which is in dark mode, it has only a keyboard."""

    def __init__(self, browser, screen):
        self.screen = screen
        self.faults, self.urls, self.dialogs, self.agrees = [], [], [], True
        self.context = browser.new_context(
            permissions=["clipboard-read", "clipboard-write"], **SCREENS[screen]
        )
        self.context.set_default_timeout(180_000)
        self.context.on("request", lambda sent: self.urls.append(sent.url))
        self.page = self.new_tab()

    def new_tab(self):
        page = self.context.new_page()
        page.on("pageerror", lambda error: self.faults.append(error))
        page.on("dialog", self.answer)
        page.on(
            "console", lambda line: "Content Security" in line.text and self.faults.append(line)
        )
        return page

    def answer(self, dialog):
        self.dialogs.append(dialog.message or dialog.type)
        dialog.accept() if self.agrees else dialog.dismiss()

    def __getitem__(self, selector):
        return self.page.locator(selector)

    def reach(self, target):
        expect(target).to_be_visible()
        for _ in range(200):
            if target.evaluate("element => element === document.activeElement"):
                return
            self.page.keyboard.press("Tab")
        pytest.fail("the keyboard cannot reach it")

    def press(self, target, role="button"):
        if isinstance(target, str):
            target = self.page.get_by_role(role, name=target)
        if self.screen == "desktop":
            return target.click()
        self.reach(target)
        self.page.keyboard.press("Enter")

    def type(self, selector, text):
        if self.screen == "phone":
            self.reach(self[selector])
        self[selector].fill(text)

    def explain(self, text):
        self.type("#sentence-text", text)
        self.page.keyboard.press("Enter")
        expect(self.page).to_have_title(f"{text} – Generica")
        self.wait()

    def wait(self):
        self.page.wait_for_function("() => !document.querySelector('progress')")

    def drop(self, selector, **files):
        files = [[name, list(content)] for name, content in files.items()]
        data = self.page.evaluate_handle(DROP, files)
        self.page.dispatch_event(selector, "drop", {"dataTransfer": data})

    def download(self, name, folder):
        with self.page.expect_download() as download:
            self.press(name)
        path = folder / download.value.suggested_filename
        download.value.save_as(path)
        return path

    def clipboard(self):
        return self.page.evaluate("navigator.clipboard.readText()")

    def look(self, what):
        """Checks that the screen fits its width, and that axe finds nothing serious on it."""
        if folder := os.environ.get("GENERICA_SCREENSHOTS"):
            self.page.screenshot(path=Path(folder, f"{what}-{self.screen}.png"), full_page=True)
        assert self.page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        self.page.evaluate(AXE.read_text(encoding="utf-8"))
        found = self.page.evaluate("axe.run({preload: false})")["violations"]
        grave = [each for each in found if each["impact"] in ("serious", "critical")]
        assert [(each["id"], each["nodes"][0]["html"]) for each in grave] == []

    def leave(self):
        self.context.close()
        assert self.faults == []
        assert all(url.removeprefix("blob:").startswith("http://127.0.0.1:") for url in self.urls)


@pytest.fixture(scope="module")
def browser():
    path = os.environ.get("GENERICA_CHROMIUM") or shutil.which("chromium")
    assert path, "install chromium, or name a browser in GENERICA_CHROMIUM"
    assert AXE.exists(), "run npm install"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture(params=SCREENS)
def user(browser, server, request):
    """A visitor on each screen, at the empty page."""
    visitor = Visitor(browser, request.param)
    visitor.page.goto(server)
    yield visitor
    visitor.leave()


@pytest.fixture
def stranger(browser):
    """A visitor who has opened nothing yet."""
    visitor = Visitor(browser, "desktop")
    yield visitor
    visitor.leave()
