"""The bank: what each offer pays, and what each banker earns."""

import numpy as np
from markupsafe import Markup

from analysis.text import listed
from scenarios.browser.recording.recorder import Recorder
from scenarios.browser.views.captions import QUESTION, Caption
from scenarios.browser.views.drawing.charts import horizon, line_chart, line_legend, sampled
from scenarios.browser.views.drawing.markup import WIDTH, section, tag
from scenarios.browser.views.drawing.words import amount, money, short

RESPONSES = {
    "accept": "take it and keep to its terms",
    "cheat": "take it and break them",
    "skip": "turn it down",
}


def bank_caption(recorder: Recorder) -> Caption:
    """Who leads."""
    rounds, customers = len(recorder.bankers), len(recorder.bank.customers)  # type: ignore[arg-type]
    if not rounds:
        return Caption(
            "How far should a bank trust a customer’s record?",
            f"Each round, every banker makes an offer to the same {customers:,} customers, and "
            "learns from how they respond. Press Play.",
            seconds=QUESTION,
        )
    means = recorder.bankers.overall()
    best, worst = max(means.values()), min(means.values())
    size = recorder.largest_payoff
    leaders = [f"“{short(label, 30)}”" for label in means if np.isclose(means[label], best, atol=0)]
    headline = f"{leaders[0]} leads" if len(leaders) == 1 else f"{len(leaders)} bankers are level"
    last = f"“{short(min(means, key=means.__getitem__), 30)}” has earned {money(worst, size, 2)}."
    return Caption(
        f"{headline}, with {money(best, size, 2)} an offer",
        f"That is the mean up to round {rounds:,}. " + last * (len(leaders) < len(means)),
        seconds=QUESTION,
    )


def draw_game(recorder: Recorder) -> Markup:
    """What a banker and a customer can do, and what that pays."""
    game = recorder.bank.game
    ways = [name + f" ({RESPONSES.get(name)})" * (name in RESPONSES) for name in game.responses]
    rules = (
        f"In each round a banker makes each customer one of {len(game.offers)} offers. "
        f"The customer can {listed(ways, 'or')}. "
        "Bankers differ in how far they trust what they have seen of a customer."
    )
    heads = [tag("th", short(name, 14)) for name in ("offer", *game.responses)]
    rows = [
        tag("tr", tag("th", short(offer, 14)), *(tag("td", payoff_tag(each)) for each in payoffs))
        for offer, payoffs in game.offers.items()
    ]
    table = tag("div", tag("table", tag("tr.heads", *heads), *rows))
    return section("What each offer pays the bank", "", tag("div.rules", table, tag("p", rules)))


def payoff_tag(payoff: float) -> Markup:
    """A payoff, in the colour of a gain or a loss."""
    return tag("b.good" if payoff > 0 else "b.bad", amount(payoff))


def draw_payoffs(recorder: Recorder, watched: str, width: int = WIDTH) -> Markup:
    """Each banker's mean payoff from a customer, by round."""
    scores = recorder.bankers
    rounds, stride = sampled(len(scores))
    chart = line_chart(
        "Mean payoff from a customer (higher is better)",
        rounds,
        scores.means("payoff", rounds, stride),
        scores.styles,
        rounds=(0, horizon(len(scores), recorder.market.rounds)),
        covers=(0, recorder.largest_payoff / 100),
        size=(width, min(400, width * 3 // 4)),
        bold=watched,
    )
    return chart + line_legend(scores.styles)
