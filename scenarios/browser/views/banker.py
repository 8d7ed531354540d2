"""One customer: its hidden policy, and how one banker reads it."""

from inspect import getdoc

import numpy as np
from markupsafe import Markup

from agents.hierarchy import Explanation
from analysis.style import banker_styles
from market.support.arrays import Floats
from scenarios.browser.recording.bank import BankHistory
from scenarios.browser.views.bank import payoff_tag
from scenarios.browser.views.drawing.charts import horizon, line_chart, line_legend
from scenarios.browser.views.drawing.markup import bar, join, log, section, tag
from scenarios.browser.views.drawing.words import money, short

SHOWN_OFFERS = 4
TERMS = (
    "Each model says what it expects each offer to pay, and the blended value is their weighted "
    "mean. A model with a confidence of 0.8 takes 80% of the weight that those above it leave."
)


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
    words = f"Its group is “{short(group.label, 30)}”. " * bool(group.label)
    words += f"Bankers see only its segment, “{short(group.segment, 30)}”. " * bool(group.segment)
    words += (getdoc(type(group.behaviour)) or "").partition("\n\n")[0]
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
    axis = 0, horizon(len(history.scores), history.rounds)
    chart = line_chart(title, rounds, lines, styles, rounds=axis, covers=(0, 1), size=(340, 95))
    return tag("section", chart, line_legend(styles, notes))


def _next_offer(explanation: Explanation, colour: str, size: float) -> Markup:
    rated = explanation.evaluations
    best = sorted(rated, key=lambda offer: (offer != explanation.choice, -rated[offer]))
    offers = [offer for offer in rated if offer in best[:SHOWN_OFFERS]]
    rows = [
        tag(
            "tr",
            tag("th", short(model, 14)),
            tag("td", f"{explanation.confidences[model]:.2f}"),
            tag("td.wide", bar(weight, colour), title=f"{weight:.0%}"),
            *(tag("td", money(explanation.values[model][offer], size, 1)) for offer in offers),
        )
        for model, weight in explanation.weights.items()
    ]
    heads = ["model", "confidence", "weight", *(short(offer, 8) for offer in offers)]
    blend = [
        tag("td.chosen" if offer == explanation.choice else "td", money(rated[offer], size, 1))
        for offer in offers
    ]
    heading = tag("tr.heads", *(tag("th", head) for head in heads))
    total = tag("tr.sum", tag("th", "blended value", colspan=3), *blend)
    title = f"Its next offer is “{short(explanation.choice, 24)}”"
    return section(title, "which has the best blended value", tag("table", heading, *rows, total))


def _dealings(history: BankHistory, label: str, customer: int) -> Markup:
    dealings = history.bank.history(label, customer)
    lines = [
        f"Round {round}: offer “{offer}”{' to a stranger' * stranger}, response “{response}”: "
        + payoff_tag(payoff)
        for round, offer, response, payoff, stranger in dealings.to_numpy().tolist()
    ]
    return log("Their dealings", lines or ["They have not met yet."])
