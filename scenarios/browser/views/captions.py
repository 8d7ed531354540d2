"""The narrator: a caption for each tick, and the story so far. All of it is read off the run."""

from dataclasses import dataclass

from markupsafe import Markup

from market import Buy
from market.buyer import Buyer
from scenarios.browser.recording.history import BuyerHistory, TurningPoint
from scenarios.browser.recording.recorder import Recorder
from scenarios.browser.recording.snapshot import moves
from scenarios.browser.views.drawing.markup import tag
from scenarios.browser.views.drawing.words import amount, money, numbered, short
from scenarios.browser.views.sentences import speaker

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


def name_of(buyer: Buyer) -> str:
    """As in "sale", or "sale 3" where there are several."""
    label = short(buyer.group.label, 30)
    return f"{label} {buyer.index}" if buyer.group.count > 1 else label


def caption(recorder: Recorder, history: BuyerHistory) -> Caption:
    """The narrator's line on one buyer. The narrator knows the hidden truth."""
    buyer = history.buyer
    if not recorder.market.tick:
        return _introduction(history)
    if buyer.outcome:
        return _delivery(history) if recorder.market.running else _ending(recorder, history)
    if history.decision is None:
        return _asking(history)
    headline, detail, mood = _decision(history)
    return Caption(headline, detail, mood, _pause(history) if buyer in recorder.news else GLANCE)


def _pause(history: BuyerHistory) -> float:
    latest = history.turning_point
    return FIRST_TIME if latest and history.firsts[latest] == history.buyer.task.round else NEWS


def _introduction(history: BuyerHistory) -> Caption:
    market = history.buyer.model
    liars, advisors = int(market.liars.sum()), len(market.advisors.names)
    headline = f"{liars:,} of these {advisors:,} advisors {'lies' if liars == 1 else 'lie'}"
    knows = "is told which" if history.buyer.strategy.informed else "does not know which"
    if not liars:
        headline, knows = "No advisor lies, for now", "cannot see which sellers are good"
    if peers := sum(bool(buyer.voice) for buyer in market.buyers):
        return Caption(
            f"{peers:,} buyers advise each other" if peers > 1 else "One buyer advises the others",
            f"Each reports its own purchases, and stands among the advisors too. {headline}. "
            "Press Play.",
        )
    advice = f"a question costs {market.rules.query_cost:g}"
    advice = "hears every report on them" if history.buyer.broadcast else advice
    return Caption(
        headline if advisors else "There is nobody to ask, for now",
        f"The buyer “{name_of(history.buyer)}” {knows}. It may pick one of "
        f"{len(history.buyer.offered)} sellers, and {advice}. Press Play.",
    )


def _asking(history: BuyerHistory) -> Caption:
    """It speaks of this tick's question, which is the one in the picture."""
    buyer, detail = history.buyer, "It has heard nothing yet."
    headline = f"“{name_of(buyer)}” is asking around"
    if buyer.heard:
        name = buyer.heard[-1][0].advisor
        lies, suspected = history.lies(name), history.now.suspects(name)
        if lies and buyer.strategy.informed:
            remark = "and has been told how that liar answers"
        elif lies:
            remark = "and expects to be lied to" if suspected else "and does not know that it lies"
        elif buyer.model.rules.liars[buyer.model.advisors.by_name[name].kind]:
            remark = "who is an attacker, but tells it the truth for now"
        else:
            remark = "and wrongly takes it for a liar" if suspected else "who is no liar"
        detail = (
            f"It is questioning {speaker(buyer, name, 'liar' if lies else 'advisor')}, {remark}."
        )
    return Caption(headline, detail, seconds=QUESTION / (1 + (len(buyer.actions) > LONG_TASK)))


def _decision(history: BuyerHistory) -> tuple[str, str, str]:
    buyer, decision = history.buyer, history.decision
    who = f"“{name_of(buyer)}”"
    if not isinstance(decision, Buy):
        good = [name for name, seller in buyer.offered.items() if seller.acceptable]
        truth = f"{numbered('seller', good)} would have done" if good else "no seller here is good"
        return f"{who} declines to buy", f"In truth, {truth}.", "plain"
    seller = buyer.offered[decision.seller]
    order = f"buys from seller {decision.seller}"
    truth = f"The seller’s true quality is {buyer.model.rules.levels[seller.level]}"
    if history.turning_point is TurningPoint.FOOLED:
        praise = f"{truth}, but {numbered('liar', history.culprits)} praised it."
        return f"Fooled: {who} {order}", praise, "bad"
    if history.turning_point is TurningPoint.TURNS:
        return (
            f"Turning the tables: {who} {order}",
            f"It heard “bad” from {numbered('liar', history.culprits)}, and took that to mean "
            f"good. {truth}.",
            "good",
        )
    return f"{who} {order}", f"{truth}." if buyer.heard else f"It asked nobody. {truth}.", "plain"


def _delivery(history: BuyerHistory) -> Caption:
    outcome, who = history.buyer.outcome, f"“{name_of(history.buyer)}”"
    assert outcome is not None
    utility = history.utility
    result = f"{who} {'earns' if utility >= 0 else 'loses'} {amount(abs(utility)).lstrip('+')}"
    if outcome.seller is None:
        return Caption(f"No purchase: {result}", _decision(history)[1])
    headline, mood = {
        (True, True): (f"Satisfied: {result}" + " after all its questions" * (utility < 0), "good"),
        (True, False): (f"Lucky: {result} from a poor seller", "plain"),
        (False, True): (f"Unlucky: {result}, though it chose a good seller", "plain"),
        (False, False): (f"Burned: {result}", "bad"),
    }[bool(outcome.satisfied), outcome.seller.acceptable]
    pause = _pause(history) if history.turning_point is TurningPoint.BURNED else NEWS
    return Caption(headline, _belief_update(history), mood, pause)


def _belief_update(history: BuyerHistory) -> str:
    before, after = history.before.advisors, history.now.advisors
    if not after:
        return "It keeps no beliefs about advisors, so none is blamed or thanked."
    moved = [name for name in moves(before, after) if name in history.known]
    if not moved:
        return "Its opinion of the advisors hardly moves."
    name, market = next((n for n in moved if n in history.culprits), moved[0]), history.buyer.model
    return (
        f"Its suspicion of advisor {name} {'rises' if after[name] > before[name] else 'falls'} "
        f"from {before[name]:.0%} to {after[name]:.0%}. "
        f"In truth, that advisor is {market.rules.types[market.advisors.by_name[name].kind]}."
    )


def _ending(recorder: Recorder, history: BuyerHistory) -> Caption:
    means = recorder.buyers.overall()
    best, own = max(means, key=means.__getitem__), history.buyer.group.label
    shown = {label: money(means[label], recorder.market.rules.stake, 1) for label in (best, own)}
    headline = f"The end: “{short(own, 30)}” earned {shown[own]} a task"
    rival = f"“{short(best, 30)}” earned most, {shown[best]}. " if best != own else ""
    return Caption(headline, f"{rival}One run is mostly luck: try another seed.")


def story_so_far(history: BuyerHistory) -> Markup:
    """The turning points that have happened, in order, and how the latest tasks ended."""
    setbacks = TurningPoint.FOOLED, TurningPoint.BURNED
    turning_points = [
        tag(
            "li.bad" if turning_point in setbacks else "li.good",
            tag("b", turning_point.value),
            tag("small", f" round {round}"),
        )
        for turning_point, round in history.firsts.items()
    ]
    marks = {True: ("good", "✓"), False: ("bad", "✕"), None: ("plain", "–")}
    tasks = [
        tag(f"i.{mood}", mark, title=f"Round {task.round}: {amount(task.utility)}")
        for task in history.tasks
        for mood, mark in [marks[task.satisfied]]
    ]
    if not turning_points and not tasks:
        return tag("div.story", tag("h3", "The market"))
    marked = tag("div.tasks", tag("small", "Its tasks") if tasks else None, *tasks)
    return tag("div.story", tag("ol", *turning_points), marked)
