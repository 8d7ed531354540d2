"""The standings as a table for a paper."""

import pandas as pd

from analysis.metrics import METRICS, Metric
from analysis.report.tables import TextTable, estimate, p_text
from analysis.results.record import counted
from analysis.standings import BEST
from analysis.text import visible


def standings_table(standings: pd.DataFrame) -> TextTable:
    """Each figure with its 95% interval. Where that of a rank is uneven, ± is its longer side."""
    money = METRICS["regret"].sized(standings)
    rank = Metric("Mean rank", "rank", limits=(1, len(standings)))
    rows = [
        [
            row["label"],
            money.with_interval(*estimate(row, "regret")),
            _with_ends(money, *estimate(row, "worst_regret")),
            rank.with_interval(*estimate(row, "rank")),
            money.with_interval(*estimate(row, "difference"))
            if row["label"] != row["reference"]
            else "–",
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


def _with_ends(money: Metric, mean: float, low: float, high: float) -> str:
    return money.show(mean) + f" [{money.show(low)}, {money.show(high)}]" * pd.notna(low)
