"""The page while a model is fetched, and when a Hub, a model's server or the token fails it."""

import contextlib
import json
import os
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import generica
from conftest import serving
from playwright.sync_api import expect

CACHE_HOME = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
CACHE = Path(
    os.environ.get("HF_HUB_CACHE")
    or Path(os.environ.get("HF_HOME", CACHE_HOME / "huggingface"), "hub")
)
SCORER, RANKER = (f"models--HuggingFaceTB--SmolLM2-{size}" for size in ("135M", "360M"))
# SmolLM2's count for the one prompt that is sent as text, to see whether a server can score.
TRIAL_TOKENS = 26


class Quiet(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def head(self, status, length=0, **headers):
        self.send_response(status)
        for name, value in {"content_length": length, **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()


class Hub(Quiet):
    """Has the ranking model. It stops halfway through the weights until `server.go_on` is set."""

    def do_HEAD(self):
        *_, commit, name = self.path.split("/")
        file = CACHE / RANKER / "snapshots" / commit / name
        if not file.exists():
            return self.head(404, x_error_code="EntryNotFound")
        self.head(200, file.stat().st_size, etag=file.resolve().name, x_repo_commit=commit)
        return file

    def do_GET(self):
        if self.server.is_broken and self.path.endswith(".safetensors"):
            return self.head(503, retry_after=0)
        content = memoryview(self.do_HEAD().read_bytes())
        self.wfile.write(content[: len(content) // 2])
        if self.path.endswith(".safetensors"):
            self.server.go_on.wait()
        self.wfile.write(content[len(content) // 2 :])


class Scorer(Quiet):
    """Gives each token a log-probability of -2, for as long as `server.answers_left` lasts."""

    def reply(self, status, value):
        body = json.dumps(value).encode()
        self.head(status, len(body), retry_after=0)
        self.wfile.write(body)

    def do_GET(self):
        self.reply(200, {"data": [{"id": "HuggingFaceTB/SmolLM2-135M"}]})

    def do_POST(self):
        prompts = json.loads(self.rfile.read(int(self.headers["content-length"])))["prompt"]
        self.server.answers_left -= 1
        if self.server.answers_left < 0:
            return self.reply(503, {"error": "the GPU is out of memory"})
        if isinstance(prompts, str):
            prompts = [range(TRIAL_TOKENS)]
        scores = [[None] + [-2.0] * len(prompt) for prompt in prompts]
        choices = [
            {"index": index, "text": " four", "logprobs": {"token_logprobs": each}}
            for index, each in enumerate(scores)
        ]
        self.reply(200, {"choices": choices})


@contextlib.contextmanager
def mock(handler, **attributes):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        vars(server).update(attributes, url=f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def test_a_failed_download_names_its_cause_and_the_next_shows_progress(stranger, tmp_path):
    expected = generica.explain("Birds can fly", small=True)[0]["summary"]
    (tmp_path / SCORER).symlink_to(CACHE / SCORER)
    with (
        mock(Hub, is_broken=True, go_on=threading.Event()) as hub,
        serving(
            HF_HUB_CACHE=str(tmp_path), HF_ENDPOINT=hub.url, HF_HUB_OFFLINE="0", no_proxy="*"
        ) as url,
    ):
        stranger.page.goto(f"{url}#sentence?text=Birds+can+fly")
        expect(stranger["#verdict .fault"]).to_contain_text("503")
        expect(stranger["#strength .number"]).to_have_count(4)
        stranger.look("download-failed")

        hub.is_broken = False
        stranger.press("Try again")
        expect(stranger["#verdict .waiting"]).to_have_text(
            re.compile(r"Downloading .*SmolLM2-360M.* \(0.7 GB\).* (49|50)%")
        )
        stranger.look("downloading")
        hub.go_on.set()
        expect(stranger["#verdict .verdict"]).to_have_text(expected)


def test_a_model_server_that_fails_midway_is_named_and_the_run_can_be_repeated(stranger):
    rows = "".join(f"Owls eat {number} mice\n" for number in range(40)).encode()
    with (
        mock(Scorer, answers_left=1000) as scorer,
        serving("--endpoint", scorer.url) as url,
    ):
        stranger.page.goto(url)
        stranger.drop("main", **{"owls.txt": rows})
        stranger["#command"].select_option("quantify")
        scorer.answers_left = 30
        stranger.press(stranger["#start"])
        expect(stranger["#run .fault"]).to_contain_text("the GPU is out of memory")
        expect(stranger["#run .fault"]).to_contain_text(scorer.url)
        expect(stranger["#run .primary"]).to_have_count(0)
        stranger.look("endpoint-failed")

        scorer.answers_left = 1000
        stranger.press("Try again")
        expect(stranger["#run"]).to_contain_text("40 rows from owls.txt")


def test_a_token_is_asked_for_whenever_it_changes_and_the_work_goes_on(stranger):
    old, new = "0123456789abcdef", "fedcba9876543210"

    def unlock(token):
        stranger["#token"].fill(token)
        stranger.page.keyboard.press("Enter")

    with serving(GENERICA_TOKEN=old) as url:
        stranger.page.goto(f"{url}#sentence?text=Nurses+are+kind")
        expect(stranger["#token"]).to_be_focused()
        expect(stranger["#token-refused"]).to_be_hidden()
        unlock("wrong")
        expect(stranger["#token-refused"]).to_be_visible()
        unlock(old)
        expect(stranger["#verdict"]).to_contain_text("about people")
        stranger.wait()

    stranger.explain("Teachers are patient")
    expect(stranger["#verdict .fault"]).to_contain_text("The server does not answer")
    with serving(port=urlsplit(url).port, GENERICA_TOKEN=new):
        stranger.press(stranger["#verdict button"])
        expect(stranger["#token-refused"]).to_be_visible()
        stranger.look("token")
        unlock(new)
        expect(stranger["#strength .number"]).to_have_count(4)
        expect(stranger["#verdict"]).to_contain_text("about people")
        assert new not in stranger.page.url
