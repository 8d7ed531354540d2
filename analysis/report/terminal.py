"""The comparison that `emptor run` prints."""

from dataclasses import replace
from functools import partial

import pandas as pd
from rich.console import Console

from analysis.metrics import ENDS, MAIN_METRIC, METRICS, TITLES, Row, measured
from analysis.report.findings import doubts
from analysis.report.platform import answers_table, gains_and_losses, verdict
from analysis.report.tables import Cells, TextTable, gains_table, printable, ranks_table, tabulate
from analysis.standings import standings
from analysis.study import Analysis
from analysis.text import coordinate_text, listed

_MOST_POINTS = 30
_BRIEF = ("robustness", "late_utility", "regret", "queries", "bad_purchases", "liar_mcc")


def print_comparison(analysis: Analysis, console: Console) -> None:
    """For buyers and for bankers: the ranking, and who cannot be told apart from the best."""
    overall = analysis.overall
    of_markets = analysis.families is not None or analysis.sampled
    ranked = standings(analysis) if of_markets else pd.DataFrame()
    for role in analysis.roles:
        if analysis.axes and not analysis.sampled and analysis.varies(MAIN_METRIC[role]):
            console.print(_by_point(analysis, role, console.width).for_terminal())
        if role in overall.roles:
            title = TITLES[role] + f", averaged over all {analysis.unit}s" * bool(analysis.axes)
            console.print(brief(overall, role, title).for_terminal())
            tested_below = role == "buyer" and len(ranked)
            if not tested_below and (doubt := doubts(overall, role)):
                console.print(printable(doubt), style="dim")
        labels = analysis.ranking(role).label
        if len(absent := labels[~labels.isin(overall.ranking(role).label)].unique()):
            where = f"Not at every {analysis.unit}, so in summary.csv but in no average"
            console.print(printable(f"{where}: {listed(absent)}."), style="dim")
    if analysis.has_platform:
        console.print(answers_table(analysis, _MOST_POINTS).for_terminal())
        for found in filter(None, [verdict(analysis), *gains_and_losses(analysis)]):
            console.print(printable(found))
    if len(ranked):
        console.print(ranks_table(ranked, analysis.unit).for_terminal())
    if len(ranked) > 1:
        console.print(gains_table(ranked).for_terminal())


def brief(analysis: Analysis, role: str, title: str) -> TextTable:
    """The ranking at a single point, under its ceiling, narrow enough for a terminal."""
    ranking, main, money = analysis.ranking(role), MAIN_METRIC[role], analysis.money(role)
    if measured(best := ranking[:1], "ceiling"):
        ceiling = {main + end: best["ceiling" + end] for end in ENDS}
        ranking = pd.concat([pd.DataFrame(ceiling).assign(label="(ceiling)"), ranking])

    def mean(name: str, row: Row) -> str:
        return replace(METRICS[name], size=money.size).show(row[name])

    cells: Cells = {
        "mean": partial(mean, main),
        "95% interval": lambda row: money.span(main, row) or "–",
    }
    cells |= {METRICS[n].heading: partial(mean, n) for n in _BRIEF if measured(ranking, n)}
    return tabulate(title, ranking, ["label"], cells, label=role)


def _by_point(analysis: Analysis, role: str, width: int) -> TextTable:
    """A row for each point: every label's mean if that fits the width, or else the leader's."""
    ranking, leaders, axes = analysis.ranking(role), analysis.leaders(role), analysis.axes
    main, title = MAIN_METRIC[role], TITLES[role]
    if measured(ranking, "robustness"):
        main, title = "robustness", METRICS["robustness"].title
    labels, metric = ranking.sort_index().label.unique(), METRICS[main].sized(ranking)
    widths = [max(map(len, map(coordinate_text, [axis, *ranking[axis]]))) for axis in axes]
    widths += [max(len(label), 7) for label in labels]
    if len(leaders) and sum(widths) + 2 * len(widths) > width:
        cells: Cells = {
            metric.heading: partial(metric.with_interval, main),
            "clearly": lambda row: "yes" if row["clear"] else "no",
        }
        leaders = leaders.assign(label=leaders.label.mask(leaders.tied, "(a tie)"))
        title, names = f"The best at each {analysis.unit}, any oracle aside", [*axes, "label"]
        return tabulate(title, leaders, names, cells, most=_MOST_POINTS, label=f"best {role}")
    wide = ranking.pivot(index="point", columns="label", values=main)
    contested = len(analysis.rivals(role)) > len(wide)
    winners = leaders[leaders.clear & contested].set_index("point").label

    def mean(label: str, row: Row) -> str:
        mark = "*" if winners.get(row["point"]) == label else " "
        return metric.show(wide[label][row["point"]]) + mark

    title += " (* clearly earns most, any oracle aside)" * bool(len(winners))
    cells = {label: partial(mean, label) for label in labels}
    return tabulate(title, ranking.drop_duplicates("point"), axes, cells, most=_MOST_POINTS)
