"""The marginals of agents who have lost their rows in a mixture, in a few bytes each."""

from array import array
from bisect import bisect_left
from collections.abc import Iterator
from math import exp, log1p

import numpy as np

from market.support.arrays import Floats, Floats32


class EvictedMarginals:
    """Marginals by name, which fade toward a prior: b ← (1 − h) b + h · prior in each round."""

    def __init__(self, prior: Floats32) -> None:
        self._prior = prior
        self._names = array("q")  # [name], in rising order
        self._marginals = array("f")  # [name, value]
        self._hazards = array("d")  # [name]: `_hazard` when it was stored
        # The chance that an agent has not changed since the start is exp(−this).
        self._hazard = 0.0

    def __len__(self) -> int:
        return len(self._names)

    def __iter__(self) -> Iterator[int]:
        return iter(self._names)

    def __contains__(self, name: int) -> bool:
        return self._find(name) is not None

    def add(self, name: int, marginal: Floats32) -> None:
        """Store the marginal of an agent that is not here. Values past the prior's are dropped."""
        place, width = bisect_left(self._names, name), len(self._prior)
        self._names.insert(place, name)
        self._hazards.insert(place, self._hazard)
        self._marginals[place * width : place * width] = array("f", marginal.tolist()[:width])

    def discard(self, name: int) -> None:
        """Drop an agent, if it is here."""
        if (place := self._find(name)) is not None:
            width = len(self._prior)
            del self._names[place], self._hazards[place]
            del self._marginals[place * width : (place + 1) * width]

    def recall(self, name: int) -> Floats32:
        """[value]: an agent's marginal now, or the prior itself if it is not here."""
        if (place := self._find(name)) is None:
            return self._prior
        prior, width = self._prior, len(self._prior)
        marginal = np.frombuffer(self._marginals[place * width : (place + 1) * width], np.float32)
        if self._hazards[place] == self._hazard:
            return marginal
        return prior + np.float32(exp(self._hazards[place] - self._hazard)) * (marginal - prior)

    def recall_all(self) -> Floats:
        """[name, value], by rising name."""
        marginals = np.array(self._marginals).reshape(-1, len(self._prior))
        kept = np.exp(np.array(self._hazards) - self._hazard)
        return self._prior + kept[:, None] * (marginals - self._prior)

    def age(self, hazard: float) -> None:
        """Let a round pass."""
        self._hazard -= log1p(-min(hazard, 1 - 1e-12))

    def _find(self, name: int) -> int | None:
        place = bisect_left(self._names, name)
        return place if place < len(self._names) and self._names[place] == name else None
