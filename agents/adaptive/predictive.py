"""Planning one task on the predictions of a sampled belief."""

import numpy as np

from agents.adaptive.forecast import Forecast, Forecaster
from agents.adaptive.smc.sampler import Sampler
from agents.buyers.planners import sequential
from agents.planning.values import BestActions
from market import AskSeller, Query, Task
from market.support.arrays import Floats, Ints
from market.support.jit import cached_njit

# A plan counts on this many advisors for each seller, and the last of them stands for three.
_TESTS = 4
# Where asking again brings news, it counts on this many answers from each.
_REPEATS = 4


class PredictivePlanner:
    """The SALE POMDP's choice of whom to ask and when to stop, by sequential search.

    Each advisor's table is the belief's prediction of its next answer, given the seller's level.
    """

    forecast: Forecast
    """The one behind the latest `values`."""

    def __init__(self, belief: Sampler, forecaster: Forecaster) -> None:
        self._belief, self._forecaster, self._rules = belief, forecaster, belief.rules.normalised

    def begin(self, task: Task) -> None:
        offers = len(task.sellers)
        self._satisfaction = self._rules.satisfaction[None].repeat(offers, axis=0)
        self._unacceptable = (~self._rules.acceptable).astype(float)[None].repeat(offers, axis=0)

    def values(self, task: Task) -> BestActions:
        belief, rules, offers = self._belief, self._rules, len(task.sellers)
        self.forecast = forecast = self._forecaster.forecast(task)
        repeats = _REPEATS if rules.repeats_inform and not belief.replies.report_size else 1
        in_view = forecast.tests, forecast.distances, forecast.offers
        tests, uses = _line_up(*in_view, offers, repeats)
        search = sequential.Shortlist(
            belief.levels, self._satisfaction, self._unacceptable, tests, uses, np.zeros(offers)
        )
        tested, gain, best, buy, decline = sequential.plan(search, rules, task.queries_left, 0.0)
        question = None
        if tested >= 0 and not belief.history.in_vain:
            distances = forecast.distances[forecast.offers.searchsorted(tested)]
            question = AskSeller(forecast.advisors[distances.argmax()], task.sellers[tested])
        return BestActions(question, gain, task.sellers[best], buy, decline).or_stall(rules, task)

    def asked(self, query: Query) -> None:
        pass


@cached_njit()
def _line_up(
    tests: Floats, distances: Floats, offers: Ints, sellers: int, repeats: int
) -> tuple[Floats, Ints]:
    """The `tests` and `uses` of a `Shortlist`: each seller's most informative advisors."""
    best = np.zeros((sellers, _TESTS, *tests.shape[2:]))
    uses = np.zeros((sellers, _TESTS), np.int64)
    for i, offer in enumerate(offers):
        left = distances[i].copy()
        for rank in range(min(_TESTS, len(left))):
            a = left.argmax()
            if left[a] > 1e-4:
                for level in range(tests.shape[2]):
                    for answer in range(tests.shape[3]):
                        best[offer, rank, level, answer] = tests[i, a, level, answer]
                uses[offer, rank], left[a] = repeats * (3 if rank == _TESTS - 1 else 1), 0
    return best, uses
