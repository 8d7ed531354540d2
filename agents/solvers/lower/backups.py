"""Point-based backups: the best plan for a belief, given the plans known so far.

The best query a at belief b maximises −cost + γ Σₒ max over α of α · bₐₒ, where bₐₒ(s) is
P(o | s, a) b(s) (Pineau, Gordon and Thrun, 2003).
"""

from typing import NamedTuple

import numpy as np

from agents.planning.kernels import Rows, best_vectors, helper, kernel
from agents.planning.layout import Layout, Order, is_spent, observe, sort_point
from agents.planning.plans import Plans, compose
from market.support.arrays import Bools, Floats, Floats32, Ints

VECTORS, PLANS, POINTS, WORK, RNG_STATE = range(5)
"""The places in `Pool.counters`: three counts, multiplications done, and the random state."""

# Sorting a point takes about as long as scoring this many vectors.
SORTING = 128
# Random numbers and hashes use the multiplier of Knuth's MMIX generator.
MULTIPLIER = 6364136223846793005


class Pool(NamedTuple):
    """The vectors in use."""

    vectors: Floats32  # [vector, width]
    plan: Ints  # [vector]: its row in the table of plans
    used: Bools  # [vector]: whether it was the best anywhere in this round
    counters: Ints


class BeliefSet(NamedTuple):
    """The sorted beliefs of one round, with near-equal ones merged."""

    points: Floats32  # [point, width]
    depth: Ints  # [point]: the fewest queries that led here
    weight: Floats  # [point]: discounted visits
    vector: Ints  # [point]: the best one when the point was first met
    keys: Ints  # [slot]: a hash table of the points' fingerprints
    slots: Ints  # [slot]: the row of that point


class Scratch(NamedTuple):
    """Room to work in. A row is one answer to one query, or the belief itself."""

    chances: Floats32  # [answer of any query, state]: the likelihoods
    point: Floats32  # [width]
    children: Floats32  # [row, width]
    masses: Floats32  # [row]: the answer's chance
    orders: Order  # [row, place]
    best: Rows  # [row]
    values: Floats32  # [row]
    tried: Ints  # the queries that a backup weighs
    wins: Floats  # [query]: how often it was the best of late


@helper
def uniform(counters: Ints) -> float:
    """The next number in [0, 1) from the random state among the counters."""
    counters[RNG_STATE] = counters[RNG_STATE] * MULTIPLIER + 1442695040888963407
    return ((counters[RNG_STATE] >> 33) & 0x7FFFFFFF) / 2.0**31


@kernel
def back_up(
    layout: Layout,
    plans: Plans,
    pool: Pool,
    beliefs: BeliefSet,
    scratch: Scratch,
    rows: Ints,
    tolerance: float,
    usual: float,
) -> None:
    """At each of these points, add the best one-step plan if it gains `tolerance` over all visits.

    A query whose wins, times the point's visits, are below `usual` is weighed only now and then.
    """
    counters, first_answer = pool.counters, layout.first_answer
    for row in rows:
        point = beliefs.points[row]
        sort_point(layout, point, scratch.orders[0], scratch.children[0])
        tried, incumbent = 0, plans.action[pool.plan[beliefs.vector[row]]]
        for query in range(len(layout.parties)):
            rare = uniform(counters) * usual > scratch.wins[query] * beliefs.weight[row]
            skipped = query != incumbent and (rare or _mirrors_another(layout, query))
            if not (skipped or is_spent(layout, point, query)):
                scratch.tried[tried] = query
                tried += 1

        children = 1
        for query in scratch.tried[:tried]:
            for answer in range(first_answer[query], first_answer[query + 1]):
                chance = scratch.chances[answer]
                scratch.masses[children] = observe(layout, point, query, chance, scratch.point)
                order, child = scratch.orders[children], scratch.children[children]
                sort_point(layout, scratch.point, order, child)
                children += 1
        vectors = pool.vectors[: counters[VECTORS]]
        best_vectors(vectors, scratch.children, children, scratch.best, scratch.values)
        counters[WORK] += children * layout.states * (len(vectors) + SORTING)

        winner, winner_at, most, at = -1, 0, -np.inf, 1
        for query in scratch.tried[:tried]:
            value, answers = 0.0, first_answer[query + 1] - first_answer[query]
            for child in range(at, at + answers):
                value += scratch.masses[child] * scratch.values[child]
            if value > most:
                winner, winner_at, most = query, at, value
            at += answers
        gain = layout.discount * most - layout.cost - scratch.values[0]
        if gain * beliefs.weight[row] > tolerance and gain > 1e-6 * abs(most):
            _adopt(layout, plans, pool, scratch, winner, winner_at)
            scratch.wins[winner] += 1
        else:
            pool.used[scratch.best[0]] = True


@helper
def _mirrors_another(layout: Layout, query: int) -> bool:
    """Whether the advisor asked had the same score as the one before it, at the last sorting.

    Where a query can be put only once, such advisors may differ in the queries that are left.
    """
    asked, scores = layout.parties[query, 0], layout.scores
    return not layout.once and asked > layout.sellers and scores[asked - 1] - scores[asked] < 1e-5


@helper
def _adopt(layout: Layout, plans: Plans, pool: Pool, scratch: Scratch, query: int, at: int) -> None:
    """Add the plan that puts `query` and goes on with the best vectors of the rows from `at`."""
    plan, new = pool.counters[PLANS], pool.counters[VECTORS]
    plans.action[plan] = query
    answers = layout.first_answer[query + 1] - layout.first_answer[query]
    for answer in range(plans.successor.shape[1]):
        # Spare columns repeat the last answer.
        row = at + min(answer, answers - 1)
        plans.successor[plan, answer] = pool.plan[scratch.best[row]]
        for place in range(len(layout.sizes)):
            plans.order[plan, answer, place] = scratch.orders[row, place]
    compose(layout, plans, plan, pool.vectors[: new + 1], scratch.best[at:])
    pool.plan[new], pool.used[new] = plan, True
    pool.counters[PLANS] += 1
    pool.counters[VECTORS] += 1
