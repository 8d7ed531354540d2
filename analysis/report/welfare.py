"""Which point of a platform's sweep serves buyers best, by paired differences in their utility."""

from typing import Any

from analysis.metrics import Metric, coordinate_text, place_text
from analysis.platform import ANSWERS, answers, welfare_differences
from analysis.report.tables import TextTable, gap_texts, needed_clause, pairs_table
from analysis.study import Analysis
from analysis.text import listed


def differences_table(analysis: Analysis) -> TextTable:
    """Every two points, the best first."""
    pairs, money = welfare_differences(analysis), _money(analysis)
    names = {
        point: ", ".join(map(coordinate_text, place))
        for point, *place in analysis.points.itertuples()
    }
    pairs = pairs.assign(label=pairs.label.map(names), other=pairs.other.map(names))
    by = f", by {listed(analysis.axes)}" if analysis.axes else ""
    title = f"Buyers’ utility per task: paired differences{by}"
    return pairs_table(title, pairs, [], lambda _: money, analysis, len(pairs))


def verdict(analysis: Analysis, interval: bool = True) -> str:
    """The best point against the nearest that it does not beat, or else against the next best."""
    if (pairs := welfare_differences(analysis)).empty:
        return ""
    if not pairs.difference.any():
        return f"Buyers earn the same on average at every {analysis.unit}."
    pairs = pairs[pairs.label == pairs.label.iloc[0]]
    pair: dict[Any, Any] = pairs.sort_values("distinct", kind="stable").to_dict("records")[0]
    best, other = (_place(analysis, pair[side]) for side in ("label", "other"))
    if not pair["difference"]:
        return f"Buyers’ mean is highest {best}, and the same {other}."
    gap, span = gap_texts(pair, _money(analysis))
    if interval and pair["replications"] > 1 and span != "–":
        gap += f" ({span})"
    lead = f"{best}: {gap} a task more than {other}"
    if pair["distinct"]:
        return f"Buyers earn most {lead}{', the next best' * (len(pairs) > 1)}."
    return f"Buyers’ mean is highest {lead}. That lead may be luck{needed_clause(pair) * interval}."


def _money(analysis: Analysis) -> Metric:
    return ANSWERS["welfare"].sized(answers(analysis).welfare)


def _place(analysis: Analysis, point: int) -> str:
    places = [place_text(axis, analysis.points[axis][point]) for axis in analysis.axes]
    return listed([places[0], *(place.removeprefix("where ") for place in places[1:])])
