"""What a buyer believes at one moment, and how that differs from another moment."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from market.buyer import Buyer

MOVED = 0.02
"""A smaller change in a chance is not worth pointing out."""


@dataclass(frozen=True)
class Move:
    """A belief about a "seller" or an "advisor", before and after an event."""

    noun: str
    name: int
    before: float
    after: float

    @property
    def rise(self) -> float:
        return self.after - self.before

    @property
    def matters(self) -> bool:
        return abs(self.rise) >= MOVED


@dataclass(frozen=True)
class Snapshot:
    """By name, the chance that a seller satisfies, and that an advisor is a liar.

    A strategy that states no beliefs leaves its tables empty.
    """

    sellers: dict[int, float]
    advisors: dict[int, float]

    @classmethod
    def of(cls, buyer: Buyer) -> Self:
        strategy, task = buyer.strategy, buyer.task
        sellers = _by_name(task.sellers, strategy.seller_beliefs(task))
        return cls(sellers, _by_name(task.advisors, strategy.advisor_beliefs(task)))

    def move(self, later: "Snapshot", noun: str, name: int) -> Move | None:
        """What became of one belief, if the buyer states it."""
        before, after = (s.sellers if noun == "seller" else s.advisors for s in (self, later))
        stated = name in before and name in after
        return Move(noun, name, before[name], after[name]) if stated else None


def _by_name(names: tuple[int, ...], chances: object) -> dict[int, float]:
    if chances is None:
        return {}
    return dict(zip(names, np.asarray(chances, float).ravel().tolist(), strict=False))
