"""Figures of how trust models predicted a rating log, and of its rings."""

from collections.abc import Iterable, Sequence
from math import ceil

import numpy as np
import pandas as pd
from matplotlib.dates import ConciseDateFormatter
from matplotlib.figure import Figure

from agents.trust.replay.prequential import losses
from analysis.style import FAINT, Style, buyer_styles, legend, new_axes, new_figure, plain, styled
from market.ratings.log import Log
from market.support.arrays import Bools, Ints

_STYLES = {
    "stacked": Style("#D55E00", "P"),
    "bayesian": Style("#0072B2", "o"),
    "beta": Style("#E69F00", "^", "--"),
    "beta-forgetting": Style("#CC79A7", "s", "--"),
    "eigentrust": Style("#009E73", "D", "--"),
    "base-rate": Style("#8C8C8C", "h", ":"),
}
LEAST_IN_A_BIN = 10
STRETCHES = 12
TIMELINE_TARGETS, TIMELINE_DOTS = 8, 1500


def _styles(models: Iterable[str]) -> dict[str, Style]:
    return buyer_styles({model: model for model in models if model not in _STYLES}) | _STYLES


@styled()
def scores(table: pd.DataFrame) -> Figure:
    """Each model's log loss, AUC and calibration error, with 95% intervals."""
    figure, style = new_figure(8, 1.2 + 0.24 * len(table)), _styles(table["model"])
    titles = {
        "log_loss": "Log loss (lower is better)",
        "auc": "AUC (higher is better)",
        "calibration_error": "Calibration error",
    }
    rows, colours = np.arange(len(table)), [style[model].colour for model in table["model"]]
    panels = figure.subplots(1, 3, sharey=True)
    for ax, (metric, title) in zip(panels, titles.items(), strict=True):
        ax.hlines(rows, table[f"{metric}_low"], table[f"{metric}_high"], colours)
        ax.scatter(table[metric], rows, 22, colours, zorder=3)
        ax.set_title(title)
    panels[0].set_yticks(rows, [plain(model, 24, 1) for model in table["model"]])
    panels[0].invert_yaxis()
    figure.supxlabel("Lines are 95% intervals, by rated trader", fontsize=8, color=FAINT)
    return figure


@styled()
def calibration(table: pd.DataFrame, models: Sequence[str]) -> Figure:
    """A small reliability diagram for each model. A dot's area grows with its ratings."""
    rows, style = ceil(len(models) / 4), _styles(models)
    figure = new_figure(8, 0.5 + 1.95 * rows)
    for place, model in enumerate(models, 1):
        ax = figure.add_subplot(rows, 4, place, xlim=(-0.05, 1.05), ylim=(-0.05, 1.05))
        bins = table[table["model"] == model]
        bins = bins[bins["ratings"] >= min(LEAST_IN_A_BIN, bins["ratings"].max())]
        area = 6 + 120 * bins["ratings"] / bins["ratings"].sum()
        ax.plot([0, 1], [0, 1], color=FAINT, linewidth=0.6)
        ax.plot(bins["chance"], bins["good"], color=style[model].colour, linewidth=1)
        ax.scatter(bins["chance"], bins["good"], area, style[model].colour, zorder=3)
        ax.set(title=plain(model, 20, 1), xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
        ax.tick_params(labelleft=place % 4 == 1, labelbottom=place > len(models) - 4)
    figure.supxlabel("Stated chance of a good rating", fontsize=9)
    figure.supylabel("Share that was good", fontsize=9)
    return figure


@styled()
def over_time(predictions: pd.DataFrame, good: Bools) -> Figure:
    """Each model's log loss in equal stretches of the log."""
    ax, style = new_axes(8, 4), _styles(predictions)
    parts = np.array_split(np.arange(len(good)), min(STRETCHES, len(good)))
    middles = [part.mean() + 1 for part in parts]
    for model, chances in predictions.items():
        loss = losses(chances.to_numpy(), good)
        ax.plot(middles, [loss[part].mean() for part in parts], **style[model].line)
    ax.set(title="Log loss along the log", xlabel="Rating, in time order", ylabel="Log loss")
    ax.set_ylim(bottom=0)
    legend(ax, ax.lines, predictions)
    return ax.figure  # type: ignore[return-value]


@styled()
def timeline(log: Log, pushed: Ints) -> Figure:
    """Every rating of a ring's targets, with the ring's own, the rows `pushed`, picked out."""
    targets = pd.Series(log.ratees[pushed]).value_counts().index[:TIMELINE_TARGETS]
    figure = new_figure(8, 1.15 + 0.3 * len(targets))
    ax = figure.add_subplot()
    times = (log.times * 1000).astype("M8[ms]") if log.dated else log.times
    rows = np.flatnonzero(np.isin(log.ratees, targets))
    others = np.setdiff1d(rows, pushed)
    others = others[:: len(others) // TIMELINE_DOTS + 1]
    for part, colour in (others, "#9a9a9a"), (pushed, "#D55E00"):
        part = part[np.isin(log.ratees[part], targets)]
        for good, marker in (True, "^"), (False, "v"):
            these = part[log.good[part] == good]
            height = targets.get_indexer(log.ratees[these]) + (-0.15 if good else 0.15)
            ax.plot(times[these], height, marker, color=colour, alpha=0.7, markeredgewidth=0)
    ax.set_yticks(range(len(targets)), [plain(log.names[target], 18, 1) for target in targets])
    ax.set(ylim=(len(targets) - 0.5, -0.5), xlabel="Date" if log.dated else "Time", ylabel="Target")
    if log.dated:
        ax.xaxis.set_major_formatter(ConciseDateFormatter(ax.xaxis.get_major_locator()))
    labels = ["Others, good", "Others, bad", "Ring, good", "Ring, bad"]
    legend(figure, ax.lines, labels, loc="outside upper right", ncols=4, handlelength=1)
    return figure
