"""Prints a value for `SHOWCASE_SEED`: a run that is worth a newcomer's first minute.

Any change to the buyer changes every run. Nothing in the run itself is arranged.
"""

from scenarios.browser import DEFAULT_SCENARIO
from scenarios.browser.config import SHOWCASE_BUYER
from scenarios.browser.recording.history import TurningPoint
from scenarios.browser.recording.recorder import Recorder
from scenarios.browser.views.captions import caption
from scenarios.loading import load
from scenarios.populate import populate
from scenarios.schema.scenario import Scenario

TRIES = 3000
# The buyer must turn the tables within this many seconds of play at normal speed.
SECONDS = 45.0
WINS = 3
OPENING = [TurningPoint.FOOLED, TurningPoint.BURNED]
STORY_STEPS = len(OPENING) + 1 + WINS


def story(alone: Scenario) -> int:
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
                if outcome.reward <= 2 * market.rules.cost_of(history.questions):
                    break
                wins += 1
    return len(OPENING) + (TurningPoint.TURNS in firsts) + wins


def main() -> None:
    # The buyer acts alone as it does among the others.
    usual = load(DEFAULT_SCENARIO)
    (own,) = [buyer for buyer in usual.buyers if buyer.label == SHOWCASE_BUYER]
    keys = {"buyers": [own.model_dump(exclude_unset=True)], "bankers": None, "customers": None}
    alone, steps = load(usual, keys), {}
    for seed in range(TRIES):
        steps[seed] = story(alone.model_copy(update={"seed": seed}))
        if steps[seed] == STORY_STEPS:
            break
    best = max(steps, key=steps.__getitem__)
    print(f"Seed {best} has {steps[best]} of the story's {STORY_STEPS} steps.")


if __name__ == "__main__":
    main()
