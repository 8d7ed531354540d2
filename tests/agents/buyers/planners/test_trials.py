"""The schedule of trials, for a buyer that would decline every task."""

from math import sqrt
from random import Random
from types import SimpleNamespace

import numpy as np

from agents.buyers.planners.trials import TrialSchedule
from market import Briefing, Rules


def trial_rounds(rounds, satisfied, witnesses=None):
    briefing = Briefing(Rules(), offers=5, advisors=0, rounds=rounds, random=Random(0))
    schedule, found = TrialSchedule(briefing, rounds), []
    for number in range(1, rounds + 1):
        schedule.begin()
        schedule.declining = True
        if schedule.is_due(SimpleNamespace(round=number, advisors=range(100), witnesses=witnesses)):
            schedule.bought(satisfied)
            found.append(number)
    return found


def test_each_failure_lengthens_the_wait_but_trials_never_end():
    """After f failures the wait is from 2f + 1 to 2f + 5, so trial n comes from n² to n² + 4n."""
    rounds = trial_rounds(10_000, satisfied=False)
    waits = np.diff([0, *rounds])
    assert set(waits - 2 * np.arange(len(waits))) <= {1, 2, 3, 4, 5}
    assert sqrt(10_000) - 3 <= len(rounds) <= sqrt(10_000)


def test_a_good_trial_is_followed_up_until_no_task_is_to_come():
    assert trial_rounds(10, satisfied=True) == [*range(2, 10)]  # (1/32)² < 0.01


def test_trials_end_sooner_where_the_witnesses_are_seldom_met_again():
    """A trial needs more than two tasks to help, and 5 witnesses of 100 take 40 rounds for two."""
    everybody, few = ([range(size)] for size in (100, 5))
    assert trial_rounds(50, True, everybody) == trial_rounds(50, True)
    assert trial_rounds(40, True, few) == []
    assert trial_rounds(50, False, few) == [r for r in trial_rounds(50, False) if r < 10]
