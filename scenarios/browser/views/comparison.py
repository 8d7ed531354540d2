"""Buyers or bankers side by side, round by round."""

from math import ceil

import numpy as np
from markupsafe import Markup

from analysis.text import money
from scenarios.browser.recording.scores import Scores
from scenarios.browser.views.drawing.charts import line_chart, line_legend
from scenarios.browser.views.drawing.markup import WIDTH, tag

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
