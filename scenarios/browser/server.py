"""Serving the page to this computer alone, with no request to any other."""

import errno
import os
import socket
import webbrowser
from collections.abc import Mapping, Sequence
from contextlib import suppress
from threading import Thread
from typing import Any

from market.support.errors import InputError
from scenarios.browser import DEFAULT_PORT
from scenarios.browser.config import Component, PageConfig
from scenarios.browser.origins import LOOPBACK, Proxy, SameOrigin
from scenarios.loading import Source

# `serve` sets this, and each new browser tab opens with it.
config: PageConfig


def serve(
    source: Source | None = None,
    overrides: Mapping[str, Any] | None = None,
    *,
    components: Sequence[Component] = (),
    port: int = DEFAULT_PORT,
    open_browser: bool = True,
    proxy: str | None = None,
    scenario: Source | None = None,
) -> None:
    """Serve the page of `view` on 127.0.0.1 until Ctrl-C. Port 0 stands for any free one.

    `proxy` is the page's address behind a reverse proxy, such as "https://lab.example.org/emptor".
    `scenario` is another name for `source`.
    """
    global config
    if source is not None and scenario is not None:
        raise InputError("give either `source` or `scenario`, not both")
    public = None if proxy is None else Proxy(proxy)
    config = PageConfig(scenario if source is None else source, overrides, components)
    with _listen(port) as listener, suppress(KeyboardInterrupt):
        import uvicorn

        options = uvicorn.Config(
            SameOrigin(_application(public.path if public else ""), public),
            log_level="error",
            ws_per_message_deflate=False,
            timeout_graceful_shutdown=1,
        )
        address = f"http://{LOOPBACK}:{listener.getsockname()[1]}"
        where = f"{proxy}, by way of {address}" if proxy else address
        print(f"The market is open at {where} (Ctrl-C closes it)", flush=True)
        if open_browser:
            Thread(target=webbrowser.open, args=[proxy or address], daemon=True).start()
        uvicorn.Server(options).run([listener])


def _listen(port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise InputError(f"port {port} is not between 0 and 65535")
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        why = "is in use" if error.errno == errno.EADDRINUSE else "is closed to you"
        raise InputError(f"port {port} {why}; choose another, or --port 0 for any") from None
    # Without this option, Nagle's algorithm delays each click by 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


def _application(path: str) -> Any:
    """Solara's, but it fetches no script that it lacks. The page's links start with `path`."""
    import solara.settings
    from solara.server import settings

    os.environ["SOLARA_APP"] = "scenarios.browser.page"
    # With this, the browser asks us for scripts, and not a CDN.
    solara.settings.assets.proxy = True
    # Development mode would load a page from solara.dev.
    settings.main.mode, settings.telemetry.mixpanel_enable = "production", False
    settings.theme.title, settings.theme.loader = "Emptor", "plain"
    settings.theme.show_banner = settings.server.http_gzip = False
    # Left unset, these are taken from the headers of whoever asks first.
    settings.main.root_path, settings.main.base_url = path, f"{path}/"

    from solara.server import starlette as stock
    from starlette.applications import Starlette
    from starlette.routing import Mount
    from starlette.staticfiles import StaticFiles

    scripts = StaticFiles(directory=settings.assets.proxy_cache_dir)
    routes = [Mount(f"/{stock.cdn_url_path}", scripts), *stock.routes]
    prefixed = [Mount(path, routes=routes)] if path else []  # a proxy may strip the path, or not
    return Starlette(routes=[*prefixed, *routes], lifespan=stock.lifespan)
