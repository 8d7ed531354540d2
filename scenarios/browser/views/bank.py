"""The bank: who leads, how the bankers differ, and how one of them reads one customer."""

from collections.abc import Mapping
from inspect import getdoc

import numpy as np
from markupsafe import Markup

from agents.hierarchy import Explanation
from analysis.style import banker_styles
from analysis.text import amount, listed, money, short
from market.support.arrays import Floats
from market.support.words import counted
from scenarios.browser.recording.bank import BankHistory
from scenarios.browser.views.captions import QUESTION, Caption
from scenarios.browser.views.drawing.charts import line_chart, line_legend
from scenarios.browser.views.drawing.markup import bar, join, log, section, tag

RESPONSES = {
    "accept": "take it and keep to its terms",
    "cheat": "take it and break them",
    "skip": "turn it down",
}
SHOWN_OFFERS = 4
TERMS = (
    "Each model says what it expects each offer to pay, and the blended value is their weighted "
    "mean. A model with a confidence of 0.8 takes 80% of the weight that those above it leave."
)


def bank_caption(history: BankHistory) -> Caption:
    """Who leads."""
    rounds, customers = len(history.scores), counted(len(history.customers), "customer")
    if not rounds:
        return Caption(
            "How far should a bank trust a customer’s record?",
            f"Each round, every banker makes an offer to the same {customers}, and learns from "
            "how they respond. Press Play.",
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
    rows = {
        name: [tag("td", _payoff_tag(each)) for each in pays] for name, pays in game.offers.items()
    }
    table = tag("div", _table(["offer", *game.responses], rows))
    bankers = [
        tag("p", tag("b", short(label, 30), ":"), " ", how) for label, how in sentences.items()
    ]
    pays = section("What each offer pays the bank", "", tag("div.rules", table, tag("p", rules)))
    return section("How the bankers differ", "", *bankers) + pays


def _table(heads: list[str], rows: dict[str, list[Markup]], last: Markup | None = None) -> Markup:
    lines = [tag("tr", tag("th", short(name, 14)), *cells) for name, cells in rows.items()]
    return tag("table", tag("tr.heads", *(tag("th", short(h, 14)) for h in heads)), *lines, last)


def _payoff_tag(payoff: float) -> Markup:
    """A payoff, in the colour of a gain or a loss."""
    return tag("b.good" if payoff > 0 else "b.bad", amount(payoff))


def draw_customer(history: BankHistory, label: str, customer: int) -> Markup:
    """The truth about a customer, then one banker's next offer, confidence and dealings."""
    banker, colour = history.bank.bankers[label], history.scores.styles[label].colour
    offer = _next_offer(banker.explain(customer), colour, history.largest_payoff)
    kept = [each.confidences[label] for each in history.kept]
    confidences = {
        model: np.array([each[model].take(customer, mode="clip") for each in kept], float)
        for model in banker.confidences()
    }
    chart = _chart(history, "The banker’s confidence in each model", confidences)
    dealings = _dealings(history, label, customer)
    return join([_truth(history, customer), chart, offer, tag("p.terms", TERMS), dealings])


def _truth(history: BankHistory, customer: int) -> Markup:
    """Its group, and its chance of each response by round. A reactive customer has no chances."""
    group = history.customers.group_of(customer)
    words = (getdoc(type(group.behaviour)) or "").partition("\n\n")[0]
    words += f" Its group is “{short(group.label, 30)}”." * bool(group.label)
    words += f" Bankers see only its segment, “{short(group.segment, 30)}”." * bool(group.segment)
    words += " Now and then a stranger takes its place." * bool(group.turnover)
    now = history.policies(max(len(history.scores), 1))[:, customer]
    lines, notes = {}, {}
    for row, response in enumerate(history.bank.game.responses if np.isfinite(now[0]) else ()):
        lines[response] = np.array([each.policies[row, customer] for each in history.kept])
        notes[response] = f"{now[row]:.0%}"
    chart = _chart(history, "Its hidden chance of each response", lines, notes)
    return join([section(f"Customer {customer}", "in truth", tag("p.terms", words)), chart])


def _chart(
    history: BankHistory, title: str, lines: dict[str, Floats], notes: dict[str, str] | None = None
) -> Markup | None:
    if not lines:
        return None
    styles, rounds = banker_styles(lines), [each.round for each in history.kept]
    chart = line_chart(title, rounds, lines, styles, history.rounds, covers=(0, 1), size=(340, 95))
    return tag("section", chart, line_legend(styles, notes))


def _next_offer(explanation: Explanation, colour: str, size: float) -> Markup:
    rated = explanation.evaluations
    best = sorted(rated, key=lambda offer: (offer != explanation.choice, -rated[offer]))
    offers = [offer for offer in rated if offer in best[:SHOWN_OFFERS]]
    rows = {
        model: [
            tag("td", f"{explanation.confidences[model]:.2f}"),
            tag("td.wide", bar(weight, colour), title=f"{weight:.0%}"),
            *(tag("td", money(explanation.values[model][offer], size, 1)) for offer in offers),
        ]
        for model, weight in explanation.weights.items()
    }
    heads = ["model", "confidence", "weight", *(short(offer, 8) for offer in offers)]
    blend = [
        tag("td.chosen" if offer == explanation.choice else "td", money(rated[offer], size, 1))
        for offer in offers
    ]
    total = tag("tr.sum", tag("th", "blended value", colspan=3), *blend)
    title = f"Its next offer is “{short(explanation.choice, 24)}”"
    return section(title, "which has the best blended value", _table(heads, rows, total))


def _dealings(history: BankHistory, label: str, customer: int) -> Markup:
    dealings = history.bank.history(label, customer)
    lines = [
        f"Round {round}: offer “{offer}”{' to a stranger' * stranger}, response “{response}”: "
        + _payoff_tag(payoff)
        for round, offer, response, payoff, stranger in dealings.to_numpy().tolist()
    ]
    return log("Their dealings", lines or ["They have not met yet."])
