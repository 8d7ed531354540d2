"""Answers, beliefs, the truth and a platform's changes, in plain words."""

from markupsafe import Markup

from agents.attacker import Attacker
from agents.gangs import Gang
from market import Answer, Buy, Query, Rules
from market.actions import subject_of
from market.advisors import Peer
from market.buyer import Buyer
from market.platform.platform import Voice
from market.recorded import Rater
from market.rules import STANDARD_TYPES
from market.support.words import counted
from scenarios.browser.recording.history import BuyerHistory, Effect, Move, tone
from scenarios.browser.recording.platform import Change
from scenarios.browser.views.drawing.colours import NEUTRAL, PLATFORM, shade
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


def moved(move: Move, past: bool = False) -> str:
    """As in "its belief in seller 3 rises from 50% to 72%"."""
    belief = "belief in seller" if move.noun == "seller" else "suspicion of advisor"
    if not move.matters:
        return f"its {belief} {move.name} stays near {move.after:.0%}"
    verb = ("rose" if past else "rises") if move.rise > 0 else ("fell" if past else "falls")
    return f"its {belief} {move.name} {verb} from {move.before:.0%} to {move.after:.0%}"


def truth_about(history: BuyerHistory, name: int) -> tuple[str, str]:
    """A word and a colour for what an advisor really is to this buyer.

    That is its type, unless the type's name belies what it does. So it is with an attacker who
    bides its time, and at an accuracy of 0.5 or less, where "deceptive" advisors do not mislead.
    """
    rules, advisor = history.buyer.model.rules, history.buyer.model.advisors.by_name[name]
    if isinstance(advisor, Voice | Rater):
        return ("platform", PLATFORM) if isinstance(advisor, Voice) else ("real rater", NEUTRAL)
    word, lies = rules.types[advisor.kind], history.lies(name)
    misnamed = word in STANDARD_TYPES and lies != (word == "deceptive")
    if misnamed or lies != rules.liars[advisor.kind]:
        return ("liar", shade(-1)) if lies else ("not lying", shade(0.5))
    return word, shade(rules.candour[advisor.kind] / max(*abs(rules.candour), 1e-9))


def speaker(history: BuyerHistory, name: int, effect: Effect | None = None) -> str:
    """An advisor that this buyer asks. Given its answer's `effect`, a liar is called a liar."""
    advisor, noun = history.buyer.model.advisors.by_name[name], "advisor"
    if isinstance(advisor, Voice):
        return "the platform"
    if effect and effect.from_liar:
        noun = "liar"
    elif effect and isinstance(advisor.behaviour, Attacker | Gang):
        noun = "attacker"
    if advisor is history.buyer.voice:
        return f"{noun} {name} (itself)"
    if isinstance(advisor, Peer):
        return f"{noun} {name} (a buyer, “{short(advisor.group.label, 20)}”)"
    return f"{noun} {name}"


def name_of(buyer: Buyer) -> str:
    """As in "sale", or "sale 3" where there are several."""
    label = short(buyer.group.label, 30)
    return f"“{label} {buyer.index}”" if buyer.group.count > 1 else f"“{label}”"


def changed(change: Change, rules: Rules) -> tuple[str, str]:
    """What happened to a seller on the platform, and then its score beside the truth."""
    before, after = change.before, change.after
    if change.renamed:
        event = f"starts again as seller {after.name}"
    elif change.ban:
        event = "is banned"
    elif after.place == before.place:
        event = f"stays in place {after.place}"
    else:
        verb = "climbs" if after.place < before.place else "falls"
        event = f"{verb} from place {before.place} to {after.place}"
    bought = f"gets {counted(change.bought, 'bought review')}, and " * bool(change.bought)
    was, now = f"{before.score:.0%}", f"{after.score:.0%}"
    score = f"stays near {now}" if was == now else f"goes from {was} to {now}"
    truth = f"Its score {score}, and its true quality is {rules.levels[after.level]}."
    return f"Seller {before.name} {bought}{event}", truth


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
        if history.cost:
            line += f", and {amount(-history.cost)} for asking"
        lines.append(tag("b.good" if outcome.reward >= 0 else "b.bad", line + "."))
    return lines


def _reports_on(buyer: Buyer, seller: int) -> Markup:
    tones = [
        tone(answer) for query, answer in buyer.heard if subject_of(query) == f"seller {seller}"
    ]
    good, bad = (tag(f"b.{word}", f"{tones.count(word):,} {word}") for word in ("good", "bad"))
    return join([f"Hears reports on seller {seller}: ", good, " and ", bad, "."])


def _question(history: BuyerHistory, query: Query, answer: Answer | None) -> Markup:
    words = short(answer.own_words, 200) if answer and answer.own_words else said(answer)
    reply = tag(f"b.{tone(answer)}", f"“{words}”")
    return join([f"Asks {speaker(history, query.advisor)} about {subject_of(query)}: ", reply])
