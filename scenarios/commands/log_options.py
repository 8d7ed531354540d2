"""The options by which `emptor replay` and `emptor fit` read a log."""

from pathlib import Path
from typing import Annotated, Any

import typer

File = Annotated[Path, typer.Argument(metavar="FILE", help="Text, JSON Lines, Excel or Parquet.")]


def _option(kind: type, shown: str, help: str) -> Any:
    """`shown` is what stands for the value in the help or, for a switch, its two names."""
    names, metavar = ([shown], None) if kind is bool else ([], shown)
    option = typer.Option(*names, metavar=metavar, help=help, rich_help_panel="Reading the log")
    return Annotated[kind | None, option]


_COLUMN = _option(str, "COL", "Its column: a name, or a number from 1.")
_SHARED = "--shared-names/--separate-names"
READING = {
    **dict.fromkeys(("rater", "ratee", "rating", "time", "verified"), (_COLUMN, None)),
    "good_from": (_option(float, "RATING", "The lowest rating that is good."), None),
    "unrated": (_option(float, "RATING", "Stands for no rating."), None),
    "day_first": (_option(bool, "--day-first/--month-first", "How to read 01/02/2024."), None),
    "shared_names": (_option(bool, _SHARED, "Whether rater 7 is the same as ratee 7."), None),
    "delimiter": (_option(str, "MARK", "Between cells, such as ';' or tab."), None),
    "encoding": (_option(str, "NAME", "Of a text file."), "utf-8"),
}
"""The keywords of `read_log`."""
