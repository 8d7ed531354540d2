"""The standings as tables for a paper."""

from dataclasses import replace
from functools import partial

import pandas as pd

from analysis.metrics import METRICS, PARTS, Metric, Row, measured
from analysis.report.tables import SPLIT, Cells, TextTable, is_split, p_text, tabulate
from analysis.standings import BEST
from analysis.text import visible
from market.support.words import counted

_ERROR = "The error is the mean absolute error of quality estimates, and “more error” is paired."


def ranks_table(standings: pd.DataFrame, unit: str = "market") -> TextTable:
    """Each figure with its 95% interval. Where that of a rank is uneven, ± is its longer side."""
    money, first = METRICS["regret"].sized(standings), next(standings.itertuples())
    rank = Metric("Mean rank", "rank", limits=(1, len(standings)))
    cells: Cells = {
        "regret": partial(money.with_interval, "regret"),
        "worst regret": partial(_worst, money),
        "rank": partial(rank.with_interval, "rank"),
    }
    against = first.regret_against if first.regret_against == BEST else f"“{first.regret_against}”"
    note = (
        f"Regret is how much less a buyer earns than {against}. The worst is that in the worst of "
        f"these {unit}s. The rank is its mean place, where 1 is best."
    )
    title = f"Standings over all {unit}s"
    return tabulate(title, standings, ["label"], cells, note, label="buyer")


def gains_table(standings: pd.DataFrame) -> TextTable:
    """Each gain over the reference, and its parts. If nobody asks, the error takes their place."""
    money, reference = METRICS["regret"].sized(standings), standings.reference.iloc[0]
    error, split = METRICS["quality_error"], is_split(standings)

    def gain(metric: Metric, name: str, row: Row) -> str:
        return "–" if row["label"] == reference else metric.with_interval(name, row)

    cells: Cells = {}
    if not split and measured(standings, "quality_error"):
        cells["error"] = partial(error.with_interval, "quality_error")
    if not split and measured(standings, "error_difference"):
        cells["more error"] = partial(gain, replace(error, limits=(-1, 1)), "error_difference")
    for name, heading in ({"difference": "gain"} | (PARTS if split else {})).items():
        cells[heading] = partial(gain, money, name)
    title = f"Gain in utility over {visible(reference)}, tested over {standings.unit.iloc[0]}s"
    note = SPLIT if split else _ERROR
    return tabulate(title, standings, ["label"], cells | {"p": p_text}, note, label="buyer")


def standings_latex(standings: pd.DataFrame) -> str:
    """Tables that fit one column of two, under comments that a caption can be made from."""
    first, gains = standings.to_dict("records")[0], gains_table(standings)
    tables = [ranks_table(standings)] * (first["markets"] > 1) + [gains] * (len(standings) > 1)
    notes = [
        " and ".join(counted(first[f"{noun}s"], noun) for noun in ("market", "replication")) + ".",
        *(table.note.strip() for table in tables if table.note),
        f"The gain is in utility over {first['reference']}, with a paired t-test's p (Holm).",
        f"Each is given with its 95% interval over {first['unit']}s.",
        r"Needs \usepackage{booktabs, graphicx}.",
    ]
    comments = "".join(f"% {visible(note)}\n" for note in notes)
    small = r"\footnotesize\setlength{\tabcolsep}{3pt}\medmuskip=1mu"
    body = "\\par\\medskip\n".join(table.latex() for table in tables)
    return f"{comments}{{{small}\n{body}}}\n"


def _worst(money: Metric, row: Row) -> str:
    ends = money.span("worst_regret", row).replace(" to ", ", ")
    return money.show(row["worst_regret"]) + f" [{ends}]" * bool(ends)
