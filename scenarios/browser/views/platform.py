"""The platform so far: its frauds and bans, and its measures."""

from markupsafe import Markup

from analysis.platform import ANSWERS
from analysis.text import true_minus
from scenarios.browser.recording.recorder import Recorder
from scenarios.browser.views.drawing.markup import log, section, tag
from scenarios.browser.views.drawing.words import money
from scenarios.browser.views.sentences import changed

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
    """It is empty in a market with no platform."""
    if not (history := recorder.platform):
        return Markup()
    rules = recorder.market.rules
    lines = [f"Round {each.round}: {'. '.join(changed(each, rules))}" for each in history.changes]
    news = log("Frauds and bans", lines or ["There are none yet."])
    sizes = {label: len(group) for label, group in recorder.groups.items()}
    means = recorder.buyers.overall()
    utility = sum(sizes[label] * mean for label, mean in means.items())
    sums = history.platform.books.totals | {"utility": utility, "tasks": sum(sizes.values())}
    figures = []
    for name, caption in SHOWN.items():
        metric, (of, per) = ANSWERS[name].metric, ANSWERS[name].sums(sums)
        text = "–"
        if per > 0 and len(recorder.buyers):
            text = (
                money(of / per, rules.stake)
                if metric.paid_to
                else true_minus(metric.show(of / per))
            )
        figures.append(tag("div", tag("b", text), caption))
    return news + section("The platform in this run so far", "", tag("div.answers", *figures))
