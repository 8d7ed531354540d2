"""An explorer that credits each action with the value of what it tells about advisors."""

from agents.adaptive.forecast import Forecaster
from agents.adaptive.predictive import PredictivePlanner
from agents.adaptive.prices import AdvisorPrices
from agents.adaptive.smc.sampler import Sampler
from agents.buyers.planners.exploration import Explorer
from agents.planning.values import BestActions
from market import AskAdvisor, AskSeller, Task
from market.support.arrays import Floats
from market.support.jit import cached_njit

_SPENT_BELOW = -1e299  # the worth that a forecast gives to a spent question


class AdvisorInformation(Explorer):
    """Revises the question of a `PredictivePlanner`, and buys where it would narrowly decline."""

    def __init__(
        self,
        belief: Sampler,
        planner: PredictivePlanner,
        forecaster: Forecaster,
        prices: AdvisorPrices,
    ) -> None:
        self._belief, self._planner, self._forecaster = belief, planner, forecaster
        self._prices, self._rules = prices, belief.rules.normalised
        self._open = False  # whether a task has had no purchase yet

    def begin(self, task: Task) -> None:
        if self._open:
            self._prices.note_task(None)
        self._open = True

    def bought(self, seller: int, satisfied: bool) -> None:
        self._prices.note_task(satisfied)
        self._open = False

    def revise(self, values: BestActions, task: Task) -> BestActions:
        sellers = [task.sellers[offer] for offer in self._planner.forecast.offers.tolist()]
        if values.decline > values.buy:
            values = self._with_purchases(values, sellers)
        return values if self._belief.history.in_vain else self._with_questions(values, sellers)

    def _with_purchases(self, values: BestActions, sellers: list[int]) -> BestActions:
        forecast = self._planner.forecast
        buying = self._rules.purchase_value(self._belief.satisfaction()[forecast.offers])
        buying += self._forecaster.on_purchases(forecast)
        if buying.max() <= values.decline:
            return values
        return values._replace(seller=sellers[buying.argmax()], buy=float(buying.max()))

    def _with_questions(self, values: BestActions, sellers: list[int]) -> BestActions:
        forecast, planned, focus = self._planner.forecast, values.question, -1
        if isinstance(planned, AskSeller) and planned.seller in sellers:
            focus = sellers.index(planned.seller)
        advisors, terms = forecast.advisors, (focus, float(values.gain), self._rules.query_cost)
        worth = forecast.on_sellers, forecast.on_advisors
        row, column, gain = _choose(*worth, forecast.distances, *terms)
        if row < 0 or (planned and gain < values.gain - 1e-9):
            return values
        if row < len(sellers):
            return values._replace(question=AskSeller(advisors[column], sellers[row]), gain=gain)
        question = AskAdvisor(advisors[column], advisors[row - len(sellers)])
        return values._replace(question=question, gain=gain)


@cached_njit()
def _choose(
    on_sellers: Floats, on_advisors: Floats, distances: Floats, focus: int, gain: float, cost: float
) -> tuple[int, int, float]:
    """The subject (or −1), advisor and gain of the best question, with its information.

    A question that does nothing for the task only delays the plan. One about the plan's `focus`
    does a share of the planned one's work, by the ratio of their distances.
    """
    best, later = (-1, -1, _SPENT_BELOW), max(gain, 0.0) if focus >= 0 else 0.0
    for row in range(len(on_sellers) + len(on_advisors)):
        worth = on_sellers[row] if row < len(on_sellers) else on_advisors[row - len(on_sellers)]
        farthest = 1e-300
        for a in range(len(worth) if row == focus else 0):
            farthest = max(farthest, distances[row, a])
        for a in range(len(worth)):
            value = later - cost
            if row == focus and gain > -cost:
                value = gain - min(cost, gain + cost) * (1 - distances[row, a] / farthest)
            if value + worth[a] > best[2] + 1e-6:
                best = row, a, value + worth[a]
    return best
