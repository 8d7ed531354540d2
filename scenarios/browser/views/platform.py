"""The platform's answers so far."""

from markupsafe import Markup

from analysis.platform import ANSWERS
from analysis.text import true_minus
from scenarios.browser.recording.recorder import Recorder
from scenarios.browser.views.drawing.markup import section, tag
from scenarios.browser.views.drawing.words import money

SHOWN = {
    "welfare": "buyers’ utility a task",
    "bad_share": "of sales go to bad sellers",
    "honest_profit": "honest profit a round",
    "dishonest_profit": "dishonest profit a round",
    "attack_return": "attackers’ profit per unit spent",
    "wrongly_banned": "of honest sellers banned",
    "newcomer_wait": "rounds that a newcomer waits",
}


def draw_platform(recorder: Recorder) -> Markup:
    """Each answer over the rounds closed so far. It is empty in a market with no platform."""
    if not (platform := recorder.market.platform):
        return Markup()
    sizes, means = recorder.sizes["market"], recorder.buyers.overall()
    utility = sum(sizes[label] * mean for label, mean in means.items())
    sums = platform.books.totals | {"utility": utility, "tasks": sum(sizes.values())}
    figures = []
    for name, caption in SHOWN.items():
        metric, (of, per) = ANSWERS[name].metric, ANSWERS[name].sums(sums)
        text = "–"
        if per > 0 and len(recorder.buyers):
            stake = recorder.market.rules.stake
            text = money(of / per, stake) if metric.paid_to else true_minus(metric.show(of / per))
        figures.append(tag("div", tag("b", text), caption))
    return section("The platform", "in this run so far", tag("div.answers", *figures))
