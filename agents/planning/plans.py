"""Conditional plans, and the vectors of what they earn in each state.

A plan is an action and, for each answer, an earlier plan to go on with. Every vector that the
solver holds is the value of such a plan, rounded down, which is why its lower bound is sound.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.planning.kernels import NEVER, Rows, helper, kernel
from agents.planning.layout import Layout, Order, trace_sources
from agents.planning.problem import Problem
from market.support.arrays import Floats32, Ints

# Taking this share off a number makes sure that float32 rounds it down.
_ROUNDING = 2.0**-23


class Plans(NamedTuple):
    """A table of plans. It opens with the `basic_plans`, whose successors are themselves."""

    action: NDArray[np.int32]  # [plan]: a place in `problem.actions`
    successor: Rows  # [plan, answer]
    order: Order  # [plan, answer, place]: how agents are renamed for that successor

    @property
    def columns(self) -> tuple[NDArray[Any], ...]:
        """The three arrays, for code that treats them alike whatever their types."""
        return self

    def with_room(self, size: int) -> "Plans":
        """A table of `size` rows that opens with this one."""
        grown = [np.empty((size, *column.shape[1:]), column.dtype) for column in self.columns]
        for new, old in zip(grown, self.columns, strict=True):
            new[: len(old)] = old
        return Plans(*grown)


def basic_plans(problem: Problem, layout: Layout) -> tuple[Plans, Floats32]:
    """The plans that need no other, and their vectors.

    They are each decision and, where it has a finite cost, asking the first question for ever.
    """
    problem = problem.normalised
    rules, values = problem.rules, problem.rewards
    actions = list(range(len(problem.queries), len(problem.actions)))
    if rules.discount < 1 and not layout.once:
        values = np.vstack([values, np.full(problem.states, problem.stalling)])
        actions.append(0)
    vectors = np.zeros((len(actions), len(layout.source)), np.float32)
    vectors[:, : problem.states] = values - np.abs(values) * _ROUNDING
    answers = np.diff(problem.first_answer).max()
    successor = np.arange(len(actions), dtype=np.int32).repeat(answers).reshape(-1, answers)
    order = np.tile(np.arange(problem.agents, dtype=np.uint8), (len(actions), answers, 1))
    return Plans(np.array(actions, np.int32), successor, order), vectors


def needed(plans: Plans, wanted: Ints) -> tuple[Plans, Ints]:
    """The table cut down to the wanted plans and all that they lead to, and their new rows."""
    keep = np.zeros(len(plans.action), bool)
    found = wanted
    while len(found):
        keep[found] = True
        successors = plans.successor[found]
        found = np.unique(successors[~keep[successors]]).astype(np.int64)
    renumbered = np.cumsum(keep, dtype=np.int32) - 1
    kept = Plans(plans.action[keep], renumbered[plans.successor[keep]], plans.order[keep])
    return kept, renumbered[wanted].astype(np.int64)


@helper
def compose(layout: Layout, plans: Plans, plan: int, vectors: Floats32, after: Rows) -> None:
    """Write α = −cost + γ Σₒ P(o | s, query) αₒ to the last of `vectors`. `after` picks each αₒ.

    The sum is taken in float64 and rounded down to float32.
    """
    query, total, source = plans.action[plan], layout.total, layout.source
    first, out = layout.first_answer[query], vectors[-1]
    for s in range(len(total)):
        total[s] = 0
    for answer in range(layout.first_answer[query + 1] - first):
        trace_sources(layout, plans.order[plan, answer])
        chance, vector = layout.likelihoods[first + answer], vectors[after[answer]]
        for s in range(layout.states):
            total[source[s]] += chance[source[s]] * vector[s]
        for s in range(layout.states, len(total)):
            total[source[s]] += vector[s]
    for s in range(layout.states):
        value = layout.discount * total[s] - layout.cost
        out[s] = value - abs(value) * _ROUNDING
    for s in range(layout.states, len(total)):
        out[s] = NEVER if total[s] < 0 or (layout.once and s == layout.states + query) else 0


@kernel
def _compose_all(layout: Layout, plans: Plans, basic: int, vectors: Floats32) -> None:
    """Fill in `vectors`, [plan, width], of which the first `basic` are given."""
    for plan in range(basic, len(vectors)):
        compose(layout, plans, plan, vectors[: plan + 1], plans.successor[plan])


def values_of(layout: Layout, plans: Plans, basic: Floats32) -> Floats32:
    """[plan, width]: the vector of each plan, given those of the basic plans."""
    vectors = np.empty((len(plans.action), basic.shape[1]), np.float32)
    vectors[: len(basic)] = basic
    _compose_all(layout, plans, len(basic), vectors)
    return vectors
