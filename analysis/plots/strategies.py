"""Labels side by side, at one point or at a few."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.transforms import offset_copy

from analysis.metrics import METRICS, measured
from analysis.plots.common import add_legend, best_first, having, name_axis, one_row_each, styles_in
from analysis.style import FAINT, WIDTH, Style, banker_styles, legend, new_axes, plain, styled
from analysis.text import coordinate_text, true_minus
from market.support.errors import InputError

__all__ = ["calibration", "compare", "compare_cases", "market_share"]

_LEAST_SHARE_IN_A_BIN = 0.001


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
    rows = rows.assign(place=order.get_indexer(rows.label))
    _draw_intervals(ax, rows, metric, styles)
    marked = metric == "expected_utility" and measured(rows[:1], "ceiling")
    ceiling = rows.ceiling.iloc[0] if marked else np.nan
    _write_means(ax, rows, metric, ceiling)
    ax.grid(marked, axis="y")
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
    styles = {label: styles[label] for label in best_first(rows, metric)}
    ax = ax or new_axes(height=max(0.9 + 0.17 * (len(styles) + 1) * rows[key].nunique(), 2))
    _write_means(ax, draw_cases(ax, rows, key, metric, styles), metric)
    # The margin keeps the longest bar's number clear of the legend.
    ax.set(xmargin=0.11, ylabel=plain(key, 20))
    name_axis(ax.xaxis, metric)
    add_legend(ax, styles, lines=False)
    return ax


def draw_cases(
    ax: Axes, rows: pd.DataFrame, key: str, x: str, styles: dict[str, Style], letters: int = 22
) -> pd.DataFrame:
    """Draw a group of intervals for each value of `key`, and return the rows with their `place`."""
    groups, cases = pd.factorize(rows[key])
    shifts = (pd.Index(styles).get_indexer(rows.label) + 1) / (len(styles) + 1) - 0.5
    _draw_intervals(ax, rows := rows.assign(place=groups + shifts), x, styles)
    for group in range(1, len(cases)) if len(styles) > 1 else ():
        ax.axhline(group - 0.5, color=FAINT, lw=0.4)
    _name_rows(ax, cases, letters)
    ax.grid(False, axis="y")
    return rows


def _draw_intervals(ax: Axes, rows: pd.DataFrame, x: str, styles: dict[str, Style]) -> None:
    """A dot and a bar for each row, at the height of its `place`."""
    for place, label, mean, low, high in rows[["place", "label", x, "low", "high"]].values:
        style = styles[label]
        ax.plot([low, high], [place, place], color=style.colour, lw=2, solid_capstyle="butt")
        ax.plot(mean, place, color=style.colour, marker=style.marker, markersize=6)


def _write_means(ax: Axes, rows: pd.DataFrame, metric: str, ceiling: float = np.nan) -> None:
    """Each mean as a number to the right of its bar, and past any line at `ceiling`."""
    show = METRICS[metric].sized(rows).show
    beside = offset_copy(ax.transData, ax.get_figure(root=True), x=6, units="points")
    for place, mean, high in rows[["place", metric, "high"]].values:
        x = np.nanmax([mean, high, ceiling])
        ax.text(x, place, true_minus(show(mean)), transform=beside, va="center_baseline")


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
    for label, style in styles.items():
        own = rows[rows.label == label].sort_values("bin")
        own = own[own["count"] >= _LEAST_SHARE_IN_A_BIN * own["count"].sum()]
        ax.plot(own.belief, own.truth, **style.line)
    claim = "a seller satisfies" if about == "sellers" else "an advisor lies"
    ax.set(xlabel=f"Stated chance\nthat {claim}", ylabel="True chance")
    ax.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))
    add_legend(ax, styles)
    return ax


@styled()
def market_share(shares: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """The share of each label's purchases that went to each group of sellers."""
    one_row_each(shares, "label", "seller_group")
    wide = shares.pivot(index="label", columns="seller_group", values="share").fillna(0)
    wide = wide.loc[shares.label.unique()]
    ax = ax or new_axes(height=height_for(shares.label))
    starts = wide.cumsum(axis=1) - wide
    colours = [style.colour for style in banker_styles(wide.columns).values()]
    bars = []
    for number, (group, colour) in enumerate(zip(wide, colours, strict=True)):
        hatch, widths = "//" * colours[:number].count(colour), wide[group]
        row = ax.barh(range(len(wide)), widths, 0.7, starts[group], fc=colour, ec="w", hatch=hatch)
        bars.append(row[0])
    _name_rows(ax, wide.index)
    name_axis(ax.xaxis, "purchases")
    ax.set(xlabel="Share of that buyer’s purchases", ylabel="Buyer", xlim=(0, 1))
    legend(ax, bars, wide.columns).set_title("Group of sellers")
    return ax


def _name_rows(ax: Axes, labels: pd.Index, letters: int = 22) -> None:
    ax.set_yticks(range(len(labels)), [plain(coordinate_text(each), letters) for each in labels])
    ax.set_ylim(len(labels) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
