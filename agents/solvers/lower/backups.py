"""The two steps of point-based value iteration: finding beliefs, and the best plan for each.

The best query a at belief b maximises −cost + γ Σₒ max over α of α · bₐₒ, where bₐₒ(s) is
P(o | s, a) b(s) (Pineau, Gordon and Thrun, 2003).
"""

from typing import NamedTuple

import numpy as np

from agents.planning.kernels import Rows, best_vector, best_vectors, helper, kernel
from agents.planning.layout import Layout, Order, is_spent, observe, sort_point
from agents.planning.plans import Plans, compose
from market.support.arrays import Bools, Floats, Floats32, Ints

VECTORS, PLANS, POINTS, WORK, RNG_STATE = range(5)
"""The places in `Pool.counters`: three counts, multiplications done, and the random state."""

# Sorting a point takes about as long as scoring this many vectors.
SORTING = 128
# Random numbers and hashes use the multiplier of Knuth's MMIX generator.
MULTIPLIER = 6364136223846793005
# An episode has this many queries at most. Plans reach deeper, as each round builds on the last.
HORIZON = 80
# ε is higher where each query can be put only once, as their order then matters more.
_EPSILON, _EPSILON_ONCE = 0.03, 0.15
_LONGEST_OPENING = 5
# Beliefs count as one if their agents' scores agree this closely.
_RESOLUTION = 1e-4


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


Tables = tuple[Layout, Plans, Pool, BeliefSet, Scratch]


@helper
def uniform(counters: Ints) -> float:
    """The next number in [0, 1) from the random state among the counters."""
    counters[RNG_STATE] = counters[RNG_STATE] * MULTIPLIER + 1442695040888963407
    return ((counters[RNG_STATE] >> 33) & 0x7FFFFFFF) / 2.0**31


@kernel
def back_up(tables: Tables, rows: Ints, tolerance: float, usual: float) -> None:
    """At each of these points, add the best one-step plan if it gains `tolerance` over all visits.

    A query whose wins, times the point's visits, are below `usual` is weighed only now and then.
    """
    layout, plans, pool, beliefs, scratch = tables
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


@kernel
def sample(
    tables: Tables, starts: Floats32, episodes: int, keep_asking: float, advisors_first: float
) -> None:
    """Play the policy ε-greedily, and add the beliefs that it meets to the set until that is full.

    With chance `keep_asking` the buyer asks on where the policy would decide. With chance
    `advisors_first` an episode opens with a run of advisor queries: among liars such a run can pay
    where no single one does, so that exploring one step at a time would never find it.
    """
    layout, plans, pool, beliefs, scratch = tables
    counters, queries = pool.counters, len(layout.parties)
    of_sellers = min(queries, layout.sellers * (len(layout.sizes) - layout.sellers))
    epsilon = _EPSILON_ONCE if layout.once else _EPSILON
    for _ in range(episodes):
        start = starts[int(uniform(counters) * len(starts))]
        for s in range(len(start)):
            scratch.point[s] = start[s]
        opens = of_sellers < queries and uniform(counters) < advisors_first
        opening, weight = uniform(counters) * _LONGEST_OPENING * opens, 1.0
        for depth in range(HORIZON):
            if counters[POINTS] == len(beliefs.points):
                return
            row = _visit(layout, pool, beliefs, scratch)
            point, query = beliefs.points[row], plans.action[pool.plan[beliefs.vector[row]]]
            beliefs.depth[row] = min(beliefs.depth[row], depth)
            beliefs.weight[row] += weight
            weight *= layout.discount
            if query >= queries and uniform(counters) >= keep_asking:
                break
            first = of_sellers if depth < opening else 0
            if not first <= query < queries or uniform(counters) < epsilon:
                query = _explore(layout, scratch, point, first, uniform(counters))
            if query < 0 or not _ask(layout, pool, scratch, point, query):
                break


@helper
def _visit(layout: Layout, pool: Pool, beliefs: BeliefSet, scratch: Scratch) -> int:
    """The row in the belief set of `scratch.point`, which is added if it is new."""
    row = pool.counters[POINTS]
    point = beliefs.points[row]
    sort_point(layout, scratch.point, scratch.orders[0], point)
    pool.counters[WORK] += 2 * SORTING * layout.states
    key = 1
    for agent in range(len(layout.sizes)):
        key = (key + 2 * int(layout.scores[agent] / _RESOLUTION + 0.37)) * MULTIPLIER
    slot = (key >> 32) & (len(beliefs.keys) - 1)
    while beliefs.keys[slot]:
        if beliefs.keys[slot] == key:
            return beliefs.slots[slot]
        slot = (slot + 1) & (len(beliefs.keys) - 1)
    beliefs.keys[slot], beliefs.slots[slot] = key, row
    beliefs.vector[row] = best_vector(pool.vectors[: pool.counters[VECTORS]], point)[0]
    beliefs.depth[row], beliefs.weight[row] = HORIZON, 0
    pool.counters[POINTS] += 1
    pool.counters[WORK] += 2 * layout.states * pool.counters[VECTORS]
    return row


@helper
def _explore(layout: Layout, scratch: Scratch, point: Floats32, first: int, draw: float) -> int:
    """An unspent query from `first` on, drawn by its wins, or -1 if there is none."""
    total, chosen = 0.0, -1
    for query in range(first, len(scratch.wins)):
        total += 0 if is_spent(layout, point, query) else scratch.wins[query]
    draw *= total
    for query in range(first, len(scratch.wins)):
        if draw >= 0 and not is_spent(layout, point, query):
            draw -= scratch.wins[query]
            chosen = query
    return chosen


@helper
def _ask(layout: Layout, pool: Pool, scratch: Scratch, point: Floats32, query: int) -> bool:
    """Draw a state, then an answer, and write the new belief to `scratch.point` if there is one."""
    state, draw = 0, uniform(pool.counters)
    while state + 1 < layout.states and draw >= point[state]:
        draw -= point[state]
        state += 1
    answer, draw = layout.first_answer[query], uniform(pool.counters)
    while answer + 1 < layout.first_answer[query + 1] and draw >= scratch.chances[answer, state]:
        draw -= scratch.chances[answer, state]
        answer += 1
    return observe(layout, point, query, scratch.chances[answer], scratch.point) > 0
