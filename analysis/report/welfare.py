"""Who gains and who loses between the points of a platform's sweep, by paired differences."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from analysis.metrics import Metric, coordinate_text, place_text
from analysis.platform import ANSWERS, answers, differences
from analysis.report.tables import TextTable, gap_texts, needed_clause, pairs_table
from analysis.study import Analysis
from analysis.text import listed

_WHO = {
    "welfare": "buyers",
    "honest_profit": "honest sellers",
    "dishonest_profit": "dishonest sellers",
}
_MOST_RULES, _MOST_GROUPS = 3, 10


def named_differences(analysis: Analysis) -> pd.DataFrame:
    """The `differences`, with each point's coordinates in place of its number."""
    if (pairs := differences(analysis)).empty:
        return pairs
    names = _names(analysis)
    return pairs.assign(label=pairs.label.map(names), other=pairs.other.map(names))


def differences_tables(analysis: Analysis, most: int) -> Iterator[TextTable]:
    """Every two points, the best first: for buyers, and for each kind of seller."""
    pairs, money = _of_groups(named_differences(analysis)), _money(analysis)
    by = f", by {listed(analysis.axes)}" if analysis.axes else ""
    buyers = pairs.measure == "welfare"
    for title, rows, names in [
        ("Buyers’ utility per task", pairs[buyers], []),
        ("Profit per seller and round", pairs[~buyers], ["who"]),
    ]:
        title += f": paired differences{by}"
        yield pairs_table(title, rows, names, lambda _: money, analysis, most)


def gains_and_losses(analysis: Analysis) -> Iterator[str]:
    """Each other point against the first. Of many, it takes the last and the buyers' best."""
    pairs = _of_groups(differences(analysis))
    if pairs.empty or not analysis.has_intervals:
        return
    first, *others = sorted({*pairs.label, *pairs.other})
    if len(others) > _MOST_RULES:
        others = sorted({pairs.label.iloc[0], others[-1]} - {first})
    money, names, keys = _money(analysis), _names(analysis), ", ".join(analysis.axes)
    for point in others:
        ends = pairs[["label", "other"]].isin([first, point]).all(axis=1)
        rows, said = pairs[ends], []
        for row in rows[rows.distinct][:_MOST_GROUPS].to_dict("records"):
            verb = "gain" if row["label"] == point else "lose"
            each = "a task" if row["measure"] == "welfare" else "a round"
            said.append(f"{row['who']} {verb} {gap_texts(row, money)[0]} {each}")
        clear = f"{listed(said)}." if said else "nobody clearly gains or loses."
        if said and not rows.distinct.all():
            clear += (
                f" For {listed(rows.who[~rows.distinct][:_MOST_GROUPS])}, any change may be luck."
            )
        yield f"As {keys} goes from “{names[first]}” to “{names[point]}”, {clear}"


def _names(analysis: Analysis) -> pd.Series:
    return analysis.points.astype(object).map(coordinate_text).agg(", ".join, axis=1)


def _of_groups(pairs: pd.DataFrame) -> pd.DataFrame:
    """The differences in what somebody earns, and `who` that is."""
    groups = pairs.seller_group.map("the sellers “{}”".format)
    who = groups.where(pairs.measure == "profit", pairs.measure.map(_WHO))
    return pairs.assign(who=who).dropna(subset="who")


def verdict(analysis: Analysis, interval: bool = True) -> str:
    """The best point against the nearest that it does not beat, or else against the next best."""
    if (pairs := differences(analysis).query("measure == 'welfare'")).empty:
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
