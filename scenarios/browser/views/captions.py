"""The narrator, who knows the hidden truth.

A caption tells of one event, and of what that did to a belief or a score. It gives no motive.
"""

from dataclasses import dataclass

from markupsafe import Markup

from agents.attacker import Attacker
from agents.buyers.simple import Follower
from agents.gangs import Gang
from analysis.text import amount, money, numbered, short
from market import Answer, Buy, Rules
from market.advisors import Peer
from market.buyer import Buyer
from market.model import Market
from market.platform.platform import Voice
from market.recorded import Rater
from market.rules import STANDARD_TYPES
from market.support.words import counted
from scenarios.browser.recording.history import BuyerHistory, Effect, Move, TurningPoint, about
from scenarios.browser.recording.platform import Change
from scenarios.browser.recording.recorder import Recorder
from scenarios.browser.views.drawing.colours import NEUTRAL, PLATFORM, shade
from scenarios.browser.views.drawing.markup import tag

# How long a reader needs for a tick, in seconds.
GLANCE, QUESTION, NEWS, FIRST_TIME = 0.08, 0.45, 2.0, 4.5
# After this many questions in a task, the later ones pass twice as fast.
LONG_TASK = 12


@dataclass(frozen=True)
class Caption:
    headline: str
    detail: str
    mood: str = "plain"  # or "good", "bad"
    seconds: float = NEWS

    def html(self) -> Markup:
        return tag(f"div.narration.{self.mood}", tag("h2", self.headline), tag("p", self.detail))


def caption(recorder: Recorder, history: BuyerHistory) -> Caption:
    """The narrator's line on one buyer. If that has asked nobody, a platform's news goes first."""
    market, buyer = recorder.market, history.buyer
    if not market.tick:
        return _introduction(market)
    if not market.running:
        return _ending(recorder, history)
    if history.latest:
        return _answer(history, history.latest)
    own = _delivery(history) if buyer.outcome else _decision(history, buyer in recorder.news)
    if recorder.platform and recorder.platform.news and not history.questions:
        headline, detail = changed(recorder.platform.news, market.rules)
        return Caption(headline, f"{detail} {own.headline}.")
    return own


def _introduction(market: Market) -> Caption:
    """What kind of market this is, and the stakes."""
    rules, advisors = market.rules, len(market.advisors.names)
    if market.platform:
        headline = f"A platform scores {counted(len(market.sellers.names), 'seller')} by reviews"
    elif crowd := market.population.crowd:
        headline = f"The advice comes from {counted(crowd.advisors, 'real rater')}"
    elif peers := sum(bool(buyer.voice) for buyer in market.buyers):
        headline = f"{peers:,} buyers advise each other" if peers > 1 else "One buyer advises"
    elif liars := int(market.liars.sum()):
        who = f"{liars:,} of these {advisors:,} advisors" if advisors > 1 else "The only advisor"
        headline = f"{who} {'lies' if liars == 1 else 'lie'}"
    else:
        headline = "No advisor lies, for now" if advisors else "There is nobody to ask, for now"
    asks = advisors and not market.buyers[0].broadcast
    question = f", and a question {amount(-rules.query_cost)}" if asks else ""
    return Caption(
        headline,
        f"A purchase brings {amount(rules.satisfied)} if it satisfies, and "
        f"{amount(rules.unsatisfied)} if not. Declining a good seller brings "
        f"{amount(rules.missed)}{question}. Press Play.",
    )


def _answer(history: BuyerHistory, effect: Effect) -> Caption:
    query, move = effect.query, effect.move
    advisor = speaker(history, query.advisor, effect)
    result = f", and {_moved(history, move)}" if move else ""
    detail = f"It hears “{said(effect.answer)}”{result}."
    if (chance := history.before["advisor"].get(query.advisor)) is not None:
        detail += f" Its suspicion of {advisor} was {chance:.0%}."
    seconds = QUESTION / (1 + (history.questions > LONG_TASK))
    headline = f"{_name_of(history.buyer)} asks {advisor} about {called(history, *about(query))}"
    return Caption(headline, detail, seconds=seconds)


def _decision(history: BuyerHistory, is_new: bool) -> Caption:
    buyer, decision, seconds = history.buyer, history.decision, _pause(history)
    action = f"buys from seller {decision.seller}" if isinstance(decision, Buy) else "declines"
    prefix, mood = {
        TurningPoint.FOOLED: ("Fooled: ", "bad"),
        TurningPoint.TURNS: ("Turning the tables: ", "good"),
    }.get(history.turning_point, ("", "plain"))  # type: ignore[arg-type]
    headline = f"{prefix}{_name_of(buyer)} {action}"
    return Caption(headline, _grounds(history), mood, seconds if is_new else GLANCE)


def _grounds(history: BuyerHistory) -> str:
    """What the buyer had to go by when it decided, and then the truth."""
    buyer, decision, effect = history.buyer, history.decision, history.decisive
    if not isinstance(decision, Buy):
        good = sorted(name for name, seller in buyer.offered.items() if seller.acceptable)
        truth = f"{numbered('seller', good)} would have done" if good else "no seller here is good"
        return f"In truth, {truth}."
    grounds, beliefs = "", (history.before if buyer.outcome else history.now)["seller"]
    if effect and effect.move:
        advisor = speaker(history, effect.query.advisor, effect)
        moved = _moved(history, effect.move, past=True)
        grounds = f"When {advisor} said “{said(effect.answer)}”, {moved}. "
    elif decision.seller in beliefs:
        by_score = isinstance(buyer.strategy, Follower)
        what = "The seller’s public score" if by_score else "Its belief in that seller"
        grounds = f"{what} was {beliefs[decision.seller]:.0%}. "
    quality = buyer.model.rules.levels[buyer.offered[decision.seller].level]
    return f"{grounds}The seller’s true quality is {quality}."


def _delivery(history: BuyerHistory) -> Caption:
    outcome, utility = history.buyer.outcome, history.utility
    assert outcome is not None
    verb = "earns" if utility >= 0 else "loses"
    result = f"{_name_of(history.buyer)} {verb} {amount(abs(utility)).lstrip('+')}"
    if outcome.seller is None:
        return Caption(f"No purchase: {result}", _grounds(history))
    headline, mood = {
        (True, True): (f"Satisfied: {result}" + " after all its questions" * (utility < 0), "good"),
        (True, False): (f"Lucky: {result} from a poor seller", "plain"),
        (False, True): (f"Unlucky: {result} on a good seller", "plain"),
        (False, False): (f"Burned: {result}", "bad"),
    }[bool(outcome.satisfied), outcome.seller.acceptable]
    detail = _grounds(history)
    if moves := history.advisor_moves():
        relied_on = history.decisive and history.decisive.query.advisor
        move = next((each for each in moves if each.name == relied_on), moves[0])
        detail = f"Now {_moved(history, move)} (in truth: {truth_about(history, move.name)[0]})."
    pause = _pause(history) if history.turning_point is TurningPoint.BURNED else NEWS
    return Caption(headline, detail, mood, pause)


def _pause(history: BuyerHistory) -> float:
    latest = history.turning_point
    return FIRST_TIME if latest and history.firsts[latest] == history.buyer.task.round else NEWS


def _ending(recorder: Recorder, history: BuyerHistory) -> Caption:
    means = recorder.buyers.overall()
    best, own = max(means, key=means.__getitem__), history.buyer.group.label
    shown = {label: money(means[label], recorder.market.rules.stake, 1) for label in (best, own)}
    headline = f"The end: “{short(own, 30)}” earned {shown[own]} a task"
    headline += " on average" * (history.buyer.group.count > 1)
    rival = f"“{short(best, 30)}” earned most, {shown[best]}. " if best != own else ""
    return Caption(headline, f"{rival}One run is mostly luck: try another seed.")


def story_so_far(history: BuyerHistory) -> Markup:
    """The turning points that have happened, in order."""
    items = []
    for event, round in history.firsts.items():
        kind = "li.bad" if event in (TurningPoint.FOOLED, TurningPoint.BURNED) else "li.good"
        items.append(tag(kind, tag("b", event.value), tag("small", f" round {round}")))
    return tag("div.story", tag("ol", *items) if items else tag("h3", "The market"))


def said(answer: Answer | None) -> str:
    """An answer in a word or two."""
    if answer is None:
        return "don’t know"
    if answer.says is None:
        return f"{answer.good:g} good, {answer.bad:g} bad"
    word = {1: "good", 0: "bad", 0.5: "middling"}.get(answer.good)
    word = word or ("fairly good" if answer.good > answer.bad else "fairly bad")
    return word if answer.sure else f"{word}, I think"


def _moved(history: BuyerHistory, move: Move, past: bool = False) -> str:
    """As in "its belief in seller 3 rises from 50% to 72%"."""
    belief = "belief in " if move.noun == "seller" else "suspicion of "
    belief += called(history, move.noun, move.name)
    if not move.matters:
        return f"its {belief} stays near {move.after:.0%}"
    verb = ("rose" if past else "rises") if move.rise > 0 else ("fell" if past else "falls")
    return f"its {belief} {verb} from {move.before:.0%} to {move.after:.0%}"


def truth_about(history: BuyerHistory, name: int) -> tuple[str, str]:
    """A word and a colour for what an advisor really is to this buyer.

    That is its type, unless the type's name belies what it does. So it is with an attacker who
    bides its time, and at an accuracy of 0.5 or less, where "deceptive" advisors do not mislead.
    """
    rules, advisor = history.buyer.model.rules, history.buyer.model.advisors.by_name[name]
    if isinstance(advisor, Voice | Rater):
        return ("not lying", PLATFORM) if isinstance(advisor, Voice) else ("real rater", NEUTRAL)
    word, lies = rules.types[advisor.kind], history.lies(name)
    misnamed = word in STANDARD_TYPES and lies != (word == "deceptive")
    if misnamed or lies != rules.liars[advisor.kind]:
        return ("liar", shade(-1)) if lies else ("not lying", shade(0.5))
    return word, shade(rules.candour[advisor.kind] / max(*abs(rules.candour), 1e-9))


def called(history: BuyerHistory, noun: str, name: int) -> str:
    """As in "seller 3" or "advisor 3". The platform has an advisor's number, which is not shown."""
    advisor = history.buyer.model.advisors.by_name.get(name) if noun != "seller" else None
    return "the platform" if isinstance(advisor, Voice) else f"{noun} {name}"


def speaker(history: BuyerHistory, name: int, effect: Effect | None = None) -> str:
    """An advisor that this buyer asks. Given its answer's `effect`, a liar is called a liar."""
    advisor, noun = history.buyer.model.advisors.by_name[name], "advisor"
    if effect and effect.from_liar:
        noun = "liar"
    elif effect and isinstance(advisor.behaviour, Attacker | Gang):
        noun = "attacker"
    if advisor is history.buyer.voice:
        return f"{noun} {name} (itself)"
    if isinstance(advisor, Peer) and not isinstance(advisor, Voice):
        return f"{noun} {name} (a buyer, “{short(advisor.group.label, 20)}”)"
    return called(history, noun, name)


def _name_of(buyer: Buyer) -> str:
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
