"""An upper bound at any belief: what a buyer could earn if it were told the types up to a swap.

Types are paired off, the most candid with the least. The buyer is told the true profile of types
and the one with every type swapped, but not which is which. It must still find out whom to
believe, which the oracle need not, so this bound is far lower. It needs sellers of two levels.
Where there are no tables, the oracle's value stands in.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from agents.planning.kernels import helper, kernel
from agents.planning.problem import Problem
from agents.solvers.upper.pair_tables import (
    fitting_tables,
    largest_value,
    locate,
    queries_of,
    rank_table,
    row_of,
)
from agents.solvers.upper.revealed import OracleBound, OracleGrid, factorise, profile_value
from market.support.arrays import Floats, Floats32, Ints


class Pairs(NamedTuple):
    """The tables of all pairs of profiles, and room to interpolate in."""

    oracle: OracleGrid
    profiles: Ints  # [pair, 2]; a profile that is its own partner stands twice
    table_of: Ints  # [pair]
    grid: Floats
    labels: Ints  # [table, cell]
    first_row: Ints  # [table]
    ranks: Ints
    values: Floats32  # [row of any table, weight]
    most: float  # the bound where a table has no row
    points: Ints  # [seller and then profile]: the grid point at or below its chance of being high
    shares: Floats  # [as `points`]: the share of the next point
    corner: Ints  # [seller]: labels


class PairedBound:
    """The tables, which `sweeps` tightens. There are none if `seconds` are too few for them."""

    def __init__(self, problem: Problem, revealed: OracleBound, seconds: float = 0) -> None:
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
        self._tables, weights = fitting_tables(problem, kinds, sellers, seconds, unlimited=False)
        first_row = np.cumsum([0, *(table.rows for table in self._tables)])
        labels = np.array([table.labels for table in self._tables] or [np.zeros((1, 1), int)])
        most = largest_value(problem)
        self.pairs = Pairs(
            oracle=revealed.oracle,
            profiles=profiles,
            table_of=np.array([kinds[each] for each in queries])[group_of.ravel()],
            grid=self._tables[0].grid if self._tables else np.zeros(1),
            labels=labels,
            first_row=first_row,
            ranks=rank_table(int(labels.max()) + 1, sellers),
            values=np.full((first_row[-1], weights), most, np.float32),
            most=most,
            points=np.zeros(2 * sellers, np.int64),
            shares=np.zeros(2 * sellers),
            corner=np.zeros(sellers, np.int64),
        )

    def sweeps(self) -> Iterator[None]:
        """Run value iteration on each table until it settles, pausing every few milliseconds."""
        for table, start in zip(self._tables, self.pairs.first_row, strict=False):
            yield from table.sweeps(self.pairs.values[start : start + table.rows])


@kernel
def paired_value(pairs: Pairs, belief: Floats) -> float:
    """The bound at a belief that answers can lead to from independent priors."""
    factorise(pairs.oracle, belief)
    total = 0.0
    for pair in range(len(pairs.profiles)):
        first, second = pairs.profiles[pair, 0], pairs.profiles[pair, 1]
        if len(pairs.values):
            value = _interpolate(pairs, pair)
        else:
            value = profile_value(pairs.oracle, first) + profile_value(pairs.oracle, second)
        total += value / 2 if first == second else value
    return total


@helper
def _interpolate(pairs: Pairs, pair: int) -> float:
    """The value in a pair's table, times the chances of its two profiles."""
    first = second = 0.0
    for at in range(len(pairs.points)):
        chances = pairs.oracle.marginals[at // 2, :, pairs.profiles[pair, at % 2]]
        first, second = second, chances[0] + chances[1]
        pairs.points[at], pairs.shares[at] = locate(pairs.grid, chances[1] / max(second, 1e-300))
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
            one = pairs.points[at] + (above >> at & 1)
            other = pairs.points[at + 1] + (above >> at + 1 & 1)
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
