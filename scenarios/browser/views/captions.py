"""The narrator, who knows the hidden truth.

A caption tells of one event, and of what that did to a belief or a score. It gives no motive.
"""

from dataclasses import dataclass

from markupsafe import Markup

from agents.buyers.follower import Follower
from market import Buy
from market.actions import subject_of
from market.model import Market
from market.support.words import counted
from scenarios.browser.recording.history import BuyerHistory, Effect, TurningPoint
from scenarios.browser.recording.recorder import Recorder
from scenarios.browser.views.drawing.markup import tag
from scenarios.browser.views.drawing.words import amount, money, numbered, short
from scenarios.browser.views.sentences import changed, moved, name_of, said, speaker, truth_about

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
        headline = f"{liars:,} of these {advisors:,} advisors {'lies' if liars == 1 else 'lie'}"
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
    detail = f"It hears “{said(effect.answer)}”" + (f", and {moved(move)}." if move else ".")
    if (chance := history.before["advisor"].get(query.advisor)) is not None:
        detail += f" It had put the chance that this advisor lies at {chance:.0%}."
    seconds = QUESTION / (1 + (history.questions > LONG_TASK))
    headline = f"{name_of(history.buyer)} asks {advisor} about {subject_of(query)}"
    return Caption(headline, detail, seconds=seconds)


def _decision(history: BuyerHistory, is_new: bool) -> Caption:
    buyer, decision, seconds = history.buyer, history.decision, _pause(history)
    action = f"buys from seller {decision.seller}" if isinstance(decision, Buy) else "declines"
    prefix, mood = {
        TurningPoint.FOOLED: ("Fooled: ", "bad"),
        TurningPoint.TURNS: ("Turning the tables: ", "good"),
    }.get(history.turning_point, ("", "plain"))  # type: ignore[arg-type]
    headline = f"{prefix}{name_of(buyer)} {action}"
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
        grounds = f"When {advisor} said “{said(effect.answer)}”, {moved(effect.move, past=True)}. "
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
    result = f"{name_of(history.buyer)} {verb} {amount(abs(utility)).lstrip('+')}"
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
        detail = f"Now {moved(move)} (in truth: {truth_about(history, move.name)[0]})."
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
    setbacks = TurningPoint.FOOLED, TurningPoint.BURNED
    turning_points = [
        tag(
            "li.bad" if turning_point in setbacks else "li.good",
            tag("b", turning_point.value),
            tag("small", f" round {round}"),
        )
        for turning_point, round in history.firsts.items()
    ]
    story = tag("ol", *turning_points) if turning_points else tag("h3", "The market")
    return tag("div.story", story)
