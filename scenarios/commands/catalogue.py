"""`emptor list`, `emptor new` and `emptor check`."""

import shlex
from pathlib import Path
from textwrap import fill
from typing import Annotated

from typer import Argument, Exit, Option

import scenarios
from scenarios.commands.options import overrides


def list_names() -> None:
    """Name the built-in scenarios, strategies, behaviours and attacks."""
    sections = {
        "Scenarios": scenarios.builtins(),
        "Strategies": scenarios.strategies(),
        "Sellers' behaviours": scenarios.behaviours()["sellers"],
        "Advisors' behaviours and attacks": scenarios.behaviours()["advisors"],
    }
    for heading, entries in sections.items():
        width = max(map(len, entries))
        indent = " " * (width + 6)
        details = scenarios.builtins("description") if heading == "Scenarios" else {}
        print(f"{heading}:")
        for name, line in entries.items():
            print(f"  {name:{width}}  {line}")
            if name in details:
                print(fill(details[name], 100, initial_indent=indent, subsequent_indent=indent))
        print()
    print("Run a scenario with `emptor run NAME`, or copy it to edit with `emptor new NAME FILE`.")


def new(
    name: Annotated[str, Argument(help="A built-in scenario; see `emptor list`.")],
    file: Annotated[Path, Argument(help="The file to write.")],
) -> None:
    """Write a built-in scenario out as a commented file to edit."""
    path = scenarios.new(name, file)
    print(f"Wrote {path}. Edit it, then: emptor run {shlex.quote(str(path))}")


def check(
    strategy: Annotated[str, Argument(help='A built-in name, or "file.py:Class".')],
    settings: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="One of its settings.")
    ] = None,
) -> None:
    """Hold a buyer strategy to the contract that every strategy keeps."""
    last_breach = None
    for clause in scenarios.check(strategy, overrides(settings)):
        if clause.breach:
            breach = "as above" if clause.breach == last_breach else clause.breach
            print(f"FAILED  {clause.promise}: {breach}")
            last_breach = clause.breach
        else:
            print(f"ok      {clause.promise}")
    raise Exit(1 if last_breach else 0)
