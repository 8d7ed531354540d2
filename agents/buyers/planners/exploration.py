"""Explorers: they add what an action teaches for later tasks to what it earns in this one."""

import numpy as np

from agents.beliefs.filters import Belief, JointFilter
from agents.buyers.planners.planners import WindowPlanner
from agents.buyers.planners.trials import TrialSchedule
from agents.planning.values import BestActions
from market import AskSeller, Briefing, Query, Task

_KNOWN = 0.95
"""Assuming an advisor's type adds nothing once the type is this likely."""


class Explorer:
    """Revises a planner's values. Only `revise` may be called by an onlooker."""

    def begin(self, task: Task) -> None:
        """Take on a task, after the belief and the planner have."""

    def revise(self, values: BestActions, task: Task) -> BestActions:
        """The values with later tasks in mind."""
        return values

    def commit(self) -> None:
        """Note that the buyer acts on the latest `revise`, which was therefore no mere look."""

    def asked(self, query: Query) -> None:
        """Note a question that was really put."""

    def bought(self, seller: int, satisfied: bool) -> None:
        """Note a purchase, before the belief does."""


class MostLikelyType(Explorer):
    """Plans a task as if the most promising advisor were known to be of its likeliest useful type.

    Where nobody can be told from a liar, no answer has any value until a purchase has tested one.
    So if the planner would ask nothing, this asks and buys on the assumption (certainty
    equivalence), as long as P(type) · the gain from asking · the tasks to come exceeds the loss
    from one bad purchase.
    """

    def __init__(self, belief: JointFilter, planner: WindowPlanner, rounds: int) -> None:
        self._belief, self._planner, self._rounds = belief, planner, rounds
        rules = belief.rules.normalised
        self._useful_types = np.flatnonzero(abs(rules.candour) > 1e-9)
        self._stake = np.ptp(rules.purchase_value(rules.satisfaction))

    def begin(self, task: Task) -> None:
        self._queries = 0
        self._assumed: tuple[int, int] | None = None  # an advisor, and its type

    def revise(self, values: BestActions, task: Task) -> BestActions:
        if not self._queries:
            self._assumed = None if values.asks else self._worth_assuming(task)
        return (self._assumed and self._given(*self._assumed, task)) or values

    def _worth_assuming(self, task: Task) -> tuple[int, int] | None:
        belief, to_come = self._belief, self._rounds - task.round
        chances = belief.mixture.marginals[belief.in_view][:, self._useful_types]
        if to_come < 1 or not chances.size or (chance := chances.max()) > _KNOWN:
            return None
        row, kind = np.argwhere(chances > chance - 1e-4)[0]
        assumed = belief.names[belief.in_view[row]], self._useful_types[kind]
        values = self._given(*assumed, task)
        pays = values and values.asks and chance * values.gain * to_come > self._stake
        return assumed if pays else None

    def _given(self, advisor: int, kind: int, task: Task) -> BestActions | None:
        if (row := self._belief.advisors.rows.get(advisor)) is None:
            return None
        return self._planner.values(task, self._belief.mixture.given(row, kind))

    def asked(self, query: Query) -> None:
        self._queries += 1


class TrialPurchases(Explorer):
    """Now and then buys where the planner would decline, since declining teaches nothing.

    A close call is settled by optimism: buying gains P(the seller is good) times what a few wrong
    declines would cost. Beyond that, a `TrialSchedule` forces exploration. A forced trial tests the
    clearest advice, against the seller that was spoken of worst.
    """

    def __init__(
        self, belief: Belief, briefing: Briefing, rounds: int, tasks_of_optimism: int = 4
    ) -> None:
        self._belief, self._schedule = belief, TrialSchedule(briefing, rounds)
        self._tasks_of_optimism = tasks_of_optimism

    def begin(self, task: Task) -> None:
        self._schedule.begin()
        self._asked: dict[int, None] = {}  # the sellers asked about in this task

    def revise(self, values: BestActions, task: Task) -> BestActions:
        schedule = self._schedule
        self._declines = not (values.asks and task.queries_left) and values.decline > values.buy
        if not (self._declines and (to_come := schedule.to_come(task))):
            return values
        if schedule.is_due(task):
            chances = dict(zip(task.sellers, self._belief.satisfaction(), strict=True))
            seller = min(self._asked, key=chances.__getitem__, default=values.seller)
            return values._replace(question=None, seller=seller, buy=values.decline)
        worst, best = schedule.worst_purchase, schedule.best_purchase
        good = (values.buy - worst) / (best - worst)
        tasks = min(to_come, self._tasks_of_optimism)
        bonus = good * schedule.cost_of_miss * tasks * (1 - schedule.rate(task))
        return values._replace(question=None, buy=values.buy + bonus)

    def commit(self) -> None:
        self._schedule.declining = self._declines

    def asked(self, query: Query) -> None:
        if isinstance(query, AskSeller):
            self._asked[query.seller] = None

    def bought(self, seller: int, satisfied: bool) -> None:
        self._schedule.bought(satisfied)
