"""`emptor replay` and `emptor fit`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import scenarios
from scenarios.commands.options import Jobs, option, with_options
from scenarios.commands.printing import print_frame, spinner

if TYPE_CHECKING:
    from analysis.ratings.replay import Replay

LISTED = 5

File = Annotated[Path, Argument(metavar="FILE", help="Text, JSON Lines, Excel or Parquet.")]
_COLUMN = option(str, "COL", "Its column: a name, or a number from 1.")
_READING = {
    **dict.fromkeys(("rater", "ratee", "rating", "time", "verified"), _COLUMN),
    "good_from": option(float, "RATING", "The lowest rating that is good."),
    "unrated": option(float, "RATING", "Stands for no rating."),
    "day_first": option(bool, "--day-first/--month-first", "How to read 01/02/2024."),
    "shared_names": option(
        bool, "--shared-names/--separate-names", "Whether rater 7 is the same as ratee 7."
    ),
    "delimiter": option(str, "MARK", "Between cells, such as ';' or tab."),
    "encoding": option(str, "NAME", "Of a text file.", "utf-8"),
}
"""The keywords of `read_log`."""


@with_options(_READING)
def replay(
    file: File,
    out: Annotated[Path | None, Option(metavar="DIR", help="For the report.")] = None,
    json: Annotated[bool, Option("--json", help="Print the scores as JSON.")] = False,
    known: Annotated[
        Path | None, Option(metavar="FILE", help="Settled raters: a name, and 1 for fraud or 0.")
    ] = None,
    model: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Add a trust model, such as habit or FILE.py:CLASS."),
    ] = None,
    baselines: Annotated[bool, Option(help="Score the five slow baselines too.")] = True,
    memory: Annotated[
        float | None,
        Option(help="Share of a ratee's evidence kept at each rating; by default learned."),
    ] = None,
    window: Annotated[int, Option(help="A ratee's latest raters that are told apart.")] = 8,
    jobs: Jobs = None,
    **reading: Any,
) -> None:
    """Score the trust models on a real rating log, and find the fraud in it."""
    log = scenarios.read_log(file, **reading)
    print(log, file=sys.stderr if json else sys.stdout, flush=True)
    settings = {"models": model or (), "memory": memory, "window": window, "jobs": jobs, **reading}
    with spinner("Replaying"):
        result = scenarios.replay(log, baselines=baselines, known=known, out=out, **settings)
    if json:
        print(*result.summary(), *([] if log.timed else [result]), sep="\n", file=sys.stderr)
        print(result.scores.to_json(orient="records", indent=2))
        return
    _show(result)
    print(f"Open {out / 'report.html'}" if out else "Add --out DIR for the report and full tables.")


def _show(result: "Replay") -> None:
    if len(result.scores):
        scores = result.scores.rename(columns={"second_half_log_loss": "2nd-half loss"})
        shown = scores.filter(regex="^(model|log_loss.*|auc.*|calibration_error|2nd-half loss)$")
        title = "Each rating predicted from earlier ones, with 95% intervals"
        print_frame(title, shown, 4, auc=3, calibration_error=3)
    else:
        print(f"\n{result}")
    for title, table in {
        "The ratees likeliest to be of low quality": result.traders.drop(columns="latest"),
        "The most suspect rings": result.overview(),
        "The most suspect raters in no ring": result.suspects_in_no_ring(),
    }.items():
        if len(table):
            print_frame(title, table[:LISTED], 2)
    print("", *result.summary(), sep="\n")


@with_options(_READING)
def fit(
    file: File,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="For the scenario, which is else printed.")
    ] = None,
    accuracy: Annotated[
        float | None, Option(metavar="P", help="The raters' accuracy, if you know it.")
    ] = None,
    satisfaction: Annotated[
        str | None, Option(metavar="LOW,HIGH", help="The satisfaction rates, if you know them.")
    ] = None,
    **reading: Any,
) -> None:
    """Estimate a scenario from a rating log."""
    from market.ratings.scales import rating_value

    log = scenarios.read_log(file, **reading)
    parts = None if satisfaction is None else satisfaction.split(",")
    rates = [rating_value(part.strip()) for part in parts] if parts else None
    result = scenarios.fit(log, accuracy=accuracy, satisfaction=rates)
    if out is None:
        print(result.toml, end="")
    else:
        print(log, result, f"Try it with: emptor run {result.save(out)}", sep="\n\n")
