"""The bank: who leads, what each offer pays, and how the bankers differ."""

from collections.abc import Mapping

import numpy as np
from markupsafe import Markup

from analysis.text import listed
from scenarios.browser.recording.bank import BankHistory
from scenarios.browser.views.captions import QUESTION, Caption
from scenarios.browser.views.drawing.markup import section, tag
from scenarios.browser.views.drawing.words import amount, money, short

RESPONSES = {
    "accept": "take it and keep to its terms",
    "cheat": "take it and break them",
    "skip": "turn it down",
}


def bank_caption(history: BankHistory) -> Caption:
    """Who leads."""
    rounds, customers = len(history.scores), len(history.customers)
    if not rounds:
        return Caption(
            "How far should a bank trust a customer’s record?",
            f"Each round, every banker makes an offer to the same {customers:,} customers, and "
            "learns from how they respond. Press Play.",
            seconds=QUESTION,
        )
    means = history.scores.overall()
    best, worst = max(means.values()), min(means.values())
    size = history.largest_payoff
    leaders = [f"“{short(label, 30)}”" for label in means if np.isclose(means[label], best, atol=0)]
    headline = f"{leaders[0]} leads" if len(leaders) == 1 else f"{len(leaders)} bankers are level"
    last = f"Last is “{short(min(means, key=means.__getitem__), 30)}”, with {money(worst, size, 2)}"
    return Caption(
        f"{headline}, with {money(best, size, 2)} an offer",
        f"That is the mean up to round {rounds:,}. " + f"{last}." * (len(leaders) < len(means)),
        seconds=QUESTION,
    )


def draw_game(history: BankHistory, sentences: Mapping[str, str]) -> Markup:
    """A sentence on each banker, what it and a customer can do, and what that pays."""
    game = history.bank.game
    ways = [name + f" ({RESPONSES.get(name)})" * (name in RESPONSES) for name in game.responses]
    rules = (
        f"In each round a banker makes each customer one of {len(game.offers)} offers. "
        f"The customer can {listed(ways, 'or')}."
    )
    heads = [tag("th", short(name, 14)) for name in ("offer", *game.responses)]
    rows = [
        tag("tr", tag("th", short(offer, 14)), *(tag("td", payoff_tag(each)) for each in payoffs))
        for offer, payoffs in game.offers.items()
    ]
    table = tag("div", tag("table", tag("tr.heads", *heads), *rows))
    bankers = [
        tag("p", tag("b", short(label, 30), ":"), " ", how) for label, how in sentences.items()
    ]
    pays = section("What each offer pays the bank", "", tag("div.rules", table, tag("p", rules)))
    return section("How the bankers differ", "", *bankers) + pays


def payoff_tag(payoff: float) -> Markup:
    """A payoff, in the colour of a gain or a loss."""
    return tag("b.good" if payoff > 0 else "b.bad", amount(payoff))
