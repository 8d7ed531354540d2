"""The strategies side by side, round by round."""

import numpy as np
from markupsafe import Markup

from scenarios.browser.recording.recorder import Recorder
from scenarios.browser.views.drawing.charts import horizon, line_chart, line_legend, sampled
from scenarios.browser.views.drawing.markup import WIDTH, tag
from scenarios.browser.views.drawing.words import money

SMOOTHING_ROUNDS = 5
# These widths must match page.css.
LEGEND_WIDTH, GAP = 172, 11


def draw_comparison(recorder: Recorder, watched: str, width: int = WIDTH) -> Markup:
    """Utility, queries and liar detection, as means over each label's buyers."""
    scores, stake = recorder.buyers, recorder.market.rules.stake
    rounds, stride = sampled(len(scores))
    rounds, span = [0, *rounds], max(stride, SMOOTHING_ROUNDS)
    totals = {
        label: np.nan_to_num(means * rounds)
        for label, means in scores.means("utility", rounds, len(scores)).items()
    }
    right = {label: 100 * s for label, s in scores.means("judged_right", rounds, span).items()}
    axis = 0, horizon(len(scores), recorder.market.rounds)
    legend_beside = width >= 700 and len(scores.styles) <= 8
    across = 3 if width >= 520 else 1
    size = (width - LEGEND_WIDTH * legend_beside + GAP) // across - GAP, 135
    charts = [
        line_chart(
            title, rounds, lines, scores.styles, rounds=axis, covers=covers, size=size, bold=watched
        )
        for title, lines, covers in [
            ("Utility so far", totals, (-stake / 3, stake / 3)),
            ("Queries a task", scores.means("queries", rounds, span), (0, 4)),
            ("Liar detection, % right", right, (0, 100)),
        ]
    ]
    ranked = {label: scores.styles[label] for label in sorted(totals, key=lambda x: -totals[x][-1])}
    notes = {label: money(total[-1], stake, sign="+") for label, total in totals.items()}
    kind = "div.charts.beside" if legend_beside else "div.charts"
    return tag(kind, line_legend(ranked, notes), *charts, style=f"--across:{across}")
