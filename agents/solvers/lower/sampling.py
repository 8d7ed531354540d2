"""Finding the beliefs worth backing up, by playing the current policy ε-greedily."""

from agents.planning.kernels import best_vector, helper, kernel
from agents.planning.layout import Layout, is_spent, observe, sort_point
from agents.planning.plans import Plans
from agents.solvers.lower.backups import (
    MULTIPLIER,
    POINTS,
    SORTING,
    VECTORS,
    WORK,
    BeliefSet,
    Pool,
    Scratch,
    uniform,
)
from market.support.arrays import Floats32

# An episode has this many queries at most. Plans reach deeper, as each round builds on the last.
HORIZON = 80
# ε is higher where each query can be put only once, as their order then matters more.
_EPSILON, _EPSILON_ONCE = 0.03, 0.15
_LONGEST_OPENING = 5
# Beliefs count as one if their agents' scores agree this closely.
_RESOLUTION = 1e-4


@kernel
def sample(
    layout: Layout,
    plans: Plans,
    pool: Pool,
    beliefs: BeliefSet,
    scratch: Scratch,
    starts: Floats32,
    episodes: int,
    keep_asking: float,
    advisors_first: float,
) -> None:
    """Add the beliefs met in some episodes to the set, until it is full.

    With chance `keep_asking` the buyer asks on where the policy would decide. With chance
    `advisors_first` an episode opens with a run of advisor queries: among liars such a run can pay
    where no single one does, so that exploring one step at a time would never find it.
    """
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
