"""A problem and its beliefs as kernels see them, with the agents sorted.

All sellers share their tables, and so do all advisors. Renaming them therefore turns any plan into
another real plan, whatever the priors are, and one vector serves all J!·I! mirror images of a
belief. Nothing else is assumed to be symmetric.

Kernels hold a belief as a *point*: the states' chances, then, where a query can be put only once, a
1 for each query that is spent, then zeros to fill whole cache lines. A vector has `NEVER` at each
query that its plan relies on, so the dot product itself rules out plans that need a spent query.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.planning.kernels import CACHE_LINE, NEGLIGIBLE, aligned, dot, helper
from agents.planning.problem import Problem
from market.support.arrays import Bools, Floats, Floats32, Indices, Ints

Order = NDArray[np.uint8]
"""[place]: the agent that stands there after sorting."""

_TIE_BREAK = 0.01


class Layout(NamedTuple):
    """A problem's tables, and room to work in. Money counts in multiples of `Problem.unit`."""

    sellers: int
    states: int
    once: bool  # whether a query can be put only once
    cost: float
    discount: float
    likelihoods: Floats  # [answer of any query, state]
    first_answer: Ints  # [query + 1]
    sizes: Ints  # [agent]: its number of levels or types
    strides: Ints  # [agent]: its step in a state's number
    parties: Ints  # [query, 2]: who is asked, and about whom
    query_of: Ints  # [asked, subject]: the inverse of `parties`
    sort_keys: Floats32  # [agent, width]: a point times this is the agent's score
    scores: Floats32  # [place]: the agents' scores at the last sorting
    order: Order  # [place]: for a sorting whose order nobody else keeps
    source: Indices  # [width]: see `trace_sources`
    total: Floats  # [width]: for adding up a vector


def layout_of(problem: Problem) -> Layout:
    """Lay a problem out for the kernels."""
    rules = problem.normalised.rules
    once = not rules.repeats_inform
    parties = np.array([problem.parties(query) for query in problem.queries])
    query_of = np.zeros((problem.agents, problem.agents), np.int64)
    query_of[parties[:, 0], parties[:, 1]] = np.arange(len(parties))
    size = problem.states + once * len(parties)
    # Compiled loops take two cache lines at a time, and are slow on what is left over.
    width = CACHE_LINE if size <= CACHE_LINE else size + -size % (2 * CACHE_LINE)

    sort_keys = aligned(problem.agents, width)
    sort_keys[:, : problem.states] = _sort_keys(problem)
    # Agents with fewer spent queries go first.
    if once:
        spent, (asked, subject) = problem.states + np.arange(len(parties)), parties.T
        sort_keys[asked, spent] -= _TIE_BREAK / np.where(subject < problem.sellers, 3, 7)
        sort_keys[subject, spent] -= _TIE_BREAK / 17

    return Layout(
        sellers=problem.sellers,
        states=problem.states,
        once=once,
        cost=float(rules.query_cost),
        discount=float(rules.discount),
        likelihoods=problem.likelihoods,
        first_answer=problem.first_answer,
        sizes=np.array(problem.shape),
        strides=problem.states // np.cumprod(problem.shape),
        parties=parties,
        query_of=query_of,
        sort_keys=sort_keys,
        scores=aligned(problem.agents),
        order=np.zeros(problem.agents, np.uint8),
        source=np.arange(width, dtype=np.uint32),
        total=np.zeros(width),
    )


def _sort_keys(problem: Problem) -> Floats:
    """[agent, state]: good sellers and candid advisors score high.

    A small term for the company that an agent keeps tells apart those with equal marginals.
    """
    rules, sellers = problem.rules, problem.sellers
    quality = rules.satisfaction[problem.truths[:sellers]]
    # Types that are equally candid must still score differently.
    earlier_equals = np.tril(np.isclose(rules.candour, rules.candour[:, None]), -1).sum(axis=1)
    by_type = rules.candour / (np.abs(rules.candour).max() or 1) - 0.1 * earlier_equals
    candour = by_type[problem.truths[sellers:]]
    honest = problem.truths[sellers:] == 0
    company = np.sin(1 + 2.3 * quality.sum(axis=0) + 0.9 * honest.sum(axis=0))
    return np.vstack([quality, candour]) * (1 + _TIE_BREAK * company)


def as_points(layout: Layout, beliefs: Floats, spent: Bools | None = None) -> Floats:
    """[..., width]: beliefs as points, given which queries are spent."""
    points = np.zeros((*beliefs.shape[:-1], len(layout.source)))
    points[..., : layout.states] = beliefs
    if layout.once and spent is not None:
        points[..., layout.states : layout.states + len(layout.parties)] = spent
    return points


@helper
def is_spent(layout: Layout, point: Floats32, query: int) -> bool:
    """Whether the query can be put only once, and has been."""
    return layout.once and point[layout.states + query] > 0


@helper
def observe(layout: Layout, point: Floats32, query: int, chance: Floats32, out: Floats32) -> float:
    """Write the point after an answer to `out` (the paper's equation 1), and return its chance."""
    mass = dot(point, chance)
    for s in range(layout.states):
        joint = point[s] * chance[s]
        out[s] = joint / mass if joint > NEGLIGIBLE * mass else 0
    for s in range(layout.states, len(point)):
        out[s] = 1 if layout.once and s == layout.states + query else point[s]
    return mass


@helper
def rename(layout: Layout, order: Order, query: int) -> int:
    """The query that a query among the sorted agents stands for."""
    return layout.query_of[order[layout.parties[query, 0]], order[layout.parties[query, 1]]]


@helper
def trace_sources(layout: Layout, order: Order) -> None:
    """Fill in `layout.source`, so that `point[layout.source]` is the point with agents sorted."""
    source, done = layout.source, 1
    for place in range(len(order) - 1, -1, -1):
        for kind in range(1, layout.sizes[place]):
            step, ahead = kind * layout.strides[order[place]], source[kind * done :]
            for s in range(done):
                ahead[s] = source[s] + step
        done *= layout.sizes[place]
    if layout.once:
        for query in range(len(layout.parties)):
            source[done + query] = done + rename(layout, order, query)


@helper
def sort_point(layout: Layout, point: Floats32, order: Order, out: Floats32) -> None:
    """Write the point with its agents sorted to `out`, and their order to `order`.

    The sellers come first and then the advisors, each from the highest score down.
    """
    scores = layout.scores
    for agent in range(len(order)):
        first = 0 if agent < layout.sellers else layout.sellers
        place, score = agent, dot(layout.sort_keys[agent], point)
        while place > first and scores[place - 1] < score - 1e-6 * abs(score):
            scores[place], order[place] = scores[place - 1], order[place - 1]
            place -= 1
        scores[place], order[place] = score, agent
    trace_sources(layout, order)
    for s in range(len(point)):
        out[s] = point[layout.source[s]]
