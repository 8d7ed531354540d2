"""Inside a banker: how it reads one customer."""

import numpy as np
from markupsafe import Markup

from agents.bankers import HierarchyBanker
from agents.hierarchy import Explanation
from agents.hierarchy.models import ActionValues, Assumption, Profile, Stereotype, WorstCase
from analysis.style import banker_styles
from scenarios.browser.recording.recorder import Recorder
from scenarios.browser.views.bank import payoff_tag
from scenarios.browser.views.drawing.charts import horizon, line_chart, line_legend
from scenarios.browser.views.drawing.markup import bar, join, log, section, tag
from scenarios.browser.views.drawing.words import money, short

SHOWN_OFFERS = 4
MODELS = {
    Profile: "goes by this customer’s own responses so far",
    Stereotype: "goes by the pooled responses of customers like this one",
    Assumption: "assumes fixed chances of the responses",
    WorstCase: "assumes that the customer always responds as is worst for the bank",
    ActionValues: "goes by what each offer has paid with this customer",
}


def draw_customer(recorder: Recorder, label: str, customer: int) -> Markup:
    """One banker's dealings with one customer, and what lies behind its next offer."""
    explanation = recorder.bank.bankers[label].explain(customer)
    offer = _next_offer(explanation, recorder.bankers.styles[label].colour, recorder.largest_payoff)
    over_time = _confidences(recorder, label, customer), _dealings(recorder, label, customer)
    return join([offer, _terms(recorder.bank.bankers[label]), *over_time])


def _terms(banker: object) -> Markup:
    """What the words in the table of the next offer mean."""
    models = banker.beliefs.models if isinstance(banker, HierarchyBanker) else {}
    terms = [(short(name, 14), MODELS[type(m)]) for name, m in models.items() if type(m) in MODELS]
    terms += [
        ("confidence", "is the share that a model takes of the weight left by those before it"),
        ("blended value", "is the weighted mean of what the models expect an offer to pay"),
    ]
    return tag("section.terms", *(tag("p", tag("b", term), f" {means}.") for term, means in terms))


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


def _confidences(recorder: Recorder, label: str, customer: int) -> Markup | None:
    kept = [by_banker[label] for by_banker in recorder.confidences]
    if not kept or not kept[0]:
        return None
    rounds = list(range(len(recorder.bankers) - len(kept) + 1, len(recorder.bankers) + 1))
    lines = {
        model: np.array([round[model].take(customer, mode="clip") for round in kept], float)
        for model in kept[0]
    }
    styles = banker_styles(lines)
    chart = line_chart(
        "Confidence in each model, after each round",
        rounds,
        lines,
        styles,
        rounds=(rounds[0] - 1, max(rounds[-1], horizon(1, recorder.market.rounds))),
        covers=(0, 1),
        size=(340, 130),
    )
    return tag("section", chart, line_legend(styles))


def _dealings(recorder: Recorder, label: str, customer: int) -> Markup:
    history = recorder.bank.history(label, customer)
    lines = [
        f"Round {round}: offers {'a stranger ' * stranger}“{offer}”, meets “{response}”: "
        + payoff_tag(payoff)
        for round, offer, response, payoff, stranger in history.to_numpy().tolist()
    ]
    return log("Their dealings", lines or ["They have not met yet."])
