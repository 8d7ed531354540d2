"""EigenTrust (Kamvar, Schlosser and Garcia-Molina, 2003)."""

import numpy as np
from scipy.sparse import csr_array

from agents.trust.replay.logistic import stretches
from market.ratings.log import Log
from market.support.arrays import Floats

WEIGHT = 0.5  # of the pre-trust


def eigentrust(local: csr_array, pretrust: Floats, guess: Floats) -> Floats:
    """The fixed point of t = (1 − weight) Cᵀt + weight · pretrust, to within 1e-7 in all.

    `local[i, j]` is i's good ratings of j less its bad ones. C is that, cut off at 0 and scaled to
    rows of sum 1. One who trusts nobody trusts as `pretrust` does. A close `guess` saves steps.
    """
    liked = local.maximum(0)
    given = liked.sum(axis=1)
    share = (1 - WEIGHT) / np.where(given > 0, given, 1)
    received, trust, change = liked.T, guess, 1.0
    while change > 1e-7 * WEIGHT:
        passed = received @ (trust * share)
        passed += (1 - passed.sum()) * pretrust
        trust, change = passed, np.abs(passed - trust).sum()
    return trust


def replay_eigentrust(log: Log) -> Floats:
    """[rating]: nt / (nt + 1), for its ratee's trust t among the n traders of earlier stretches."""
    found, balances = np.empty(len(log)), 2.0 * log.good - 1
    local, relative, counted = csr_array((0, 0)), np.full(len(log.names), WEIGHT), 0
    for stretch in stretches(len(log), growth=0.02, least=100):
        if (known := log.earlier[stretch.start]) > counted:
            pairs = log.raters[counted:known], log.ratees[counted:known]
            size = max(local.shape[0], int(np.max(pairs)) + 1)
            local.resize((size, size))
            local += csr_array((balances[counted:known], pairs), (size, size))
            trust = eigentrust(local, np.full(size, 1 / size), relative[:size] / size)
            relative[:size], counted = size * trust, known
        found[stretch] = relative[log.ratees[stretch]]
    return found / (found + 1)
