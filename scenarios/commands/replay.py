"""`emptor replay`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from scenarios.commands.log_options import READING, File
from scenarios.commands.options import Jobs, with_options

if TYPE_CHECKING:
    import pandas as pd

    from analysis.ratings.replay import Replay

LISTED = 5


@with_options(READING)
def command(
    file: File,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="For the report.")] = None,
    json: Annotated[bool, typer.Option("--json", help="Print the scores as JSON.")] = False,
    known: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Settled raters: a name, and 1 for fraud or 0."),
    ] = None,
    model: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Add a trust model, such as habit or FILE.py:CLASS."),
    ] = None,
    baselines: Annotated[bool, typer.Option(help="Score the five slow baselines too.")] = True,
    memory: Annotated[
        float | None,
        typer.Option(help="Share of a ratee's evidence kept at each rating; by default learned."),
    ] = None,
    window: Annotated[int, typer.Option(help="A ratee's latest raters that are told apart.")] = 8,
    jobs: Jobs = None,
    **reading: Any,
) -> None:
    """Score the trust models on a real rating log, and find the fraud in it."""
    from rich.console import Console

    from market.ratings.reading import read_log

    log = read_log(file, **reading)
    print(log, file=sys.stderr if json else sys.stdout, flush=True)

    from scenarios.ratings.replaying import replay

    settings = {"models": model or (), "memory": memory, "window": window, **reading}
    with Console(stderr=True).status("Replaying"):
        result = replay(log, baselines=baselines, known=known, out=out, jobs=jobs, **settings)
    if json:
        print(*result.summary(), *([] if log.timed else [result]), sep="\n", file=sys.stderr)
        print(result.scores.to_json(orient="records", indent=2))
        return
    _show(result)
    print(f"Open {out / 'report.html'}" if out else "Add --out DIR for the report and full tables.")


def _show(result: "Replay") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    from analysis.ratings.replay import as_text

    def show(title: str, text: "pd.DataFrame") -> None:
        table = Table(*text, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for row in text.to_numpy():
            table.add_row(*map(Text, row))
        if len(text):
            print(f"\n{title}")
            Console().print(table)

    def measure(scores: "pd.DataFrame", name: str, digits: int) -> "pd.Series":
        half = (scores[f"{name}_high"] - scores[f"{name}_low"]) / 2
        shown = scores[name].map(f"{{:.{digits}f}}".format) + half.map(" ± {:.3f}".format)
        return shown.str.removesuffix(" ± nan").replace("nan", "–")

    if len(scores := result.scores):
        columns = {
            "log loss": measure(scores, "log_loss", 4),
            "AUC": measure(scores, "auc", 3),
            "calibration": scores["calibration_error"].map("{:.3f}".format),
            "2nd-half loss": scores["second_half_log_loss"],
        }
        title = "Each rating predicted from earlier ones, with 95% intervals"
        show(title, as_text(scores[["model"]].assign(**columns), 4))
    else:
        print(f"\n{result}")
    for title, table in {
        "The ratees likeliest to be of low quality": result.traders.drop(columns="latest"),
        "The most suspect rings": result.overview(),
        "The most suspect raters in no ring": result.suspects_in_no_ring(),
    }.items():
        show(title, as_text(table[:LISTED]))
    print("", *result.summary(), sep="\n")
