"""Solving one small problem for all the beliefs that a buyer in a large market may bring to it."""

import numpy as np

from agents.planning.layout import as_points, layout_of
from agents.planning.policy import Policy
from agents.planning.problem import Problem
from agents.solvers.lower.bound import LowerBound
from market.support.arrays import Floats

_MULTIPLICATIONS = 3.5e10
_MOST_EPISODES = 6000
_STARTS = 8000
_TOLERANCE = 1e-3
# A look-up's time grows with the vectors, and those that are rarely used add next to nothing.
_VECTORS = 800


def solve_for_market(problem: Problem, work: float = 1.0) -> Policy:
    """A policy for a wide range of priors, from a fixed seed and a fixed amount of work."""
    random = np.random.default_rng(0)
    beliefs = sample_priors(problem, min(_STARTS, 2**23 // problem.states), random)
    luck = random.random((len(beliefs), len(problem.queries)))
    spent = luck < random.random((len(beliefs), 1)) ** 3
    lower = LowerBound(problem, as_points(layout_of(problem), beliefs, spent), tolerance=_TOLERANCE)
    episodes = 16.0
    while lower.work < work * _MULTIPLICATIONS and episodes < work * _MOST_EPISODES:
        for _ in lower.round(round(episodes)):
            pass
        episodes *= 1.3
    lower.keep_most_used(round(_VECTORS * max(work, 1)), round(min(work, 1) * _MOST_EPISODES) + 1)
    return lower.policy()


def sample_priors(problem: Problem, count: int, random: np.random.Generator) -> Floats:
    """[count, state]: beliefs about fresh, half-known and nearly certain agents.

    Some have two modes that mirror each other: "these are honest" and "these are the liars".
    """
    rules = problem.rules
    familiar = random.random((2, count, 1))  # [sellers or advisors, belief]
    modes = np.ones((2, count, problem.states))
    reversed_advice = rules.about_sellers[:, None, ::-1]
    opposite = np.abs(reversed_advice - rules.about_sellers).sum(axis=(2, 3)).argmin(axis=1)
    for agent, truth in enumerate(problem.truths):
        advisor = agent >= problem.sellers
        prior = rules.advisor_prior if advisor else rules.seller_prior
        known = random.random((count, 1)) < 1.3 * familiar[int(advisor)] - 0.15
        strength = known * random.choice([0.5, 1, 2, 4] if advisor else [0.5, 1, 1.5], (count, 1))
        evidence = np.exp(strength * random.normal(size=(count, len(prior))))
        chances = (prior + 0.02 * known) * evidence
        chances /= chances.sum(axis=1, keepdims=True)
        modes[0] *= chances[:, truth]
        modes[1] *= chances[:, opposite[truth] if advisor else len(prior) - 1 - truth]
    mirrored = random.random((count, 1)) < 0.3 * rules.liars.any()
    beliefs = modes[0] + mirrored * random.random((count, 1)) ** 2 * modes[1]
    return beliefs / beliefs.sum(axis=1, keepdims=True)
