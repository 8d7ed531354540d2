"""A platform's answers, and who gains and who loses between its rules, as tables and sentences."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

import pandas as pd

from analysis.metrics import Metric, measured
from analysis.platform import ANSWERS, BY_GROUP, answers, by_group, differences
from analysis.report.tables import Cells, TextTable, gap_texts, needed_clause, pairs_table, tabulate
from analysis.results.statistics import without_intervals
from analysis.study import Analysis, remembered
from analysis.text import coordinate_text, listed

_WHO = {
    "welfare": "buyers",
    "honest_profit": "honest sellers",
    "dishonest_profit": "dishonest sellers",
}
_MOST_COLUMNS, _MOST_RULES, _MOST_GROUPS = 4, 3, 10


def platform_tables(analysis: Analysis) -> Iterator[TextTable]:
    """The answers, every two points for buyers and for each kind of seller, and the groups."""
    yield answers_table(analysis)
    pairs, money = _of_groups(named_differences(analysis)), _money(analysis)
    buyers, by = pairs.measure == "welfare", f"paired differences{_along(analysis)}"
    title = f"Buyers’ utility per task: {by}"
    yield pairs_table(analysis, title, pairs[buyers], [], money)
    title = f"Profit per seller and round: {by}"
    yield pairs_table(analysis, title, pairs[~buyers], ["who"], money)
    names = [*analysis.axes, "seller_group"]
    yield _by_row("Sellers, per seller and round", by_group(analysis), names, BY_GROUP)


def answers_table(analysis: Analysis, most: int | None = None) -> TextTable:
    """Each answer ± half of its 95% interval: a column for each point, or for many a row.

    A terminal gives the `most` rows that it shows. Its rows have room for only the first answers.
    """
    table, axes = answers(analysis), analysis.axes
    if len(table) <= _MOST_COLUMNS:
        points, cells = table.to_dict("records"), _cells(table, ANSWERS).items()
        rows = [[ANSWERS[name].title, *map(cell, points)] for name, cell in cells]
        header = list(_names(analysis)[table.point]) if axes else ["mean"]
        return TextTable("The platform", [", ".join(axes), *header], rows)
    if most:
        first = _cells(table, dict(list(ANSWERS.items())[:_MOST_COLUMNS]))
        title = "The platform (more in platform.csv)"
        headed = {ANSWERS[name].heading: cell for name, cell in first.items()}
        return tabulate(title, without_intervals(table), axes, headed, most=most)
    return _by_row("The platform", table, axes, ANSWERS)


def _by_row(
    title: str, table: pd.DataFrame, names: list[str], metrics: Mapping[str, Metric]
) -> TextTable:
    cells = {metrics[name]: cell for name, cell in _cells(table, metrics).items()}
    note = " ".join(
        f"“{metric.heading.capitalize()}”: {metric.title.lower()}."
        for metric in cells
        if not metric.title.lower().startswith(metric.heading)
    )
    headed = {metric.heading: cell for metric, cell in cells.items()}
    return tabulate(title, table, names, headed, note, seller_group="sellers")


def _cells(table: pd.DataFrame, metrics: Mapping[str, Metric]) -> Cells:
    """The column of each measure that is defined somewhere."""
    return {
        name: partial(replace(metric, size=table[name].abs().max()).with_interval, name)
        for name, metric in metrics.items()
        if measured(table, name)
    }


def sentences(analysis: Analysis, brief: bool = False) -> Iterator[str]:
    """Each answer that is not always 0, or in a sweep its two extremes, as its table shows it.

    In `brief` it is only the share of bad sales, which needs no definition, with no interval.
    """
    table, axes, pairs = answers(analysis), analysis.axes, differences(analysis)
    table = table.filter(["point", *axes, "bad_share"]) if brief else table
    along = _along(analysis)
    # Numbers read as "at 50", and words as "with “verified”".
    place = "at {}" if all(kind.kind in "if" for kind in analysis.points.dtypes) else "with “{}”"
    for name, cell in _cells(table, ANSWERS).items():
        values, title = table[name], ANSWERS[name].title
        if not values.any():
            continue
        ends = table.iloc[sorted({values.argmin(), values.argmax()})].to_dict("records")
        if values.nunique(dropna=False) == 1:
            yield f"{title}: {cell(ends[0])}."
            continue
        texts = [f"{cell(end)} ({place.format(_names(analysis)[end['point']])})" for end in ends]
        tests = _among(pairs[pairs.measure == name], [end["point"] for end in ends])
        doubt = " That change may be luck." * (len(ends) > 1 and not tests.distinct.any())
        yield f"{title}{along}: {'from ' * (len(ends) > 1)}{' to '.join(texts)}.{doubt}"
        along = ""


def named_differences(analysis: Analysis) -> pd.DataFrame:
    """The `differences`, with each point's coordinates in place of its number."""
    if (pairs := differences(analysis)).empty:
        return pairs
    names = _names(analysis)
    return pairs.assign(label=pairs.label.map(names), other=pairs.other.map(names))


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
        rows, said = _among(pairs, [first, point]), []
        for row in rows[rows.distinct][:_MOST_GROUPS].to_dict("records"):
            verb = "gain" if row["label"] == point else "lose"
            each = "a task" if row["measure"] == "welfare" else "a round"
            said.append(f"{row['who']} {verb} {gap_texts(row, money)[0]} {each}")
        clear = f"{listed(said)}." if said else "nobody clearly gains or loses."
        if said and len(unclear := rows.who[~rows.distinct][:_MOST_GROUPS]):
            clear += f" For {listed(unclear)}, any change may be luck."
        yield f"As {keys} goes from “{names[first]}” to “{names[point]}”, {clear}"


def verdict(analysis: Analysis, interval: bool = True) -> str:
    """The best point against the nearest that it does not beat, or else against the next best."""
    if (pairs := differences(analysis).query("measure == 'welfare'")).empty:
        return ""
    if not pairs.difference.any():
        return f"Buyers earn the same on average at every {analysis.unit}."
    pairs = pairs[pairs.label == pairs.label.iloc[0]]
    pair = pairs.sort_values("distinct", kind="stable").to_dict("records")[0]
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


@remembered
def _names(analysis: Analysis) -> pd.Series:
    return analysis.points.astype(object).map(coordinate_text).agg(", ".join, axis=1)


def _of_groups(pairs: pd.DataFrame) -> pd.DataFrame:
    """The differences in what somebody earns, and `who` that is."""
    groups = pairs.seller_group.map("sellers in the group “{}”".format)
    who = groups.where(pairs.measure == "profit", pairs.measure.map(_WHO))
    return pairs.assign(who=who).dropna(subset="who")


def _among(pairs: pd.DataFrame, points: list[int]) -> pd.DataFrame:
    return pairs[pairs.label.isin(points) & pairs.other.isin(points)]


def _along(analysis: Analysis) -> str:
    return f", by {listed(analysis.axes)}" if analysis.axes else ""


def _money(analysis: Analysis) -> Metric:
    return replace(ANSWERS["welfare"], size=answers(analysis).welfare.abs().max())


def _place(analysis: Analysis, point: int) -> str:
    places = (f"{axis} is {coordinate_text(each[point])}" for axis, each in analysis.points.items())
    return f"where {listed(places)}"
