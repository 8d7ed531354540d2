"""Planning on a particle belief's predictions, and crediting questions with their information."""

import numpy as np

from agents.beliefs.sampler import Sampler
from agents.planning import sequential
from agents.planning.exploration import Explorer
from agents.planning.forecast import Forecast, Forecaster
from agents.planning.values import ActionValues
from market import Answer, AskAdvisor, AskSeller, Query, Task
from market.arrays import Floats, Ints
from market.jit import cached_njit

_TESTS = 4  # advisors that a plan counts on for each seller; the last stands for three
_REPEATS = 4  # answers that it counts on from each, where a repeat brings news


class PredictivePlanner:
    """The SALE POMDP's choice of whom to ask and when to stop, by sequential search.

    Each advisor's table is the belief's prediction of its next answer, given the seller's level.
    """

    def __init__(self, belief: Sampler, forecaster: Forecaster) -> None:
        self._belief, self._forecaster, self._rules = belief, forecaster, belief.rules.normalised
        self.forecast: Forecast
        """The one behind the latest `values`."""

    def begin(self, task: Task) -> None:
        rules, offers = self._rules, len(task.sellers)
        self._satisfaction = np.tile(rules.satisfaction, (offers, 1))
        self._unacceptable = np.tile(1.0 - rules.acceptable, (offers, 1))

    def values(self, task: Task) -> ActionValues:
        belief, rules, offers = self._belief, self._rules, len(task.sellers)
        self.forecast = forecast = self._forecaster.forecast(task)
        repeats = _REPEATS if rules.repeats_inform and not self._forecaster.report_size else 1
        tests, uses = _line_up(forecast.tests, forecast.distances, forecast.offers, offers, repeats)
        search = sequential.Search(
            belief.levels,
            self._satisfaction,
            self._unacceptable,
            tests,
            uses,
            np.zeros(offers),
        )
        tested, gain, best, buy, decline = sequential.plan(search, rules, task.queries_left, 0.0)
        question = None
        if tested >= 0 and not belief.history.in_vain:
            row = forecast.offers.searchsorted(tested)
            question = AskSeller(
                forecast.advisors[forecast.distances[row].argmax()], task.sellers[tested]
            )
        return ActionValues(question, gain, task.sellers[best], buy, decline).or_stall(rules, task)

    def asked(self, query: Query) -> None:
        pass


class AdvisorInformation(Explorer):
    """Adds to each question, and to a purchase, the value of what it tells about advisors."""

    def __init__(self, belief: Sampler, planner: PredictivePlanner, forecaster: Forecaster) -> None:
        self._forecaster, self._open = forecaster, False  # whether a task has had no purchase yet
        self._belief, self._planner, self._rules = belief, planner, belief.rules.normalised

    def begin(self, task: Task) -> None:
        if self._open:
            self._forecaster.note_task(None)
        self._open = True

    def heard(self, query: Query, answer: Answer | None) -> None:
        self._forecaster.note_answer(query, answer)

    def bought(self, seller: int, satisfied: bool) -> None:
        self._forecaster.note_task(satisfied)
        self._open = False

    def revise(self, values: ActionValues, task: Task) -> ActionValues:
        forecast, planned = self._planner.forecast, values.question
        sellers, advisors = [task.sellers[o] for o in forecast.offers.tolist()], forecast.advisors
        if values.decline > values.buy:
            buying = self._rules.purchase_value(self._belief.satisfaction()[forecast.offers])
            buying += self._forecaster.on_purchases(forecast)
            if buying.max() > values.decline:
                values = values._replace(seller=sellers[buying.argmax()], buy=float(buying.max()))
        if self._belief.history.in_vain:
            return values
        focus = (
            sellers.index(planned.seller)
            if isinstance(planned, AskSeller) and planned.seller in sellers
            else -1
        )
        terms = focus, float(values.gain), self._rules.query_cost
        row, column, gain = _choose(
            forecast.on_sellers, forecast.on_advisors, forecast.distances, *terms
        )
        if row < 0 or (planned and gain < values.gain):
            return values
        if row < len(sellers):
            return values._replace(question=AskSeller(advisors[column], sellers[row]), gain=gain)
        question = AskAdvisor(advisors[column], advisors[row - len(sellers)])
        return values._replace(question=question, gain=gain)


@cached_njit()
def _choose(
    on_sellers: Floats, on_advisors: Floats, distances: Floats, focus: int, gain: float, cost: float
) -> tuple[int, int, float]:
    """The subject, advisor and gain of the best question, with its information.

    A question that does nothing for the task only delays the plan. One about the plan's `focus`
    does a share of the planned one's work, by the ratio of their distances.
    """
    best, later = (-1, -1, -np.inf), max(gain, 0.0) if focus >= 0 else 0.0
    for row in range(len(on_sellers) + len(on_advisors)):
        for a in range(on_sellers.shape[1]):
            value = later - cost
            if row == focus and gain > -cost:
                shortfall = 1 - distances[row, a] / max(distances[row].max(), 1e-300)
                value = gain - min(cost, gain + cost) * shortfall
            value += (
                on_sellers[row, a]
                if row < len(on_sellers)
                else on_advisors[row - len(on_sellers), a]
            )
            if value > best[2] + 1e-6:
                best = (row, a, value)
    return best


@cached_njit()
def _line_up(
    tests: Floats, distances: Floats, offers: Ints, sellers: int, repeats: int
) -> tuple[Floats, Ints]:
    """The `tests` and `uses` of a `sequential.Search`: each seller's most informative advisors."""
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
