"""An upper bound at any belief: what a buyer could earn if it were told the types up to a swap.

Types are paired off, the most candid with the least. The buyer is told the true profile of types
and the one with every type swapped, but not which is which. It must still find out whom to
believe, which the oracle need not, so this bound is far lower. It needs sellers of two levels.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from agents.planning.kernels import helper, kernel
from agents.planning.problem import Problem
from agents.solvers.upper.pair_tables import (
    PairTable,
    fitting_tables,
    largest_value,
    locate,
    queries_of,
    rank_table,
    row_of,
)
from market.support.arrays import Floats, Floats32, Ints


class Pairs(NamedTuple):
    """The tables of all pairs of profiles, and room to interpolate in."""

    profiles: Ints  # [pair, 2]; a profile that is its own partner stands twice
    table_of: Ints  # [pair]
    types: Ints  # [pair, advisor]: under the first profile
    levels: Ints  # [seller, the sellers' part of a state]: that seller's level
    about_sellers: Floats  # [type, answer, profile, level]
    about_advisors: Floats  # [type, other's type, answer, profile]
    grid: Floats
    labels: Ints  # [table, cell]
    first_row: Ints  # [table]
    ranks: Ints
    values: Floats32  # [row of any table, weight]
    most: float  # the bound where a table has no row
    mass: Floats  # [profile]
    high: Floats  # [seller, profile]: the chance of the high level
    points: Ints  # [seller and then profile of one pair]: the grid point at or below `high`
    shares: Floats  # [as `points`]: the share of the next point
    corner: Ints  # [seller]: labels
    asking: Floats  # [type, seller or else other's type]


class PairedBound:
    """The tables, which `sweeps` tightens. There are none if `seconds` are too few for them."""

    def __init__(self, problem: Problem, seconds: float) -> None:
        rules, sellers = problem.rules, problem.sellers
        count = len(rules.types) ** problem.advisors
        by_candour = np.argsort(rules.candour, kind="stable")
        swap = by_candour[::-1][np.argsort(by_candour)]
        types = problem.truths[sellers:, :count]
        partner = np.ravel_multi_index(tuple(swap[types]), problem.shape[sellers:])
        profiles = np.column_stack([np.arange(count), partner])[np.arange(count) <= partner]

        groups, group_of = np.unique(np.sort(types.T[profiles[:, 0]]), axis=0, return_inverse=True)
        queries = [queries_of(problem, zip(each, swap[each], strict=True)) for each in groups]
        kinds = {kind: table for table, kind in enumerate(sorted(set(queries)))}
        self._tables, weights = fitting_tables(
            problem, lambda grid: [PairTable(problem, k, grid, sellers) for k in kinds], seconds
        )
        grid = self._tables[0].grid if self._tables else np.zeros(1)
        table_of = np.array([kinds[each] for each in queries])[group_of.ravel()]
        first_row = np.cumsum([0, *(table.rows for table in self._tables)])
        labels = np.array([table.labels for table in self._tables] or [np.zeros((1, 1), int)])
        most = largest_value(problem)
        sellers_table, advisors_table = problem.seller_table, problem.advisor_table
        self.pairs = Pairs(
            profiles=profiles,
            table_of=table_of if self._tables else table_of[:0],
            types=types[:, profiles[:, 0]].T.copy(),
            levels=problem.truths[:sellers, ::count].copy(),
            about_sellers=np.stack([sellers_table, sellers_table[swap]], 1)
            .transpose(0, 3, 1, 2)
            .copy(),
            about_advisors=np.stack([advisors_table, advisors_table[swap][:, swap]], -1).copy(),
            grid=grid,
            labels=labels,
            first_row=first_row,
            ranks=rank_table(int(labels.max()) + 1, sellers),
            values=np.full((first_row[-1], weights), most, np.float32),
            most=most,
            mass=np.zeros(count),
            high=np.zeros((sellers, count)),
            points=np.zeros(2 * sellers, np.int64),
            shares=np.zeros(2 * sellers),
            corner=np.zeros(sellers, np.int64),
            asking=np.zeros((len(rules.types), sellers + len(rules.types))),
        )

    def sweeps(self) -> Iterator[None]:
        """Run value iteration on each table until it settles, pausing every few milliseconds."""
        for table, start in zip(self._tables, self.pairs.first_row, strict=False):
            yield from table.sweeps(self.pairs.values[start : start + table.rows])


@kernel
def paired_value(pairs: Pairs, belief: Floats) -> float:
    """The bound at a belief that answers can lead to from independent priors."""
    if len(pairs.table_of) == 0:
        return pairs.most
    _factorise(pairs, belief)
    total = 0.0
    for pair in range(len(pairs.table_of)):
        first, second = _place(pairs, pair)
        total += _interpolate(pairs, pair, first, second)
    return total


@kernel
def paired_sums(pairs: Pairs, belief: Floats, parties: Ints, sums: Floats) -> None:
    """Fill in `sums` [query] with Σₒ P(o | belief, query) times the bound after answer o."""
    for query in range(len(sums)):
        sums[query] = 0 if len(pairs.table_of) else pairs.most
    _factorise(pairs, belief)
    sellers, asking = len(pairs.corner), pairs.asking
    for pair in range(len(pairs.table_of)):
        first, second = _place(pairs, pair)
        for kind in range(len(asking)):
            for topic in range(asking.shape[1]):
                asking[kind, topic] = np.inf
        for query in range(len(sums)):
            kind, topic = pairs.types[pair, parties[query, 0] - sellers], parties[query, 1]
            if topic >= sellers:
                topic = sellers + pairs.types[pair, topic - sellers]
            # Advisors of one type tell the same, so the sum is worked out once for them all.
            if asking[kind, topic] == np.inf:
                asking[kind, topic] = _after(pairs, pair, kind, topic, first, second)
            sums[query] += asking[kind, topic]


@helper
def _factorise(pairs: Pairs, belief: Floats) -> None:
    """Fill in `mass` and `high`."""
    mass, high, count = pairs.mass, pairs.high, len(pairs.mass)
    for profile in range(count):
        mass[profile] = 0
    for market in range(pairs.levels.shape[1]):
        part = belief[market * count :]
        for profile in range(count):
            mass[profile] += part[profile]
    for seller in range(len(high)):
        for profile in range(count):
            high[seller, profile] = 0
        for market in range(pairs.levels.shape[1]):
            if pairs.levels[seller, market] == 1:
                part = belief[market * count :]
                for profile in range(count):
                    high[seller, profile] += part[profile]
        for profile in range(count):
            high[seller, profile] /= max(mass[profile], high[seller, profile], 1e-300)


@helper
def _place(pairs: Pairs, pair: int) -> tuple[float, float]:
    """Fill in `points` and `shares` for one pair, and return the chances of its profiles."""
    for at in range(len(pairs.points)):
        high = pairs.high[at // 2, pairs.profiles[pair, at % 2]]
        pairs.points[at], pairs.shares[at] = locate(pairs.grid, high)
    first, second = pairs.profiles[pair, 0], pairs.profiles[pair, 1]
    return pairs.mass[first], pairs.mass[second] * (first != second)


@helper
def _after(pairs: Pairs, pair: int, kind: int, topic: int, first: float, second: float) -> float:
    """One pair's part in the sum for a query to an advisor of this type."""
    total, points, shares = 0.0, pairs.points, pairs.shares
    if topic >= len(pairs.corner):
        chances = pairs.about_advisors[kind, topic - len(pairs.corner)]
        for answer in range(len(chances)):
            total += _interpolate(
                pairs, pair, first * chances[answer, 0], second * chances[answer, 1]
            )
        return total
    at = 2 * topic
    kept = points[at], shares[at], points[at + 1], shares[at + 1]
    for answer in range(pairs.about_sellers.shape[1]):
        one = other = 0.0
        for side in range(2):
            before = pairs.high[topic, pairs.profiles[pair, side]]
            high = before * pairs.about_sellers[kind, answer, side, 1]
            one, other = other, high + (1 - before) * pairs.about_sellers[kind, answer, side, 0]
            points[at + side], shares[at + side] = locate(pairs.grid, high / max(other, 1e-300))
        total += _interpolate(pairs, pair, first * one, second * other)
    points[at], shares[at], points[at + 1], shares[at + 1] = kept
    return total


@helper
def _interpolate(pairs: Pairs, pair: int, first: float, second: float) -> float:
    """A table's value around `points`, times the chance of its two profiles."""
    mass, table, steps = first + second, pairs.table_of[pair], pairs.values.shape[1] - 1
    if mass == 0:
        return 0.0
    place = first / mass * steps
    below = min(int(place), steps - 1)
    # `between` has a bit for each chance between two grid points. `above` takes each subset.
    between = 0
    for at in range(len(pairs.shares)):
        between |= (pairs.shares[at] > 0) << at
    total, above = 0.0, between
    while True:
        share, known = mass, True
        for at in range(len(pairs.shares)):
            share *= pairs.shares[at] if above >> at & 1 else 1 - pairs.shares[at]
        for seller in range(len(pairs.corner)):
            at = 2 * seller
            one, other = (
                pairs.points[at] + (above >> at & 1),
                pairs.points[at + 1] + (above >> at + 1 & 1),
            )
            pairs.corner[seller] = pairs.labels[table, one, other]
            known &= pairs.corner[seller] >= 0
        value = pairs.most
        if known:
            row = pairs.values[pairs.first_row[table] + row_of(pairs.ranks, pairs.corner)]
            value = row[below] * (below + 1 - place) + row[below + 1] * (place - below)
        total += share * value
        if above == 0:
            return total
        above = (above - 1) & between
