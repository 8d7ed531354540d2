"""Following a policy through one task, by hand or by simulation."""

from abc import ABC, abstractmethod
from collections import Counter
from copy import copy
from dataclasses import dataclass
from math import ceil, log
from typing import NamedTuple, Self

import numpy as np

from agents.planning.layout import as_points, rename
from agents.planning.problem import Problem, Question
from agents.planning.value_function import ValueFunction
from market.actions import Action, AskAdvisor, AskSeller, Buy, Decline, Survey
from market.rules import Rules
from market.support.arrays import Floats
from market.support.errors import InputError, unknown
from market.support.intervals import half_width


class BaseEpisode(ABC):
    """One task under a policy: read `action`, put the question, and `hear` the answer."""

    def __init__(self, planned_for: Problem) -> None:
        self._planned_for = planned_for
        self._spent: frozenset[Question] = frozenset()

    @property
    @abstractmethod
    def action(self) -> Action:
        """What to do now."""

    @property
    def decided(self) -> bool:
        """Whether `action` ends the task."""
        return isinstance(self.action, Buy | Decline)

    def hear(self, answer: str | int, query: Action | None = None) -> None:
        """Take in an answer, by name or number, to `action` or else to a query of your own choice.

        Where advisors repeat themselves, a second answer to the same query changes nothing.
        """
        if query is None and self.decided:
            raise InputError(f"the policy has decided: {in_words(self.action)}")
        query = query or self.action
        if not (isinstance(query, Question) and self._allows(query)):
            raise InputError(f"{query} is not a query of this problem")
        number = _answer_number(answer, self._planned_for.answers(query))
        if query not in self._spent:
            self._observe(query, number)

    @abstractmethod
    def _allows(self, query: Question) -> bool:
        """Whether the problem has this query."""

    def _observe(self, query: Question, answer: int) -> None:
        """Note that the query was put. A subclass adds Bayes' rule, and plans anew."""
        if not self._planned_for.rules.repeats_inform:
            self._spent |= {query}


class Episode(BaseEpisode):
    """One task under an exact policy.

    It holds a plan, and changes it only for one that is worth more at the new belief. So it earns
    at least its first `value` on average.
    """

    def __init__(self, policy: ValueFunction, belief: Floats | None = None) -> None:
        super().__init__(policy.problem)
        self.policy, self.problem = policy, policy.problem
        self.belief = self.problem.prior if belief is None else self._checked(belief)
        """[state]: the joint belief."""
        self._plan, self._order, self._value = policy.best_plan(self._point())

    @property
    def value(self) -> float:
        """What the policy earns from here, at least."""
        return self._value * self.problem.unit

    @property
    def action(self) -> Action:
        return self.problem.actions[self._index]

    @property
    def expected_reward(self) -> float:
        """What the decision earns under the belief, once the policy has decided."""
        return float(self.problem.rewards[self._index - len(self.problem.queries)] @ self.belief)

    @property
    def answers(self) -> dict[str, float]:
        """The answers that `action` can bring, with their chances. A decision has none."""
        if self.decided:
            return {}
        names = self.problem.answers(self.problem.queries[self._index])
        chances = self.problem.likelihood(self._index) @ self.belief
        return dict(zip(names, chances.tolist(), strict=True))

    @property
    def sellers(self) -> Floats:
        """[seller, level]: the marginal beliefs."""
        return self.problem.marginals(self.belief)[0]

    @property
    def advisors(self) -> Floats:
        """[advisor, type]: the marginal beliefs."""
        return self.problem.marginals(self.belief)[1]

    @property
    def situation(self) -> bytes:
        """Equal for episodes with the same belief and the same queries left."""
        return np.round(self._point() + 1e-13, 11).tobytes()

    def after(self, answer: str | int) -> Self:
        """A copy that has heard this answer."""
        twin = copy(self)
        twin.hear(answer)
        return twin

    def _allows(self, query: Question) -> bool:
        return query in self.problem.queries

    def _observe(self, query: Question, answer: int) -> None:
        joint = self.belief * self.problem.likelihood(self.problem.queries.index(query))[answer]
        if not joint.any():
            name = self.problem.answers(query)[answer]
            raise InputError(f"the answer {name!r} is impossible at this belief")
        self.belief = joint / joint.sum()
        super()._observe(query, answer)
        options = [self._continuation(answer)] if query == self.action else []
        options.append(self.policy.best_plan(self._point()))
        self._plan, self._order, self._value = max(options, key=lambda option: option[2])

    @property
    def _index(self) -> int:
        """The plan's action, with the agents' real names, as a place in `problem.actions`."""
        layout, action = self.policy.layout, int(self.policy.plans.action[self._plan])
        decision = action - len(layout.parties)
        if decision < 0:
            return int(rename.py_func(layout, self._order, action))
        if decision < layout.sellers:
            return len(layout.parties) + int(self._order[decision])
        return action

    def _continuation(self, answer: int) -> tuple[int, np.ndarray, float]:
        """The plan that the present one meant to go on with, its order, and its value now."""
        problem, plans = self.problem, self.policy.plans
        if problem.survey:
            # The plan lists the sellers' answers in its own order of sellers.
            scales = (problem.seller_table.shape[-1],) * problem.sellers
            each = np.array(np.unravel_index(answer, scales))[self._order[: problem.sellers]]
            answer = int(np.ravel_multi_index(tuple(each), scales))
        plan = int(plans.successor[self._plan, answer])
        order = self._order[plans.order[self._plan, answer]]
        belief = self.belief.reshape(problem.shape).transpose(order).ravel()
        return plan, order, float(self.policy.vectors[plan, : problem.states] @ belief)

    def _point(self) -> Floats:
        spent = np.array([q in self._spent for q in self.problem.queries]) if self._spent else None
        return as_points(self.policy.layout, self.belief, spent)

    def _checked(self, given: Floats) -> Floats:
        belief, states = np.array(given, float).ravel(), self.problem.states
        if len(belief) != states or (belief < 0).any() or not np.isclose(belief.sum(), 1):
            raise InputError(f"belief: expected {states} chances that sum to 1")
        return belief / belief.sum()


def _answer_number(answer: str | int, names: tuple[str, ...]) -> int:
    """An answer, given by name or number, as a number."""
    if isinstance(answer, str):
        for number, name in enumerate(names):
            if answer.strip().casefold() == name.casefold():
                return number
    elif answer in range(len(names)):
        return int(answer)
    raise InputError(unknown("answer", str(answer), names))


def in_words(action: Action) -> str:
    """An action as a phrase. Agents keep their names, which count from 0."""
    match action:
        case AskSeller(advisor, seller):
            return f"ask advisor {advisor} about seller {seller}"
        case AskAdvisor(advisor, other):
            return f"ask advisor {advisor} about advisor {other}"
        case Survey(advisor):
            return f"ask advisor {advisor} about every seller"
        case Buy(seller):
            return f"buy from seller {seller}"
    return "decline"


class Return(NamedTuple):
    """What one simulated task came to."""

    value: float
    queries: int
    decided: bool


@dataclass(frozen=True)
class Evaluation:
    """The mean discounted reward of simulated tasks, with its 95% interval.

    `queries` is the mean number in a task, and `undecided` the share of tasks that were cut off.
    """

    mean: float
    low: float
    high: float
    queries: float
    undecided: float

    @classmethod
    def of(cls, returns: Counter[Return]) -> Self:
        """The summary of two or more tasks."""
        table, counts, runs = np.array(list(returns)), list(returns.values()), returns.total()
        mean, queries, decided = (counts @ table / runs).tolist()
        half = float(half_width(np.sqrt((table[:, 0] - mean) ** 2 @ counts / (runs - 1)), runs))
        return cls(mean, mean - half, mean + half, queries, 1 - decided)


def horizon(rules: Rules) -> int:
    """The queries after which a simulated task is cut off."""
    return min(1000, ceil(log(1e-4, rules.discount))) if rules.discount < 1 else 1000


def simulate(start: Episode, runs: int, steps: int, seed: int) -> Counter[Return]:
    """Play tasks from `start`. Those in the same situation move together, which saves look-ups."""
    rules, random = start.problem.rules, np.random.default_rng(seed)
    returns: Counter[Return] = Counter()
    groups, paid = [(start, runs)], 0.0
    for step in range(steps):
        weight = rules.discount**step
        following: dict[tuple[bytes, int, bytes], tuple[Episode, int]] = {}
        for episode, count in groups:
            if episode.decided:
                returns[Return(weight * episode.expected_reward - paid, step, True)] += count
                continue
            chances = np.array(list(episode.answers.values()))
            heard = random.multinomial(count, chances / chances.sum())
            for answer in np.flatnonzero(heard).tolist():
                after = episode.after(answer)
                key = after.situation, after._plan, after._order.tobytes()
                following[key] = after, following.get(key, (after, 0))[1] + int(heard[answer])
        groups, paid = list(following.values()), paid + weight * rules.query_cost
    returns[Return(-paid, steps, False)] += sum(count for _, count in groups)
    return returns
