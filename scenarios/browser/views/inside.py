"""Inside a buyer: what it believes, why it acts, and what it has done in this task."""

from markupsafe import Markup

from market import Buy
from scenarios.browser.recording.history import BuyerHistory
from scenarios.browser.recording.snapshot import MOVED, moves
from scenarios.browser.views.drawing.colours import quality_colour, shade, type_colours
from scenarios.browser.views.drawing.markup import bar, dot, join, log, section, svg, tag
from scenarios.browser.views.drawing.words import money, short
from scenarios.browser.views.sentences import task_so_far

SHOWN_SELLERS, SHOWN_ADVISORS, COLUMNS = 6, 4, 40
_ABOUT_WEIGHTS = {
    "adaptive": "It expects a stranger to be like the market’s first advisors (incumbents), "
    "or else like its default guess.",
    "hierarchy": "It blends these models to rate the seller that looks best.",
}


def draw_inside(history: BuyerHistory, colour: str) -> Markup:
    """The whole view, for a buyer that is drawn in this colour."""
    task = log("This task so far", task_so_far(history))
    return join([_sellers(history), _advisors(history), _reasons(history, colour), task])


def _silent(title: str, why: str) -> Markup:
    return section(title, "", tag("p.none", why))


def _row(name: str, now: float, was: float | None, colour: str, truth: Markup) -> Markup:
    rise = 0 if was is None else now - was
    moved = abs(rise) >= MOVED
    change = f"{'▲' if rise > 0 else '▼'} {abs(rise) * 100:.0f}" if moved else ""
    return tag(
        "div.belief.moved" if moved else "div.belief",
        tag("span", name),
        bar(now, colour, was),
        tag("b", f"{now:.0%}"),
        tag("em", change),
        tag("small", truth),
    )


def _sellers(history: BuyerHistory) -> Markup:
    buyer, beliefs = history.buyer, history.now.sellers
    rules = buyer.model.rules
    if not beliefs:
        return _silent("Sellers on offer", "It states no beliefs about sellers.")
    shown = sorted(beliefs.items())
    if len(shown) > SHOWN_SELLERS:  # the list scrolls, so put the likeliest in view
        shown.sort(key=lambda belief: -belief[1])
    rows, scrolls = [], 0 if len(shown) > SHOWN_SELLERS else None
    for name, chance in shown:
        seller, was = buyer.offered[name], history.before.sellers.get(name)
        truth = (
            dot(quality_colour(seller.satisfaction, rules), "square") + rules.levels[seller.level]
        )
        rows.append(_row(f"seller {name}", chance, was, quality_colour(chance, rules), truth))
    return section(
        "Will the seller satisfy?", "in truth", tag("div.scrolls", *rows, tabindex=scrolls)
    )


def _advisors(history: BuyerHistory) -> Markup:
    buyer, now, was = history.buyer, history.now, history.before.advisors
    rules, by_name = buyer.model.rules, buyer.model.advisors.by_name
    if not now.advisors:
        why = "It is told how each one answers." if buyer.strategy.informed else None
        return _silent("Advisors", why or "It states no beliefs about advisors.")
    ranked, truths, rows = _by_interest(history), type_colours(rules), []
    for name in sorted(ranked[:SHOWN_ADVISORS]):
        kind, colour = by_name[name].kind, shade(now.trust(name, rules))
        truth = dot(truths[kind]) + rules.types[kind]
        rows.append(_row(f"advisor {name}", now.advisors[name], was.get(name), colour, truth))
    columns = (
        _columns(history, sorted(ranked[:COLUMNS]), truths) if len(ranked) > len(rows) else None
    )
    return section("Is the advisor a liar?", "in truth", *rows, columns)


def _by_interest(history: BuyerHistory) -> list[int]:
    """Those whose chance moved as goods arrived, then those just asked, then the best known."""
    beliefs = history.now.advisors
    moved = moves(history.before.advisors, beliefs) if history.buyer.outcome else []
    asked = [query.advisor for query, _ in reversed(history.buyer.heard)]
    known = sorted(history.known & beliefs.keys(), key=lambda name: -abs(beliefs[name] - 0.5))
    ranked = dict.fromkeys([*(n for n in moved if n in history.known), *asked, *known, *beliefs])
    return [name for name in ranked if name in beliefs]


def _columns(history: BuyerHistory, names: list[int], truths: list[str]) -> Markup:
    """A column for each advisor, over a dot for the truth."""
    now, market = history.now, history.buyer.model
    left, top, tall = 33, 6, 50
    pitch = min(305 / len(names), 22)
    parts = []
    for share in (0, 0.5, 1):
        y = top + tall * (1.0 - share)
        parts.append(tag("line.grid", x1=left, x2=left + pitch * len(names), y1=y, y2=y))
        parts.append(tag("text.tick", f"{share:.0%}", x=left - 3, y=y + 3, text_anchor="end"))
    for place, name in enumerate(names):
        x, chance = left + pitch * (place + 0.1), now.advisors[name]
        was, wide = history.before.advisors.get(name, chance), pitch * 0.8
        parts.append(
            tag(
                "rect",
                tag("title", f"advisor {name}: {chance:.0%}"),
                x=x,
                y=top + tall * (1 - chance),
                width=wide,
                height=tall * max(chance, 0.02),
                fill=shade(now.trust(name, market.rules) if name in history.known else 0),
            )
        )
        if abs(chance - was) >= MOVED:
            y = top + tall * (1 - was)
            parts.append(tag("line.was", x1=x, x2=x + wide, y1=y, y2=y))
        truth = truths[market.advisors.by_name[name].kind]
        parts.append(tag("circle", cx=x + wide / 2, cy=top + tall + 7, r=2.8, fill=truth))
    everybody = len(now.advisors)
    which = "every advisor" if len(names) == everybody else f"{len(names)} of {everybody:,}"
    note = tag("text.tick", f"{which} by number; a dot is the truth", x=left, y=top + tall + 21)
    return svg(340, top + tall + 25, "The chance that each advisor is a liar", *parts, note)


def _reasons(history: BuyerHistory, colour: str) -> Markup:
    reasons, decision = history.now.reasons, history.decision
    values = {"ask": reasons.ask, "buy": reasons.buy, "decline": reasons.decline}
    weighed = {action: value for action, value in values.items() if value is not None}
    title = "Why it decided so" if decision else "What to do next?"
    if not weighed and not reasons.weights:
        return _silent(title, reasons.why or "It gives no reasons.")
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
    about = _ABOUT_WEIGHTS.get(history.buyer.group.strategy_name)
    note = tag("p.none", about) if about else None
    blend = join([tag("h4", "Weight of each model"), tag("div.weights", *weights), note])
    worth = tag("div.values", *cards)
    why = tag("p.why", reasons.why) if reasons.why else None
    return section(title, "expected utility", worth, why, blend if weights else None)
