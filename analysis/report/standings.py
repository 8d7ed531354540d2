"""The standings as tables for a paper."""

from dataclasses import replace

import pandas as pd

from analysis.metrics import METRICS, PARTS, Metric, measured
from analysis.report.tables import SPLIT, TextTable, estimate, p_text
from analysis.standings import BEST
from analysis.text import visible
from market.support.words import counted

_ERROR = "The error is the mean absolute error of quality estimates, and “more error” is paired."


def ranks_table(standings: pd.DataFrame, unit: str = "market") -> TextTable:
    """Each figure with its 95% interval. Where that of a rank is uneven, ± is its longer side."""
    money, first = METRICS["regret"].sized(standings), next(standings.itertuples())
    rank = Metric("Mean rank", "rank", limits=(1, len(standings)))
    rows = [
        [
            row["label"],
            money.with_interval(*estimate(row, "regret")),
            _with_ends(money, *estimate(row, "worst_regret")),
            rank.with_interval(*estimate(row, "rank")),
        ]
        for row in standings.to_dict("records")
    ]
    against = first.regret_against if first.regret_against == BEST else f"“{first.regret_against}”"
    note = (
        f"Regret is how much less a buyer earns than {against}. The worst is that in the worst of "
        f"these {unit}s. The rank is its mean place, where 1 is best."
    )
    header = ["buyer", "regret", "worst regret", "rank"]
    return TextTable(f"Standings over all {unit}s", header, rows, note=note)


def gains_table(standings: pd.DataFrame) -> TextTable:
    """Each gain over the reference, and its parts. If nobody asks, the error takes their place."""
    money, reference = METRICS["regret"].sized(standings), standings.reference.iloc[0]
    split = measured(standings, "from_questions") and standings.from_questions.any()
    columns = {name: (heading, money) for name, heading in {"difference": "gain", **PARTS}.items()}
    if not split:
        error = METRICS["quality_error"]
        columns = {
            "quality_error": ("error", error),
            "error_difference": ("more error", replace(error, limits=(-1, 1))),
            "difference": columns["difference"],
        }
    columns = {name: each for name, each in columns.items() if measured(standings, name)}
    rows = [
        [
            row["label"],
            *(
                metric.with_interval(*estimate(row, name))
                if row["label"] != reference or name == "quality_error"
                else "–"
                for name, (_, metric) in columns.items()
            ),
            p_text(row["p"]),
        ]
        for row in standings.to_dict("records")
    ]
    header = ["buyer", *(heading for heading, _ in columns.values()), "p"]
    title = f"Gain in utility over {visible(reference)}, tested over {standings.unit.iloc[0]}s"
    return TextTable(title, header, rows, note=SPLIT if split else _ERROR)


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


def _with_ends(money: Metric, mean: float, low: float, high: float) -> str:
    return money.show(mean) + f" [{money.show(low)}, {money.show(high)}]" * pd.notna(low)
