"""Choosing an action: a plan for this task, and the knowledge gradient for the later ones."""

from dataclasses import replace

import numpy as np

from agents.adaptive.belief import CommunityBelief
from agents.adaptive.forecast import Forecast, foresee
from agents.adaptive.gradient import Gradients, gradients
from agents.adaptive.smc.evidence import NOBODY
from agents.adaptive.smc.mixes import INCUMBENTS
from agents.adaptive.smc.model import WINDOW
from agents.buyers.planners import sequential
from agents.planning.values import BestActions
from market import AskAdvisor, AskSeller, Query, Task
from market.support.arrays import Floats, Ints
from market.support.jit import cached_njit

# Knowing a perfect advisor is worth what the buyer falls short by in this many tasks, after which
# it would have come to know one anyway. That takes longer where few strangers are of any use.
_TASKS_AT_STAKE = 2.5
# A plan counts on this many advisors for each seller, and on this many answers from each where
# asking again brings news. A stranger, and the last of these advisors, may each stand for two.
_TESTS, _REPEATS = 4, 3
# Even a free question uses up one of the task's queries, so it is taken to cost this much.
_LEAST_COST = 0.05
# Gradients take time. When none reaches this share of a question's cost, they are left out until
# the task has taken so many questions, which shows that the advisors in use are poor.
_WORTH_A_THOUGHT, _LONG_TASK = 0.4, 4


class CuriousPlanner:
    """The SALE POMDP's choice of whom to ask and when to stop, by sequential search.

    Each advisor's table is the belief's prediction of its next answer, given the seller's level.
    A question is also credited with its knowledge gradient, at a price that follows the
    *shortfall*: how much less the buyer expects of a task than it would if it knew the sellers.
    """

    def __init__(self, belief: CommunityBelief, rounds: int, curiosity: float) -> None:
        self._belief, self._rounds, self._curiosity = belief, rounds, curiosity
        rules = belief.rules.normalised
        self._one_task = replace(rules, query_cost=max(rules.query_cost, _LEAST_COST))
        self._best_purchase = float(rules.purchase_value(rules.satisfaction).max())
        self._planned_at = -1, -1

    def begin(self, task: Task) -> None:
        offers = len(task.sellers)
        self._rules = rules = self._one_task
        self._satisfaction = rules.satisfaction[None].repeat(offers, axis=0)
        self._unacceptable = (~rules.acceptable).astype(float)[None].repeat(offers, axis=0)
        self._studies = self._worth_studying = True
        values = self.for_task(task)
        none_acceptable = float((self._ahead.levels @ self._unacceptable[0]).prod())
        expected = values.stop + max(values.gain, 0)
        shortfall = max(self._best_purchase * (1 - none_acceptable) - expected, 0)
        # If each stranger is either useless or of one reliability, (E|r|)² / E r² is the share that
        # is of use.
        size, weights = abs(self._ahead.reliability[INCUMBENTS]), self._belief.sampler.weights
        useful = (float(size @ weights) ** 2 + 1e-9) / (float(size**2 @ weights) + 1e-9)
        # An advisor serves until the run ends or the evidence expires. The search may take half.
        to_come = min(max(self._rounds - task.round, 0), WINDOW)
        tasks = min(_TASKS_AT_STAKE / useful**2, to_come / 2)
        self._price = self._curiosity * shortfall * tasks
        # Only a purchase shows how to read an advisor, so a buyer that declines for free may never
        # learn it, and then no question pays. The plan therefore counts that lesson as a loss from
        # declining, up to one task's shortfall. The lesson is the gap between E|r| and |E r|.
        if -shortfall < rules.missed:
            reliability = self._ahead.reliability
            lesson = (abs(reliability) @ weights).max() - abs(reliability @ weights).max()
            missed = min(rules.missed, -min(self._price * float(lesson), shortfall))
            self._rules, self._planned_at = replace(rules, missed=missed), (-1, -1)

    def asked(self, query: Query) -> None:
        self._studies = self._worth_studying

    def for_task(self, task: Task) -> BestActions:
        """The values with no thought for later tasks."""
        if self._planned_at != (moment := (self._belief.events, task.queries_left)):
            self._planned, self._planned_at = self._plan(task), moment
        return self._planned

    def _plan(self, task: Task) -> BestActions:
        belief, rules, openings = self._belief, self._rules, self._belief.openings
        evidence = belief.evidence.entries, rules.satisfaction, belief.model
        self._ahead = ahead = foresee(belief.present, openings, *evidence)
        tests, uses = _line_up(ahead, openings.voices, _REPEATS if openings.again == 1 else 1)
        sellers = ahead.levels, self._satisfaction, self._unacceptable
        search = sequential.Shortlist(*sellers, tests, uses, np.zeros(len(task.sellers)))
        tested, gain, best, buy, decline = sequential.plan(search, rules, task.queries_left, 0.0)
        question = None
        if tested >= 0 and not belief.history.in_vain:
            row = ahead.offers.tolist().index(tested)
            question = self._on_seller(row, int(ahead.distances[row].argmax()), task)
        values = BestActions(question, gain, task.sellers[best], buy, decline)
        return values.or_stall(belief.rules.normalised, task)

    def values(self, task: Task) -> BestActions:
        """It studies advisors only with the first half of a task's queries, and while that pays."""
        values, belief, rules = self.for_task(task), self._belief, self._rules
        history, ahead, cost = belief.history, self._ahead, rules.query_cost
        has_queries = 2 * task.queries_left >= rules.max_queries and not history.in_vain
        studies = self._studies or rules.max_queries - task.queries_left >= _LONG_TASK
        if not (self._price and studies and has_queries):
            return values
        # Once two advisors have known no other advisor, it takes it that none does.
        references = not history.recorded and len(history.without_references) < 2
        terms = self._price, references, belief.model
        worth = gradients(ahead, belief.present, belief.prospects, *terms)
        on_advisors = float(worth.on_advisors.max(initial=0))
        self._worth_studying = max(worth.on_sellers.max(), on_advisors) > _WORTH_A_THOUGHT * cost

        planned, sellers = values.question, [task.sellers[each] for each in ahead.offers.tolist()]
        focus = -1
        if isinstance(planned, AskSeller) and planned.seller in sellers:
            focus = sellers.index(planned.seller)
        # A question that does nothing for this task only delays the plan.
        delayed = (max(values.gain, 0.0) if planned else 0.0) - cost
        row, column, gain = _choose(worth.on_sellers, ahead, focus, values.gain, delayed, cost)
        if row >= 0 and (not planned or gain > values.gain):
            values = values._replace(question=self._on_seller(row, column, task), gain=gain)
        if delayed + on_advisors > max(values.gain, 0):
            return self._with_reference(values, worth, delayed, task)
        return values

    def _on_seller(self, row: int, column: int, task: Task) -> AskSeller:
        """The question at this place in the forecast."""
        offer, belief = self._ahead.offers[row], self._belief
        seller, slot = task.sellers[offer], int(self._ahead.slots[row, column])
        among = task.witnesses[offer] if task.witnesses else task.advisors
        advisor = belief.roster.name_of(slot, among, belief.history.on_sellers.get(seller, ()))
        assert advisor is not None
        return AskSeller(advisor, seller)

    def _with_reference(
        self, values: BestActions, worth: Gradients, delayed: float, task: Task
    ) -> BestActions:
        """Take the best open question about an advisor, if it beats the one in hand."""
        roster, history = self._belief.roster, self._belief.history
        names = [
            roster.name_of(s, task.advisors, history.without_references)
            for s in worth.slots.tolist()
        ]
        for (subject, speaker), gradient in np.ndenumerate(worth.on_advisors):
            advisor, other, gain = names[speaker], names[subject], delayed + float(gradient)
            if gain > max(values.gain, 0) and advisor is not None and other not in (None, advisor):
                question = AskAdvisor(advisor, other)
                if not history.is_spent(question):
                    values = values._replace(question=question, gain=gain)
        return values


@cached_njit()
def _line_up(ahead: Forecast, voices: Ints, repeats: int) -> tuple[Floats, Ints]:
    """The `tests` and `uses` of a `Shortlist`: each seller's most informative advisors."""
    best = np.zeros((len(voices), _TESTS, *ahead.tests.shape[2:]))
    uses = np.zeros((len(voices), _TESTS), np.int64)
    for i, offer in enumerate(ahead.offers):
        left, others = ahead.distances[i].copy(), voices[offer].sum()
        for rank in range(_TESTS):
            a = left.argmax()
            if left[a] > 1e-4:
                for level in range(best.shape[2]):
                    for answer in range(best.shape[3]):
                        best[offer, rank, level, answer] = ahead.tests[i, a, level, answer]
                alike = min(others if rank == _TESTS - 1 else voices[offer, ahead.slots[i, a]], 2)
                uses[offer, rank], left[a], others = repeats * alike, 0, others - alike
    return best, uses


@cached_njit()
def _choose(
    worth: Floats, ahead: Forecast, focus: int, gain: float, delayed: float, cost: float
) -> tuple[int, int, float]:
    """The seller (or −1), advisor and gain of the best question, with its `worth` to later tasks.

    One about the plan's `focus` does a share of the planned one's work, by the ratio of their
    distances.
    """
    best = -1, -1, -np.inf
    for row in range(len(worth)):
        farthest = ahead.distances[row].max() + 1e-300
        for a in range(worth.shape[1]):
            value = delayed
            if row == focus and gain > -cost:
                value = gain - min(cost, gain + cost) * (1 - ahead.distances[row, a] / farthest)
            if ahead.slots[row, a] != NOBODY and value + worth[row, a] > best[2] + 1e-6:
                best = row, a, value + worth[row, a]
    return best
