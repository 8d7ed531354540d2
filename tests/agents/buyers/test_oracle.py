"""The oracle with one honest advisor, where a seller's good answers less its bad ones say all."""

from collections import Counter
from functools import cache

import numpy as np
import pytest

from market import AskSeller, Buy
from scenarios.populate import populate


def chance_good(lead):
    """An answer is right nine times in ten, and half of the sellers are good."""
    return 1 / (1 + 9.0**-lead)


def optimum(sellers, reach=4):
    """The value of the SALE POMDP, by value iteration over the leads from −reach to reach."""
    good = chance_good(np.indices([2 * reach + 1] * sellers) - reach)
    value = stop = np.maximum(90 * good.max(axis=0) - 70, -50 * (1 - (1 - good).prod(axis=0)))
    places = np.arange(2 * reach + 1)
    for _ in range(60):
        asking = [
            praise * value.take(places + 1, seller, mode="clip")
            + (1 - praise) * value.take(places - 1, seller, mode="clip")
            for seller, praise in enumerate(0.1 + 0.8 * good)
        ]
        value = np.maximum(stop, np.max(asking, axis=0) - 1)
    return value[(reach,) * sellers]


def earned_by_the_oracle(sellers):
    """Its expected utility, summed over every run of answers."""
    buyers = [{"strategy": "oracle", "memory": "none"}]
    market = populate({"sellers": {"count": sellers}, "advisors": {"honest": 1}, "buyers": buyers})
    market.open_round()
    oracle, task = market.buyers[0].strategy, market.buyers[0].task

    @cache
    def action(leads):
        good = chance_good(np.array(leads))
        oracle.belief.chances[:] = np.column_stack([1 - good, good])
        return oracle.act(task)

    total, chances = 0.0, {(0,) * sellers: 1.0}
    for _ in range(60):
        later = Counter()
        for leads, chance in chances.items():
            good, chosen = chance_good(np.array(leads)), action(leads)
            if isinstance(chosen, AskSeller):
                asked = np.equal(task.sellers, chosen.seller)
                praise = 0.1 + 0.8 * good[asked].item()
                later[tuple(leads + asked)] += chance * praise
                later[tuple(leads - 1 * asked)] += chance * (1 - praise)
                total -= chance
            elif isinstance(chosen, Buy):
                total += chance * (90 * good[task.sellers.index(chosen.seller)] - 70)
            else:
                total -= chance * 50 * (1 - (1 - good).prod())
        chances = later
    return total


def test_value_iteration_gives_the_known_optimum_for_one_seller():
    assert optimum(1) == pytest.approx(6.7073, abs=1e-4)


@pytest.mark.parametrize("sellers", [1, 2, 5])
def test_the_oracle_earns_the_optimum(sellers):
    assert earned_by_the_oracle(sellers) == pytest.approx(optimum(sellers), abs=0.01)
