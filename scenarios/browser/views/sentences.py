"""A task in plain sentences."""

from markupsafe import Markup

from market import Answer, AskSeller, Buy, Query
from market.advisors import Peer
from market.buyer import Buyer
from market.platform.platform import Voice
from scenarios.browser.recording.history import BuyerHistory
from scenarios.browser.views.drawing.markup import join, tag
from scenarios.browser.views.drawing.words import amount, numbered, short


def said(answer: Answer | None) -> str:
    """An answer in a word or two."""
    if answer is None:
        return "don’t know"
    if answer.says is None:
        return f"{answer.good:g} good, {answer.bad:g} bad"
    word = {1: "good", 0: "bad", 0.5: "middling"}.get(answer.good)
    word = word or ("fairly good" if answer.good > answer.bad else "fairly bad")
    return word if answer.sure else f"{word}, I think"


def tone(answer: Answer | None) -> str:
    """Whether an answer is "good", "bad" or "plain"."""
    if answer is None or answer.good == answer.bad:
        return "plain"
    return "good" if answer.good > answer.bad else "bad"


def task_so_far(history: BuyerHistory, most: int = 100) -> list[Markup]:
    """A sentence for each of the latest things that the buyer has done in this task."""
    buyer, decision = history.buyer, history.decision
    lines = [join([f"Is offered {numbered('seller', sorted(buyer.offered), 6)}."])]
    if buyer.broadcast:
        lines += [_reports_on(buyer, seller) for seller in sorted(buyer.offered)[-most:]]
    else:
        lines += [_question(buyer, query, answer) for query, answer in buyer.heard[-most:]]
    if isinstance(decision, Buy):
        lines.append(tag("b", f"Buys from seller {decision.seller}."))
    elif decision:
        lines.append(tag("b", "Declines to buy."))
    if outcome := buyer.outcome:
        verdict = {True: "Is satisfied", False: "Is not satisfied", None: "Goes without"}
        line = f"{verdict[outcome.satisfied]}: {amount(outcome.reward)}"
        if history.cost:
            line += f", and {amount(-history.cost)} for asking"
        lines.append(tag("b.good" if outcome.reward >= 0 else "b.bad", line + "."))
    return lines


def subject(query: Query) -> str:
    """Whom a question is about."""
    return f"seller {query.seller}" if isinstance(query, AskSeller) else f"advisor {query.other}"


def speaker(buyer: Buyer, name: int, noun: str = "advisor") -> str:
    """An advisor that this buyer asks, and who that is if it is a buyer or the platform."""
    advisor = buyer.model.advisors.by_name[name]
    if isinstance(advisor, Voice):
        return f"{noun} {name} (the platform)"
    if advisor is buyer.voice:
        return f"{noun} {name} (itself)"
    if isinstance(advisor, Peer):
        return f"{noun} {name} (a buyer, “{short(advisor.group.label, 20)}”)"
    return f"{noun} {name}"


def _reports_on(buyer: Buyer, seller: int) -> Markup:
    tones = [tone(answer) for query, answer in buyer.heard if subject(query) == f"seller {seller}"]
    good, bad = (tag(f"b.{word}", f"{tones.count(word):,} {word}") for word in ("good", "bad"))
    return join([f"Hears reports on seller {seller}: ", good, " and ", bad, "."])


def _question(buyer: Buyer, query: Query, answer: Answer | None) -> Markup:
    reply = tag(f"b.{tone(answer)}", f"“{said(answer)}”")
    return join([f"Asks {speaker(buyer, query.advisor)} about {subject(query)}: ", reply])
