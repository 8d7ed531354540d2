"""The bank: what each banker earns, and how one of them reads one customer."""

import numpy as np
from markupsafe import Markup

from agents.bankers import HierarchyBanker
from agents.hierarchy import Explanation
from agents.hierarchy.models import ActionValues, Assumption, Profile, Stereotype, WorstCase
from analysis.style import banker_styles
from scenarios.browser.recorder import Recorder
from scenarios.browser.views.captions import QUESTION, Caption
from scenarios.browser.views.charts import horizon, line_chart, line_legend, sampled
from scenarios.browser.views.markup import WIDTH, amount, bar, join, log, money, section, short, tag

SHOWN_OFFERS = 4
RESPONSES = {
    "accept": "take it and keep to its terms",
    "cheat": "take it and break them",
    "skip": "turn it down",
}
MODELS = {
    Profile: "goes by this customer’s own responses so far",
    Stereotype: "goes by the pooled responses of customers like this one",
    Assumption: "assumes fixed chances of the responses",
    WorstCase: "assumes that the customer always responds as is worst for the bank",
    ActionValues: "goes by what each offer has paid with this customer",
}


def bank_caption(recorder: Recorder) -> Caption:
    """Who leads."""
    assert recorder.market.bank is not None
    rounds, customers = len(recorder.bankers), len(recorder.market.bank.customers)  # type: ignore[arg-type]
    if not rounds:
        return Caption(
            "How far should a bank trust a customer’s record?",
            f"Each round, every banker makes an offer to the same {customers:,} customers, and "
            "learns from how they respond. Press Play.",
            seconds=QUESTION,
        )
    means = recorder.bankers.overall()
    best, worst = max(means.values()), min(means.values())
    size = _largest_payoff(recorder)
    leaders = [f"“{short(label, 30)}”" for label in means if np.isclose(means[label], best, atol=0)]
    headline = f"{leaders[0]} leads" if len(leaders) == 1 else f"{len(leaders)} bankers are level"
    last = f"“{short(min(means, key=means.__getitem__), 30)}” has earned {money(worst, size, 2)}."
    return Caption(
        f"{headline}, with {money(best, size, 2)} an offer",
        f"That is the mean up to round {rounds:,}. " + last * (len(leaders) < len(means)),
        seconds=QUESTION,
    )


def _largest_payoff(recorder: Recorder) -> float:
    assert recorder.market.bank is not None
    return float(abs(recorder.market.bank.game.payoffs).max())


def draw_game(recorder: Recorder) -> Markup:
    """What a banker and a customer can do, and what that pays."""
    assert recorder.market.bank is not None
    game = recorder.market.bank.game
    ways = [name + f" ({RESPONSES.get(name)})" * (name in RESPONSES) for name in game.responses]
    rules = (
        f"In each round a banker makes each customer one of {len(game.offers)} offers. "
        f"The customer can {', '.join(ways[:-1])} or {ways[-1]}. "
        "Bankers differ in how far they trust what they have seen of a customer."
    )
    heads = [tag("th", short(name, 14)) for name in ("offer", *game.responses)]
    rows = [
        tag("tr", tag("th", short(offer, 14)), *(tag("td", _payoff(each)) for each in payoffs))
        for offer, payoffs in game.offers.items()
    ]
    table = tag("div", tag("table", tag("tr.heads", *heads), *rows))
    return section("What each offer pays the bank", "", tag("div.rules", table, tag("p", rules)))


def _payoff(payoff: float) -> Markup:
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
        covers=(0, _largest_payoff(recorder) / 100),
        size=(width, min(400, width * 3 // 4)),
        bold=watched,
    )
    return chart + line_legend(scores.styles)


def draw_customer(recorder: Recorder, label: str, customer: int) -> Markup:
    """One banker's dealings with one customer, and what lies behind its next offer."""
    assert recorder.market.bank is not None
    explanation = recorder.market.bank.bankers[label].explain(customer)
    offer = _next_offer(
        explanation, recorder.bankers.styles[label].colour, _largest_payoff(recorder)
    )
    over_time = _confidences(recorder, label, customer), _dealings(recorder, label, customer)
    return join([offer, _terms(recorder.market.bank.bankers[label]), *over_time])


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
    assert recorder.market.bank is not None
    history = recorder.market.bank.history(label, customer)
    lines = [
        f"Round {round}: offers {'a stranger ' * stranger}“{offer}”, meets “{response}”: "
        + _payoff(payoff)
        for round, offer, response, payoff, stranger in history.to_numpy().tolist()
    ]
    return log("Their dealings", lines or ["They have not met yet."])
