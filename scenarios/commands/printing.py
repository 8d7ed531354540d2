"""What commands show in the terminal. Rich and pandas come late, so that help comes at once."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd
    from rich.status import Status


def spinner(activity: str) -> "Status":
    """Shows on the standard error stream while its `with` block runs."""
    from rich.console import Console

    return Console(stderr=True).status(activity)


def print_wrapped(content: object) -> None:
    """Print to the width of the terminal, with users' text left as it is."""
    from rich.console import Console

    Console(highlight=False, markup=False, emoji=False).print(content)


def print_table(title: str, header: list[str], rows: list[list[str]], names: int = 1) -> None:
    """The first `names` columns hold words, and the others numbers."""
    from analysis.report.tables import TextTable

    print_wrapped(TextTable(title, header, rows, names).for_terminal())


def print_frame(title: str, table: "pd.DataFrame", usual: int, **decimals: int) -> None:
    """Print numbers with the `usual` decimals or their column's. X_low and X_high become X ±."""
    from analysis.metrics import Metric
    from analysis.ratings.replay import as_text

    ends = [f"{name}_{end}" for name in table for end in ("low", "high")]
    shown = table.drop(columns=ends, errors="ignore")
    words = [place for place, kind in enumerate(shown.dtypes) if kind.kind not in "bif"]
    for name in shown.select_dtypes(float):
        metric = Metric(name, name, decimals=decimals.get(name, usual))
        shown[name] = [metric.with_interval(name, row) for row in table.to_dict("records")]
    text = as_text(shown)
    print_table(title, list(text), text.to_numpy().tolist(), 1 + max(words, default=0))
