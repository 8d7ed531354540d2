"""Choosing a run that is worth a newcomer's first minute. Nothing in the run itself is arranged."""

from functools import cache

from scenarios.browser import DEFAULT_SCENARIO
from scenarios.browser.history import TurningPoint
from scenarios.browser.recorder import Recorder
from scenarios.browser.views.captions import caption
from scenarios.loading import load
from scenarios.populate import populate
from scenarios.schema.scenario import Scenario

BUYER = "adaptive"  # quicker than the other POMDP buyers to put a known liar to use
SEEDS = range(97, 397)  # starting at one that is known to serve only saves time
SECONDS = 45.0  # at normal speed
WINS = 3
OPENING = [TurningPoint.FOOLED, TurningPoint.BURNED]


@cache
def showcase_seed() -> int:
    """The first of `SEEDS` in which `BUYER` has the whole `_story`, or else the best of them.

    Each is tried out, as any change to a policy changes every run.
    """
    scenario = load(DEFAULT_SCENARIO)
    own = {buyer.label: buyer.model_dump(exclude_unset=True) for buyer in scenario.buyers}
    alone = load(scenario, {"buyers": [own.get(BUYER, BUYER)], "bankers": None, "customers": None})
    stories = {}
    for seed in SEEDS:
        stories[seed] = _story(alone.model_copy(update={"seed": seed}))
        if stories[seed] == len(OPENING) + 1 + WINS:
            break
    return max(stories, key=stories.__getitem__)


def _story(scenario: Scenario) -> int:
    """How many steps of the story the buyer takes, in order.

    It is fooled and burned in round 1, and soon turns the tables. Then it profits well `WINS` times
    running, the first time by a liar that fooled it.
    """
    recorder = Recorder(populate(scenario, 0))
    history, tricksters = recorder.history(recorder.market.buyers[0]), set[int]()
    seconds, wins = SECONDS, 0
    market, firsts = recorder.market, history.firsts
    while market.running and wins < WINS and (TurningPoint.TURNS in firsts or seconds > 0):
        recorder.step()
        seconds -= caption(recorder, history).seconds
        if history.turning_point is TurningPoint.FOOLED:
            tricksters.update(history.culprits)
        if outcome := history.buyer.outcome:
            if list(firsts)[:2] != OPENING:
                return 0
            if TurningPoint.TURNS in firsts:
                profit = outcome.reward > 2 * history.cost
                if not (profit and (wins or tricksters.intersection(history.culprits))):
                    break
                wins += 1
    return len(OPENING) + (TurningPoint.TURNS in firsts) + wins
