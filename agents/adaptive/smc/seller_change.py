"""How fast sellers change, learned from how they compare with their last visits."""

import numpy as np

from agents.adaptive.smc.evidence import WINDOW
from agents.adaptive.smc.likelihood import SellerChain
from market.support.arrays import Floats, Floats32

HAZARDS = np.array([0.0, 0.01, 0.04, 0.12])  # chances each round that a state is drawn anew
_HAZARD_PRIOR = np.array([0.7, 0.15, 0.1, 0.05])
_DRIFT = 0.02  # the chance each round that the hazard itself is drawn anew


class SellerChange:
    """A posterior over a few hazards, and the last belief about each seller it looked into."""

    def __init__(self, least: float, fresh: Floats32) -> None:
        self._rates, self._fresh = np.maximum(HAZARDS, least), fresh
        self._survival = np.power.outer(1 - self._rates, np.arange(WINDOW + 1))
        self._chances = _HAZARD_PRIOR.copy()
        self._last: dict[int, tuple[Floats, int]] = {}  # by name: [state], and the round
        self.advance()

    def advance(self) -> None:
        """Let a round pass."""
        self._chances += _DRIFT * (_HAZARD_PRIOR - self._chances)
        self.hazard = float(self._chances @ self._rates)
        self.chain = SellerChain((self._chances @ self._survival).astype(np.float32), self._fresh)

    def note(self, seller: int, before: Floats, after: Floats, round: int) -> None:
        """Take in how a task moved the belief [state] about a seller."""
        if seller in self._last:
            (then, when), likelihood = self._last[seller], after / before
            kept = (1 - self._rates) ** (round - when)
            self._chances *= kept * (then @ likelihood) + (1 - kept) * (self._fresh @ likelihood)
            self._chances /= self._chances.sum()
        self._last[seller] = after.copy(), round

    def recall(self, seller: int, round: int) -> Floats | None:
        """[state]: the last belief about a seller, faded to this round."""
        if seller not in self._last:
            return None
        then, when = self._last[seller]
        kept = self._chances @ (1 - self._rates) ** (round - when)
        return kept * then + (1 - kept) * self._fresh
