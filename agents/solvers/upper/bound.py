"""The upper bound: look-ahead over beliefs, with relaxed problems' values at the leaves."""

from collections.abc import Iterator
from itertools import accumulate, islice

import numpy as np

from agents.planning.problem import Problem, as_large
from agents.solvers.upper.large_bound import ALL_SELLERS, large_bounds
from agents.solvers.upper.lookahead import look_ahead, margin_of
from agents.solvers.upper.paired import PairedBound, paired_value
from agents.solvers.upper.revealed import OracleBound

# A short search comes before the paired tables, as an easy problem never needs them.
_FIRST_STEPS = 20


def upper_bounds(problem: Problem, seconds: float, steps: int | None = None) -> Iterator[float]:
    """Ever tighter limits on what any policy can earn from the prior, one every few milliseconds.

    `seconds` decide the size of the tables. The last search takes `steps`, or fills the memory.
    """
    values = accumulate(_bounds(problem.normalised, seconds, steps), min)
    return (problem.unit * value for value in values)


def _bounds(problem: Problem, seconds: float, steps: int | None) -> Iterator[float]:
    margin, clairvoyant = margin_of(problem), problem.rewards.max(axis=0)
    yield float(np.maximum(clairvoyant, problem.stalling) @ problem.prior) + margin
    revealed = OracleBound(problem)
    unpaired = PairedBound(problem, revealed).pairs
    for _ in revealed.sweeps():
        yield paired_value(unpaired, problem.prior) + margin
    yield from islice(look_ahead(problem, unpaired), _FIRST_STEPS)
    if problem.sellers > ALL_SELLERS and (large := as_large(problem)):
        yield from large_bounds(large, seconds)
    paired = PairedBound(problem, revealed, seconds)
    for _ in paired.sweeps():
        yield paired_value(paired.pairs, problem.prior) + margin
    # Coarse tables of pairs may be looser than the oracle's.
    tighter = min(paired.pairs, unpaired, key=lambda each: paired_value(each, problem.prior))
    yield from islice(look_ahead(problem, tighter), steps)
