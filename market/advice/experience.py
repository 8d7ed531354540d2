"""An advisor's own purchases, which are all that it knows of a seller under `experience`."""

from bisect import bisect
from math import log1p
from operator import attrgetter
from typing import NamedTuple

from market.advice.answers import Key
from market.support.rng import KeyedRNG

_STEPS = 2**21  # A 64-bit draw is cut into three numbers with this many values each.


class Quality(NamedTuple):
    """A seller's quality from one round on."""

    since: int
    satisfaction: float
    levels: tuple[int, ...]


class Purchase(NamedTuple):
    satisfied: bool
    luck: float  # This uniform draw settles how it is reported, under any stance.
    levels: tuple[int, ...]  # [dealt level]: the seller's level then, if it is disclosed


class Purchases:
    """One advisor's purchases from one seller: a Poisson process, drawn only as far as is asked."""

    def __init__(self, draws: KeyedRNG, key: Key, rate: float, since: int) -> None:
        self._record: list[Purchase] = []
        self._draws, self._key, self._rate = draws, key, rate
        self._time: float = since
        self._draw_next()

    def before(self, round: int, qualities: list[Quality]) -> list[Purchase]:
        """Those made before this round. The seller's first quality held before round 1 too."""
        while self._time < round:
            then = qualities[bisect(qualities, self._time, lo=1, key=attrgetter("since")) - 1]
            satisfied = self._outcome < then.satisfaction
            self._record.append(Purchase(satisfied, self._report, then.levels))
            self._draw_next()
        return self._record

    def _draw_next(self) -> None:
        bits = self._draws.bits(*self._key, len(self._record))
        bits, gap = divmod(bits, _STEPS)
        bits, outcome = divmod(bits, _STEPS)
        self._time -= log1p(-gap / _STEPS) / self._rate
        self._outcome, self._report = outcome / _STEPS, bits % _STEPS / _STEPS
