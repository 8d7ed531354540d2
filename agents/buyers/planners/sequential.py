"""Sequential search among independent sellers whose tests have known tables.

Sellers are taken in the order of Weitzman's (1979) reservation values. Testing each is an optimal
stopping problem (Wald, 1947), solved by backward induction over its tests k:

    V_k(b) = max( buy(b), decline(b), W, −c + γ Σ_a P(a | b) V_{k+1}(b | a) )

where W is the value of passing on to the next seller. Beliefs lie on the grid
b_θ(x) ∝ b(x) exp(θ s(x)), where s(x) is the chance of satisfaction scaled to [0, 1]. With two
levels that is every belief. With more, a posterior is matched to the grid by its mean.
"""

from math import ceil, exp, log
from typing import NamedTuple

import numpy as np

from agents.planning.simd import helper
from market import Rules
from market.support.arrays import Floats, Indices, Ints
from market.support.jit import cached_njit, inner_njit

_MOST_SELLERS = 6  # the most promising ones are planned for, and the rest can only be bought
_REACH = 6.0  # of the grid, in log odds
_REJECTED = 0.9  # the chance that a seller which was tested and passed over is unacceptable
_NEVER = -1e300


class Shortlist(NamedTuple):
    """One task. Each seller has a hidden value x, which decides its quality."""

    beliefs: Floats  # [seller, x]
    satisfaction: Floats  # [seller, x]
    unacceptable: Floats  # [seller, x]
    tests: Floats  # [seller, test, x, answer], the most informative first
    uses: Ints  # [seller, test]: how often it can be put
    reuse: Floats  # [seller]: the later tasks in which what is known of it could serve


def plan(
    search: Shortlist, rules: Rules, queries_left: int, usual: float
) -> tuple[int, float, int, float, float]:
    """The seller to test (or −1) and the gain over stopping; the best seller; buy and decline.

    A purchase also earns `reuse` times what the seller would then be worth above `usual`, the
    value of a task without it: the knowledge gradient of Frazier, Powell and Dayanik (2008).
    """
    money = rules.satisfied, rules.unsatisfied, rules.missed, rules.query_cost, rules.discount
    return _plan(*search, np.array([*money, usual]), queries_left)


@cached_njit(error_model="numpy")
def _plan(
    beliefs: Floats,
    satisfaction: Floats,
    unacceptable: Floats,
    tests: Floats,
    uses: Ints,
    reuse: Floats,
    terms: Floats,
    queries: int,
) -> tuple[int, float, int, float, float]:
    sellers, missed = len(beliefs), terms[2]
    poor, index = np.empty(sellers), np.empty(sellers)  # `zeros` and `full` are slow to compile
    for j in range(sellers):
        poor[j], index[j] = 0, _NEVER
        terms[5] = max(terms[5], _purchase(beliefs[j], satisfaction[j], 0.0, terms))
    best, buy, untestable, none_acceptable = 0, _NEVER, _NEVER, 1.0
    for j in range(sellers):
        value = _purchase(beliefs[j], satisfaction[j], reuse[j], terms)
        if value > buy + 1e-9:
            best, buy = j, value
        for x in range(beliefs.shape[1]):
            poor[j] += beliefs[j, x] * unacceptable[j, x]
        none_acceptable *= poor[j]
        if queries and uses[j, 0] and _varies(beliefs[j], satisfaction[j]):
            index[j] = _reservation(beliefs[j], satisfaction[j], tests[j, 0], terms) - 1e-9 * j
        else:
            untestable = max(untestable, value)
    decline = missed * (1 - none_acceptable)

    order, planned = np.empty(_MOST_SELLERS, np.int64), 0
    for _ in range(_MOST_SELLERS):
        first = _extremes(index)[1]
        if index[first] <= _NEVER:
            break
        order[planned], index[first] = first, _NEVER
        planned += 1

    passing, ask, tested = untestable, _NEVER, -1
    for place in range(planned - 1, -1, -1):
        j, others, rival = order[place], 1.0, untestable
        for other in range(sellers):
            others *= 1.0 if other == j else poor[other]
        rejected = others  # the same chance, once those before it have been passed over
        for before in range(place):
            other = order[before]
            rejected *= max(1, _REJECTED / max(poor[other], 1e-12))
            rival = max(rival, _purchase(beliefs[other], satisfaction[other], reuse[other], terms))
        seller = beliefs[j], satisfaction[j], unacceptable[j], tests[j], uses[j], reuse[j]
        now = _test(*seller, terms, queries, max(passing, rival), others)
        if now >= ask - 1e-9:
            ask, tested = now, j
        if place:
            later = _test(*seller, terms, queries, passing, rejected)
            passing = max(passing, later, _purchase(beliefs[j], satisfaction[j], reuse[j], terms))
    return tested, ask - max(buy, decline) - 1e-9, best, buy, decline


@helper
def _extremes(values: Floats) -> tuple[int, int]:
    """argmin and argmax, whose NumPy versions take Numba long to compile and to load."""
    least = most = 0
    for i in range(len(values)):
        least = i if values[i] < values[least] else least
        most = i if values[i] > values[most] else most
    return least, most


@helper
def _purchase(belief: Floats, satisfaction: Floats, reuse: float, terms: Floats) -> float:
    """E[reward] + reuse · E[(the reward expected after this outcome − usual)⁺]."""
    good = twice = 0.0
    for x in range(len(belief)):
        good += belief[x] * satisfaction[x]
        twice += belief[x] * satisfaction[x] ** 2
    stake, margin = terms[0] - terms[1], terms[1] - terms[5]
    if_good, if_bad = margin * good + stake * twice, margin * (1 - good) + stake * (good - twice)
    return terms[1] + stake * good + reuse * (max(if_good, 0.0) + max(if_bad, 0.0))


@helper
def _varies(belief: Floats, satisfaction: Floats) -> bool:
    low, high = 1.0, 0.0
    for x in range(len(belief)):
        if belief[x] > 1e-9:
            low, high = min(low, satisfaction[x]), max(high, satisfaction[x])
    return high > low


@helper
def _reservation(belief: Floats, satisfaction: Floats, test: Floats, terms: Floats) -> float:
    """The z at which one test just pays, E[(v − z)⁺] = c, or the value of buying if higher."""
    z = _purchase(belief, satisfaction, 0.0, terms)
    for _ in range(4):  # Newton's method, on a convex and piecewise linear function
        excess = mass = 0.0
        for answer in range(test.shape[1]):
            chance = value = 0.0
            for x in range(len(belief)):
                both = belief[x] * test[x, answer]
                chance += both
                value += both * (terms[1] + (terms[0] - terms[1]) * satisfaction[x])
            if value > z * chance:
                excess += value - z * chance
                mass += chance
        if excess <= terms[3] + 1e-9:
            break
        z += (excess - terms[3]) / mass
    return z


@inner_njit(error_model="numpy")
def _grid(belief: Floats, satisfaction: Floats, test: Floats) -> tuple[Floats, int]:
    """[point, x], by rising mean, and the point of `belief`. The first test moves whole steps."""
    worst, best = _extremes(satisfaction)
    move = 0.25
    for answer in range(test.shape[1]):
        if test[best, answer] + test[worst, answer] > 0.2:
            move = max(move, abs(log((test[best, answer] + 1e-9) / (test[worst, answer] + 1e-9))))
    step = move / ceil(move / 0.8)
    odds = min(max(log((belief[best] + 1e-9) / (belief[worst] + 1e-9)), -_REACH), _REACH)
    below, above = ceil((_REACH + odds) / step) + 1, ceil((_REACH - odds) / step) + 1
    grid = np.empty((below + above + 1, len(belief)))
    for x in range(len(belief)):
        slope = step * (satisfaction[x] - satisfaction[worst])
        slope /= satisfaction[best] - satisfaction[worst]
        weight, factor = belief[x] * exp(-below * slope), exp(slope)
        for point in range(len(grid)):
            grid[point, x] = weight
            weight *= factor
    for point in range(len(grid)):
        total = 0.0
        for x in range(len(belief)):
            total += grid[point, x]
        for x in range(len(belief)):
            grid[point, x] /= total
    return grid, below


@inner_njit(error_model="numpy")
def _test(
    belief: Floats,
    satisfaction: Floats,
    unacceptable: Floats,
    tests: Floats,
    uses: Ints,
    reuse: float,
    terms: Floats,
    queries: int,
    passing: float,
    others_unacceptable: float,
) -> float:
    """The value of putting a seller's first test, and going on in the best way."""
    grid, start = _grid(belief, satisfaction, tests[0])
    points, answers, cost, discount = len(grid), tests.shape[2], terms[3], terms[4]
    means, stop = np.empty(points), np.empty(points)
    value, asking = np.empty(points), np.empty(points)
    for point in range(points):
        means[point] = poor = 0.0
        for x in range(len(belief)):
            means[point] += grid[point, x] * satisfaction[x]
            poor += grid[point, x] * unacceptable[x]
        decline = terms[2] * (1 - poor * others_unacceptable)
        stop[point] = max(_purchase(grid[point], satisfaction, reuse, terms), decline, passing)
        value[point] = stop[point]

    lower, chances = np.empty((points, answers), np.uint32), np.empty((points, answers, 2))
    left = queries  # once the tests before the k-th are used up
    for k in range(len(uses)):
        left -= uses[k]
    for k in range(len(uses) - 1, -1, -1):
        left += uses[k]
        sweeps = min(uses[k], left)
        if sweeps > 0:
            _transitions(grid, means, satisfaction, tests[k], lower, chances)
        for _ in range(sweeps):
            for point in range(points):
                total = 0.0
                for answer in range(answers):
                    below = lower[point, answer]
                    total += chances[point, answer, 0] * value[below]
                    total += chances[point, answer, 1] * value[below + 1]
                asking[point] = discount * total - cost
            changed = False
            for point in range(points):
                best = max(asking[point], stop[point])
                changed |= abs(best - value[point]) >= 1e-3
                value[point] = best
            if not changed:
                break
    return asking[start]


@helper
def _transitions(
    grid: Floats, means: Floats, satisfaction: Floats, test: Floats, lower: Indices, chances: Floats
) -> None:
    """Split the chance of each answer between the two points around the posterior's mean."""
    for answer in range(test.shape[1]):
        below = 0
        for point in range(len(grid)):
            chance = good = 0.0
            for x in range(len(satisfaction)):
                chance += grid[point, x] * test[x, answer]
                good += grid[point, x] * test[x, answer] * satisfaction[x]
            mean = good / chance if chance > 0 else means[point]
            while below < len(grid) - 2 and means[below + 1] < mean:
                below += 1
            while below > 0 and means[below] > mean:
                below -= 1
            gap = max(means[below + 1] - means[below], 1e-300)
            upper = min(max((mean - means[below]) / gap, 0.0), 1.0)
            lower[point, answer] = below
            chances[point, answer, 0], chances[point, answer, 1] = (
                chance * (1 - upper),
                chance * upper,
            )
