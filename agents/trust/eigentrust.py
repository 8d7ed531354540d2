"""EigenTrust (Kamvar, Schlosser and Garcia-Molina, 2003)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from agents.trust.model import TrustModel
from market.support.arrays import Floats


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


@dataclass
class EigenTrust(TrustModel):
    """Trust flows along good ratings. Raters and sellers share one series of names, from 0.

    Everybody is pre-trusted alike. Trust t among n traders is given as nt / (nt + 1).
    """

    weight: float = 0.5  # of pre-trust
    every: int = 100  # reports between recomputations ...
    growth: float = 0.02  # ... or this share of all so far, if that is more

    def _start_evidence(self) -> None:
        super()._start_evidence()
        self._local = csr_array((0, 0))
        self._waiting: list[tuple[int, int, float]] = []
        self._counted = 0
        self._trust: list[float] = []

    def report(self, advisor: int, seller: int, good: float, bad: float) -> None:
        self._waiting.append((advisor, seller, good - bad))

    def trust(self, seller: int) -> float:
        if len(self._waiting) >= max(self.every, self.growth * self._counted):
            self._recompute()
        return self._trust[seller] if seller < len(self._trust) else self.weight / (self.weight + 1)

    def _recompute(self) -> None:
        raters, ratees, balances = zip(*self._waiting, strict=True)
        size = max(len(self._trust), max(raters) + 1, max(ratees) + 1)
        self._local.resize((size, size))
        self._local += csr_array((balances, (raters, ratees)), (size, size), float)
        self._counted += len(self._waiting)
        self._waiting.clear()
        relative = size * eigentrust(self._local, np.full(size, 1 / size), self.weight)
        self._trust = (relative / (relative + 1)).tolist()
