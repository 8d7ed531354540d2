"""Who is hurt: what each party earns, beside the same market without an attack or a rule."""

import numpy as np
import pandas as pd
from markupsafe import Markup

from analysis.results.statistics import mean_interval
from analysis.text import money, short
from market.support.words import counted
from scenarios.browser.recording.harm import Harm
from scenarios.browser.views.drawing.colours import BAD, GOOD, NEUTRAL
from scenarios.browser.views.drawing.markup import bar, section, tag

COLOURS = {"bad": BAD, "good": GOOD, "unsure": NEUTRAL}


def draw_harm(harm: Harm, stake: float) -> Markup:
    """The change for each label of buyers and group of sellers, the worst first."""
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
