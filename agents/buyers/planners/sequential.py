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

from agents.planning.kernels import helper
from market import Rules
from market.support.arrays import Floats, Indices, Ints
from market.support.jit import cached_njit, inner_njit

# Only this many of the most promising sellers are planned for. The rest can only be bought from.
_MOST_SELLERS = 6
# The grid reaches this far to either side of even odds, in log odds.
_REACH = 6.0
# A seller that was tested and passed over is taken to be unacceptable with this chance.
_REJECTED = 0.9
_NEVER = -1e300


class Shortlist(NamedTuple):
    """One task. Each seller has a hidden value x, which decides its quality."""

    beliefs: Floats  # [seller, x]
    satisfaction: Floats  # [seller, x]
    unacceptable: Floats  # [seller, x]
    tests: Floats  # [seller, test, x, answer], the most informative first
    uses: Ints  # [seller, test]: how often it can be put
    reuse: Floats  # [seller]: the later tasks in which what is known of it could serve


class Money(NamedTuple):
    """What a task is usually worth, and the amounts of `Rules`."""

    usual: float
    satisfied: float
    unsatisfied: float
    missed: float
    query_cost: float
    discount: float


def plan(
    search: Shortlist, rules: Rules, queries_left: int, usual: float
) -> tuple[int, float, int, float, float]:
    """The seller to test (or −1) and the gain over stopping; the best seller; buy and decline.

    A purchase also earns `reuse` times what the seller would then be worth above `usual`, the
    value of a task without it: the knowledge gradient of Frazier, Powell and Dayanik (2008).
    """
    amounts = rules.satisfied, rules.unsatisfied, rules.missed, rules.query_cost, rules.discount
    return _plan(search, float(usual), tuple(map(float, amounts)), queries_left)


@cached_njit(error_model="numpy")
def _plan(
    search: Shortlist, usual: float, amounts: tuple[float, ...], queries: int
) -> tuple[int, float, int, float, float]:
    beliefs, satisfaction, unacceptable, tests, uses, reuse = search
    sellers, money = len(beliefs), Money(usual, *amounts)
    for j in range(sellers):
        usual = max(usual, _purchase(beliefs[j], satisfaction[j], 0.0, money))
    money = Money(usual, *amounts)
    poor, index = np.zeros(sellers), np.full(sellers, _NEVER)
    best, buy, untestable, none_acceptable = 0, _NEVER, _NEVER, 1.0
    for j in range(sellers):
        value = _purchase(beliefs[j], satisfaction[j], reuse[j], money)
        if value > buy + 1e-9:
            best, buy = j, value
        for x in range(beliefs.shape[1]):
            poor[j] += beliefs[j, x] * unacceptable[j, x]
        none_acceptable *= poor[j]
        if queries and uses[j, 0] and _varies(beliefs[j], satisfaction[j]):
            index[j] = _reservation(beliefs[j], satisfaction[j], tests[j, 0], money) - 1e-9 * j
        else:
            untestable = max(untestable, value)
    decline = money.missed * (1 - none_acceptable)

    order, planned = np.empty(_MOST_SELLERS, np.int64), 0
    for _ in range(_MOST_SELLERS):
        first = index.argmax()
        if index[first] <= _NEVER:
            break
        order[planned], index[first] = first, _NEVER
        planned += 1

    passing, ask, tested = untestable, _NEVER, -1
    for place in range(planned - 1, -1, -1):
        j, others, rival = order[place], 1.0, untestable
        for other in range(sellers):
            others *= 1.0 if other == j else poor[other]
        # The others are likelier to be unacceptable once the earlier ones have been passed over.
        rejected = others
        for before in range(place):
            other = order[before]
            rejected *= max(1, _REJECTED / max(poor[other], 1e-12))
            rival = max(rival, _purchase(beliefs[other], satisfaction[other], reuse[other], money))
        now = _test(search, j, money, queries, max(passing, rival), others)
        if now >= ask - 1e-9:
            ask, tested = now, j
        if place:
            later = _test(search, j, money, queries, passing, rejected)
            passing = max(passing, later, _purchase(beliefs[j], satisfaction[j], reuse[j], money))
    return tested, ask - max(buy, decline) - 1e-9, best, buy, decline


@helper
def _purchase(belief: Floats, satisfaction: Floats, reuse: float, money: Money) -> float:
    """E[reward] + reuse · E[(the reward expected after this outcome − usual)⁺]."""
    good = twice = 0.0
    for x in range(len(belief)):
        good += belief[x] * satisfaction[x]
        twice += belief[x] * satisfaction[x] ** 2
    stake, margin = money.satisfied - money.unsatisfied, money.unsatisfied - money.usual
    if_good, if_bad = margin * good + stake * twice, margin * (1 - good) + stake * (good - twice)
    return money.unsatisfied + stake * good + reuse * (max(if_good, 0.0) + max(if_bad, 0.0))


@helper
def _varies(belief: Floats, satisfaction: Floats) -> bool:
    low, high = 1.0, 0.0
    for x in range(len(belief)):
        if belief[x] > 1e-9:
            low, high = min(low, satisfaction[x]), max(high, satisfaction[x])
    return high > low


@helper
def _reservation(belief: Floats, satisfaction: Floats, test: Floats, money: Money) -> float:
    """The z at which one test just pays, E[(v − z)⁺] = c, or the value of buying if higher."""
    z, stake = _purchase(belief, satisfaction, 0.0, money), money.satisfied - money.unsatisfied
    # Newton's method needs few steps here, as the function is convex and piecewise linear.
    for _ in range(4):
        excess = mass = 0.0
        for answer in range(test.shape[1]):
            chance = value = 0.0
            for x in range(len(belief)):
                both = belief[x] * test[x, answer]
                chance += both
                value += both * (money.unsatisfied + stake * satisfaction[x])
            if value > z * chance:
                excess += value - z * chance
                mass += chance
        if excess <= money.query_cost + 1e-9:
            break
        z += (excess - money.query_cost) / mass
    return z


@inner_njit(error_model="numpy")
def _grid(belief: Floats, satisfaction: Floats, test: Floats) -> tuple[Floats, int]:
    """[point, x], by rising mean, and the point of `belief`. The first test moves whole steps."""
    worst, best = satisfaction.argmin(), satisfaction.argmax()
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
    search: Shortlist, j: int, money: Money, queries: int, passing: float, others_poor: float
) -> float:
    """The value of putting seller j's first test, and going on in the best way.

    `passing` is W, and `others_poor` is the chance that no other seller is acceptable.
    """
    belief, satisfaction, tests = search.beliefs[j], search.satisfaction[j], search.tests[j]
    unacceptable, uses, reuse = search.unacceptable[j], search.uses[j], search.reuse[j]
    grid, start = _grid(belief, satisfaction, tests[0])
    points, answers = len(grid), tests.shape[2]
    means, stop = np.empty(points), np.empty(points)
    value, asking = np.empty(points), np.empty(points)
    for point in range(points):
        means[point] = poor = 0.0
        for x in range(len(belief)):
            means[point] += grid[point, x] * satisfaction[x]
            poor += grid[point, x] * unacceptable[x]
        decline = money.missed * (1 - poor * others_poor)
        stop[point] = max(_purchase(grid[point], satisfaction, reuse, money), decline, passing)
        value[point] = stop[point]

    lower, chances = np.empty((points, answers), np.uint32), np.empty((points, answers, 2))
    # `left` is the number of queries that remain once the tests before the k-th are used up.
    left = queries - uses.sum()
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
                asking[point] = money.discount * total - money.query_cost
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
            chances[point, answer, 0] = chance * (1 - upper)
            chances[point, answer, 1] = chance * upper
