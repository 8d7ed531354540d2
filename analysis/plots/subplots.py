"""Figures of several subplots."""

from collections.abc import Callable, Mapping, Sequence
from math import ceil
from textwrap import wrap

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from analysis.metrics import Metric, measured
from analysis.plots.common import add_legend, best_first, having, percent, with_ends
from analysis.plots.lines import draw_bands, sweep_scatter
from analysis.plots.maps import colour_bar, heat_map
from analysis.plots.strategies import compare, draw_cases, height_for
from analysis.style import FAINT, WIDTH, banker_styles, new_figure, plain, styled
from analysis.text import coordinate_text
from market.support.intervals import LEVEL

_LONGEST_LABEL_BESIDE_TWO_PLOTS = 14
_MOST_KEYS = 6


@styled()
def side_by_side(
    plot: Callable[[pd.DataFrame, str, Axes], Axes], table: pd.DataFrame, subjects: Sequence[str]
) -> Figure:
    """One plot of buyers for each subject."""
    figure = new_figure(WIDTH, 2.7)
    for place, subject in enumerate(subjects, 1):
        plot(table, subject, figure.add_subplot(1, len(subjects), place))
    return figure


@styled()
def comparisons(summary: pd.DataFrame, metrics: Sequence[str]) -> Figure:
    """The labels compared on each metric, a subplot for each. Those that earn most lead."""
    labels = summary.dropna(subset=list(metrics), how="all").label
    across = 2 if labels.str.len().max() <= _LONGEST_LABEL_BESIDE_TWO_PLOTS else 1
    rows = [list(metrics[i : i + across]) for i in range(0, len(metrics), across)]
    tables = [summary.dropna(subset=row, how="all") for row in rows]
    heights = [height_for(table.label, 0.7) for table in tables]
    figure = new_figure(WIDTH, sum(heights))
    grid = figure.add_gridspec(len(rows), len(rows[0]), height_ratios=heights, hspace=0.04)
    for place, metric in enumerate(metrics):
        ax = figure.add_subplot(grid[place])
        compare(summary, metric, ax, best_first(tables[place // across], metric))
        if place % across:
            ax.set_yticks([])
    return figure


@styled()
def gap_by_key(gaps: pd.DataFrame, keys: pd.DataFrame) -> Figure:
    """The `gaps` of `analysis.sensitivity` along each of the first `ranked_keys`."""
    keys = keys[:_MOST_KEYS]
    across, down = min(len(keys), 2), ceil(len(keys) / 2)
    figure = new_figure(WIDTH, 0.2 + 2 * down)
    rows = gaps.assign(role="buyer", strategy="", expected_utility=gaps.difference)
    for place, (key, share, p) in enumerate(keys[["key", "share", "p"]].values):
        ax = sweep_scatter(rows, key, ax=figure.add_subplot(down, across, place + 1))
        ax.get_legend().remove()  # type: ignore[union-attr]
        ax.axhline(0, color=FAINT, lw=0.7)
        title = f"explains {share:.0%}" + ", perhaps by luck" * (p >= 1 - LEVEL and share > 0)
        ax.set_title(title, size=9, weight="normal")
        ax.set(xlabel=plain(key, 30), ylabel="Lead in utility" * (place % across == 0))
    return figure


@styled()
def map_for_each_label(summary: pd.DataFrame, rows: str, columns: str, metric: str) -> Figure:
    """A heat map over two keys for each label, on one colour scale."""
    table, styles = having(summary, metric)
    across = min(len(styles), 2 if len(styles) <= 8 else 3)
    down = ceil(len(styles) / across)
    wide = min(0.3 + 0.55 * table[columns].nunique(), 3)
    high = min(0.7 + 0.25 * table[rows].nunique(), 2.8)
    figure = new_figure(max(WIDTH, 1.4 + across * wide), max(2.4, 0.6 + down * high))
    limits = table[metric].min(), table[metric].max()
    for place, label in enumerate(styles):
        ax = figure.add_subplot(down, across, place + 1)
        heat_map(table[table.label == label], rows, columns, metric, ax, limits)
        ax.set_title(plain(label, 22), weight="normal")
        ax.tick_params(labelleft=place % across == 0, labelbottom=place + across >= len(styles))
        ax.set_xlabel(plain(columns, 24) * (place + across >= len(styles)))
        ax.set_ylabel(plain(rows, 20) * (place % across == 0))
    colour_bar(ax.collections[0], figure.axes, metric, aspect=10 + 10 * down)
    return figure


@styled()
def platform_panels(
    table: pd.DataFrame, metrics: Mapping[str, Metric], key: str, series: str | None = None
) -> Figure:
    """A subplot for each metric that is not always 0, along `key`, with a style per `series`."""
    names = [name for name in metrics if measured(table, name) and table[name].any()]
    names = names or list(metrics)[:1]
    across, down = min(len(names), 2), ceil(len(names) / 2)
    table = table.assign(label=table[series].map(coordinate_text) if series else "")
    styles, numeric = banker_styles(table.label), pd.api.types.is_numeric_dtype(table[key])
    height = 1.85 if numeric else 0.85 + table[key].nunique() * (0.14 + 0.09 * len(styles))
    figure = new_figure(WIDTH, 0.3 + down * height)
    grid = figure.add_gridspec(down, across, wspace=0.06, hspace=0.06)
    for place, name in enumerate(names):
        ax = figure.add_subplot(grid[place], sharex=figure.axes[0] if place and numeric else None)
        metric = metrics[name]
        rows = with_ends(table, name, metric)
        if numeric:
            draw_bands(ax, rows, key, name, styles)
            ax.set_xlabel(plain(key, 26) * (place + across >= len(names)))
        else:
            rows = draw_cases(ax, rows, key, name, styles, letters=16)
            for y in rows.place[rows[name].isna()]:
                at_edge = ax.get_yaxis_transform()
                ax.text(0.03, y, "undefined", transform=at_edge, c=FAINT, va="center")
            ax.tick_params(labelleft=place % across == 0)
            ax.grid(len(styles) == 1, axis="y")
            ax.locator_params("x", nbins=3)
        direction = [f"({metric.direction})"] * abs(metric.better)
        title = "\n".join(wrap(metric.title, 27 if numeric else 22) + direction)
        ax.set_title(title, size=9, weight="normal")
        if metric.percent:
            (ax.yaxis if numeric else ax.xaxis).set_major_formatter(percent)
    if series:
        title = plain(series.replace("seller_group", "Group of sellers"), 40)
        add_legend(ax, styles, lines=numeric).set_title(title)
    return figure
