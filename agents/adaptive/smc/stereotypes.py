"""Priors that a buyer learns as it goes: Jamroga's hierarchy over the agents that it has met.

A stranger is expected to be like its own kind, failing that like the rest, and failing that like
the default. Each particle counts for itself, so the buyer does not learn "most are honest" from
advisors who are honest in only one of two mirror worlds.
"""

from functools import cache

import numpy as np

from agents.hierarchy import Hierarchy, wang
from market.support.arrays import Bytes, Floats, Ints
from market.support.jit import cached_njit

INCUMBENTS, NEWCOMERS = COHORTS = 0, 1
"""The advisors who were there at the start, and those who came later."""
# The confidence in a cohort's stereotype is one half when it has this many members.
HALF_SURE = {INCUMBENTS: 3.0, NEWCOMERS: 3.0}
_HIERARCHY = Hierarchy(
    {"newcomers": {"incumbents": 1}, "incumbents": {"default": 1}, "default": {}}
)


def model_weights(incumbents: int, newcomers: int) -> dict[str, float]:
    """How much each model counts in a stranger's prior, given so many members of each cohort.

    The confidence n / (n + h) makes the blend the prediction of a Dirichlet prior of weight h.
    """
    sizes = {
        "incumbents": incumbents / HALF_SURE[INCUMBENTS],
        "newcomers": newcomers / HALF_SURE[NEWCOMERS],
    }
    return _HIERARCHY.weights({model: wang(size) for model, size in sizes.items()}, check=False)


@cache
def cohort_weights(incumbents: int, newcomers: int) -> Floats:
    """[cohort, (an incumbent, a newcomer, the default mix)]: their weights in a member's prior."""
    rows = []
    for others in (max(incumbents - 1, 0), 0), (incumbents, max(newcomers - 1, 0)):
        weights = model_weights(*others)
        rows.append([weights["incumbents"], weights["newcomers"], weights["default"]])
        for cohort, size in enumerate(others):  # a lone member's weight is used for nobody
            rows[-1][cohort] /= max(size, 1)
    return np.array(rows)


@cached_njit()
def add_mix_prior(logs: Floats, types: Bytes, cohorts: Ints, weights: Floats, mix: Floats) -> None:
    """Add to `logs` [particle] the log chance of its types up to a constant, by Pólya's urn.

    Incumbents are drawn first. `weights` are the `cohort_weights`, and `mix` is the default mix.
    """
    count = len(logs)
    members, chances = np.zeros((count, len(mix), 2), np.uint8), np.ones(count)
    for cohort in range(2):
        incumbent, newcomer, default = weights[cohort, 0], weights[cohort, 1], weights[cohort, 2]
        for slot in range(len(cohorts)):
            for n in range(count if cohorts[slot] == cohort else 0):
                k = types[slot, n]
                chances[n] *= (
                    incumbent * members[n, k, 0] + newcomer * members[n, k, 1] + default * mix[k]
                )
                members[n, k, cohort] += 1
    for n in range(count):
        logs[n] += np.log(chances[n])
