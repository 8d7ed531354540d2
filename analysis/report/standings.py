"""The standings as a table for a paper."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from analysis.metrics import METRICS
from analysis.report.tables import TextTable, p_text
from analysis.results.record import counted
from analysis.standings import BEST
from analysis.text import visible


def standings_table(standings: pd.DataFrame) -> TextTable:
    """Each figure with its 95% interval. Where that of a rank is uneven, ± is its longer side."""
    money = METRICS["regret"].sized(standings).show
    rows = [
        [
            row["label"],
            _plus_minus(row, "regret", money),
            _with_ends(row, "worst_regret", money),
            _plus_minus(row, "rank", "{:.1f}".format),
            "–" if row["label"] == row["reference"] else _plus_minus(row, "difference", money),
            p_text(row["p"]),
        ]
        for row in standings.to_dict("records")
    ]
    reference = visible(standings.reference.iloc[0])
    title = f"Standings, each family counting once, with the gain over {reference}"
    return TextTable(title, ["buyer", "regret", "worst regret", "rank", "gain", "p"], rows)


def ranks_table(standings: pd.DataFrame, unit: str) -> TextTable:
    """The standings without their test, for a report that tests every pair in another table."""
    table, first = standings_table(standings), next(standings.itertuples())
    against = first.regret_against if first.regret_against == BEST else f"“{first.regret_against}”"
    tested = bool(standings.replications.max() > 1)
    note = (
        f"Regret is how much less a buyer earns than {against}. The worst is that of its "
        f"worst {unit}{', with the 95% interval in brackets' * tested}. The rank is its mean "
        "place, where 1 is best."
    )
    if tested:
        note += (
            f" standings.csv also tests each buyer against “{first.reference}” alone. That takes "
            "less correction than the tests of all pairs below, so its intervals can be narrower."
        )
    rows = [row[:-2] for row in table.rows]
    return TextTable(f"Standings over all {unit}s", table.header[:-2], rows, note=note)


def standings_latex(standings: pd.DataFrame) -> str:
    """A table that fits one column of two, under comments that a caption can be made from."""
    first = next(standings.itertuples())
    notes = [
        f"{first.markets} markets and {counted(first.replications, 'replication')}.",
        f"Mean regret against {first.regret_against}, regret in the worst market, and mean rank.",
        f"The gain is in utility over {first.reference}, with a paired t-test's p (Holm).",
        r"Each is given with its 95% interval. Needs \usepackage{booktabs, graphicx}.",
    ]
    comments = "".join(f"% {visible(note)}\n" for note in notes)
    small = r"\footnotesize\setlength{\tabcolsep}{3pt}\medmuskip=1mu"
    return f"{comments}{{{small}\n{standings_table(standings).latex()}}}\n"


def _plus_minus(row: dict[Any, Any], name: str, show: Callable[[float], str]) -> str:
    mean = row[name]
    side = max(mean - row[f"{name}_low"], row[f"{name}_high"] - mean)
    return show(mean) + (f" ± {show(side)}" if pd.notna(side) else "")


def _with_ends(row: dict[Any, Any], name: str, show: Callable[[float], str]) -> str:
    mean, low, high = (show(row[name + end]) for end in ("", "_low", "_high"))
    return f"{mean} [{low}, {high}]" if pd.notna(row[f"{name}_low"]) else mean
