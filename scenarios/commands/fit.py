"""`emptor fit`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from scenarios.commands.log_options import READING, File
from scenarios.commands.options import with_options


@with_options(READING)
def command(
    file: File,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="For the scenario, which is else printed.")
    ] = None,
    accuracy: Annotated[
        float | None, typer.Option(metavar="P", help="The raters' accuracy, if you know it.")
    ] = None,
    satisfaction: Annotated[
        str | None,
        typer.Option(metavar="LOW,HIGH", help="The satisfaction rates, if you know them."),
    ] = None,
    **reading: Any,
) -> None:
    """Estimate a scenario from a rating log."""
    from market.ratings.reading import read_log
    from market.ratings.scales import rating_value
    from scenarios.ratings.fitting import fit

    log = read_log(file, **reading)
    parts = None if satisfaction is None else satisfaction.split(",")
    rates = [rating_value(part.strip()) for part in parts] if parts else None
    result = fit(log, accuracy=accuracy, satisfaction=rates)
    if out is None:
        print(result.toml, end="")
    else:
        print(log, result, f"Try it with: emptor run {result.save(out)}", sep="\n\n")
