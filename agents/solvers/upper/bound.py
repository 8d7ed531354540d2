"""The upper bound: look-ahead over beliefs, with relaxed problems' values at the leaves."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from agents.planning.large_problem import as_large
from agents.planning.plans import dynamics_of
from agents.planning.problem import Problem
from agents.planning.symmetry import as_points, layout_of
from agents.solvers.upper.large_bound import ALL_SELLERS, LargeBound
from agents.solvers.upper.lookahead import (
    CELL,
    NODE,
    NODES,
    ROOT,
    TRIAL_DEPTH,
    Graph,
    Leaves,
    refresh,
    search,
)
from agents.solvers.upper.paired import PairedBound, paired_value
from agents.solvers.upper.revealed import OracleBound, oracle_value
from market.support.arrays import Floats

# The nodes may take this many bytes, and their edges as many. Only what is used is touched.
_MEMORY = 2**29
# A short search comes before the paired tables, as an easy problem never needs them.
_FIRST_STEPS = 20


class UpperBound:
    """Ever tighter limits on what any policy can earn from a problem's prior.

    The `seconds` that the solver has decide the size of its tables.
    """

    def __init__(self, problem: Problem, seconds: float = 10.0) -> None:
        self._unit, self._seconds = problem.unit, seconds
        self._problem = problem = problem.normalised
        self._margin = float(4 * np.abs(problem.rewards).max() * problem.states * CELL)
        self.searching = False  # The last search starts once all tables are done.
        clairvoyant = np.maximum(problem.rewards.max(axis=0), problem.stalling)
        self._value = float(clairvoyant @ problem.prior) + self._margin

    @property
    def value(self) -> float:
        """The most that any policy can earn, by what is known so far."""
        return self._unit * self._value

    def steps(self) -> Iterator[None]:
        """Improve until the memory is full, pausing every few milliseconds."""
        problem, prior = self._problem, self._problem.prior
        revealed = OracleBound(problem)
        for _ in revealed.sweeps():
            self._value = min(self._value, oracle_value(revealed.oracle, prior) + self._margin)
            yield
        unpaired = PairedBound(problem, seconds=0).pairs
        yield from islice(self._search(Leaves(revealed.oracle, unpaired)), _FIRST_STEPS)
        if problem.sellers > ALL_SELLERS and (large := as_large(problem)):
            unlimited = LargeBound(large, self._seconds)
            for _ in unlimited.steps():
                self._value = min(self._value, unlimited.value)
                yield
        paired = PairedBound(problem, self._seconds)
        for _ in paired.sweeps():
            self._value = min(self._value, paired_value(paired.pairs, prior) + self._margin)
            yield
        self.searching = True
        yield from self._search(Leaves(revealed.oracle, paired.pairs))

    def _search(self, leaves: Leaves) -> Iterator[None]:
        problem, layout = self._problem, layout_of(self._problem)
        graph = self._new_graph(as_points(layout, problem.prior))
        dynamics = dynamics_of(problem, layout)
        more, refreshed = True, 0
        while more:
            more = search(layout, dynamics, leaves, graph)
            if graph.counters[NODES] > 1.2 * refreshed:
                refreshed = graph.counters[NODES]
                refresh(dynamics, graph)
            self._value = min(self._value, float(graph.nodes[ROOT]["value"]))
            yield

    def _new_graph(self, prior: Floats) -> Graph:
        problem = self._problem
        rows, queries = len(problem.likelihoods), len(problem.queries)
        nodes = _MEMORY // (prior.nbytes + NODE.itemsize)
        opened = min(nodes, _MEMORY // (12 * rows + 8 * queries))
        return Graph(
            slots=np.zeros(2 << nodes.bit_length(), np.int32),
            nodes=np.zeros(nodes, NODE),
            points=np.zeros((nodes, len(prior))),
            bounds=np.zeros((opened, queries)),
            child=np.zeros((opened, rows), np.int32),
            chance=np.zeros((opened, rows)),
            counters=np.array([ROOT, 0, 0, 0, 0]),
            rewards=np.ascontiguousarray(problem.rewards),
            margin=self._margin,
            path=np.zeros((TRIAL_DEPTH, 2), np.int64),
            unsorted=prior,
            order=np.zeros(problem.agents, np.uint8),
        )
