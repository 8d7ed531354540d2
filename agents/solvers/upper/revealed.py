"""An upper bound at any belief: what a buyer could earn if it were told every advisor's type.

This is the paper's oracle (section 4.2). Given the types, sellers are independent, so the oracle's
belief is one small distribution for each seller. Its value is convex in each of them, so splitting
a belief among the corners of a grid cell can only overstate it (Lovejoy, 1991). Value iteration on
the grid starts from above, and every sweep is a bound.
"""

from collections.abc import Iterator
from functools import reduce
from math import comb
from typing import NamedTuple

import numpy as np

from agents.planning.kernels import helper, kernel
from agents.planning.problem import Problem
from agents.solvers.upper.pair_tables import multisets, rank_table, row_of
from market.support.arrays import Floats, Ints

_SELLER_POINTS = 201
_POINTS_IN_A_TABLE = 2**17
_POINTS_IN_ALL = 2**21
_SWEEPS = 1000


class OracleGrid(NamedTuple):
    """The oracle's values on a grid, and room to interpolate in.

    A profile is a type for each advisor. Profiles with the same informative types share a table.
    """

    values: Floats  # [table, each seller's grid point, flattened]
    table_of: Ints  # [profile]
    levels: Ints  # [seller, the sellers' part of a state]: that seller's level
    ranks: Ints
    side: int  # grid points for one seller
    marginals: Floats  # [seller, level, profile]: see `factorise`
    cuts: Ints  # [level but the last]: the steps at that level or below
    rests: Floats  # [level but the last]: the fraction of a step that is left over
    corners: Ints  # [level]
    shares: Floats  # [level]
    cells: Ints  # [corner of all sellers' cells]
    weights: Floats  # [corner of all sellers' cells]


class OracleBound:
    """The oracle's tables, which `sweeps` tightens."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        levels, sellers = len(problem.rules.levels), problem.sellers
        profiles = problem.states // levels**sellers
        informative = np.ptp(problem.seller_table, axis=1).any(axis=1)
        present = [
            tuple(sorted({kind for kind in profile if informative[kind]}))
            for profile in problem.truths[sellers:, :profiles].T.tolist()
        ]
        self._types = {kinds: table for table, kinds in enumerate(sorted(set(present)))}

        room = min(_POINTS_IN_A_TABLE, _POINTS_IN_ALL / len(self._types)) ** (1 / sellers)
        steps, room = 1, min(room, _SELLER_POINTS)
        while steps < _SELLER_POINTS and comb(steps + levels, levels - 1) <= room:
            steps += 1
        # A grid point shares the steps out among the levels, so it is a multiset of cuts.
        cuts = multisets(steps + 1, levels - 1)
        self.grid = np.diff(cuts, prepend=0, append=steps) / steps  # [grid point, level]

        rewards = problem.rewards[:, ::profiles].reshape(-1, *problem.shape[:sellers])
        self._deciding = reduce(np.maximum, (_expected(self.grid, each) for each in rewards))
        uninformed = np.maximum(self._deciding, problem.stalling)
        clairvoyant = _expected(self.grid, np.maximum(rewards.max(axis=0), problem.stalling))
        self.oracle = OracleGrid(
            values=np.array(
                [(clairvoyant if kinds else uninformed).ravel() for kinds in self._types]
            ),
            table_of=np.array([self._types[kinds] for kinds in present]),
            levels=np.ascontiguousarray(problem.truths[:sellers, ::profiles]),
            ranks=rank_table(steps + 1, levels),
            side=len(self.grid),
            marginals=np.zeros((sellers, levels, profiles)),
            cuts=np.zeros(levels - 1, np.int64),
            rests=np.zeros(levels - 1),
            corners=np.zeros(levels, np.int64),
            shares=np.zeros(levels),
            cells=np.zeros(levels**sellers, np.int64),
            weights=np.zeros(levels**sellers),
        )

    def sweeps(self) -> Iterator[None]:
        """Run value iteration until it settles, pausing after each sweep of a table."""
        problem, rules = self._problem, self._problem.rules
        moves, settled = self.moves(self.grid), 1e-4 * np.ptp(problem.rewards)
        unsettled = {kinds: table for kinds, table in self._types.items() if kinds}
        for _ in range(_SWEEPS):
            for kinds, table in list(unsettled.items()):
                values = self.oracle.values[table].reshape(self._deciding.shape)
                asking = reduce(np.maximum, (self._after(moves[kind], values) for kind in kinds))
                swept = np.maximum(self._deciding, rules.discount * asking - rules.query_cost)
                if (values - swept).max() <= settled:
                    del unsettled[kinds]
                values[...] = swept
                yield

    def moves(self, beliefs: Floats) -> Floats:
        """[type, belief, grid point]: the chance that an answer moves a seller's belief there."""
        table = np.array(self._problem.seller_table, order="C")
        moves = np.zeros((len(table), len(beliefs), len(self.grid)))
        _fill_moves(self.oracle, beliefs, table, moves)
        return moves

    def _after(self, move: Floats, values: Floats) -> Floats:
        """The expected value after the best query to an advisor that moves beliefs so."""
        if self._problem.survey:
            return _expected(move, values)
        # Sellers are alike, so one axis serves for all.
        first = np.tensordot(move, values, 1)
        return reduce(np.maximum, (first.swapaxes(0, axis) for axis in range(values.ndim)))


def _expected(chances: Floats, values: Floats) -> Floats:
    """The mean of `values`, which have an axis for each seller, under each row of `chances`."""
    for _ in range(values.ndim):
        values = np.tensordot(values, chances, (0, 1))
    return values


@helper
def _split(oracle: OracleGrid, belief: Floats) -> float:
    """Fill in the `corners` and `shares` of the Freudenthal cell around one seller's belief.

    The belief's chances need not sum to 1. Returns their sum.
    """
    cuts, rests, steps = oracle.cuts, oracle.rests, oracle.ranks.shape[1] - 1
    mass = below = 0.0
    for level in range(len(belief)):
        mass += belief[level]
    for level in range(len(cuts)):
        below += belief[level]
        place = below / mass * steps if below < mass else steps
        cuts[level] = min(int(place), steps - 1)
        rests[level] = place - cuts[level]
    # From corner to corner, one more cut is rounded up: the one with the most left over.
    left = 1.0
    for corner in range(len(cuts)):
        level = 0
        for other in range(len(cuts)):
            if rests[other] > rests[level]:
                level = other
        oracle.corners[corner] = row_of(oracle.ranks, cuts)
        oracle.shares[corner], left = left - rests[level], rests[level]
        cuts[level], rests[level] = cuts[level] + 1, -1
    oracle.corners[-1], oracle.shares[-1] = row_of(oracle.ranks, cuts), left
    return mass


@kernel
def _fill_moves(oracle: OracleGrid, starts: Floats, table: Floats, moves: Floats) -> None:
    belief = oracle.marginals[0, :, 0]
    for kind in range(len(table)):
        for point in range(len(starts)):
            for answer in range(table.shape[2]):
                for level in range(len(belief)):
                    belief[level] = starts[point, level] * table[kind, level, answer]
                mass = _split(oracle, belief)
                for k in range(len(belief)):
                    moves[kind, point, oracle.corners[k]] += mass * oracle.shares[k]


@helper
def factorise(oracle: OracleGrid, belief: Floats) -> None:
    """Fill in `marginals` with the joint chance of each profile and each seller's level."""
    (sellers, levels, profiles), marginals = oracle.marginals.shape, oracle.marginals
    for seller in range(sellers):
        for level in range(levels):
            for profile in range(profiles):
                marginals[seller, level, profile] = 0
        for market in range(len(oracle.cells)):
            part = belief[market * profiles :]
            sums = marginals[seller, oracle.levels[seller, market]]
            for profile in range(profiles):
                sums[profile] += part[profile]


@helper
def profile_value(oracle: OracleGrid, profile: int) -> float:
    """The oracle's value under a profile, times the profile's chance, by `marginals`."""
    cells, weights, levels = oracle.cells, oracle.weights, len(oracle.shares)
    cells[0], weights[0], count, total = 0, 1, 1, 0.0
    for seller in range(len(oracle.marginals)):
        mass = _split(oracle, oracle.marginals[seller, :, profile])
        for k in range(levels - 1, -1, -1):
            for c in range(count):
                cells[k * count + c] = cells[c] * oracle.side + oracle.corners[k]
                weights[k * count + c] = weights[c] * oracle.shares[k]
        count *= levels
    for c in range(count):
        total += weights[c] * oracle.values[oracle.table_of[profile], cells[c]]
    return mass * total
