"""The `emptor` command."""

import atexit
import gc
import sys
from io import TextIOWrapper
from typing import Annotated, Any

import typer

from market.support.errors import InputError
from market.support.garbage import seldom_collecting
from scenarios.commands import catalogue, ratings, searches, solve, studies

COMMANDS: dict[str, Any] = {
    "list": catalogue.list_names,
    "new": catalogue.new,
    "run": studies.run,
    "report": studies.report,
    "tune": searches.tune,
    "attack": searches.attack,
    "view": studies.view,
    "solve": solve.command,
    "reproduce": studies.reproduce,
    "replay": ratings.replay,
    "fit": ratings.fit,
    "check": catalogue.check,
}

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for name, command in COMMANDS.items():
    app.command(name)(command)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"emptor {version('emptor')}")
        raise typer.Exit


@app.callback()
def _emptor(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """A marketplace laboratory: whom should a buyer ask when some advisors lie?

    Start with `emptor run deceptive-majority`, or watch it with `emptor view`.
    """


def main() -> None:
    """Run a command. What the user can mend is one message, with no traceback."""
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a pipe's encoding may lack "×" or a user's label
    # At exit, Python would spend a third of a second on looking for garbage in the libraries.
    atexit.register(gc.freeze)
    try:
        with seldom_collecting():
            app()
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
