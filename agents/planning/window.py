"""Planning in a market of any size, with a policy that was solved for a small one.

At each tick the belief is marginalised onto a window, which holds the most promising sellers and
the most informative advisors. Under that joint belief b, the best question gains

    max over the plans α that start by asking of α · b  −  max over the decisions d of R(d) · b
"""

from functools import lru_cache
from typing import Any

import numpy as np

from agents.beliefs.mixture import Mixture, mean
from agents.beliefs.panel import NO_ADVISOR, NO_SELLER
from agents.planning.policy import Policy
from agents.planning.problem import Problem
from agents.planning.values import BestActions
from market.support.arrays import Bools, Floats, Floats32, Ints
from market.support.jit import cached_njit, inner_njit

_INFORMATIVE = 0.5
"""In an advisor's score, the weight of its knowing the truth, whether or not it tells it."""
_NEGLIGIBLE = 1e-7
_PENALTY_TO_RANK_LAST = 1e12
# This stands for minus infinity, which `fastmath` assumes never to meet.
_NEVER = -1e300


@lru_cache(64)
def _tables_of(problem: Problem) -> tuple[list[tuple[Any, int, int]], tuple[Any, ...]]:
    """Each question's class and parties, and the tables that `_fill_window` reads."""
    rules = problem.rules
    questions = [(type(query), *problem.parties(query)) for query in problem.queries]
    return questions, (
        rules.purchase_value(rules.satisfaction),
        1.0 - rules.acceptable,
        rules.candour,
        np.array([parties for _, *parties in questions]),
        np.ascontiguousarray(problem.rewards),
    )


class Window:
    """Applies one policy to a large belief. With no policy, it weighs the decisions alone."""

    def __init__(self, problem: Problem, policy: Policy | None) -> None:
        self._policy, self._problem = policy, problem
        self._questions, tables = _tables_of(problem)
        self._agents = np.zeros(problem.agents, np.int64)  # [agent of the window]: its row
        self._allowed = np.zeros(len(problem.actions), bool)
        self._fixed = (*tables, problem.sellers, self._agents, self._allowed)

    def values(
        self, mixture: Mixture, names: list[int], sellers: Ints, advisors: Ints, spent: Bools
    ) -> BestActions:
        """Weigh the options among these rows. `spent` [advisor, subject] bars a question."""
        problem = self._problem
        joint = np.empty(problem.states)
        belief = mixture.weights, mixture.tables, mixture.marginals
        seller, buy, none_acceptable, stop = _fill_window(
            *belief, sellers, advisors, spent, *self._fixed, joint
        )
        decline = -np.inf if problem.survey else problem.rules.decline_value(none_acceptable)
        index, value = self._policy.best_query(joint, self._allowed) if self._policy else (-1, stop)
        question = None
        if index >= 0:
            row, (kind, asked, subject) = self._agents.item, self._questions[index]
            advisor = names[row(asked)]
            question = kind(advisor) if problem.survey else kind(advisor, names[row(subject)])
        return BestActions(question, value - stop, names[seller], buy, decline)


@cached_njit(fastmath=True)
def _fill_window(
    weights: Floats,
    tables: Floats32,
    marginals: Floats32,
    sellers: Ints,
    advisors: Ints,
    spent: Bools,
    worth: Floats,
    unacceptable: Floats,
    candour: Floats,
    parties: Ints,
    stops: Floats,
    first_advisor: int,
    agents: Ints,
    allowed: Bools,
    joint: Floats,
) -> tuple[int, float, float, float]:
    """Fill in the window's `agents`, their `joint` belief and the `allowed` questions.

    Returns the best seller's row and value, the chance that no seller on offer is acceptable, and
    the value of stopping if the window were the whole market.
    """
    buy, focus = _pick_sellers(marginals, sellers, advisors, spent, worth, agents[:first_advisor])
    _pick_advisors(marginals, advisors, spent, focus, candour, agents[first_advisor:])
    for query in range(len(parties)):
        allowed[query] = not spent[agents[parties[query, 0]], agents[parties[query, 1]]]
    sizes = first_advisor, len(worth), len(candour)
    _joint_belief(weights, tables, agents, sizes, joint)

    stop = _NEVER
    for decision in range(len(stops)):
        stop = max(stop, mean(stops, decision, joint))

    none_acceptable = 0.0
    for component in range(len(weights)):
        chance = weights[component]
        for row in sellers:
            chance *= mean(tables[component], row, unacceptable)
        none_acceptable += chance
    return agents[0], buy, none_acceptable, stop


@inner_njit()
def _take_best(scores: Floats, rows: Ints, filler: int, places: Ints) -> None:
    """Put the rows with the highest scores in `places`, the earlier of near equals first."""
    for place in range(len(places)):
        best = -1
        for i in range(len(rows)):
            if scores[i] > _NEVER and (best < 0 or scores[i] > scores[best] + 1e-4):
                best = i
        places[place] = filler if best < 0 else rows[best]
        if best >= 0:
            scores[best] = _NEVER


@inner_njit()
def _pick_sellers(
    marginals: Floats32, sellers: Ints, advisors: Ints, spent: Bools, worth: Floats, places: Ints
) -> tuple[float, int]:
    """The best seller, then the best that can still be asked about.

    Returns the first one's value, and the row of the first that can be asked about.
    """
    scores = np.empty(len(sellers))
    for i in range(len(sellers)):
        scores[i] = mean(marginals, sellers[i], worth)
    _take_best(scores, sellers, np.intp(NO_SELLER), places[:1])
    focus = -1
    for i in range(len(sellers)):
        askable = False
        for advisor in advisors:
            askable |= not spent[advisor, sellers[i]]
        if not askable:
            scores[i] -= _PENALTY_TO_RANK_LAST
        elif sellers[i] == places[0]:
            focus = places[0]
    _take_best(scores, sellers, np.intp(NO_SELLER), places[1:])
    if focus < 0:
        focus = places[min(1, len(places) - 1)]
    return mean(marginals, places[0], worth), focus


@inner_njit()
def _pick_advisors(
    marginals: Floats32, advisors: Ints, spent: Bools, focus: int, candour: Floats, places: Ints
) -> None:
    """The advisors highest in |E candour| + ½ E |candour|, so a known liar ranks as if honest."""
    scores, informative = np.empty(len(advisors)), np.abs(candour)
    for i in range(len(advisors)):
        knowing = mean(marginals, advisors[i], informative)
        scores[i] = abs(mean(marginals, advisors[i], candour)) + _INFORMATIVE * knowing
        scores[i] -= 10 * spent[advisors[i], focus]
    _take_best(scores, advisors, np.intp(NO_ADVISOR), places)


@inner_njit(fastmath=True)
def _joint_belief(
    weights: Floats, tables: Floats32, rows: Ints, sizes: tuple[int, int, int], joint: Floats
) -> None:
    """b(state) = Σ_k b(k) Π_r b(x_r | k), an agent at a time for all components k at once."""
    first_advisor, levels, types = sizes
    live, components = np.empty(len(weights), np.uint32), 0
    terms = np.empty((2 * len(joint), len(weights)), np.float32)  # [part of a state, k]
    for component in range(len(weights)):
        if weights[component] > _NEGLIGIBLE:
            live[components], terms[0, components] = component, weights[component]
            components += 1
    factor = np.empty(components, np.float32)
    # Each agent's terms are read from one half of `terms` and written to the other.
    count, old, new = 1, 0, len(joint)
    for agent in range(len(rows)):
        values = levels if agent < first_advisor else types
        for value in range(values):
            for k in range(components):
                factor[k] = max(tables[live[k], np.uintp(rows[agent]), value], _NEGLIGIBLE)
            for i in range(count):
                source, target = np.uintp(old + i), np.uintp(new + i * values + value)
                if agent < len(rows) - 1:
                    for k in range(components):
                        terms[target, k] = terms[source, k] * factor[k]
                else:
                    total = np.float32(0)
                    for k in range(components):
                        total += terms[source, k] * factor[k]
                    joint[i * values + value] = total
        count, old, new = count * values, new, old
