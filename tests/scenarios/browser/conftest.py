"""`emptor view` as users start it, and tabs on it."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

# The server as users start it, except that it is stopped from looking outside, and says so.
GUARDED = """
import sys

def guard(event, details):
    if event in ("socket.connect", "socket.getaddrinfo") and "127.0.0.1" not in str(details[:2]):
        print("outside request:", details, file=sys.stderr, flush=True)
        raise OSError("outside request")

sys.addaudithook(guard)
from scenarios.cli import main
main()
"""


@contextmanager
def _serving(folder, *options):
    # Solara keeps quiet under pytest, and makes some requests only from a fresh home.
    env = {key: value for key, value in os.environ.items() if key != "PYTEST_CURRENT_TEST"}
    env |= {"SOLARA_HOME": str(folder)}
    command = [sys.executable, "-c", GUARDED, "view", "--port", "0", "--no-open", *options]
    with (
        (folder / "errors").open("w") as errors,
        subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=errors) as process,
    ):
        try:
            url, port = re.search(
                r"(http://127.0.0.1:(\d+)) \(", process.stdout.readline().decode()
            ).groups()
            yield SimpleNamespace(url=url, port=int(port), pid=process.pid, log=folder / "errors")
        finally:
            process.kill()


@pytest.fixture
def serving():
    return _serving


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with _serving(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture
def new_tab(browser, server):
    """Opens a link, and fails the test on any console error, failed request or outside request."""
    faults = []

    def open_tab(query=""):
        page = browser.new_page()
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        page.on("pageerror", faults.append)
        page.on("request", lambda r: server.url in r.url or faults.append(r.url))
        page.on("response", lambda r: r.status >= 400 and faults.append(r.url))
        page.goto(f"{server.url}/?{query}")
        page.wait_for_selector("[data-busy=false] .narration")
        return page

    yield open_tab
    for page in browser.pages:
        page.close()
    assert faults == []
    assert server.log.read_text() == ""
