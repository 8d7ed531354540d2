"""Which figures a study gets. A new plot is a function in `analysis.plots`, and a line here.

Plots are named here and not imported, so only a process that draws one has to load Matplotlib.
"""

import re
from base64 import b64encode
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations, islice
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

import pandas as pd

from analysis.metrics import MAIN_METRIC, METRICS, is_oracle, meanings, measured, sizes
from analysis.platform import ANSWERS, BY_GROUP, answers, by_group
from analysis.results.statistics import TIE
from analysis.sensitivity import gaps, ranked_keys
from analysis.study import Analysis
from market.support.garbage import seldom_collecting

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_OTHERS = ("regret", "bad_purchases", "query_cost", "dishonest_share", "quality_error", "liar_mcc")
_SWEPT = {"robustness": "robustness"}
_SWEPT |= {"expected_utility": "utility", "regret": "regret", "queries": "queries"}
_SWEPT |= {"bad_purchases": "bad-purchases", "liar_mcc": "liar-detection", "payoff": "bank"}
_SWEPT |= {"quality_error": "estimation-error"}
_ONE_REPLICATION = "There was one replication, so any difference may be luck."
_MOST_PAIRS = 3
_MOST_SERIES = 6
# A plot of more means than this becomes a heat map.
_MOST_DOTS = 40


@dataclass(frozen=True)
class FigureSpec:
    """A figure yet to be drawn, perhaps by another process. Its `note` says how to read it."""

    name: str
    title: str
    note: str
    draw: Callable[[], Any]

    def figure(self, source: str = "", plain: bool = False) -> "Figure":
        """The figure, with the name of the study that it comes from, or `plain` for a paper."""
        from analysis.plots.annotation import annotate

        texts = ("", "", "") if plain else (self.title, self.note, source)
        return annotate(self.draw().figure, *texts)

    @seldom_collecting()
    def save(self, folder: Path, source: str = "", plain: bool = False) -> tuple[float, str]:
        """Save every format. Returns the width, where the usual is 1, and the SVG in Base64."""
        from analysis.style import WIDTH, save

        _, svg, _ = save(figure := self.figure(source, plain), folder / self.name)
        return figure.get_figwidth() / WIDTH, b64encode(svg.read_bytes()).decode()


def _plot(name: str, *arguments: Any) -> Callable[..., Any]:
    """A function of `analysis.plots`, with its first arguments given."""
    return lambda *more: resolve_name(f"analysis.plots.{name}")(*arguments, *more)


def gallery(analysis: Analysis) -> list[FigureSpec]:
    """The figures of a study, the most telling first."""
    if not analysis.roles:
        return []
    return [*_platform(analysis), *(_sweep if analysis.axes else _single)(analysis)]


def _terms(rows: pd.DataFrame, *metrics: str) -> str:
    """What these metrics mean, and what the oracle is if the figure shows it."""
    shown = is_oracle(rows.dropna(subset=list(metrics), how="all")).any()
    oracle = " The oracle is told whom to trust." if shown and "regret" not in metrics else ""
    return meanings(*metrics) + oracle


def _platform(analysis: Analysis) -> Iterator[FigureSpec]:
    """The answers along the axis with most values, beside a second one if that has few."""
    if not analysis.has_platform:
        return
    values = analysis.points.nunique().sort_values(ascending=False, kind="stable")
    numeric = analysis.points.select_dtypes("number")
    axes = [str(axis) for axis, size in values.items() if axis in numeric or size <= _MOST_DOTS]
    terms = (
        "An attacker is a seller who buys reviews or starts again under a new name, and a top "
        "seller scores in the top tenth. Utility, profit and spending are in the market’s money. "
    )
    if axes:
        shown = axes[:1] + [axis for axis in axes[1:] if values[axis] <= _MOST_SERIES][:1]
        draw = _plot("subplots.platform_panels", answers(analysis, shown), ANSWERS, *shown)
        note = _spread(analysis, bands=axes[0] in numeric) + _averaged(analysis, len(shown))
        yield FigureSpec("platform", f"The platform, by {axes[0]}", terms + note, draw)
    groups = by_group(analysis, axes[:1])
    if (count := groups.seller_group.nunique()) <= _MOST_DOTS:
        along = axes[:1] if count <= _MOST_SERIES else []
        groups = groups if along == axes[:1] else by_group(analysis, along)
        draw = _plot("subplots.platform_panels", groups, BY_GROUP, *along, "seller_group")
        note = _spread(analysis, bands=any(axis in numeric for axis in along))
        note = f"Profit is in the market’s money. {note}{_averaged(analysis, len(along))}"
        yield FigureSpec("platform-sellers", "How each group of sellers fares", note, draw)


def _single(analysis: Analysis) -> Iterator[FigureSpec]:
    summary, curves, bins = analysis.summary, analysis.curves, analysis.bins
    one_round = curves["round"].max() == 1
    spread = _spread(analysis, bands=not one_round)
    if (block := curves["round"].min()) > 1:
        spread += f" Each value is the mean of {block} rounds."

    def over_time(name: str, title: str, metric: str) -> FigureSpec:
        plot, table = ("compare", summary) if one_round else ("by_round", curves)
        note = f"{_terms(summary, metric)} {spread}"
        return FigureSpec(name, title, note, _plot(plot, table, metric))

    if "buyer" in analysis.roles:
        if not one_round:
            title = "What each buyer earns, round by round"
            yield over_time("utility-by-round", title, "expected_utility")
        yield _strategies(analysis, "What each buyer earns over all rounds")
        if summary.queries.any():
            yield over_time("queries", "How much each buyer asks", "queries")
        if liars := [name for name in ("judged_right", "liar_mcc") if measured(curves, name)]:
            note = f"{meanings(*liars)} {spread}"
            draw = _plot("subplots.side_by_side", _plot("by_round"), curves, liars)
            if one_round:
                draw = _plot("subplots.comparisons", summary, liars)
            yield FigureSpec("liar-detection", "How well each buyer finds the liars", note, draw)
        metrics = [name for name in _OTHERS if measured(summary, name)]
        if "bad_purchases" in metrics and summary.bad_purchases.equals(summary.dishonest_share):
            metrics.remove("dishonest_share")
        note = f"{_terms(summary, *metrics)} {_spread(analysis, bands=False)}"
        draw = _plot("subplots.comparisons", summary, metrics)
        yield FigureSpec("metrics", "The buyers by other measures", note, draw)
    if len(bins):
        subjects = [about for about in ("sellers", "advisors") if (bins.about == about).any()]
        note = (
            "Each mark pools beliefs that are about equal. Nearer the diagonal is better: "
            "a buyer on it is as sure as it should be."
        )
        draw = _plot("subplots.side_by_side", _plot("calibration"), bins, subjects)
        yield FigureSpec("calibration", "How well buyers’ beliefs are calibrated", note, draw)
    if len(shares := analysis.aggregates.shares) and shares.seller_group.nunique() > 1:
        title = "The sellers’ market share with each buyer"
        note = (
            "Each row is all of one buyer’s purchases in the study, split by the group of sellers "
            "that sold them."
        )
        yield FigureSpec("market-share", title, note, _plot("market_share", shares))
    if "banker" in analysis.roles:
        yield over_time("bank", "What each banker earns", "payoff")


def _strategies(analysis: Analysis, title: str, remark: str = "") -> FigureSpec:
    summary = analysis.summary
    terms = _terms(summary, "expected_utility", *["ceiling"] * measured(summary, "ceiling"))
    note = f"{terms} {_spread(analysis, bands=False)}{remark}"
    return FigureSpec("strategies", title, note, _plot("compare", summary))


def _sweep(analysis: Analysis) -> Iterator[FigureSpec]:
    if analysis.unit == "market" and len(analysis.overall.ranking("buyer")) > 1:
        weighted = analysis.families is not None and not analysis.sampled
        remark = " Each family of like markets counts once." * weighted
        title = "What each buyer earns, averaged over all markets"
        yield _strategies(analysis.overall, title, remark)
    yield from _trade_off(analysis)
    if len(keys := ranked_keys(table := gaps(analysis))):
        title = f"What decides the lead of “{keys.label[0]}” over “{keys.other[0]}”"
        note = (
            "Each dot is a point of the sweep, and lines join the means of neighbours. The key "
            "that explains most of the lead’s variance comes first."
        )
        yield FigureSpec("sensitivity", title, note, _plot("subplots.gap_by_key", table, keys))
    grid = [axis for axis in analysis.axes if axis not in analysis.cube]
    for y, x in islice(combinations(grid, 2), _MOST_PAIRS):
        suffix = _suffix(analysis, y, x) * (len(grid) > 2)
        yield from _maps(analysis.over(y, x), y, x, _averaged(analysis, 2), suffix)
    for axis in analysis.axes:
        numeric = pd.api.types.is_numeric_dtype(analysis.points[axis])
        sampled = axis in analysis.cube
        view = analysis if sampled else analysis.over(axis)
        metrics = list(_SWEPT) if len(analysis.axes) == 1 else list(MAIN_METRIC.values())
        for metric in metrics if numeric else sorted(metrics, key=lambda name: name != "regret"):
            rows = _without_reference(view.summary) if metric == "regret" else view.summary
            if not measured(rows, metric) or not _shown(analysis, metric):
                continue
            if sampled:
                draw = _plot("sweep_scatter", rows, axis, metric)
                note = "Each dot is a point of the sweep. Lines join the means of neighbours."
            elif numeric:
                draw = _plot("sweep_lines", rows, axis, metric)
                note = _spread(view, bands=rows[axis].nunique() > 1)
            elif rows[metric].count() <= _MOST_DOTS:
                draw = _plot("compare_cases", rows, axis, metric)
                note = _spread(view, bands=False)
            else:
                draw = _plot("heat_map", rows, axis, "label", metric)
                bold = " The best of each row, any oracle aside, is bold."
                note = _cells(analysis) + bold * bool(METRICS[metric].better)
            note = f"{_terms(rows, metric)} {note}" + _averaged(analysis, 1) * (not sampled)
            name = _SWEPT[metric] + _suffix(analysis, axis) * (len(analysis.axes) > 1)
            yield FigureSpec(name, f"{METRICS[metric].title}, by {axis}", note, draw)
    for y, x in islice(combinations(analysis.cube, 2), _MOST_PAIRS):
        yield from _winners(analysis, y, x, "", _suffix(analysis, y, x))


def _trade_off(analysis: Analysis, cost: str = "rewards.query_cost") -> Iterator[FigureSpec]:
    if cost in analysis.axes and cost not in analysis.sampled and "buyer" in analysis.roles:
        summary = analysis.over(cost).summary
        note = f"{_terms(summary, 'right_decisions')} Each mark is one query cost. "
        note += _spread(analysis, bands=False) + _averaged(analysis, 1)
        draw = _plot("trade_off", summary, cost)
        yield FigureSpec("trade-off", "Right decisions against questions asked", note, draw)


def _winners(analysis: Analysis, y: str, x: str, note: str, suffix: str) -> Iterator[FigureSpec]:
    plot = "winners_scatter" if analysis.cube else "winners_map"
    clear = "A lead is clear if a paired test tells it from every other."
    for role in analysis.roles:
        if _shown(analysis, MAIN_METRIC[role]) and analysis.rivals(role).label.nunique() > 1:
            draw = _plot(plot, analysis.leaders(role), y, x)
            said = f"The {role} that earns most at each point, any oracle aside. "
            said += clear if analysis.has_intervals else _ONE_REPLICATION
            yield FigureSpec(f"best-{role}{suffix}", f"Which {role} leads where", said + note, draw)


def _maps(analysis: Analysis, y: str, x: str, note: str, suffix: str) -> Iterator[FigureSpec]:
    summary = analysis.summary
    yield from _winners(analysis, y, x, note, suffix)
    for role in analysis.roles:
        if _shown(analysis, metric := MAIN_METRIC[role]):
            title = f"{METRICS[metric].title}, by {y} and {x}"
            said = f"{_terms(summary, metric)} {_cells(analysis)} All maps share one scale."
            draw = _plot("subplots.map_for_each_label", summary, y, x, metric)
            yield FigureSpec(f"{_SWEPT[metric]}-maps{suffix}", title, said + note, draw)


def _without_reference(summary: pd.DataFrame) -> pd.DataFrame:
    """A summary less the oracle whose regret is 0 by definition."""
    if "regret" not in summary:
        return summary
    return summary[~is_oracle(summary) | (summary.regret.abs() > TIE * sizes(summary, "buyer"))]


def _shown(analysis: Analysis, metric: str) -> bool:
    """A flat metric is left out, unless it is the one that the study is about."""
    return analysis.varies(metric) or metric == MAIN_METRIC[analysis.roles[0]]


def _spread(analysis: Analysis, bands: bool) -> str:
    """What the bands or bars are, if there are any."""
    if not analysis.has_intervals:
        return _ONE_REPLICATION
    meaning = f"are 95% intervals of the mean over {analysis.sampling_unit}s"
    return f"Bands {meaning}." if bands else f"Bars {meaning}, and a mark may hide a short one."


def _cells(analysis: Analysis) -> str:
    return "Each cell is a mean over replications." if analysis.has_intervals else _ONE_REPLICATION


def _averaged(analysis: Analysis, shown: int) -> str:
    return " Averaged over the other swept keys." * (len(analysis.axes) > shown)


def _suffix(analysis: Analysis, *axes: str) -> str:
    """The end of a file's name. Any file system takes it, and no two axes share it."""
    slugs = [re.sub("[^a-z0-9]+", "-", axis.lower()).strip("-")[:40] for axis in analysis.axes]
    unique = [s if s and slugs.count(s) == 1 else f"{s}{i + 1}" for i, s in enumerate(slugs)]
    return "-by-" + "-and-".join(unique[analysis.axes.index(axis)] for axis in axes)
