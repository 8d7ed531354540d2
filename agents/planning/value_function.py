"""A value function as α-vectors: V(b) = max over α of α · b (Smallwood and Sondik, 1973)."""

from functools import cached_property
from typing import Any

import numpy as np

from agents.planning.kernels import NEGLIGIBLE, NEVER, aligned, best_vector, copy_rows, kernel
from agents.planning.layout import Layout, Order, layout_of, rename, sort_point
from agents.planning.plans import Plans, basic_plans, values_of
from agents.planning.problem import Problem
from market.support.arrays import Bools, Floats, Floats32, Ints


class ValueFunction:
    """Plans, and the best one for a belief. `active` names the plans that a look-up weighs."""

    def __init__(self, problem: Problem, plans: Plans, active: Ints) -> None:
        self.problem, self.plans, self.active = problem, plans, active
        self.layout = layout_of(problem)

    @cached_property
    def vectors(self) -> Floats32:
        """[plan, width]: what each plan earns in each state, in `problem.unit`s, rounded down."""
        _, basic = basic_plans(self.problem, self.layout)
        return values_of(self.layout, self.plans, basic)

    def best_plan(self, point: Floats) -> tuple[int, Order, float]:
        """The best active plan at a point, its order of agents, and its value in `vectors`."""
        vector, order, value = look_up(self.layout, self._active_vectors, point)
        return int(self.active[vector]), order, value

    @cached_property
    def _active_vectors(self) -> Floats32:
        return copy_rows(self.vectors, self.active)

    def best_query(self, belief: Floats, allowed: Bools) -> tuple[int, float]:
        """The best plan that starts by asking: its place in `problem.actions`, and its value.

        `belief` is float64[state], with the agents in any order. `allowed`, bool[action], limits
        the first query; where a query can be put only once, it limits the later ones too.
        Returns (-1, -inf) if there is no such plan.
        """
        query, value = _best_query(belief, allowed, *self._by_query)
        return query, value * self.problem.unit

    @cached_property
    def _by_query(self) -> tuple[Any, ...]:
        """The active vectors by first action, where each query's group starts, and room to work."""
        actions, queries = self.plans.action[self.active], len(self.problem.queries)
        vectors = copy_rows(self.vectors, self.active[actions.argsort(kind="stable")])
        starts = np.searchsorted(np.sort(actions), np.arange(queries + 1))
        return vectors, starts, aligned(2, vectors.shape[1]), *self.layout

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle leaves the cached tables out."""
        return type(self), (self.problem, self.plans, self.active)


def look_up(layout: Layout, vectors: Floats32, point: Floats) -> tuple[int, Order, float]:
    """The best vector for a point, the order of agents that it needs, and its value in float64."""
    vector = _look_up(vectors, np.array([point, point], np.float32), *layout)
    return vector, layout.order.copy(), float(vectors[vector] @ point[layout.source])


@kernel
def _look_up(vectors: Floats32, points: Floats32, *fields: Any) -> int:
    layout = Layout(*fields)
    sort_point(layout, points[0], layout.order, points[1])
    return best_vector(vectors, points[1])[0]


@kernel
def _best_query(
    belief: Floats, allowed: Bools, vectors: Floats32, starts: Ints, points: Floats32, *fields: Any
) -> tuple[int, float]:
    # Numba takes plain arguments from Python faster than a named tuple.
    layout = Layout(*fields)
    for s in range(layout.states):
        points[0, s] = belief[s] if belief[s] > NEGLIGIBLE else 0
    if layout.once:
        for query in range(len(layout.parties)):
            points[0, layout.states + query] = not allowed[query]
    sort_point(layout, points[0], layout.order, points[1])
    best, most = -1, -np.inf
    for query in range(len(layout.parties)):
        renamed = rename(layout, layout.order, query)
        if allowed[renamed]:
            _, value = best_vector(vectors[starts[query] : starts[query + 1]], points[1])
            if value > most and value > NEVER / 2:
                best, most = renamed, value
    return best, most
