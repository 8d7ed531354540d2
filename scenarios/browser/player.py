"""The one thread that touches a page's market. Clicks reach it through a queue."""

from collections.abc import Callable
from contextlib import suppress
from itertools import groupby
from math import inf
from queue import Empty, SimpleQueue
from threading import Thread
from time import monotonic, sleep
from typing import Any

from scenarios.browser import frame
from scenarios.browser.config import PageConfig
from scenarios.browser.session import PageSession

_STEPS = ("play", "tick", "round")
_DISPLAY = ("choose_speed", "choose_truth", "resize", "dismiss")
_COMMANDS = (*_STEPS, *_DISPLAY, "pause", "reset", "set_key", "open_attack")
# Frames are at least this many seconds apart, so the server can send them and hear clicks.
FRAME_GAP = 0.02
# After this many seconds with no click or frame, the thread works on "Who is hurt?".
IDLE_AFTER = 0.15

Command = list[Any]  # the name of a method of the session, followed by its arguments

Sent = tuple[int, float, Command]
"""A command, after the `number` and `seen` of `Player.send`."""


class Player:
    """Plays a session.

    The page numbers its commands, and each picture names the last that it reflects. Until then the
    page shows the user's own edit, so a late picture cannot undo it.
    """

    def __init__(self, config: PageConfig, link: str = "") -> None:
        self.session = PageSession(config, show=lambda: self._publish(self.picture()))
        self._link = link
        self._queue: SimpleQueue[Sent | None] = SimpleQueue()
        self._last_done = self._last_refused = 0

    def start(self, publish: Callable[[dict[str, Any]], None]) -> Callable[[], None]:
        """Open the market, and `publish` each picture of it. Returns a function that ends this."""
        self._publish = publish
        publish(self.picture())
        thread = Thread(target=self._run, name="emptor player", daemon=True)
        thread.start()

        def stop() -> None:
            self._queue.put(None)
            thread.join(timeout=2)  # Solara trips over a thread that ends while its page closes

        return stop

    def send(self, command: Command, number: int = 0, seen: float = inf) -> None:
        """`seen` is the last command whose result was on show when the user began this one."""
        if command[0] in _COMMANDS:
            self._queue.put((number, seen, command))

    def picture(self) -> dict[str, Any]:
        numbers = {"done": self._last_done, "refused": self._last_refused}
        return {
            "status": frame.status(self.session) | numbers,
            "controls": frame.controls(self.session),
        }

    def _run(self) -> None:
        session, due = self.session, 0.0
        with session.reporting():
            session.open(self._link)
        commands = self._take(0)
        while None not in commands:
            for _, in_a_row in groupby(commands, _control_of):
                number, seen, (name, *arguments) = list(in_a_row)[-1]
                self._obey(number, seen, name, arguments)
                if name in (*_STEPS, "choose_speed"):
                    due = 0.0
            views = {}
            if session.sound and not session.awaited:
                with session.reporting():
                    views["views"] = frame.views(session)
            self._publish(self.picture() | views)
            commands = self._wait(max(due, monotonic() + FRAME_GAP) if session.until else inf)
            if not commands and session.until and monotonic() >= due:
                with session.reporting():
                    due = monotonic() + session.advance()

    def _wait(self, until: float) -> list[Any]:
        """Any commands that come by then. Spare time goes to `Harm`, whose news ends the wait."""
        harm = self.session.harm
        if harm and not harm.finished and until > monotonic() + IDLE_AFTER:
            if commands := self._take(IDLE_AFTER):
                return commands
            with self.session.reporting():
                while self._queue.empty() and monotonic() < until and not harm.step():
                    sleep(0)  # lets the server's thread hear a click
            return self._take(0)
        return self._take(None if until == inf else max(until - monotonic(), 0))

    def _obey(self, number: int, seen: float, name: str, arguments: list[Any]) -> None:
        """A click on Play also sends what was typed. If that is refused, nothing is played."""
        unread = self._last_refused > seen
        if not unread and name != "resize":
            self.session.dismiss()
        refused = number
        with self.session.reporting():
            if not (unread and name in _STEPS):
                getattr(self.session, name)(*arguments)
            refused = self._last_refused
        self._last_done, self._last_refused = max(self._last_done, number), refused

    def _take(self, timeout: float | None) -> list[Any]:
        """All that is queued, after waiting this long for the first."""
        commands = []
        with suppress(Empty):
            commands.append(self._queue.get(timeout=timeout))
            while True:
                commands.append(self._queue.get_nowait())
        return commands


def _control_of(sent: Sent) -> object:
    """Of a control's values in a row only the last is taken, as each could need policies solved."""
    _, _, command = sent
    return command[:2] if command[0] == "set_key" else object()
