"""What the plots share."""

import json
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.legend import Legend
from matplotlib.lines import Line2D

from analysis.metrics import MAIN_METRIC, METRICS, Metric, measured
from analysis.style import Style, banker_styles, buyer_styles, legend
from analysis.text import true_minus
from market.support.errors import InputError, unknown


def having(table: pd.DataFrame, metric: str) -> tuple[pd.DataFrame, dict[str, Style]]:
    """The rows that have a metric, with its interval's columns, and their labels' styles."""
    if metric not in METRICS:
        raise InputError(unknown("metric", metric, METRICS))
    if not measured(table, metric):
        raise InputError(f"nobody in this table has the metric '{metric}'")
    rows = with_ends(table[table[metric].notna()], metric, METRICS[metric])
    return rows, styles_in(rows)


def with_ends(table: pd.DataFrame, name: str, metric: Metric) -> pd.DataFrame:
    """A table with one column's intervals in `low` and `high`, which are NaN if it has none."""
    ends = table.reindex(columns=[f"{name}_low", f"{name}_high"]).to_numpy(float)
    low, high = ends.clip(*metric.limits).T
    return table.assign(low=low, high=high)


def styles_in(table: pd.DataFrame) -> dict[str, Style]:
    """The style of each label in a table of buyers, or of bankers.

    A style depends on who else took part, which an `Analysis` notes in its tables' `attrs`. So a
    label is drawn the same in any selection of rows.
    """
    role = table.role.iloc[0]
    present = dict(zip(table.label, table.strategy, strict=True))
    everyone = json.loads(table.attrs.get("labels", "{}")).get(role, {}) | present
    found = banker_styles(everyone) if role == "banker" else buyer_styles(everyone)
    return {label: style for label, style in found.items() if label in present}


def add_legend(ax: Axes, styles: dict[str, Style], lines: bool = True) -> Legend:
    """A legend of each label's marker, on its line if the plot has lines."""
    only_marks: dict[str, Any] = {} if lines else {"linestyle": "", "markersize": 6}
    handles = [Line2D([], [], **style.line | only_marks) for style in styles.values()]
    return legend(ax, handles, styles)


def best_first(rows: pd.DataFrame, metric: str) -> pd.Index:
    """The labels by their mean earnings, so that all plots agree; failing those, by this metric."""
    main = MAIN_METRIC[rows.role.iloc[0]]
    by = main if measured(rows, main) else metric
    means = rows.groupby("label", sort=False)[by].mean()
    return means.sort_values(ascending=METRICS[by].better < 0, kind="stable").index


def name_axis(axis: Axis, metric: str) -> None:
    """Label an axis with a metric, in its unit, and say which way is better."""
    title, direction = METRICS[metric].title, METRICS[metric].direction
    axis.set_label_text(f"{title}\n({direction})" if direction else title)
    if METRICS[metric].percent:
        axis.set_major_formatter(percent)


def percent(share: float, place: float) -> str:
    """A tick's label for a share."""
    return true_minus(f"{round(100 * share, 6):zg}%")


def one_row_each(rows: pd.DataFrame, *keys: str) -> None:
    """Refuse a table that holds more points of a sweep than the plot can tell apart."""
    for key in keys:
        if key not in rows:
            raise InputError(unknown("column", key, rows.columns))
    if rows.duplicated(list(keys)).any():
        raise InputError(
            f"this plot needs one row for each {' and '.join(keys)}: "
            "choose a point with `results.at(...)`, or average with `results.over(...)`"
        )


def is_geometric(values: np.ndarray) -> bool:
    """Whether sorted values span a wide range, and their middle is its middle on a log scale."""
    if len(values) < 3 or values[0] <= 0 or values[-1] < 15 * values[0]:
        return False
    return bool(np.median(values) < (np.sqrt(values[0] * values[-1]) + values[-1] / 2) / 2)
