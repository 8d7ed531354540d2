"""A metric along the rounds, or along a swept key."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, NullLocator, PercentFormatter

from analysis.plots.common import add_legend, having, is_geometric, name_axis, one_row_each
from analysis.style import Style, new_axes, plain, styled
from analysis.text import coordinate_text

__all__ = [
    "by_attacker_share",
    "by_round",
    "sweep_lines",
    "sweep_scatter",
    "trade_off",
    "worst_case",
]

_MARKS_ON_A_LINE = 10
# More points than this are drawn as an image, to keep SVG and PDF files small.
_MOST_VECTOR_POINTS = 1000


@styled()
def by_round(
    curves: pd.DataFrame, metric: str = "expected_utility", ax: Axes | None = None
) -> Axes:
    """Each label's mean in each round, with its 95% band."""
    ax = sweep_lines(curves, "round", metric, ax)
    ax.set_xlabel("Round")
    return ax


@styled()
def sweep_lines(
    summary: pd.DataFrame, key: str, metric: str = "expected_utility", ax: Axes | None = None
) -> Axes:
    """Each label's mean along one numeric key, with its 95% band."""
    rows, styles = having(summary, metric)
    one_row_each(rows, "label", key)
    ax = ax or new_axes(height=2.9)
    draw_bands(ax, rows, key, metric, styles)
    _name_axes(ax, rows[key], metric)
    add_legend(ax, styles)
    return ax


def draw_bands(ax: Axes, rows: pd.DataFrame, x: str, y: str, styles: dict[str, Style]) -> None:
    """A line for each label, in a band from `low` to `high`."""
    # Many lines and bands would hide one another, so they are drawn more lightly.
    weight = 1 if len(styles) <= 6 else 0.7
    for place, (label, style) in enumerate(styles.items()):
        own = rows[rows.label == label].sort_values(x)
        gap = max(len(own) // _MARKS_ON_A_LINE, 1)
        # The markers are staggered, so that lines that coincide all show.
        marks = (place * gap // len(styles), gap)
        ax.plot(own[x], own[y], markevery=marks, lw=1.5 * weight, **style.line)
        if len(own) == 1:
            ax.vlines(own[x], own.low, own.high, color=style.colour)
        else:
            band = ax.fill_between(own[x], own.low, own.high, color=style.colour, lw=0)
            band.set(alpha=0.16 * weight**2, rasterized=len(own) > _MOST_VECTOR_POINTS)


@styled()
def sweep_scatter(
    summary: pd.DataFrame, key: str, metric: str = "expected_utility", ax: Axes | None = None
) -> Axes:
    """Each point of a hypercube against one of its keys, and a line through groups of them."""
    rows, styles = having(summary, metric)
    ax = ax or new_axes(height=2.9)
    for label, style in styles.items():
        own = rows[rows.label == label].sort_values(key)
        dots = ax.scatter(own[key], own[metric], 9, style.colour, marker=style.marker, lw=0)
        dots.set(alpha=0.35, rasterized=len(rows) > _MOST_VECTOR_POINTS)
        groups = np.arange(len(own)) * min(max(len(own) // 5, 1), _MARKS_ON_A_LINE) // len(own)
        trend = own[[key, metric]].groupby(groups).mean()
        ax.plot(trend[key], trend[metric], **style.line)
    _name_axes(ax, rows[key], metric)
    add_legend(ax, styles)
    return ax


@styled()
def trade_off(
    summary: pd.DataFrame, key: str, metric: str = "right_decisions", ax: Axes | None = None
) -> Axes:
    """Each label's mean and 95% interval against its queries, at each value of a swept key."""
    rows, styles = having(summary, metric)
    one_row_each(rows, "label", key)
    ax = ax or new_axes(height=3.2)
    for label, style in styles.items():
        own = rows[rows.label == label].sort_values(key)
        ax.plot(own.queries, own[metric], **style.line)
        ax.vlines(own.queries, own.low, own.high, color=style.colour, lw=0.8)
    name_axis(ax.xaxis, "queries")
    name_axis(ax.yaxis, metric)
    add_legend(ax, styles)
    return ax


@styled()
def by_attacker_share(
    summary: pd.DataFrame, metric: str = "quality_error", ax: Axes | None = None
) -> Axes:
    """Each label's mean along the column `attacker_share`, with its 95% band."""
    ax = sweep_lines(summary, "attacker_share", metric, ax)
    ax.set(xscale="linear", xlabel="Attackers’ share of the advisors")
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return ax


@styled()
def worst_case(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Each label's utility under its worst attack, from the `worst_case` of `scenarios.attack`."""
    ax = by_attacker_share(table.assign(role="buyer"), "expected_utility", ax)
    ax.set_xlabel("Added attackers, as a share of all advisors\n(beside the market’s own liars)")
    ax.set_ylabel("Utility per task under the worst\nknown attack (higher is better)")
    return ax


def _name_axes(ax: Axes, places: pd.Series, metric: str) -> None:
    ax.set_xlabel(plain(places.name, 55))
    name_axis(ax.yaxis, metric)
    values = np.sort(places.unique())
    if is_geometric(values):
        ax.set_xscale("log")
        if len(values) <= _MARKS_ON_A_LINE:
            ax.set_xticks(values, [coordinate_text(float(f"{value:.3g}")) for value in values])
            ax.xaxis.set_minor_locator(NullLocator())
    elif pd.api.types.is_integer_dtype(places):
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
