"""A platform's answers as tables and sentences."""

from collections.abc import Iterable, Iterator, Mapping
from math import isnan

import pandas as pd

from analysis.metrics import coordinate_text, measured
from analysis.platform import ANSWERS, BY_GROUP, Ratio, answers, by_group
from analysis.report.tables import TextTable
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
    means = table.filter(regex="(?<!_low)(?<!_high)$")
    return _by_row("The platform (more in platform.csv)", means, analysis.axes, first, most)


def groups_table(analysis: Analysis, most: int) -> TextTable:
    """What each group of sellers sells, earns and fakes."""
    names = [*analysis.axes, "seller_group"]
    return _by_row("Sellers, per seller and round", by_group(analysis), names, BY_GROUP, most)


def sentences(analysis: Analysis, names: Iterable[str] = ANSWERS) -> Iterator[str]:
    """Each answer's value, or in a sweep its lowest and its highest."""
    table, first = answers(analysis), True
    for name in names:
        ratio = ANSWERS[name]
        if not measured(table, name) or not table[name].abs().max():
            continue
        show, texts = ratio.sized(table[name]).show, []
        for row in dict.fromkeys([table[name].idxmin(), table[name].idxmax()]):
            place = ", ".join(coordinate_text(table.at[row, axis]) for axis in analysis.axes)
            varies = table[name].nunique(dropna=False) > 1
            texts.append(show(table.at[row, name]) + f" (at {place})" * varies)
        along = f", by {listed(analysis.axes)}" if varies and first else ""
        yield f"{ratio.metric.title}{along}: {'from ' * (len(texts) > 1)}{' to '.join(texts)}."
        first = first and not varies


def _by_row(
    title: str, table: pd.DataFrame, names: list[str], ratios: Mapping[str, Ratio], most: int
) -> TextTable:
    cells = _cells(table[:most], ratios)
    places = [list(map(coordinate_text, table[name][:most])) for name in names]
    rows = [list(row) for row in zip(*places, *cells.values(), strict=True)]
    header = [name.replace("seller_group", "sellers") for name in names]
    header += [ratios[name].metric.heading for name in cells]
    return TextTable(title, header, rows, len(names), len(table) - len(rows))


def _cells(table: pd.DataFrame, ratios: Mapping[str, Ratio]) -> dict[str, list[str]]:
    """The column of each ratio that is defined somewhere."""
    columns = {}
    for name in (name for name in ratios if measured(table, name)):
        show = ratios[name].sized(table[name]).show
        halves = table.get(f"{name}_high", float("nan")) - table[name]
        columns[name] = [
            show(mean) + ("" if isnan(half) else f" ± {show(half)}")
            for mean, half in zip(table[name], halves, strict=True)
        ]
    return columns
