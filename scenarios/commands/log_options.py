"""The options by which `emptor replay` and `emptor fit` read a log."""

from collections.abc import Callable
from inspect import Parameter, Signature, signature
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


_OPTIONS = {  # the keywords of `read_log`
    **dict.fromkeys(("rater", "ratee", "rating", "time", "verified"), (Column, None)),
    "good_from": (GoodFrom, None),
    "unrated": (Unrated, None),
    "day_first": (DayFirst, None),
    "shared_names": (SharedNames, None),
    "delimiter": (Delimiter, None),
    "encoding": (Encoding, "utf-8"),
}


def reads_log(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command a file and these options, in place of its first parameter, which is a log."""

    def reading(file: Path, **options: Any) -> None:
        from market.ratings.reading import read_log

        log = read_log(file, **{name: options.pop(name) for name in _OPTIONS})
        command(log, **options)

    log, *own = signature(command).parameters.values()
    shared = [
        Parameter(name, log.kind, default=default, annotation=kind)
        for name, (kind, default) in _OPTIONS.items()
    ]
    parameters = [log.replace(name="file", annotation=File), *own, *shared]
    reading.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    reading.__annotations__ = {each.name: each.annotation for each in parameters}
    reading.__doc__ = command.__doc__
    return reading
