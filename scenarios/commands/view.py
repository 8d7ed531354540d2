"""`emptor view`."""

from typing import Annotated

import typer

from scenarios.browser import DEFAULT_PORT
from scenarios.commands.options import Assignments


def command(
    scenario: Annotated[
        str | None, typer.Argument(help="A built-in name (see `emptor list`) or a TOML file.")
    ] = None,
    assignments: Assignments = None,
    port: Annotated[
        int, typer.Option(metavar="N", help="The port on 127.0.0.1; 0 takes any free one.")
    ] = DEFAULT_PORT,
    open_browser: Annotated[
        bool, typer.Option("--open/--no-open", help="Open the page in a browser.")
    ] = True,
    proxy: Annotated[
        str | None,
        typer.Option(metavar="URL", help="The page's address behind your reverse proxy."),
    ] = None,
) -> None:
    """Watch a market live in the browser.

    With no scenario, it opens on a run of deceptive-majority in which a buyer is fooled by liars,
    and then turns the tables.
    """
    from scenarios.browser.server import serve
    from scenarios.overrides import parse

    serve(scenario, parse(assignments or []), port=port, open_browser=open_browser, proxy=proxy)
