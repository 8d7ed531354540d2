"""`emptor check`."""

from typing import Annotated

from typer import Argument, Exit, Option


def command(
    strategy: Annotated[str, Argument(help='A built-in name, or "file.py:Class".')],
    settings: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="One of its settings.")
    ] = None,
) -> None:
    """Hold a buyer strategy to the contract that every strategy keeps."""
    from scenarios.contract import check
    from scenarios.overrides import parse

    clauses = check(strategy, parse(settings or ()))
    previous = None
    for clause in clauses:
        if clause.breach:
            breach = "as above" if clause.breach == previous else clause.breach
            print(f"FAILED  {clause.promise}: {breach}")
            previous = clause.breach
        else:
            print(f"ok      {clause.promise}")
    raise Exit(int(any(clause.breach for clause in clauses)))
