"""A platform's answers as tables and sentences."""

from collections.abc import Iterator, Mapping
from itertools import starmap

import pandas as pd

from analysis.metrics import coordinate_text, measured
from analysis.platform import ANSWERS, BY_GROUP, Ratio, answers, by_group, differences
from analysis.report.tables import TextTable
from analysis.results.statistics import without_intervals
from analysis.study import Analysis
from analysis.text import listed

_MOST_COLUMNS = 4


def answers_table(analysis: Analysis, most: int) -> TextTable:
    """Each answer ± half of its 95% interval: a column for each point, or for many a row."""
    table, axes = answers(analysis), analysis.axes
    if len(table) > _MOST_COLUMNS:
        return _by_row("The platform", table, axes, ANSWERS, most)
    places = [", ".join(map(coordinate_text, row)) or "mean" for row in table[axes].to_numpy()]
    rows = [[ANSWERS[name].metric.title, *cells] for name, cells in _cells(table, ANSWERS).items()]
    return TextTable("The platform", [", ".join(axes), *places], rows)


def brief_table(analysis: Analysis, most: int) -> TextTable:
    """`answers_table` for a terminal, where many points leave room for only the first answers."""
    if len(table := answers(analysis)) <= _MOST_COLUMNS:
        return answers_table(analysis, most)
    first = dict(list(ANSWERS.items())[:_MOST_COLUMNS])
    return _by_row(
        "The platform (more in platform.csv)", without_intervals(table), analysis.axes, first, most
    )


def groups_table(analysis: Analysis, most: int) -> TextTable:
    """What each group of sellers sells, earns and fakes."""
    names = [*analysis.axes, "seller_group"]
    return _by_row("Sellers, per seller and round", by_group(analysis), names, BY_GROUP, most)


def sentences(analysis: Analysis, brief: bool = False) -> Iterator[str]:
    """Each answer that is not always 0, or in a sweep its two extremes, as its table shows it.

    In `brief` it is only the share of bad sales, which needs no definition, with no interval.
    """
    table, axes, pairs = answers(analysis), analysis.axes, differences(analysis)
    table = table.filter(["point", *axes, "bad_share"]) if brief else table
    along = f", by {listed(axes)}" if axes else ""
    for name, cells in _cells(table, ANSWERS).items():
        values, title = table[name].reset_index(drop=True), ANSWERS[name].metric.title
        if not values.abs().max():
            continue
        ends = sorted({values.argmin(), values.argmax()})
        if values.nunique(dropna=False) == 1:
            yield f"{title}: {cells[ends[0]]}."
            continue
        places = (_place(table[axes], row) for row in ends)
        texts = [f"{cells[row]} ({place})" for row, place in zip(ends, places, strict=True)]
        extremes = pairs[["label", "other"]].isin(list(table.point.iloc[ends])).all(axis=1)
        tests = pairs.distinct[extremes & (pairs.measure == name)]
        doubt = " That change may be luck." * (len(ends) > 1 and not tests.any())
        yield f"{title}{along}: {'from ' * (len(texts) > 1)}{' to '.join(texts)}.{doubt}"
        along = ""


def _place(points: pd.DataFrame, row: int) -> str:
    """Numbers read as "at 50", and words as "with “verified”"."""
    text = ", ".join(map(coordinate_text, points.iloc[row]))
    return f"at {text}" if all(kind.kind in "if" for kind in points.dtypes) else f"with “{text}”"


def _by_row(
    title: str, table: pd.DataFrame, names: list[str], ratios: Mapping[str, Ratio], most: int
) -> TextTable:
    cells = _cells(table[:most], ratios)
    places = [list(map(coordinate_text, table[name][:most])) for name in names]
    rows = [list(row) for row in zip(*places, *cells.values(), strict=True)]
    header = [name.replace("seller_group", "sellers") for name in names]
    metrics = [ratios[name].metric for name in cells]
    header += [metric.heading for metric in metrics]
    note = " ".join(
        f"“{metric.heading.capitalize()}”: {metric.title.lower()}."
        for metric in metrics
        if not metric.title.lower().startswith(metric.heading)
    )
    return TextTable(title, header, rows, len(names), len(table) - len(rows), note)


def _cells(table: pd.DataFrame, ratios: Mapping[str, Ratio]) -> dict[str, list[str]]:
    """The column of each ratio that is defined somewhere."""
    columns = {}
    for name in (name for name in ratios if measured(table, name)):
        estimates = table.reindex(columns=[name, f"{name}_low", f"{name}_high"]).to_numpy(float)
        columns[name] = list(starmap(ratios[name].sized(table[name]).with_interval, estimates))
    return columns
