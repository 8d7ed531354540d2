"""`emptor replay`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from scenarios.commands.log_options import READING, File
from scenarios.commands.options import Jobs, with_options

if TYPE_CHECKING:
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
    from market.ratings.reading import read_log

    log = read_log(file, **reading)
    print(log, file=sys.stderr if json else sys.stdout, flush=True)

    from scenarios.ratings.replaying import replay

    settings = {"models": model or (), "memory": memory, "window": window, **reading}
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

    from analysis.text import visible

    def show(title: str, columns: dict[str, list[str]]) -> None:
        table = Table(*columns, box=box.SIMPLE_HEAD)
        table.show_edge = table.pad_edge = False
        for row in zip(*columns.values(), strict=True):
            table.add_row(*(Text(visible(cell)) for cell in row))
        print(f"\n{title}")
        Console().print(table)

    scores = result.scores

    def measure(name: str, digits: int) -> list[str]:
        pairs = zip(scores[name], scores[f"{name}_high"] - scores[f"{name}_low"], strict=True)
        shown = [f"{value:.{digits}f} ± {width / 2:.3f}" for value, width in pairs]
        return [cell.removesuffix(" ± nan").replace("nan", "–") for cell in shown]

    if result.log.timed:
        show(
            "Each rating predicted from earlier ones, with 95% intervals",
            {
                "model": list(scores["model"]),
                "log loss": measure("log_loss", 4),
                "AUC": measure("auc", 3),
                "calibration": [f"{value:.3f}" for value in scores["calibration_error"]],
                "2nd-half loss": [f"{value:.4f}" for value in scores["second_half_log_loss"]],
            },
        )
    else:
        print(f"\n{result}")
    for title, table in {
        "The ratees likeliest to be of low quality": result.traders.drop(columns="latest"),
        "The most suspect rings": result.overview().replace("", None).dropna(axis=1),
        "The most suspect raters in no ring": result.suspects_in_no_ring(),
    }.items():
        columns = {
            name.replace("_", " "): [
                f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in column
            ]
            for name, column in table.head(LISTED).items()
        }
        if len(table):
            show(title, columns)
    print("", *result.summary(), sep="\n")
