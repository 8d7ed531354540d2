"""The options by which `emptor replay` and `emptor fit` read a log."""

from pathlib import Path
from typing import Annotated, Any

import typer


def _option(*names: str, help: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, rich_help_panel="Reading the log")


File = Annotated[Path, typer.Argument(metavar="FILE", help="Text, JSON Lines, Excel or Parquet.")]
Column = Annotated[
    str | None, _option(help="Its column: a name, or a number from 1.", metavar="COL")
]
GoodFrom = Annotated[
    float | None, _option(help="The lowest rating that is good.", metavar="RATING")
]
Unrated = Annotated[float | None, _option(help="Stands for no rating.", metavar="RATING")]
DayFirst = Annotated[
    bool | None, _option("--day-first/--month-first", help="How to read 01/02/2024.")
]
Delimiter = Annotated[
    str | None, _option(help="Between cells, such as ';' or tab.", metavar="MARK")
]
SharedNames = Annotated[
    bool | None,
    _option("--shared-names/--separate-names", help="Whether rater 7 is the same as ratee 7."),
]
Encoding = Annotated[str, _option(help="Of a text file.", metavar="NAME")]


READING = {
    **dict.fromkeys(("rater", "ratee", "rating", "time", "verified"), (Column, None)),
    "good_from": (GoodFrom, None),
    "unrated": (Unrated, None),
    "day_first": (DayFirst, None),
    "shared_names": (SharedNames, None),
    "delimiter": (Delimiter, None),
    "encoding": (Encoding, "utf-8"),
}
"""The keywords of `read_log`."""
