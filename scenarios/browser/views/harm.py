"""Who is hurt: what each party earns, beside the same market without an attack or a rule."""

import numpy as np
from markupsafe import Markup

from analysis.results.statistics import mean_interval
from market.support.words import counted
from scenarios.browser.recording.harm import Harm, Party
from scenarios.browser.views.drawing.colours import BAD, GOOD, NEUTRAL
from scenarios.browser.views.drawing.markup import bar, section, tag
from scenarios.browser.views.drawing.words import money, short

COLOURS = {"bad": BAD, "good": GOOD, "unsure": NEUTRAL}


def draw_harm(harm: Harm, stake: float) -> Markup:
    """The change for each label of buyers and group of sellers, the worst first."""
    if not harm.after:
        waiting = f"The market is being played as it is, and {harm.words}."
        return section("Who is hurt?", "", tag("p.none", waiting))
    # A rule may keep a whole group out of the market, so every run is searched for parties.
    parties = [party for run in harm.after + harm.before for party in run]
    rows = {party: _change(harm, party) for party in dict.fromkeys(parties)}
    largest = max(abs(change) for change, *_ in rows.values()) or 1
    cells = [
        tag(
            f"div.{mood}",
            tag("span", _name(role, label), title=label),
            tag("b", money(change, stake, 1, "+")),
            bar(abs(change) / largest, COLOURS[mood]),
            tag("small", f"{money(was, stake, 1)} → {money(was + change, stake, 1)}"),
        )
        for (role, label), (change, was, mood) in sorted(rows.items(), key=lambda row: row[1])
    ]
    key = "Each figure is the change in a buyer’s expected utility a task"
    key += ", or in a seller’s profit a round" * any(role == "sellers" for role, _ in rows)
    key += f", from the same market {harm.words}."
    key += " It is grey if its 95% interval includes 0."
    runs = f"mean of {counted(len(harm.after), 'replication')}" + " so far" * (not harm.finished)
    return section("Who is hurt?", runs, tag("div.harms", *cells), tag("p.none", key))


def _name(role: str, label: str) -> str:
    return short(label, 24) + (" (sellers)" if role == "sellers" and label != role else "")


def _change(harm: Harm, party: Party) -> tuple[float, float, str]:
    """The mean change, the mean before it, and its verdict. One who is absent earns nothing."""
    before, after = (
        np.array([run.get(party, 0.0) for run in runs]) for runs in (harm.before, harm.after)
    )
    change, low, high = map(float, mean_interval(after - before))
    return change, float(before.mean()), "bad" if high < 0 else "good" if low > 0 else "unsure"
