"""A metric, or the best label, over two keys."""

from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import Collection
from matplotlib.colors import Normalize, PowerNorm, to_rgba
from pandas.api.types import is_numeric_dtype

from analysis.metrics import METRICS, is_oracle
from analysis.plots.common import (
    add_legend,
    best_first,
    having,
    is_geometric,
    name_axis,
    one_row_each,
    styles_in,
)
from analysis.results.statistics import TIE
from analysis.style import FAINT, INK, WIDTH, Style, ink_on, new_axes, plain, styled
from analysis.text import coordinate_text, true_minus

__all__ = ["heat_map", "winners_map", "winners_scatter"]

_TIE = "an exact tie"
_MOST_TICKS = 40
# Up to this many rows a map grows, so that each row has its name and its numbers.
_MOST_NAMED_ROWS = 120
_NUMBER_INCHES = (0.36, 0.17)


@styled()
def heat_map(
    summary: pd.DataFrame,
    rows: str,
    columns: str = "label",
    metric: str = "regret",
    ax: Axes | None = None,
    limits: tuple[float, float] | None = None,
) -> Axes:
    """A metric over two columns of a summary: two swept keys, or one and "label".

    The labels that earn most stand first, with the best of each row in bold. Maps that share
    `limits` share a colour scale and digits, and get no colour bar of their own.
    """
    table, _ = having(summary, metric)
    amounts = summary if limits is None else pd.DataFrame({metric: limits})
    better, show = METRICS[metric].better, METRICS[metric].sized(amounts).show
    grid = _grid(table, rows, columns, metric)
    best = pd.DataFrame(False, grid.index, grid.columns)
    if columns == "label":
        grid = grid[best_first(table, metric)]
        rivals = grid.drop(columns=table.label[is_oracle(table)].unique()) * better
        if better and rivals.shape[1] > 1:
            best = rivals.rsub(rivals.max(axis=1), axis=0) <= TIE * rivals.abs().max().max()
    best = best.reindex(columns=grid.columns, fill_value=False)
    stretch = max(1, *(len(show(value)) / 5 for value in table[metric]))
    ax = ax or new_axes(max(WIDTH, 2.6 + 0.45 * stretch * grid.shape[1]), _height(grid.index))
    low, high = limits or (table[metric].min(), table[metric].max())
    # One hopeless strategy would otherwise wash out the differences among the good ones.
    norm = PowerNorm(0.5, 0, max(high, 0) or 1) if metric == "regret" else Normalize(low, high)
    colours = "YlOrBr" if better < 0 else "YlGnBu"
    mesh = _paint(ax, grid.to_numpy(float), cmap=colours, norm=norm)
    width, height = np.divide(ax.bbox.size, ax.figure.dpi) / grid.shape[::-1]
    if width >= stretch * _NUMBER_INCHES[0] and height >= _NUMBER_INCHES[1]:
        for (y, x), value in np.ndenumerate(grid.to_numpy(float)):
            text = true_minus(show(value))
            ink = FAINT if np.isnan(value) else ink_on(mesh.cmap(norm(value)))
            weight = "bold" if best.iat[y, x] else "normal"
            label = ax.text(x, y, text, c=ink, size=8, weight=weight, ha="center", va="center")
            label.set_in_layout(False)
    _name_cells(ax, grid)
    if limits is None:
        colour_bar(mesh, [ax], metric, aspect=max(12, 1.6 * min(len(grid), 25)))
    return ax


@styled()
def winners_map(leaders: pd.DataFrame, rows: str, columns: str, ax: Axes | None = None) -> Axes:
    """Who wins where. A cell is pale where its leader cannot be told from some other label."""
    grid = _grid(leaders, rows, columns, "label")
    ax = ax or new_axes(height=min(1.5 + 0.25 * len(grid), 6))
    leaders, styles = _winners(leaders)
    colours = np.zeros((*grid.shape, 4))
    for label, style in styles.items():
        own = leaders[leaders.label == label]
        xs, ys = grid.columns.get_indexer(own[columns]), grid.index.get_indexer(own[rows])
        colours[ys, xs] = [to_rgba(style.colour, 1 if clear else 0.3) for clear in own.clear]
        if max(grid.shape) <= _MOST_TICKS:
            inks = np.where(own.clear, "white", INK)
            ax.scatter(xs, ys, 22, inks, marker=style.marker, lw=0, zorder=2)
    _paint(ax, colours)
    _name_cells(ax, grid, WIDTH - 1)
    unclear = {} if leaders.clear.all() else {"pale: no clear lead": Style("#d3d3d3", "s")}
    add_legend(ax, styles | unclear, lines=False)
    return ax


@styled()
def winners_scatter(leaders: pd.DataFrame, y: str, x: str, ax: Axes | None = None) -> Axes:
    """Who wins where in a hypercube. A marker is hollow where the lead is not clear."""
    ax = ax or new_axes(height=3.2)
    leaders, styles = _winners(leaders)
    for label, style in styles.items():
        own = leaders[leaders.label == label]
        faces = np.where(own.clear, style.colour, "white")
        ax.scatter(own[x], own[y], 28, faces, marker=style.marker, edgecolors=style.colour)
    xscale, yscale = ("log" if is_geometric(np.unique(leaders[k])) else "linear" for k in (x, y))
    ax.set(xlabel=plain(x, 55), ylabel=plain(y, 45), xscale=xscale, yscale=yscale)
    hollow = add_legend(ax, styles | {"no clear lead": Style(FAINT)}, lines=False).get_lines()[-1]
    hollow.set_markerfacecolor("white")
    return ax


def colour_bar(mesh: Collection, beside: list[Axes], metric: str, aspect: float) -> None:
    """The scale of a heat map, to the right of these axes."""
    bar = beside[0].figure.colorbar(mesh, ax=beside, aspect=aspect, pad=0.02)
    name_axis(bar.ax.yaxis, metric)
    bar.outline.set_visible(False)


def _height(rows: pd.Index) -> float:
    """Inches for a heat map. A reader can fill in the numbers that an axis skips, but no names."""
    named = not is_numeric_dtype(rows) and len(rows) <= _MOST_NAMED_ROWS
    return min(1.5 + 0.29 * len(rows), max(9, 0.225 * len(rows) * named))


def _winners(leaders: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, Style]]:
    """The leaders and their styles. An exact tie is nobody's win."""
    if "tied" not in leaders or not leaders.tied.any():
        return leaders, styles_in(leaders)
    alone = leaders[~leaders.tied]
    styles = (styles_in(alone) if len(alone) else {}) | {_TIE: Style(FAINT, "s")}
    return leaders.assign(label=leaders.label.mask(leaders.tied, _TIE)), styles


def _paint(ax: Axes, cells: np.ndarray, **scale: Any) -> Collection:
    """Fill a map with [row, column] values on a colour scale, or with [row, column, RGBA]."""
    ys, xs = (np.arange(size + 1) - 0.5 for size in cells.shape[:2])
    edges = "white" if max(cells.shape[:2]) <= _MOST_TICKS else "face"
    return ax.pcolormesh(xs, ys, cells, edgecolors=edges, linewidth=0.5, **scale)


def _grid(table: pd.DataFrame, rows: str, columns: str, values: str) -> pd.DataFrame:
    """Names keep their order, and numbers grow upwards and to the right."""
    one_row_each(table, rows, columns)
    ys, xs = (pd.Index(table[key].unique(), name=key) for key in (rows, columns))
    return table.pivot(index=rows, columns=columns, values=values).loc[
        ys.sort_values(ascending=False) if is_numeric_dtype(ys) else ys,
        xs.sort_values() if is_numeric_dtype(xs) else xs,
    ]


def _name_cells(ax: Axes, grid: pd.DataFrame, widest: float = np.inf) -> None:
    width, height = np.minimum(np.divide(ax.bbox.size, ax.figure.dpi), (widest, np.inf))
    across, down = width / 0.25, height / 0.16
    for axis, ticks, room in (ax.xaxis, grid.columns, across), (ax.yaxis, grid.index, down):
        named = not is_numeric_dtype(ticks) and len(ticks) <= _MOST_TICKS
        every = 1 if named else ceil(len(ticks) / room)
        # Rows' names are wrapped later, since a second line would touch the next name.
        longest = 30 if axis is ax.yaxis else 26
        texts = [plain(coordinate_text(tick), longest) for tick in _rounded(ticks)[::every]]
        axis.set_ticks(range(0, len(ticks), every), texts)
        axis.set_label_text("" if ticks.name == "label" else plain(ticks.name, 40))
        if axis is ax.xaxis and max(map(len, texts)) * 0.095 > width / len(texts):
            for text in axis.get_ticklabels():
                text.set(rotation=40, ha="right", rotation_mode="anchor")
    ax.set(xlim=(-0.5, grid.shape[1] - 0.5), ylim=(len(grid) - 0.5, -0.5))
    ax.tick_params(length=0)
    ax.grid(False)
    ax.spines[:].set_visible(False)


def _rounded(ticks: pd.Index) -> list[object]:
    """Fractions to three digits, if that keeps them apart."""
    short: list[object] = [
        float(f"{tick:.3g}") if isinstance(tick, float) and tick % 1 else tick for tick in ticks
    ]
    return short if len(set(short)) == len(ticks) else list(ticks)
