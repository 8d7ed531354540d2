"""An upper bound for a problem of any size: the least of a few relaxations' values.

Each relaxation tells the buyer more, or offers it more, than the problem does, so that no policy
can earn more than its value.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate, chain, combinations

import numpy as np

from agents.planning.problem import LargeProblem, Problem
from agents.solvers.upper.pair_tables import Queries, TypePair, fitting_tables, queries_of
from agents.solvers.upper.paired import PairedBound, paired_value
from agents.solvers.upper.revealed import OracleBound
from market.rules import Rules
from market.support.arrays import Floats

# Up to `ALL_SELLERS`, a table holds every seller. With more, it follows the best `_SLOTS`.
ALL_SELLERS, _SLOTS = 4, 5
# A set of advisors shares the table for all kinds if it is this rare, or if there are more kinds.
_RARE, _KINDS = 0.01, 6
_MOST_ORACLE_STATES = 4096
_SWEEPS = 1000
_ROUNDING_MARGIN = 1e-6


def large_bounds(problem: LargeProblem, seconds: float = 10.0) -> Iterator[float]:
    """Ever tighter limits on what any policy can earn, one every few milliseconds.

    They end once every table has settled. `seconds` decide the size of the tables.
    """
    one = problem.part(1, 1).normalised
    # With unlimited sellers declining is a sure miss. This makes up for when it is not.
    no_miss = max(-one.rules.missed, 0) * problem.poor**problem.sellers
    unlimited = problem.sellers > ALL_SELLERS
    values = chain(
        [_best_on_offer(one.rules, problem.sellers)],
        () if unlimited else _oracle(one.rules, problem.sellers),
        (value + no_miss for value in _oracle_of_unlimited_sellers(one)),
        (value + unlimited * no_miss for value in _paired(one, problem, seconds)),
    )
    return (float(problem.unit * (value + _ROUNDING_MARGIN)) for value in accumulate(values, min))


def _oracle(rules: Rules, sellers: int) -> Iterator[float]:
    """With few sellers: the value of having a known advisor of every type."""
    types = len(rules.types)
    if len(rules.levels) ** sellers * types**types <= _MOST_ORACLE_STATES:
        known = Problem(rules, sellers, types, False, advisor_priors=np.eye(types))
        revealed = OracleBound(known)
        unpaired = PairedBound(known, revealed).pairs
        for _ in revealed.sweeps():
            yield paired_value(unpaired, known.prior)


def _oracle_of_unlimited_sellers(one: Problem) -> Iterator[float]:
    """The same with unlimited sellers, where M is the value of turning to a new one.

    V(b) = max(buy at b, M, maxₜ −cost + γ E V(b after an answer by type t)), and M is the
    best of buying from a new seller, asking about one, declining and asking for ever.
    Returning to an earlier seller gains nothing: value the sellers met so far at
    Φ = M + Σⱼ (V(bⱼ) − M), and no purchase, decline or query earns more than Φ.
    """
    rules, revealed = one.rules, OracleBound(one)
    moves, worth = revealed.moves(revealed.grid), rules.purchase_value(rules.satisfaction)
    prior = rules.seller_prior / rules.seller_prior.sum()
    first = revealed.moves(prior[None])[:, 0]  # [type, grid point]
    floor = max(float(worth @ prior), rules.missed, one.stalling)
    values = np.full(len(revealed.grid), max(worth.max(), floor))
    for _ in range(_SWEEPS):
        new = max(floor, rules.discount * (first @ values).max() - rules.query_cost)
        asking = rules.discount * (moves @ values).max(axis=0) - rules.query_cost
        values, before = np.maximum(np.maximum(revealed.grid @ worth, new), asking), values
        yield new
        if (before - values).max() < 1e-4:
            return


def _paired(one: Problem, problem: LargeProblem, seconds: float) -> Iterator[float]:
    """The value of being told two profiles of types, of which either is as likely."""
    unlimited = problem.sellers > ALL_SELLERS
    slots = _SLOTS if unlimited else problem.sellers
    chances = _chances_of_queries(one, problem.advisors)
    tables, weights = fitting_tables(one, chances, slots, seconds, unlimited)
    starts = np.full(len(chances), np.inf)  # [table]: its value before any answer
    for number, each in enumerate(tables):
        values = np.empty((each.rows, weights), np.float32)
        for _ in each.sweeps(values):
            starts[number] = values[each.first_row, weights // 2]
            yield starts @ list(chances.values())


def _chances_of_queries(one: Problem, advisors: int) -> dict[Queries, float]:
    """What the advisors can be asked, given which pairs of types are among them.

    The chance that exactly a set S of pairs occurs is P(S)^advisors, less that of each
    smaller set.
    """
    pairs = _type_pairs(one.rules.advisor_prior, one.rules.candour)
    exactly: dict[frozenset[TypePair], float] = {}
    for size in range(1, len(pairs) if len(pairs) <= _KINDS else 0):
        for some in map(frozenset, combinations(pairs, size)):
            within = sum(pairs[pair] for pair in some) ** advisors
            exactly[some] = within - sum(p for other, p in exactly.items() if other < some)
    common = {some: chance for some, chance in exactly.items() if chance > _RARE}
    common[frozenset(pairs)] = 1 - sum(common.values())
    chances: dict[Queries, float] = defaultdict(float)
    for some, chance in common.items():
        chances[queries_of(one, [*some, *some])] += chance
    return {queries: chance for queries, chance in chances.items() if chance > 0}


def _best_on_offer(rules: Rules, sellers: int) -> float:
    """The value of seeing every seller's level, where declining always brings its best reward."""
    worth = np.maximum(rules.purchase_value(rules.satisfaction), max(rules.missed, 0))
    order = np.argsort(worth)
    at_most = np.cumsum([0, *rules.seller_prior[order]])
    return float(np.diff((at_most / at_most[-1]) ** sellers) @ worth[order])


def _type_pairs(prior: Floats, candour: Floats) -> dict[TypePair, float]:
    """The chance of each pair of an advisor's true type and its type in the other profile.

    The types lie along [0, 1] by candour, each as wide as its prior, and x is paired with 1 − x.
    A pair is therefore as likely as its reverse.
    """
    order = np.argsort(candour, kind="stable").tolist()
    ends = np.cumsum([0, *prior[order]]) / prior.sum()
    overlap = np.minimum.outer(ends[1:], 1 - ends[:-1]) - np.maximum.outer(ends[:-1], 1 - ends[1:])
    overlap = np.minimum(overlap, overlap.T)
    return {(order[a], order[b]): float(overlap[a, b]) for a, b in np.argwhere(overlap > 1e-15)}
