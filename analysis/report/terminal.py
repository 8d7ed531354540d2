"""The comparison that `emptor run` prints."""

from rich.console import Console

from analysis.metrics import MAIN_METRIC
from analysis.report.findings import doubts
from analysis.report.platform import brief_table
from analysis.report.standings import gains_table, ranks_table
from analysis.report.tables import TITLES, brief, by_point, printable
from analysis.report.welfare import gains_and_losses, verdict
from analysis.standings import standings
from analysis.study import Analysis
from analysis.text import listed

_MOST_POINTS = 30


def print_comparison(analysis: Analysis, console: Console) -> None:
    """For buyers and for bankers: the ranking, and who cannot be told apart from the best."""
    overall = analysis.overall
    ranked = standings(analysis) if analysis.families is not None or analysis.sampled else None
    for role in analysis.roles:
        if analysis.axes and not analysis.sampled and analysis.varies(MAIN_METRIC[role]):
            points = by_point(analysis, role, _MOST_POINTS, console.width)
            console.print(points.for_terminal())
        if role in overall.roles:
            title = TITLES[role] + f", averaged over all {analysis.unit}s" * bool(analysis.axes)
            console.print(brief(overall, role, title).for_terminal())
            tested_below = role == "buyer" and ranked is not None and len(ranked)
            if not tested_below and (doubt := doubts(overall, role)):
                console.print(printable(doubt), style="dim")
        averaged = set(overall.ranking(role).label)
        if absent := [
            each for each in analysis.ranking(role).label.unique() if each not in averaged
        ]:
            where = f"Not at every {analysis.unit}, so in summary.csv but in no average"
            console.print(printable(f"{where}: {listed(absent)}."), style="dim")
    if analysis.has_platform:
        console.print(brief_table(analysis, _MOST_POINTS).for_terminal())
        for found in filter(None, [verdict(analysis), *gains_and_losses(analysis)]):
            console.print(printable(found))
    if ranked is not None and len(ranked):
        console.print(ranks_table(ranked, analysis.unit).for_terminal())
        if len(ranked) > 1:
            console.print(gains_table(ranked).for_terminal())
