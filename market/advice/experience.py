"""An advisor's own purchases, which are all that it knows of a seller under `experience`."""

from collections.abc import Iterator
from math import log1p
from typing import NamedTuple

from market.advice.answers import Key
from market.support.rng import KeyedRNG

_STEPS = 2**21  # A 64-bit draw is cut into three numbers with this many values each.


class Purchase(NamedTuple):
    satisfied: bool
    luck: float  # This uniform draw settles how it is reported, under any stance.
    levels: tuple[int, ...]  # [dealt level]: the seller's level then, if it is disclosed


class Purchases:
    """One advisor's purchases from one seller: a Poisson process, drawn only as far as is asked."""

    def __init__(self, draws: KeyedRNG, key: Key, rate: float, since: int) -> None:
        self.record: list[Purchase] = []
        self._draws, self._key, self._rate = draws, key, rate
        self._drawn = 0
        self._time: float = since
        self._advance()

    def before(self, round: int) -> Iterator[tuple[float, float, float]]:
        """The time, and the luck of the outcome and of its report, of each one not yet given."""
        while self._time < round:
            yield self._time, self._outcome, self._report
            self._advance()

    def _advance(self) -> None:
        bits = self._draws.bits(*self._key, self._drawn)
        self._drawn += 1
        bits, gap = divmod(bits, _STEPS)
        bits, outcome = divmod(bits, _STEPS)
        self._time -= log1p(-gap / _STEPS) / self._rate
        self._outcome, self._report = outcome / _STEPS, bits % _STEPS / _STEPS
