"""Tables for people to read, as text cells, and their forms for the terminal and for LaTeX."""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil, floor, isfinite, log10, nan
from typing import Any

import pandas as pd
from rich import box
from rich.console import Group
from rich.table import Table
from rich.text import Text

from analysis.metrics import (
    EARNINGS,
    MAIN_METRIC,
    METRICS,
    PARTS,
    Metric,
    coordinate_text,
    meanings,
    measured,
)
from analysis.report.latex import booktabs
from analysis.study import Analysis
from analysis.text import visible

_BRIEF = ("robustness", "late_utility", "regret", "queries", "bad_purchases", "liar_mcc")
TITLES = {"buyer": "Utility per task", "banker": "Bank’s payoff per customer and round"}
_PAIRS = (
    "Two are told apart if p is below 0.05, and then the interval leaves out 0. “Wins” is the "
    "share of {}s that the higher wins."
)
SPLIT = (
    " “Purchases” is the part of a gap that comes from better decisions, and “questions” the part "
    "that comes from asking less. The two add up to the gap."
)
_NEEDED = " The last column is about how many replications would show a gap of the size measured."


@dataclass(frozen=True)
class TextTable:
    """A table of text. The first `names` columns name the row, and the others hold numbers."""

    title: str
    header: list[str]
    rows: list[list[str]]
    names: int = 1
    left_out: int = 0  # further rows
    note: str = ""  # what the report says of its columns

    def for_terminal(self) -> Group:
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
        for place, heading in enumerate(self.header):
            if place < self.names:
                table.add_column(printable(heading), overflow="fold")
            else:
                words = [*heading.split(), *(row[place] for row in self.rows)]
                width = max(map(len, words))
                table.add_column(printable(heading), justify="right", width=width, overflow="fold")
        for row in self.rows:
            table.add_row(*map(printable, row))
        more = [Text(f"and {self.left_out:,} more in summary.csv")] * bool(self.left_out)
        return Group(Text(), Text(self.title, "bold"), table, *more)

    def latex(self) -> str:
        return booktabs(self.title, self.header, self.rows, self.names)


def brief(analysis: Analysis, role: str, title: str) -> TextTable:
    """The ranking at a single point, under its ceiling, narrow enough for a terminal."""
    ranking, main = analysis.ranking(role), MAIN_METRIC[role]
    ceiling = analysis.ceiling(role).reindex(columns=ranking.columns)
    others = [name for name in _BRIEF if measured(ranking, name)]
    metrics = {name: METRICS[name].sized(ranking) for name in [main, *others]}
    return TextTable(
        title,
        [role, "mean", "95% interval", *(METRICS[name].heading for name in others)],
        [
            [
                row["label"],
                metrics[main].show(row[main]),
                _span(row[f"{main}_low"], row[f"{main}_high"], metrics[main]),
                *(metrics[name].show(row[name]) for name in others),
            ]
            for row in ceiling.to_dict("records") + ranking.to_dict("records")
        ],
    )


def means(
    analysis: Analysis, role: str, title: str, table: str, most: int | None = None
) -> TextTable:
    """Each label's means ± half of their 95% intervals, for the metrics of one `table`.

    With more than `most` rows, each point has only its best label, so that all points are there.
    """
    ranking = analysis.ranking(role)
    if most and len(ranking) > most and analysis.axes and len(best := analysis.best(role)):
        ranking, title = best, f"{title}: the best only"
    names = [n for n, metric in METRICS.items() if metric.table == table and measured(ranking, n)]
    ranking = ranking.dropna(subset=names, how="all") if names else ranking[:0]
    rows = [
        [*_place(row, analysis), row["label"], *(_plus_minus(row, n, analysis) for n in names)]
        for row in ranking[:most].to_dict("records")
    ]
    header = [*analysis.axes, role, *(METRICS[name].heading for name in names)]
    left_out = len(ranking) - len(rows)
    return TextTable(title, header, rows, len(analysis.axes) + 1, left_out, meanings(*names))


def pairs(analysis: Analysis, role: str, title: str, most: int) -> TextTable:
    """The paired differences between rivals. The gap to the oracle is shown as regret instead.

    With more than `most` rows, each point has only the best against each other label, or failing
    that against the next best, so that all points are there.
    """
    table = analysis.contests(role)
    if len(table) > most:
        table = table[table.label == table.groupby("point").label.transform("first")]
        against = "each other" if len(table) <= most else "the next"
        table = table if len(table) <= most else table.drop_duplicates("point")
        title += f": the best against {against} {role}"

    def money(row: dict[Any, Any]) -> Metric:
        return analysis.metric(MAIN_METRIC[role], row["point"])

    return pairs_table(title, table, analysis.axes, money, analysis, most)


def pairs_table(
    title: str,
    table: pd.DataFrame,
    axes: list[str],
    money: Callable[[dict[Any, Any]], Metric],
    analysis: Analysis,
    most: int,
) -> TextTable:
    """Rows of `paired_differences`, each with the digits that `money` gives it."""
    header = [*axes, "higher", "lower", "difference"]
    tested = analysis.has_intervals
    note = _PAIRS.format(analysis.sampling_unit) * tested
    header += ["interval", "p", "wins", "told apart"] * tested
    if (table.replications_needed < float("inf")).any():
        header, note = [*header, "replications needed"], note + _NEEDED
    parts = PARTS if measured(table, "from_questions") and table.from_questions.any() else {}
    rows = [
        [
            *(coordinate_text(row[axis]) for axis in axes),
            row["label"],
            row["other"],
            *gap_texts(row, money(row)),
            p_text(row["p"]),
            wins_text(row["wins"]),
            "yes" if row["distinct"] else "tie" if row["low"] == row["high"] == 0 else "no",
            needed_text(row),
        ][: len(header)]
        + [money(row).with_interval(*estimate(row, name)) for name in parts]
        for row in table[:most].to_dict("records")
    ]
    header, note = [*header, *parts.values()], note + SPLIT * bool(parts)
    return TextTable(title, header, rows, len(axes) + 2, len(table) - len(rows), note)


def gap_texts(pair: dict[Any, Any], money: Metric) -> tuple[str, str]:
    """A paired difference and its interval. A gap that would round to 0 gets more digits.

    A gap that is the same in every replication has no interval.
    """
    more = int(pair["difference"] > 0 and len(_digits(money.show(pair["difference"], 1))) < 2)
    while pair["distinct"] and more < 4 and not _digits(money.show(pair["low"], more)):
        more += 1
    gap, low, high = (money.show(pair[name], more) for name in ("difference", "low", "high"))
    return gap, f"{low} to {high}" if pair["low"] < pair["high"] or pair["low"] == 0 else "–"


def wins_text(share: float) -> str:
    """A share of replications. Only all of them are 100%."""
    return "100%" if share == 1 else f"{min(share, 0.99):.0%}"


def needed_text(pair: dict[Any, Any]) -> str:
    """The replications that would tell a pair apart, rounded up to two digits."""
    if not isfinite(needed := pair["replications_needed"]):
        return "–"
    unit = 10 ** max(floor(log10(needed)) - 1, 0)
    return f"{ceil(needed / unit) * unit:,}"


def needed_clause(pair: dict[Any, Any]) -> str:
    """`needed_text` as the end of a sentence, or nothing where there is no estimate."""
    needed = needed_text(pair)
    return f", and about {needed} replications would show a gap that size" * (needed != "–")


def _digits(amount: str) -> str:
    return amount.partition("e")[0].lstrip("0.")


def by_point(analysis: Analysis, role: str, most: int, width: int) -> TextTable:
    """A row for each point: every label's mean if that fits the width, or else the leader's."""
    main, ranking = MAIN_METRIC[role], analysis.ranking(role)
    title = TITLES[role]
    if measured(ranking, "robustness"):
        main, title = "robustness", METRICS["robustness"].title
    labels = list(analysis.summary.label[analysis.summary.role == role].unique())
    leaders = analysis.leaders(role)
    taken = sum(
        max(len(coordinate_text(t)) for t in [a, *analysis.points[a]]) + 2 for a in analysis.axes
    )
    if leaders.empty or taken + sum(max(len(label), 7) + 2 for label in labels) <= width:
        wide = ranking.pivot(index="point", columns="label", values=main)[labels]
        clear = set(leaders[leaders.clear][["point", "label"]].itertuples(index=False, name=None))
        clear = clear if len(analysis.rivals(role)) > len(wide) else set()
        rows = [
            [
                *map(coordinate_text, place),
                *(
                    analysis.metric(main, point).show(wide.at[point, label])
                    + ("*" if (point, label) in clear else " ")
                    for label in labels
                ),
            ]
            for point, *place in analysis.points.loc[wide.index[:most]].itertuples()
        ]
        note = " (* clearly earns most, any oracle aside)" if clear else ""
        header = [*analysis.axes, *labels]
        return TextTable(title + note, header, rows, len(analysis.axes), len(wide) - len(rows))
    rows = [
        [
            *_place(row, analysis),
            "(a tie)" if row["tied"] else row["label"],
            _plus_minus(row, main, analysis),
            "yes" if row["clear"] else "no",
        ]
        for row in leaders[:most].to_dict("records")
    ]
    header = [*analysis.axes, f"best {role}", METRICS[main].heading, "clearly"]
    title = f"The best at each {analysis.unit}, any oracle aside"
    return TextTable(title, header, rows, len(analysis.axes) + 1, len(leaders) - len(rows))


def latex(analysis: Analysis) -> str:
    """The summary as LaTeX tables."""
    tables = [means(analysis, role, TITLES[role], EARNINGS) for role in analysis.roles]
    needs = r"Needs \usepackage{booktabs, graphicx, longtable}."
    preamble = f"% Means and half of their 95% intervals. {needs}\n"
    return "\n".join([preamble, *(table.latex() for table in tables)])


def _place(row: dict[Any, Any], analysis: Analysis) -> list[str]:
    return [coordinate_text(row[axis]) for axis in analysis.axes]


def _span(low: float, high: float, metric: Metric) -> str:
    return "–" if pd.isna(low) else f"{metric.show(low)} to {metric.show(high)}"


def _plus_minus(row: dict[Any, Any], metric: str, analysis: Analysis) -> str:
    return analysis.metric(metric, row["point"]).with_interval(*estimate(row, metric))


def estimate(row: dict[Any, Any], name: str) -> list[float]:
    """A row's mean and the ends of its interval, which are NaN if it has none."""
    return [row.get(name + end, nan) for end in ("", "_low", "_high")]


def p_text(p: float) -> str:
    """A p-value as tables show it."""
    return "–" if pd.isna(p) else "< 0.001" if p < 0.001 else f"{p:.3f}"


def printable(text: str) -> Text:
    """Users' text, free of markup and of control characters."""
    return Text(visible(text))
