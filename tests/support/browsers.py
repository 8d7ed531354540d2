"""Real browsers for any test: `browser` is a Playwright context on Chromium, `firefox` one tab."""

import base64
import json
import re
import shutil
import subprocess
from itertools import count

import pytest
from websockets.sync.client import connect

QUIET = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]
PATIENCE = 300_000  # milliseconds, in which a busy machine may have to compile and solve
PREFERENCES = {"network.dns.disabled": True, "network.proxy.type": 0, "fission.autostart": False}


def program(*names):
    if not (found := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip(f"there is no {names[0]} on PATH")
    return found


# Playwright runs an event loop in this thread, which must be gone before other modules' tests run.
@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    playwright.expect.set_options(timeout=PATIENCE)
    chromium = program("chromium", "chromium-browser")
    with playwright.sync_playwright() as driver:
        launched = driver.chromium.launch(executable_path=chromium, args=QUIET)
        context = launched.new_context(viewport={"width": 1440, "height": 800})
        context.set_default_timeout(PATIENCE)
        yield context


class FirefoxTab:
    """A few methods of Playwright's `Page`, by WebDriver BiDi. Playwright needs its own Firefox."""

    def __init__(self, socket):
        self._socket, self._numbers, self.errors = socket, count(1), []
        self._call("session.new", capabilities={})
        self._call("session.subscribe", events=["log.entryAdded"])
        self._context = self._call("browsingContext.create", type="tab")["context"]

    def _call(self, method, **params):
        self._socket.send(
            json.dumps({"id": next(self._numbers), "method": method, "params": params})
        )
        while (reply := json.loads(self._socket.recv(PATIENCE / 1000)))["type"] == "event":
            if reply["params"]["level"] == "error":
                self.errors.append(reply["params"]["text"])
        assert reply["type"] == "success", reply
        return reply["result"]

    def goto(self, url):
        self._call("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def set_viewport_size(self, size):
        self._call("browsingContext.setViewport", context=self._context, viewport=size)

    def evaluate(self, script):
        """The value of an expression, or what a function returns."""
        expression = f"""(async value => JSON.stringify(
            await (typeof value === "function" ? value() : value) ?? null))({script})"""
        target = {"context": self._context}
        reply = self._call(
            "script.evaluate", expression=expression, target=target, awaitPromise=True
        )
        assert reply["type"] == "success", reply["exceptionDetails"]["text"]
        return json.loads(reply["result"]["value"])

    def wait_for_function(self, expression):
        self.evaluate(
            f"async () => {{ while (!({expression})) await new Promise(go => setTimeout(go, 30)) }}"
        )

    def click(self, selector):
        x, y = self.evaluate(f"""() => {{
            const element = document.querySelector({json.dumps(selector)});
            element.scrollIntoView({{block: "center", behavior: "instant"}});
            const box = element.getBoundingClientRect();
            return [box.x + box.width / 2, box.y + box.height / 2].map(Math.round);
        }}""")
        presses = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self._act("pointer", [{"type": "pointerMove", "x": x, "y": y}, *presses])

    def type(self, selector, text):
        self.click(selector)
        self._act("key", [{"type": t, "value": key} for key in text for t in ("keyDown", "keyUp")])

    def _act(self, device, actions):
        source = {"type": device, "id": device, "actions": actions}
        self._call("input.performActions", context=self._context, actions=[source])

    def screenshot(self, path):
        picture = self._call("browsingContext.captureScreenshot", context=self._context)
        path.write_bytes(base64.b64decode(picture["data"]))


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    command = [program("firefox", "firefox-esr"), "--headless", "--remote-debugging-port", "0"]
    profile = tmp_path_factory.mktemp("firefox")
    lines = [f'user_pref("{name}", {json.dumps(value)});\n' for name, value in PREFERENCES.items()]
    (profile / "user.js").write_text("".join(lines))
    command += ["--no-remote", "--profile", profile]
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            address = next(filter(None, (re.search(r"ws://\S+", line) for line in process.stderr)))
            process.stderr.close()
            with connect(f"{address[0]}/session", proxy=None, max_size=None) as socket:
                yield FirefoxTab(socket)
        finally:
            process.terminate()
