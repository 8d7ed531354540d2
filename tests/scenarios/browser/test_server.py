"""Whom `emptor view` serves."""

import socket
from contextlib import suppress
from http.client import HTTPConnection
from select import select
from socketserver import BaseRequestHandler, ThreadingTCPServer
from threading import Thread

import psutil
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect


def test_it_serves_this_computer_alone(server):
    listening = psutil.Process(server.pid).net_connections()
    assert {c.laddr.ip for c in listening if c.status == "LISTEN"} == {"127.0.0.1"}

    def status(path, **headers):
        connection = HTTPConnection("127.0.0.1", server.port, timeout=60)
        connection.request("GET", path, headers=headers)
        with connection.getresponse() as response:
            return response.status

    assert status("/") == 200
    assert status("/", Host="elsewhere.invalid") == 403
    assert status("/_solara/cdn/absent@1.0.0/script.js") == 404
    assert server.log.read_text() == ""


def test_a_websocket_opens_only_from_the_pages_own_origin(server):
    address = f"ws://127.0.0.1:{server.port}/jupyter/api/kernels/none/channels"
    with pytest.raises(InvalidStatus, match="403"):
        connect(address, origin="https://elsewhere.invalid", proxy=None)
    assert server.log.read_text() == ""


def test_the_page_plays_behind_a_proxy_with_a_path(browser, serving, tmp_path):
    """The proxy is a plain relay on loopback, under another origin than the server's."""

    class Relay(BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", server.port)) as inner, suppress(OSError):
                other = {inner: self.request, self.request: inner}
                while data := (ready := select(list(other), [], [])[0][0]).recv(1 << 16):
                    host = f"Host: 127.0.0.1:{server.port}".encode()
                    other[ready].sendall(data.replace(f"Host: {public}".encode(), host))

    with ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        relay.daemon_threads, public = True, f"127.0.0.1:{relay.server_address[1]}"
        options = ["--proxy", f"http://{public}/lab/emptor/", "--set", 'buyers=["random"]']
        with serving(tmp_path, *options) as server, browser.new_page() as page:
            Thread(target=relay.serve_forever, daemon=True).start()
            asked = []
            page.on("request", lambda request: asked.append(request.url))
            page.goto(f"http://{public}/lab/emptor/")
            page.get_by_role("button", name="One tick").click()
            page.wait_for_selector("[data-tick='1']")
            assert page.url.startswith(f"http://{public}/lab/emptor/?scenario=yours")
            relay.shutdown()
            assert all(url.startswith(f"http://{public}/lab/emptor/") for url in asked)


def test_a_port_in_use_gets_a_plain_message(emptor):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        ended = emptor("view", "--no-open", "--port", str(port))
    assert ended.returncode == 2
    assert ended.stderr.startswith(f"Error: port {port} is in use")
    assert ended.stderr.count("\n") == 1
