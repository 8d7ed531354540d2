"""`emptor reproduce`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from scenarios.commands.options import Jobs

if TYPE_CHECKING:
    import pandas as pd

    from analysis.report.tables import TextTable


def command(
    out: Annotated[Path, Option(metavar="DIR", help="For tables and figures.")] = Path(
        "results/papers"
    ),
    paper: Annotated[str | None, Option(metavar="NAME", help="Only sale, or banking.")] = None,
    quick: Annotated[bool, Option("--quick", help="Rougher figures, sooner.")] = False,
    jobs: Jobs = None,
) -> None:
    """Reproduce both papers' tables and figures, published beside measured."""
    from rich.console import Console

    from scenarios.papers.reproduction import reproduce

    with Console(stderr=True).status("Reproducing" + ("" if quick else "; --quick is faster")):
        tables = reproduce(out, quick=quick, paper=paper, jobs=jobs)
    for title, table in tables.items():
        Console().print(_text_table(title, table).for_terminal())
    print(f"\nIntervals are 95%. Tables and figures are in {out}")


def _text_table(title: str, table: "pd.DataFrame") -> "TextTable":
    """A table as text, with the columns X_low and X_high folded into X ± half the interval."""
    from analysis.report.tables import TextTable

    columns = {}
    for name in map(str, table.columns):
        if name.rpartition("_")[0] in table and name.endswith(("_low", "_high")):
            continue
        digits = {"accuracy": 1, "published": 2}.get(name, 3)
        cells = [f"{x:.{digits}f}" if isinstance(x, float) else str(x) for x in table[name]]
        if f"{name}_high" in table:
            halves = (table[f"{name}_high"] - table[f"{name}_low"]) / 2
            cells = [f"{x} ± {half:.{digits}f}" for x, half in zip(cells, halves, strict=True)]
        columns[name.replace("_", " ")] = cells
    words = [place for place, kind in enumerate(table.dtypes) if kind.kind not in "bif"]
    rows = [list(row) for row in zip(*columns.values(), strict=True)]
    return TextTable(title, list(columns), rows, names=1 + max(words, default=0))
