"""Calls to a server with OpenAI's protocol. Each is counted, stored, and never made twice."""

import json
import os
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from functools import cache, partial
from hashlib import sha256
from pathlib import Path
from threading import Lock
from typing import Any

from pydantic import HttpUrl

from market.support.errors import InputError

CALLS_FILE = "calls.jsonl"
TOKENS = ("prompt_tokens", "completion_tokens")
# A shorter key is a placeholder such as "none", and to hide it would spoil ordinary replies.
_SHORTEST_SECRET = 8

# The lock and the client are not kept in `Calls`, so that a market can be copied without its key.
_lock = Lock()
_before_attempt: ContextVar[Callable[[Any], None]] = ContextVar("before_attempt")


class Calls:
    """The calls of one run, for any number of threads. With no `path` they stay in memory.

    The file gets a line before each request is sent, retries included, and one for each reply. So
    whenever the process dies, all that was sent is counted. An attempt that cannot connect sends
    nothing, and is not. The results folder's lock keeps other processes out.
    """

    def __init__(self, path: Path | None = None) -> None:
        self._path = path
        self.sent: Counter[str] = Counter()  # The key is the buyer's label.
        self.replies: dict[str, dict[str, Any]] = {}  # Each has a `text` and the `TOKENS`.
        self.stopped = ""
        """Why no further request may be sent, if none may."""
        if path and path.exists():
            with path.open("rb") as file:
                for line in file:
                    # A crash may cut a line short.
                    with suppress(ValueError, LookupError, TypeError):
                        self._take_in(json.loads(line))

    def reply(
        self, place: dict[str, Any], request: dict[str, Any], most: int, **options: Any
    ) -> dict[str, Any]:
        """The stored reply to this request at this place in a study, or else a new one.

        The place's `label` may send `most` requests in all. `options` are the client's.
        """
        call = {"id": sha256(json.dumps([place, request]).encode()).hexdigest()[:32], **place}
        if call["id"] not in self.replies:
            _before_attempt.set(partial(self._watch, call | {"request": request}, most))
            reply = self._send(request, options)
            with _lock:
                self._store(call | {"reply": reply})
        return self.replies[call["id"]]

    def _send(self, request: dict[str, Any], options: dict[str, Any]) -> dict[str, Any]:
        client = connect().with_options(**options)
        import openai

        try:
            return _read(client.chat.completions.with_raw_response.create(**request).text, client)
        except openai.APIStatusError as error:
            status = error.status_code
            # A server that refuses a key may quote a part of it, which could not be recognised.
            said = "check OPENAI_API_KEY" if status in (401, 403) else str(error.body)
            problem = f"answered {status}: {said.replace(client.api_key, '[key]'):.300}"
        except openai.APIConnectionError as error:
            timed_out = isinstance(error, openai.APITimeoutError)
            status, problem = 0, "passed the `timeout`" if timed_out else "could not be reached"
        # This is raised outside the handlers, so that no traceback holds the server's own words.
        message = f"llm: the server at OPENAI_BASE_URL {problem}"
        # The rest of a study stops too, unless this one prompt may be at fault.
        if self._path and status != 400:
            self.stopped = self.stopped or message
        raise InputError(message)

    def _watch(self, line: dict[str, Any], most: int, attempt: Any) -> None:
        """Count an attempt once it has a connection, just before its first byte is sent."""

        def trace(event: str, details: dict[str, Any]) -> None:
            # A proxy is first sent a request of its own, to CONNECT to the server.
            if event.endswith("request_headers.started") and details["request"].method == b"POST":
                with _lock:
                    self._require_room(line["label"], most)
                    self._store(line)

        self._require_room(line["label"], most)
        attempt.extensions["trace"] = trace

    def _require_room(self, label: str, most: int) -> None:
        if self.stopped:
            raise InputError(self.stopped)
        if self.sent[label] >= most:
            raise InputError(f"buyer '{label}' has reached max_calls = {most:,}; raise it")

    def _store(self, line: dict[str, Any]) -> None:
        if self._path:
            with self._path.open("a+b") as file:
                # After a crash or on a full disk, the last line may lack its end.
                file.seek(max(file.tell() - 1, 0))
                gap = "" if file.read() in (b"", b"\n") else "\n"
                file.write(f"{gap}{json.dumps(line)}\n".encode())
        self._take_in(line)

    def _take_in(self, line: dict[str, Any]) -> None:
        if "reply" in line:
            self.replies[line["id"]] = line["reply"]
        else:
            self.sent[line["label"]] += 1


def connect() -> Any:
    """The client for the server that the environment names. Making it sends nothing."""
    address = os.environ.get("OPENAI_BASE_URL", "").strip()
    key = os.environ.get("OPENAI_API_KEY", "").strip()
    try:  # The client's default address is not used, as the key may be meant for another server.
        HttpUrl(address)
    except ValueError:
        raise InputError("llm: set OPENAI_BASE_URL to an address such as https://HOST/v1") from None
    if not (key and key.isascii() and key.isprintable()):
        raise InputError("llm: set OPENAI_API_KEY to the server's key, or to `none` if it has none")
    with _lock:
        return _client(address, key)


@cache
def _client(address: str, key: str) -> Any:
    try:
        import openai
    except ImportError:
        raise InputError(
            'llm needs the openai client: run `pip install "openai>=3.77,<4"`'
        ) from None
    # The client retries by itself, and this hook sees every attempt.
    hooks = {"request": [lambda attempt: _before_attempt.get()(attempt)]}
    http = openai.DefaultHttpx2Client(event_hooks=hooks)
    return openai.OpenAI(base_url=address, api_key=key, http_client=http)


def _read(response: str, client: Any) -> dict[str, Any]:
    try:
        body = json.loads(response)
        text = str(body["choices"][0]["message"].get("content") or "")
        tokens = {name: int((body.get("usage") or {}).get(name) or 0) for name in TOKENS}
    except (ValueError, LookupError, TypeError, AttributeError):
        raise InputError("llm: the server at OPENAI_BASE_URL sent no chat completion") from None
    secret = len(client.api_key) >= _SHORTEST_SECRET
    return {"text": text.replace(client.api_key, "[key]") if secret else text, **tokens}
