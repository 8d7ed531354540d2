"""Labels side by side: round by round, and beside the market without an attack or a rule."""

from math import ceil

import numpy as np
import pandas as pd
from markupsafe import Markup

from analysis.results.statistics import mean_interval
from analysis.text import money, short
from market.support.words import counted
from scenarios.browser.recording.harm import Harm
from scenarios.browser.recording.scores import Scores
from scenarios.browser.views.drawing.charts import line_chart, line_legend
from scenarios.browser.views.drawing.colours import BAD, GOOD, NEUTRAL
from scenarios.browser.views.drawing.markup import WIDTH, bar, section, tag

MAX_POINTS, SMOOTHING_ROUNDS = 100, 5
# These widths must match page.css.
LEGEND_WIDTH, GAP = 172, 11
TOTALS = {"utility": "Utility so far", "payoff": "Payoff so far, from a customer"}
# Each measure that is smoothed has a title, a factor, and the least height of its axis.
SMOOTHED = {
    "queries": ("Queries a task", 1, 4),
    "judged_right": ("Liar detection, % right", 100, 100),
    "payoff": (f"Payoff a round, over the last {SMOOTHING_ROUNDS}", 1, 0),
}
COLOURS = {"bad": BAD, "good": GOOD, "unsure": NEUTRAL}


def draw_comparison(
    scores: Scores, last_round: int, stake: float, watched: str, width: int = WIDTH, tall: int = 135
) -> Markup:
    """Each label's total, and its other measures, less any that stays empty."""
    stride = max(ceil(len(scores) / MAX_POINTS), 1)
    rounds = [*range(0, len(scores), stride), len(scores)]
    span, paid = max(stride, SMOOTHING_ROUNDS), scores.metrics[0]
    totals = {
        label: np.nan_to_num(means * rounds)
        for label, means in scores.means(paid, rounds, len(scores)).items()
    }
    shown = [(TOTALS[paid], totals, (0, stake / 10))]
    for metric in filter(SMOOTHED.__contains__, scores.metrics):
        title, factor, top = SMOOTHED[metric]
        lines = {label: factor * line for label, line in scores.means(metric, rounds, span).items()}
        if not len(scores) or np.nan_to_num([*lines.values()]).any():
            shown.append((title, lines, (0, top or stake / 100)))
    legend_beside = width >= 700 and len(scores.styles) <= 8
    across = len(shown) if width >= 520 else 1
    size = (width - LEGEND_WIDTH * legend_beside + GAP) // across - GAP, tall
    charts = [
        line_chart(title, rounds, lines, scores.styles, last_round, covers, size, watched)
        for title, lines, covers in shown
    ]
    ranked = {label: scores.styles[label] for label in sorted(totals, key=lambda x: -totals[x][-1])}
    notes = {label: money(total[-1], stake, sign="+") for label, total in totals.items()}
    kind = "div.charts.beside" if legend_beside else "div.charts"
    return tag(kind, line_legend(ranked, notes), *charts, style=f"--across:{across}")


def draw_harm(harm: Harm, stake: float) -> Markup:
    """Who is hurt: the change for each label of buyers and group of sellers, the worst first."""
    if not harm.after:
        waiting = f"The market is being played as it is, and {harm.words}."
        return section("Who is hurt?", "", tag("p.none", waiting))
    # A rule may keep a whole group out of the market, and one who is absent earns nothing.
    earned = pd.DataFrame(harm.after + harm.before).fillna(0)
    after, before = np.split(earned.to_numpy(), 2)
    changes, lows, highs = mean_interval(after - before)
    cells = []
    for party in np.argsort(changes, kind="stable"):
        (role, label), change, was = earned.columns[party], changes[party], before[:, party].mean()
        mood = "bad" if highs[party] < 0 else "good" if lows[party] > 0 else "unsure"
        name = short(label, 24) + " (sellers)" * (role == "sellers" and label != role)
        figure = tag("b", money(change, stake, 1, "+"))
        size = bar(abs(change) / (abs(changes).max() or 1), COLOURS[mood])
        span = tag("small", f"{money(was, stake, 1)} → {money(was + change, stake, 1)}")
        cells.append(tag(f"div.{mood}", tag("span", name, title=label), figure, size, span))
    key = "Each figure is the change in a buyer’s expected utility a task"
    key += ", or in a seller’s profit a round" * any(role == "sellers" for role, _ in earned)
    key += f", from the same market {harm.words}."
    key += " It is grey if its 95% interval includes 0."
    runs = f"mean of {counted(len(harm.after), 'replication')}" + " so far" * (not harm.finished)
    return section("Who is hurt?", runs, tag("div.harms", *cells), tag("p.none", key))
