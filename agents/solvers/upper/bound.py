"""The upper bound: look-ahead over beliefs, with relaxed problems' values at the leaves."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from agents.planning.problem import Problem, as_large
from agents.solvers.upper.large_bound import ALL_SELLERS, large_bounds
from agents.solvers.upper.lookahead import look_ahead, margin_of
from agents.solvers.upper.paired import PairedBound, paired_value
from agents.solvers.upper.revealed import OracleBound

# A short search comes before the paired tables, as an easy problem never needs them.
_FIRST_STEPS = 20


class UpperBound:
    """Ever tighter limits on what any policy can earn from a problem's prior.

    The `seconds` that the solver has decide the size of its tables.
    """

    def __init__(self, problem: Problem, seconds: float = 10.0) -> None:
        self._unit, self._seconds = problem.unit, seconds
        self._problem = problem = problem.normalised
        self._margin = margin_of(problem)
        self.searching = False  # The last search starts once all tables are done.
        clairvoyant = np.maximum(problem.rewards.max(axis=0), problem.stalling)
        self._value = float(clairvoyant @ problem.prior) + self._margin

    @property
    def value(self) -> float:
        """The most that any policy can earn, by what is known so far."""
        return self._unit * self._value

    def steps(self) -> Iterator[None]:
        """Improve until the memory is full, pausing every few milliseconds."""
        for value in self._bounds(self._problem):
            self._value = min(self._value, value)
            yield

    def _bounds(self, problem: Problem) -> Iterator[float]:
        revealed = OracleBound(problem)
        unpaired = PairedBound(problem, revealed).pairs
        for _ in revealed.sweeps():
            yield paired_value(unpaired, problem.prior) + self._margin
        yield from islice(look_ahead(problem, unpaired), _FIRST_STEPS)
        if problem.sellers > ALL_SELLERS and (large := as_large(problem)):
            yield from large_bounds(large, self._seconds)
        paired = PairedBound(problem, revealed, self._seconds)
        for _ in paired.sweeps():
            yield paired_value(paired.pairs, problem.prior) + self._margin
        self.searching = True
        # Coarse tables of pairs may be looser than the oracle's.
        tighter = min(paired.pairs, unpaired, key=lambda each: paired_value(each, problem.prior))
        yield from look_ahead(problem, tighter)
