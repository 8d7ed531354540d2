"""What makes whole commands and studies cheap enough to run by the hundred."""

import json
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest


@pytest.fixture
def blank_figures(monkeypatch):
    """Emptor builds each figure in full, but Matplotlib neither lays it out nor paints it."""
    from matplotlib.figure import Figure
    from matplotlib.layout_engine import ConstrainedLayoutEngine

    def save_blank(figure, file, **options):
        if isinstance(file, str | Path):
            Path(file).touch()

    monkeypatch.setattr(ConstrainedLayoutEngine, "execute", lambda engine, figure: None)
    monkeypatch.setattr(Figure, "savefig", save_blank)


@pytest.fixture
def rough_policies(monkeypatch):
    """Policies get a hundredth of the usual work. That is in their key, so no cache mixes them."""
    from agents.solvers.library import PolicySpec

    make_key = PolicySpec.__post_init__

    def with_less_work(spec):
        object.__setattr__(spec, "work", spec.work / 100)
        make_key(spec)

    monkeypatch.setattr(PolicySpec, "__post_init__", with_less_work)


class LanguageModel(BaseHTTPRequestHandler):
    """A server with OpenAI's protocol, whose model always declines."""

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        choice = {"index": 0, "finish_reason": "stop"}
        choice["message"] = {"role": "assistant", "content": "decline"}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [choice]}).encode())


@pytest.fixture(scope="module")
def _mock_address():
    with ThreadingHTTPServer(("127.0.0.1", 0), LanguageModel) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1"
        server.shutdown()


@pytest.fixture
def language_model(_mock_address, monkeypatch):
    """Leads any client to a mock on loopback, and returns the variables that do so."""
    variables = {"OPENAI_BASE_URL": _mock_address, "OPENAI_API_KEY": "unused"}
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    return variables


@cache
def simulated_log():
    from scenarios import rating_log

    return rating_log({"buyers": ["majority"], "sellers": {"count": 20}})
