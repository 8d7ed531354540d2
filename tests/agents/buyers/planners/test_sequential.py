import numpy as np
import pytest

from agents.buyers.planners.sequential import Shortlist, plan
from market import Rules

RULES = Rules()


def one_seller(good, accuracies, uses):
    tests = [[[p, 1 - p], [1 - p, p]] for p in accuracies]
    tables = [[1 - good, good]], [[0.2, 0.8]], [[1.0, 0.0]], [tests]
    return Shortlist(*map(np.array, tables), np.array([uses]), np.zeros(1))


def value_of(search, rules=RULES):
    _, gain, _, buy, decline = plan(search, rules, 60, 0.0)
    return max(buy, decline) + max(gain, 0)


@pytest.mark.parametrize(("discount", "optimum"), [(1, 6.7073), (0.95, 5.7534)])
def test_one_honest_advisor_is_worth_the_exact_optimum(discount, optimum):
    value = value_of(one_seller(0.5, [0.9], [60]), Rules(discount=discount))
    assert value == pytest.approx(optimum, abs=0.01)


def expectimax(good, accuracies):
    stop = max(20 * good - 70 * (1 - good), -50 * good)
    if not accuracies:
        return stop
    ask = -1
    for if_good in (accuracies[0], 1 - accuracies[0]):
        chance = good * if_good + (1 - good) * (1 - if_good)
        ask += chance * expectimax(good * if_good / chance, accuracies[1:])
    return max(stop, ask)


@pytest.mark.parametrize("seed", range(20))
def test_unlike_advisors_asked_once_each_are_worth_what_enumeration_says(seed):
    random = np.random.default_rng(seed)
    good, accuracies = random.uniform(0.1, 0.9), sorted(random.uniform(0.6, 0.95, 6), reverse=True)
    value = value_of(one_seller(good, accuracies, [1] * 6))
    assert value == pytest.approx(expectimax(good, accuracies), abs=0.7)
