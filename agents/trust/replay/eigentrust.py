"""EigenTrust (Kamvar, Schlosser and Garcia-Molina, 2003)."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from market.support.arrays import Floats

PRETRUST_WEIGHT = 0.5


def eigentrust(
    local: csr_array, pretrust: ArrayLike, weight: float, guess: Floats | None = None
) -> Floats:
    """The fixed point of t = (1 − weight) Cᵀt + weight · pretrust, to within 1e-7 in all.

    `local[i, j]` is i's good ratings of j less its bad ones. C is that, cut off at 0 and scaled to
    rows of sum 1. One who trusts nobody trusts as `pretrust` does. A `guess` saves steps.
    """
    liked = local.maximum(0)
    given = liked.sum(axis=1)
    share = (1 - weight) / np.where(given > 0, given, 1)
    received, start = liked.T, np.asarray(pretrust, float)
    trust, change = start if guess is None else guess, 1.0
    while change > 1e-7 * weight:
        passed = received @ (trust * share)
        passed += (1 - passed.sum()) * start
        trust, change = passed, np.abs(passed - trust).sum()
    return trust
