"""Choosing a run that is worth a newcomer's first minute. Nothing in the run itself is arranged.

`python -m scenarios.browser.showcase` prints the value for `FIRST_SEED`.
"""

from functools import cache

from scenarios.browser import DEFAULT_SCENARIO
from scenarios.browser.controls.fields import WITH
from scenarios.browser.recording.history import TurningPoint
from scenarios.browser.recording.recorder import Recorder
from scenarios.browser.views.captions import caption
from scenarios.loading import load
from scenarios.populate import populate
from scenarios.schema.scenario import Scenario

# This buyer is quicker than the other POMDP buyers to put a known liar to use.
BUYER = "adaptive"
# The search starts at a seed that is known to serve, which only saves time.
FIRST_SEED = 110
TRIES = 300
# The buyer must turn the tables within this many seconds of play at normal speed.
SECONDS = 45.0
WINS = 3
OPENING = [TurningPoint.FOOLED, TurningPoint.BURNED]
STORY_STEPS = len(OPENING) + 1 + WINS


def scenario() -> Scenario:
    """The default market with `BUYER` alone in it, where it acts as it does among the others."""
    usual = load(DEFAULT_SCENARIO)
    own = {buyer.label: buyer.model_dump(exclude_unset=True) for buyer in usual.buyers}
    return load(usual, {"buyers": [own.get(BUYER, BUYER)], "bankers": None, "customers": None})


def link() -> str:
    """What the page opens if it is given no scenario."""
    return f"watch={BUYER}&{WITH}{BUYER}=true&seed={best_seed(TRIES)[0]}"


@cache
def best_seed(tries: int) -> tuple[int, int]:
    """The first seed with the whole `_story`, or else the one with most of it, and its steps.

    Each is tried out, as any change to a policy changes every run.
    """
    alone, steps = scenario(), {}
    for seed in range(FIRST_SEED, FIRST_SEED + tries):
        steps[seed] = _story(alone.model_copy(update={"seed": seed}))
        if steps[seed] == STORY_STEPS:
            break
    return max(steps.items(), key=lambda pair: pair[1])


def _story(alone: Scenario) -> int:
    """How many steps of the story the buyer takes, in order.

    It is fooled and burned in round 1, and soon turns the tables. Then it profits well `WINS` times
    running.
    """
    recorder = Recorder(populate(alone, 0))
    history = recorder.histories[recorder.market.buyers[0]]
    seconds, wins = SECONDS, 0
    market, firsts = recorder.market, history.firsts
    while market.running and wins < WINS and (TurningPoint.TURNS in firsts or seconds > 0):
        recorder.step()
        seconds -= caption(recorder, history).seconds
        if outcome := history.buyer.outcome:
            if list(firsts)[:2] != OPENING:
                return 0
            if TurningPoint.TURNS in firsts:
                if outcome.reward <= 2 * history.cost:
                    break
                wins += 1
    return len(OPENING) + (TurningPoint.TURNS in firsts) + wins


if __name__ == "__main__":
    seed, steps = best_seed(10 * TRIES)
    print(f"Seed {seed} has {steps} of the story's {STORY_STEPS} steps.")
