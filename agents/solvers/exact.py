"""A check on the solver that shares none of its search: NoAQ by dynamic programming.

With one seller and no advisor queries, all that a buyer knows is how often it has asked each
advisor, and how many of those answers were "good". Every such count n up to some depth is solved
by backward induction: V(n) = max(best decision at n, maxᵢ −cost + γ E V(n + i's answer)).
"""

from functools import reduce
from itertools import combinations_with_replacement, groupby

import numpy as np

from agents.planning.problem import Problem
from market.rules import Rules
from market.support.arrays import Floats


def noaq_optimum(rules: Rules, advisors: int = 3, depth: int = 64) -> tuple[float, float]:
    """An interval that holds the optimal value, for yes-or-no answers and a discount below 1.

    After `depth` queries the buyer must decide or ask for ever (the lower end), or is told the
    seller's quality (the upper end).
    """
    problem = Problem(rules, sellers=1, advisors=1)
    decisions = problem.rewards[:, :: len(rules.types)]  # [decision, level]
    endings = np.vstack([decisions, np.full(len(rules.levels), problem.stalling)])
    runs = [_chance_of_a_run(problem, asked) for asked in range(depth + 1)]

    counts = combinations_with_replacement(range(depth + 1), advisors)
    deepest_first = sorted((n for n in counts if sum(n) <= depth), key=sum, reverse=True)
    # Values are [end of the interval, each advisor's good answers], times one history's chance.
    later: dict[tuple[int, ...], Floats] = {}
    for _, layer in groupby(deepest_first, key=sum):
        now = {}
        for asked in layer:
            levels = zip(rules.seller_prior, *(runs[n] for n in asked), strict=True)
            joint = np.array([prior * reduce(np.multiply.outer, each) for prior, *each in levels])
            ending = np.tensordot(endings, joint, 1).max(axis=0)
            if not later:
                now[asked] = np.array([ending, np.tensordot(endings.max(axis=0), joint, 1)])
                continue
            asking = reduce(np.maximum, (_after(later, asked, i) for i in range(advisors)))
            cost = rules.query_cost * joint.sum(axis=0)
            now[asked] = np.maximum(ending, rules.discount * asking - cost)
        later = now
    low, high = later[(0,) * advisors].ravel().tolist()
    return low, high


def _chance_of_a_run(problem: Problem, asked: int) -> Floats:
    """[level, good answers]: the chance of one particular run of answers from one advisor."""
    bad, good = np.moveaxis(problem.seller_table, -1, 0)[..., None]
    count = np.arange(asked + 1)
    return np.tensordot(problem.rules.advisor_prior, good**count * bad ** (asked - count), 1)


def _after(later: dict[tuple[int, ...], Floats], asked: tuple[int, ...], advisor: int) -> Floats:
    """The sum over one more answer. Only counts in rising order of queries are stored."""
    more = [n + (i == advisor) for i, n in enumerate(asked)]
    places = np.argsort(np.argsort(more))
    values = later[tuple(sorted(more))].transpose(0, *(places + 1)).swapaxes(0, advisor + 1)
    return (values[:-1] + values[1:]).swapaxes(0, advisor + 1)
