"""Inside a buyer: what it believes, why it acts, and what it has done in this task."""

from markupsafe import Markup

from agents.buyers.follower import Follower
from market import Buy
from scenarios.browser.recording.history import BuyerHistory
from scenarios.browser.views.drawing.colours import quality_colour, shade
from scenarios.browser.views.drawing.markup import bar, dot, join, log, section, tag
from scenarios.browser.views.drawing.words import money, short
from scenarios.browser.views.sentences import task_so_far, truth_about

# A list of beliefs scrolls if it is longer than `IN_VIEW`.
IN_VIEW, MOST_ADVISORS = 6, 30


def draw_inside(history: BuyerHistory, colour: str, sentence: str) -> Markup:
    """The whole view, for a buyer that is drawn in this colour and described by this sentence."""
    task = log("This task so far", task_so_far(history))
    parts = _sellers(history), _advisors(history), _reasons(history, colour), task
    return join([tag("p.none", sentence), *parts])


def _row(history: BuyerHistory, noun: str, name: int, colour: str, truth: Markup) -> Markup:
    move = history.before.move(history.now, noun, name)
    now, was, change = history.now.about(noun)[name], None, ""
    if move and move.matters:
        was, change = move.before, f"{'▲' if move.rise > 0 else '▼'} {abs(move.rise) * 100:.0f}"
    return tag(
        "div.belief.moved" if change else "div.belief",
        tag("span", f"{noun} {name}"),
        bar(now, colour, was),
        tag("b", f"{now:.0%}"),
        tag("em", change),
        tag("small", truth),
    )


def _sellers(history: BuyerHistory) -> Markup:
    buyer, beliefs = history.buyer, history.now.sellers
    rules = buyer.model.rules
    if not beliefs:
        return tag("p.none", "It states no beliefs about sellers.")
    rows = []
    for name in _in_order(sorted(beliefs, key=lambda name: -beliefs[name])):
        seller = buyer.offered[name]
        sample = dot(quality_colour(seller.satisfaction, rules), "square")
        colour = quality_colour(beliefs[name], rules)
        rows.append(_row(history, "seller", name, colour, sample + rules.levels[seller.level]))
    follows = isinstance(buyer.strategy, Follower)
    return _beliefs("Public score when offered" if follows else "Will the seller satisfy?", rows)


def _in_order(by_interest: list[int]) -> list[int]:
    """The most interesting are in view. Sorted by name, they move less from tick to tick."""
    return sorted(by_interest[:IN_VIEW]) + sorted(by_interest[IN_VIEW:])


def _beliefs(title: str, rows: list[Markup]) -> Markup:
    tabindex = 0 if len(rows) > IN_VIEW else None
    return section(title, "in truth", tag("div.scrolls", *rows, tabindex=tabindex))


def _advisors(history: BuyerHistory) -> Markup | None:
    if not (now := history.now.advisors):
        return None
    rows = []
    for name in _in_order(_by_interest(history)[:MOST_ADVISORS]):
        word, colour = truth_about(history, name)
        rows.append(_row(history, "advisor", name, shade(1 - 2 * now[name]), dot(colour) + word))
    return _beliefs("Is the advisor a liar?", rows)


def _by_interest(history: BuyerHistory) -> list[int]:
    """Those whose chance moved as goods arrived, then those just asked, then the best known."""
    buyer, beliefs = history.buyer, history.now.advisors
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
    blend = join(
        [tag("h4", "Weight of each model", tag("small", use)), tag("div.weights", *weights)]
    )
    worth = tag("div.values", *cards)
    why = tag("p.why", reasons.why) if reasons.why else None
    return section(title, "expected utility", worth, why, blend if weights else None)
