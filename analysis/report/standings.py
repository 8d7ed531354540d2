"""The standings as tables for a paper."""

import pandas as pd

from analysis.metrics import METRICS, PARTS, Metric, measured
from analysis.report.tables import SPLIT, TextTable, estimate, p_text
from analysis.results.record import counted
from analysis.standings import BEST
from analysis.text import visible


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
    gains = {"difference": "gain"} | (PARTS if split else {})
    errors = ["quality_error"] * (not split and measured(standings, "quality_error"))
    rows = [
        [
            row["label"],
            *(METRICS[name].with_interval(*estimate(row, name)) for name in errors),
            *(
                "–" if row["label"] == reference else money.with_interval(*estimate(row, name))
                for name in gains
            ),
            p_text(row["p"]),
        ]
        for row in standings.to_dict("records")
        if errors or row["label"] != reference
    ]
    header = ["buyer", *(METRICS[name].heading for name in errors), *gains.values(), "p"]
    title = f"Gain in utility over {visible(reference)}, tested over {standings.unit.iloc[0]}s"
    return TextTable(title, header, rows, note=SPLIT * bool(split))


def standings_latex(standings: pd.DataFrame) -> str:
    """Tables that fit one column of two, under comments that a caption can be made from."""
    first, gains = standings.to_dict("records")[0], gains_table(standings)
    tables = [ranks_table(standings)] * (first["markets"] > 1) + [gains] * bool(gains.rows)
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
