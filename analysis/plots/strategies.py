"""Labels side by side, at one point or at a few."""

from collections import Counter

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from analysis.metrics import METRICS, coordinate_text, measured
from analysis.plots.common import best_first, having, name_axis, one_row_each, styles_in
from analysis.style import FAINT, WIDTH, Style, banker_styles, legend, new_axes, plain, styled
from analysis.text import true_minus
from market.support.errors import InputError

__all__ = ["calibration", "compare", "compare_cases", "market_share"]

_LEAST_SHARE_IN_A_BIN = 0.001
# This is generous, since the axes may shrink when the figure is laid out.
_LETTER_INCHES = 0.1


def height_for(labels: pd.Series, margin: float = 0.9) -> float:
    """The inches that a plot with a row for each label needs."""
    return margin + labels.nunique() * (0.36 if labels.str.len().max() > 22 else 0.26)


@styled()
def compare(
    summary: pd.DataFrame,
    metric: str = "expected_utility",
    ax: Axes | None = None,
    order: pd.Index | None = None,
) -> Axes:
    """Each label's mean and 95% interval. Utility has its ceiling marked.

    The best stands at the top, unless the labels' `order` is given.
    """
    rows, styles = having(summary, metric)
    one_row_each(rows, "label")
    rows = rows.sort_values(metric, ascending=METRICS[metric].better < 0, kind="stable")
    order = pd.Index(rows.label) if order is None else order
    ax = ax or new_axes(WIDTH, height_for(rows.label))
    marked = metric == "expected_utility" and measured(rows[:1], "ceiling")
    ceiling = rows.ceiling.iloc[0] if marked else np.nan
    _intervals(ax, rows.assign(place=order.get_indexer(rows.label)), metric, styles, ceiling)
    if METRICS[metric].percent and rows[metric].nunique() == 1:
        ax.set_xlim(-0.05, 1.05)
    if marked:
        ax.axvline(ceiling, color=FAINT, lw=0.8, ls="--", zorder=1)
        text = f"ceiling {true_minus(METRICS['ceiling'].sized(rows).show(ceiling))}"
        ax.text(ceiling, 1.01, text, transform=ax.get_xaxis_transform(), ha="center")
    _name_rows(ax, order)
    name_axis(ax.xaxis, metric)
    ax.locator_params("x", nbins=6 if ax.bbox.width > 3 * ax.figure.dpi else 3)
    return ax


@styled()
def compare_cases(
    summary: pd.DataFrame, key: str, metric: str = "expected_utility", ax: Axes | None = None
) -> Axes:
    """Each label's mean and 95% interval, in a group for each value of a swept key."""
    rows, styles = having(summary, metric)
    one_row_each(rows, "label", key)
    labels = best_first(rows, metric)
    groups, cases = pd.factorize(rows[key])
    pitch = len(labels) + 1
    ax = ax or new_axes(height=max(0.9 + 0.17 * pitch * len(cases), 2))
    _intervals(
        ax, rows.assign(place=groups * pitch + labels.get_indexer(rows.label)), metric, styles
    )
    # The margin keeps the longest bar's number clear of the legend.
    ax.set_xmargin(0.11)
    starts = np.arange(len(cases)) * pitch
    ax.set_yticks(
        starts + (len(labels) - 1) / 2, [plain(coordinate_text(case), 22) for case in cases]
    )
    ax.set(ylim=(len(cases) * pitch - 1, -1), ylabel=plain(key, 20))
    for start in starts[1:]:
        ax.axhline(start - 1, color=FAINT, lw=0.4)
    ax.tick_params(axis="y", length=0)
    ax.grid(False, axis="y")
    name_axis(ax.xaxis, metric)
    keys = [
        Line2D([], [], color=styles[name].colour, marker=styles[name].marker) for name in labels
    ]
    legend(ax, keys, labels)
    return ax


def _intervals(
    ax: Axes, rows: pd.DataFrame, metric: str, styles: dict[str, Style], ceiling: float = np.nan
) -> None:
    """A dot, a bar and a number for each row, at the height of its `place`.

    A number that the line at `ceiling` would cross goes left of its bar, or else past the line.
    """
    show = METRICS[metric].sized(rows).show
    ends = np.append(rows[[metric, "low", "high"]].to_numpy(float), ceiling)
    least, per_inch = (
        np.nanmin(ends),
        (np.nanmax(ends) - np.nanmin(ends)) * ax.figure.dpi / ax.bbox.width,
    )
    for place, label, mean, low, high in rows[["place", "label", metric, "low", "high"]].values:
        style = styles[label]
        ax.plot([low, high], [place, place], color=style.colour, lw=2, solid_capstyle="butt")
        ax.plot(mean, place, color=style.colour, marker=style.marker, markersize=6)
        text, start, end = true_minus(show(mean)), np.fmin(mean, low), np.fmax(mean, high)
        width = (len(text) + 2) * _LETTER_INCHES * per_inch
        crossed = end <= ceiling < end + width
        left = crossed and start - width > least
        ax.annotate(
            text,
            (start if left else ceiling if crossed else end, place),
            (-6 if left else 6, 0),
            textcoords="offset points",
            ha="right" if left else "left",
            va="center_baseline",
            bbox={"facecolor": "white", "edgecolor": "none", "pad": 0.5},
        )


@styled()
def calibration(calibration: pd.DataFrame, about: str = "sellers", ax: Axes | None = None) -> Axes:
    """The true chance against the stated one. A calibrated buyer lies on the diagonal."""
    rows = calibration[calibration.about == about]
    if rows.empty:
        raise InputError(f"nobody in this table has beliefs about {about}")
    one_row_each(rows, "label", "bin")
    ax = ax or new_axes(5, 3.2)
    ax.plot([0, 1], [0, 1], color=FAINT, lw=0.7)
    styles = styles_in(rows)
    lines: list[Line2D] = []
    for label, style in styles.items():
        own = rows[rows.label == label].sort_values("bin")
        own = own[own["count"] >= _LEAST_SHARE_IN_A_BIN * own["count"].sum()]
        lines += ax.plot(own.belief, own.truth, **style.line)
    claim = "a seller satisfies" if about == "sellers" else "an advisor lies"
    ax.set(xlabel=f"Stated chance\nthat {claim}", ylabel="True chance")
    ax.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))
    legend(ax, lines, styles)
    return ax


@styled()
def market_share(shares: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """The share of each label's purchases that went to each group of sellers."""
    one_row_each(shares, "label", "seller_group")
    wide = shares.pivot(index="label", columns="seller_group", values="share").fillna(0)
    wide = wide.loc[shares.label.unique()]
    ax = ax or new_axes(height=height_for(shares.label))
    starts = wide.cumsum(axis=1) - wide
    bars, used = [], Counter[str]()
    for group, style in banker_styles(wide.columns).items():
        row = ax.barh(
            range(len(wide)),
            wide[group],
            0.7,
            starts[group],
            color=style.colour,
            ec="white",
            hatch="//" * used[style.colour],
        )
        bars.append(row[0])
        used[style.colour] += 1
    _name_rows(ax, wide.index)
    name_axis(ax.xaxis, "purchases")
    ax.set(xlabel="Share of that buyer’s purchases", ylabel="Buyer", xlim=(0, 1))
    legend(ax, bars, wide.columns).set_title("Group of sellers")
    return ax


def _name_rows(ax: Axes, labels: pd.Series | pd.Index) -> None:
    ax.set_yticks(range(len(labels)), [plain(label, 22) for label in labels])
    ax.set_ylim(len(labels) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.grid(False, axis="y")
