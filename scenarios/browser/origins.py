"""Which requests the server answers: those of its own page, and of no other site."""

from urllib.parse import urlsplit

from pydantic import HttpUrl, ValidationError
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from market.support.errors import InputError

LOOPBACK = "127.0.0.1"


class Proxy:
    """The public address of the page, in the parts that a browser sends."""

    def __init__(self, address: str) -> None:
        try:
            url = HttpUrl(address)  # spelt as browsers spell it: lower case, no default port
        except ValidationError:
            url = None
        if not url or url.username or url.query or url.fragment or "*" in str(url.host):
            raise InputError(
                f"the proxy '{address}' should be the address that you open in the browser, "
                "such as https://lab.example.org/emptor"
            )
        parts = urlsplit(str(url))
        self.host, self.path = str(url.host), parts.path.rstrip("/")
        self.origin = f"{parts.scheme}://{parts.netloc}"


class SameOrigin:
    """ASGI middleware that keeps other sites from driving or framing the page.

    Browsers let any site open a websocket to any server, so its `Origin` must be the page's own
    (RFC 6455, section 10.2). A site can also point its own name at 127.0.0.1 (DNS rebinding), so
    `Host` must be a loopback name or the proxy's. Its port is free, since a tunnel may change it.
    """

    def __init__(self, app: ASGIApp, proxy: Proxy | None = None) -> None:
        self.app, self.proxy = app, proxy

    def allows(self, headers: Headers) -> bool:
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        name = host.rstrip("0123456789").removesuffix(":") if ":" in host else host
        local = name in (LOOPBACK, "localhost", "[::1]")
        if self.proxy and origin in (None, self.proxy.origin):
            return local or name == self.proxy.host
        return local and origin in (None, f"http://{host}")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_unframed(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Content-Security-Policy"] = "frame-ancestors 'self'"
            await send(message)

        if scope["type"] == "lifespan" or self.allows(Headers(scope=scope)):
            await self.app(scope, receive, send_unframed)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})  # before the handshake, this is a 403
        else:
            advice = "Emptor does not serve this address. Name it with `emptor view --proxy URL`."
            await PlainTextResponse(advice, 403)(scope, receive, send)
