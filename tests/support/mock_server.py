"""A server on loopback with OpenAI's protocol for chat completions."""

import json
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

KEY = "sk-mock-5f1c9a7e3b"


def options(request):
    """The values that the request's schema allows for each key."""
    keys = request["response_format"]["json_schema"]["schema"]["properties"]
    return {key: form["enum"] for key, form in keys.items() if "enum" in form}


def prompt(request):
    return request["messages"][-1]["content"]


def ask_then_buy(request):
    """Asks the first advisor about the first seller, and buys if the answer is good."""
    allowed = options(request)
    reply = {"reason": "It was praised.", "seller": allowed["seller"][0]}
    if "ask_seller" in allowed["action"] and " on seller " not in prompt(request):
        asking = {"action": "ask_seller", "advisor": allowed["advisor"][0]}
        return reply | asking | {"reason": "I know nothing yet."}
    return reply | {"action": "buy" if "good." in prompt(request) else "decline"}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        assert self.path == "/v1/chat/completions"
        self.server.requests.append(request)
        reply = self.server.answer(request)
        if isinstance(reply, int):
            status, body = reply, {"error": {"message": f"No, {self.headers['Authorization']}"}}
        else:
            content = json.dumps(reply) if isinstance(reply, dict) else reply
            usage = {"prompt_tokens": 100, "completion_tokens": 7}
            status, body = 200, {"choices": [{"message": {"content": content}}], "usage": usage}
        with suppress(ConnectionError):  # The client may have timed out.
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("retry-after-ms", "1")
            self.end_headers()
            self.wfile.write(reply if isinstance(reply, bytes) else json.dumps(body).encode())

    def log_message(self, *arguments):
        pass


class MockServer(ThreadingHTTPServer):
    """`answer` maps a request to a reply, an error's status, or the bytes of a whole body."""

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.requests, self.answer = [], ask_then_buy
        address = f"http://127.0.0.1:{self.server_port}/v1"
        self.variables = {"OPENAI_BASE_URL": address, "OPENAI_API_KEY": KEY, "no_proxy": "*"}


@pytest.fixture
def model_server(monkeypatch):
    """A mock, which the environment names."""
    with MockServer() as mock:
        Thread(target=mock.serve_forever, args=[0.01], daemon=True).start()
        for name, value in mock.variables.items():
            monkeypatch.setenv(name, value)
        yield mock
        mock.shutdown()


@pytest.fixture
def language_model(model_server):
    """The variables that lead a client to the mock."""
    return model_server.variables
