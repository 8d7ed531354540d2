"""Tables for people to read, as text cells, and their forms for the terminal and for LaTeX."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from math import ceil, floor, isfinite, log10

import pandas as pd
from rich import box
from rich.console import Group
from rich.table import Table
from rich.text import Text

from analysis.metrics import EARNINGS, METRICS, PARTS, TITLES, Metric, Row, meanings, measured
from analysis.report.latex import booktabs
from analysis.standings import BEST
from analysis.study import Analysis
from analysis.text import coordinate_text, visible
from market.support.words import counted

MOST_ROWS = 1000
"""A table of the report is cut short after this many rows."""
_PAIRS = (
    "Two are told apart if p is below 0.05, and then the interval leaves out 0. “Wins” is the "
    "share of {}s that the higher wins."
)
_SPLIT = (
    " “Purchases” is the part of a gap that comes from better decisions, and “questions” the part "
    "that comes from asking less. The two add up to the gap."
)
_NEEDED = " “Replications needed” is about how many would show a gap of the size measured."
_ERROR = "The error is the mean absolute error of quality estimates, and “more error” is paired."

Cells = dict[str, Callable[[Row], str]]
"""The headings of some columns, and what makes each one's text from a row of numbers."""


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


def tabulate(
    title: str,
    table: pd.DataFrame,
    names: list[str],
    cells: Cells,
    note: str = "",
    most: int | None = MOST_ROWS,
    **headings: str,
) -> TextTable:
    """The first rows of a table as text: its columns `names`, under any `headings`, and `cells`."""
    rows = [
        [*(coordinate_text(row[name]) for name in names), *(cell(row) for cell in cells.values())]
        for row in table[:most].to_dict("records")
    ]
    header = [headings.get(name, name) for name in names]
    return TextTable(title, [*header, *cells], rows, len(header), len(table) - len(rows), note)


def means(
    analysis: Analysis, role: str, title: str, table: str, most: int | None = MOST_ROWS
) -> TextTable:
    """Each label's means ± half of their 95% intervals, for the metrics of one `table`.

    With more than `most` rows, each point has only its best label, so that all points are there.
    """
    ranking = analysis.ranking(role)
    if most and len(ranking) > most and analysis.axes and len(best := analysis.best(role)):
        ranking, title = best, f"{title}: the best only"
    names = [n for n, metric in METRICS.items() if metric.table == table and measured(ranking, n)]
    ranking = ranking.dropna(subset=names, how="all") if names else ranking[:0]
    metrics = {name: METRICS[name].sized(analysis.summary) for name in names}
    cells: Cells = {m.heading: partial(m.with_interval, name) for name, m in metrics.items()}
    columns = [*analysis.axes, "label"]
    return tabulate(title, ranking, columns, cells, meanings(*names), most, label=role)


def pairs(analysis: Analysis, role: str, title: str) -> TextTable:
    """The paired differences between rivals. The gap to the oracle is shown as regret instead.

    With too many rows, each point has only the best against each other label, or failing that
    against the next best, so that all points are there.
    """
    table = analysis.contests(role)
    if len(table) > MOST_ROWS:
        table = table[table.label == table.groupby("point").label.transform("first")]
        against = "each other" if len(table) <= MOST_ROWS else "the next"
        table = table if len(table) <= MOST_ROWS else table.drop_duplicates("point")
        title += f": the best against {against} {role}"
    return pairs_table(analysis, title, table, analysis.axes, analysis.money(role))


def pairs_table(
    analysis: Analysis, title: str, table: pd.DataFrame, names: list[str], money: Metric
) -> TextTable:
    """Rows of `paired_differences`, with the digits of `money`."""
    cells: Cells = {"difference": lambda row: gap_texts(row, money)[0]}
    note = ""
    if analysis.has_intervals:
        note = _PAIRS.format(analysis.sampling_unit)
        cells["interval"] = lambda row: gap_texts(row, money)[1]
        cells |= {"p": _p_text, "wins": wins_text, "told apart": _told_apart}
    if (table.replications_needed < float("inf")).any():
        cells["replications needed"] = _needed_text
        note += _NEEDED
    if _is_split(table):
        cells |= {heading: partial(money.with_interval, name) for name, heading in PARTS.items()}
        note += _SPLIT
    columns = [*names, "label", "other"]
    return tabulate(title, table, columns, cells, note, label="higher", other="lower")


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
    error, split = METRICS["quality_error"], _is_split(standings)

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
    note = _SPLIT if split else _ERROR
    return tabulate(title, standings, ["label"], cells | {"p": _p_text}, note, label="buyer")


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


def gap_texts(pair: Row, money: Metric) -> tuple[str, str]:
    """A paired difference and its interval. A gap that would round to 0 gets more digits.

    A gap that is the same in every replication has no interval.
    """
    more = int(pair["difference"] > 0 and len(_digits(money.show(pair["difference"], 1))) < 2)
    while pair["distinct"] and more < 4 and not _digits(money.show(pair["low"], more)):
        more += 1
    gap, low, high = (money.show(pair[name], more) for name in ("difference", "low", "high"))
    return gap, f"{low} to {high}" if pair["low"] < pair["high"] or pair["low"] == 0 else "–"


def _is_split(pairs: pd.DataFrame) -> bool:
    """Whether some of these gaps are partly from questions."""
    return "from_questions" in pairs and bool(pairs.from_questions.any())


def _p_text(pair: Row) -> str:
    return "–" if pd.isna(p := pair["p"]) else "< 0.001" if p < 0.001 else f"{p:.3f}"


def wins_text(pair: Row) -> str:
    """The share of replications that the higher wins. Only all of them are 100%."""
    return "100%" if pair["wins"] == 1 else f"{min(pair['wins'], 0.99):.0%}"


def _told_apart(pair: Row) -> str:
    return "yes" if pair["distinct"] else "tie" if pair["low"] == pair["high"] == 0 else "no"


def _needed_text(pair: Row) -> str:
    """The replications that would tell a pair apart, rounded up to two digits."""
    if not isfinite(needed := pair["replications_needed"]):
        return "–"
    unit = 10 ** max(floor(log10(needed)) - 1, 0)
    return f"{ceil(needed / unit) * unit:,}"


def needed_clause(pair: Row) -> str:
    """The replications needed as the end of a sentence, or nothing where there is no estimate."""
    needed = _needed_text(pair)
    return f", and about {needed} replications would show a gap that size" * (needed != "–")


def _digits(amount: str) -> str:
    return amount.partition("e")[0].lstrip("0.")


def latex(analysis: Analysis) -> str:
    """The summary as LaTeX tables."""
    tables = [means(analysis, role, TITLES[role], EARNINGS, None) for role in analysis.roles]
    needs = r"Needs \usepackage{booktabs, graphicx, longtable}."
    preamble = f"% Means and half of their 95% intervals. {needs}\n"
    return "\n".join([preamble, *(table.latex() for table in tables)])


def printable(text: str) -> Text:
    """Users' text, free of markup and of control characters."""
    return Text(visible(text))
