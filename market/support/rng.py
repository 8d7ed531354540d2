"""Random draws keyed by what they are for.

No draw comes from a shared stream, so every strategy meets the same sellers, offers and luck, and
adding one changes nothing for the others.
"""

from bisect import bisect
from collections.abc import Sequence
from hashlib import blake2b, shake_128
from struct import unpack

import numpy as np

_STEP = 2.0**-53  # between two uniform numbers


class KeyedRNG:
    """All the chance in one replication. A key is a purpose, then built-in ints or strings."""

    def __init__(self, seed: int, replication: int) -> None:
        self.seed, self.replication = seed, replication
        self._root = f"{seed}/{replication}"
        self._started = blake2b(self._root.encode(), digest_size=8)

    def __reduce__(self) -> tuple[type, tuple[int, int]]:
        return KeyedRNG, (self.seed, self.replication)

    def bits(self, *key: int | str) -> int:
        """64 random bits, always the same for this key."""
        digest = self._started.copy()
        digest.update(repr(key).encode())
        return int.from_bytes(digest.digest())

    def uniform(self, *key: int | str) -> float:
        """A number in [0, 1)."""
        return (self.bits(*key) >> 11) * _STEP

    def choice(self, cumulative: Sequence[float], *key: int | str) -> int:
        """An index, drawn by the running sums of its chances."""
        return bisect(cumulative, (self.bits(*key) >> 11) * _STEP, 0, len(cumulative) - 1)

    def sample(self, population: int, size: int, *key: int | str) -> list[int]:
        """`size` different numbers below `population`, in random order (Fisher and Yates)."""
        moved: dict[int, int] = {}
        chosen = []
        draws = unpack(f"<{size}Q", shake_128(f"{self._root}{key}".encode()).digest(8 * size))
        for place, draw in enumerate(draws):
            pick = place + draw % (population - place)
            chosen.append(moved.get(pick, pick))
            moved[pick] = moved.get(place, place)
        return chosen

    def generator(self, *key: int | str) -> np.random.Generator:
        """A NumPy generator, for whole arrays of draws with one purpose."""
        return np.random.default_rng(self.bits(*key))
