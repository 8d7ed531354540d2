"""Inside a buyer: what it believes, why it acts, and what it has done in this task."""

from markupsafe import Markup

from agents.buyers.simple import Follower
from analysis.text import amount, money, numbered, short
from market import Answer, Buy, Query
from market.buyer import Buyer
from scenarios.browser.recording.history import BuyerHistory, about, tone
from scenarios.browser.views.captions import called, said, speaker, truth_about
from scenarios.browser.views.drawing.colours import quality_colour, shade
from scenarios.browser.views.drawing.markup import bar, dot, join, log, section, tag

# A list of beliefs scrolls if it is longer than `IN_VIEW`.
IN_VIEW, MOST_ADVISORS = 6, 30

Look = tuple[str, Markup]  # the colour of a belief, and the truth beside it


def draw_inside(history: BuyerHistory, colour: str, sentence: str) -> Markup:
    """The whole view, for a buyer that is drawn in this colour and described by this sentence."""
    task = log("This task so far", task_so_far(history))
    parts = _sellers(history), _advisors(history), _reasons(history, colour), task
    return join([tag("p.none", sentence), *parts])


def _beliefs(history: BuyerHistory, noun: str, title: str, shown: dict[int, Look]) -> Markup:
    """A row for each name. The first are in view, sorted so that they move less at each tick."""
    names, rows = list(shown), []
    for name in sorted(names[:IN_VIEW]) + sorted(names[IN_VIEW:]):
        move, (colour, truth) = history.move(noun, name), shown[name]
        now, was, change = history.now[noun][name], None, ""
        if move and move.matters:
            was, change = move.before, f"{'▲' if move.rise > 0 else '▼'} {abs(move.rise) * 100:.0f}"
        chance = bar(now, colour, was), tag("b", f"{now:.0%}"), tag("em", change)
        kind = "div.belief.moved" if change else "div.belief"
        who = called(history, noun, name).removeprefix("the ")
        rows.append(tag(kind, tag("span", who), *chance, tag("small", truth)))
    tabindex = 0 if len(rows) > IN_VIEW else None
    return section(title, "in truth", tag("div.scrolls", *rows, tabindex=tabindex))


def _sellers(history: BuyerHistory) -> Markup:
    buyer, beliefs, shown = history.buyer, history.now["seller"], {}
    if not beliefs:
        return tag("p.none", "It states no beliefs about sellers.")
    for name in sorted(beliefs, key=lambda name: -beliefs[name]):
        seller, rules = buyer.offered[name], buyer.model.rules
        sample = dot(quality_colour(seller.satisfaction, rules), "square")
        shown[name] = quality_colour(beliefs[name], rules), sample + rules.levels[seller.level]
    follows = isinstance(buyer.strategy, Follower)
    title = "Public score when offered" if follows else "Will the seller satisfy?"
    return _beliefs(history, "seller", title, shown)


def _advisors(history: BuyerHistory) -> Markup | None:
    shown = {}
    for name in _by_interest(history)[:MOST_ADVISORS]:
        word, colour = truth_about(history, name)
        shown[name] = shade(1 - 2 * history.now["advisor"][name]), dot(colour) + word
    title = "Who is a liar?" if history.buyer.task.scores else "Is the advisor a liar?"
    return _beliefs(history, "advisor", title, shown) if shown else None


def _by_interest(history: BuyerHistory) -> list[int]:
    """Those whose chance moved as goods arrived, then those just asked, then the best known."""
    buyer, beliefs = history.buyer, history.now["advisor"]
    moved = [move.name for move in history.advisor_moves()] if buyer.outcome else []
    asked = [query.advisor for query, _ in reversed(buyer.heard)]
    known = sorted(buyer.met & beliefs.keys(), key=lambda name: -abs(beliefs[name] - 0.5))
    return [name for name in dict.fromkeys([*moved, *asked, *known, *beliefs]) if name in beliefs]


def _reasons(history: BuyerHistory, colour: str) -> Markup:
    reasons, decision = history.reasons, history.decision
    values = {"ask": reasons.ask, "buy": reasons.buy, "decline": reasons.decline}
    weighed = {action: value for action, value in values.items() if value is not None}
    title = "Why it decided so" if decision else "What to do next?"
    if not weighed and not reasons.weights:
        return tag("p.why", reasons.why or "It gives no reasons.")
    chosen = decision and ("buy" if isinstance(decision, Buy) else "decline")
    # A buyer that asks by a rule gives asking no value, so nothing is marked as its choice.
    if decision is None and reasons.ask is not None:
        chosen = max(reversed(weighed), key=weighed.__getitem__)
    stake = history.buyer.model.rules.stake
    cards = [
        tag(
            "div.chosen" if action == chosen else "div",
            action,
            tag("small", "not weighed") if value is None else tag("b", money(value, stake, 1, "+")),
        )
        for action, value in values.items()
    ]
    weights = [
        tag("div.weight", tag("span", short(str(model), 18)), bar(share, colour), f"{share:.0%}")
        for model, share in reasons.weights.items()
    ]
    use = "in judging a stranger" if history.buyer.group.strategy_name == "adaptive" else ""
    heading = tag("h4", "Weight of each model", tag("small", use))
    blend = [heading, tag("div.weights", *weights)] if weights else []
    worth = tag("div.values", *cards)
    why = tag("p.why", reasons.why) if reasons.why else None
    return section(title, "expected utility", worth, why, *blend)


def task_so_far(history: BuyerHistory, most: int = 100) -> list[Markup]:
    """A sentence for each of the latest things that the buyer has done in this task."""
    buyer, decision = history.buyer, history.decision
    lines = [join([f"Is offered {numbered('seller', sorted(buyer.offered), 6)}."])]
    if buyer.broadcast:
        lines += [_reports_on(buyer, seller) for seller in sorted(buyer.offered)[-most:]]
    else:
        lines += [_question(history, query, answer) for query, answer in buyer.heard[-most:]]
    if isinstance(decision, Buy):
        lines.append(tag("b", f"Buys from seller {decision.seller}."))
    elif decision:
        lines.append(tag("b", "Declines to buy."))
    if outcome := buyer.outcome:
        verdict = {True: "Is satisfied", False: "Is not satisfied", None: "Goes without"}
        line = f"{verdict[outcome.satisfied]}: {amount(outcome.reward)}"
        if cost := buyer.model.rules.cost_of(history.questions):
            line += f", and {amount(-cost)} for asking"
        lines.append(tag("b.good" if outcome.reward >= 0 else "b.bad", line + "."))
    return lines


def _reports_on(buyer: Buyer, seller: int) -> Markup:
    tones = [tone(answer) for query, answer in buyer.heard if about(query) == ("seller", seller)]
    good, bad = (tag(f"b.{word}", f"{tones.count(word):,} {word}") for word in ("good", "bad"))
    return join([f"Hears reports on seller {seller}: ", good, " and ", bad, "."])


def _question(history: BuyerHistory, query: Query, answer: Answer | None) -> Markup:
    words = short(answer.own_words, 200) if answer and answer.own_words else said(answer)
    reply = tag(f"b.{tone(answer)}", f"“{words}”")
    subject = called(history, *about(query))
    return join([f"Asks {speaker(history, query.advisor)} about {subject}: ", reply])
