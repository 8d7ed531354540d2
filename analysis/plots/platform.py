"""A platform's answers, along a swept key or by group of sellers."""

from collections.abc import Mapping
from math import ceil
from textwrap import wrap

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from analysis.metrics import coordinate_text, measured
from analysis.platform import Ratio
from analysis.plots.common import percent
from analysis.style import FAINT, WIDTH, Style, banker_styles, legend, new_figure, plain, styled

_ACROSS = 2


@styled()
def platform_panels(
    table: pd.DataFrame, ratios: Mapping[str, Ratio], key: str, series: str | None = None
) -> Figure:
    """A subplot for each ratio that is not always 0, along `key`, and a style for each `series`."""
    names = [name for name in ratios if measured(table, name) and table[name].abs().max() > 0]
    names = names or list(ratios)[:1]
    across = min(len(names), _ACROSS)
    down, numeric = ceil(len(names) / across), pd.api.types.is_numeric_dtype(table[key])
    labels = table[series].map(coordinate_text) if series else pd.Series("", table.index)
    styles, cases = banker_styles(labels), pd.Index(table[key].unique())
    height = 1.85 if numeric else 0.85 + len(cases) * (0.14 + 0.07 * len(styles))
    figure = new_figure(WIDTH, 0.3 + down * height)
    for place, name in enumerate(names):
        first = figure.axes[0] if place and numeric else None
        ax, metric = figure.add_subplot(down, across, place + 1, sharex=first), ratios[name].metric
        for number, (label, style) in enumerate(styles.items()):
            rows = table[labels == label]
            rows = rows.sort_values(key) if numeric else rows
            mean, low, high = rows[name], rows[f"{name}_low"], rows[f"{name}_high"]
            if numeric:
                ax.plot(rows[key], mean, markersize=3.5, **style.line)
                ax.fill_between(rows[key], low, high, color=style.colour, alpha=0.16, lw=0)
            else:
                shift = 0.7 * ((number + 0.5) / len(styles) - 0.5)
                _dots(ax, cases.get_indexer(rows[key]) + shift, mean, low, high, style)
        lines = [
            *wrap(metric.title, 27 if numeric else 22),
            *[f"({metric.direction})"] * abs(metric.better),
        ]
        ax.set_title("\n".join(lines), size=9, weight="normal")
        if metric.percent:
            (ax.yaxis if numeric else ax.xaxis).set_major_formatter(percent)
        if not numeric:
            texts = [plain(coordinate_text(case), 16) * (place % across == 0) for case in cases]
            ax.set_yticks(range(len(cases)), texts)
            ax.set_ylim(len(cases) - 0.5, -0.5)
            ax.tick_params(axis="y", length=0)
            ax.locator_params("x", nbins=3)
        elif place + across >= len(names):
            ax.set_xlabel(plain(key, 26))
    figure.get_layout_engine().set(wspace=0.06, hspace=0.06)  # type: ignore[union-attr, call-arg]
    if series:
        handles = [Line2D([], [], **style.line) for style in styles.values()]
        for handle in handles if not numeric else ():
            handle.set_linestyle("")
        title = plain(series.replace("seller_group", "Group of sellers"), 40)
        legend(figure.axes[0], handles, styles).set_title(title)
    return figure


def _dots(
    ax: Axes, y: np.ndarray, mean: pd.Series, low: pd.Series, high: pd.Series, style: Style
) -> None:
    ax.hlines(y, low, high, color=style.colour, lw=1.2)
    ax.plot(mean, y, color=style.colour, marker=style.marker, linestyle="")
    for place in y[mean.isna()]:
        where = ax.get_yaxis_transform()
        ax.text(0.03, place, "undefined", transform=where, color=FAINT, va="center")
