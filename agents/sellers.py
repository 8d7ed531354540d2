"""How sellers behave over time."""

from dataclasses import dataclass
from typing import ClassVar

from agents.settings import PositiveCount, Probability
from market import Moment, SellerBehaviour


def _best(now: Moment) -> int:
    return len(now.rules.levels) - 1


@dataclass
class Steady(SellerBehaviour):
    """Keeps the quality that it was dealt."""

    changes: ClassVar[bool] = False

    def quality(self, level: int, now: Moment) -> int:
        return level


@dataclass
class Drifting(SellerBehaviour):
    """Moves a level up or down now and then."""

    rate: Probability = 0.05  # chance of a move in each round

    def quality(self, level: int, now: Moment) -> int:
        if now.age == 0 or now.luck >= self.rate:
            return level
        rises = level == 0 or (level < _best(now) and now.luck < self.rate / 2)
        return level + 1 if rises else level - 1


@dataclass
class Oscillating(SellerBehaviour):
    """Swings to the opposite quality and back, to spend the reputation that it builds."""

    dishonest: ClassVar[bool] = True
    period: PositiveCount = 10  # rounds between swings

    def quality(self, level: int, now: Moment) -> int:
        swings = now.age > 0 and now.age % self.period == 0
        return _best(now) - level if swings else level


@dataclass
class ExitScam(SellerBehaviour):
    """Sells the best quality to earn a name, and then the worst."""

    dishonest: ClassVar[bool] = True
    dealt: ClassVar[bool] = False
    # It turns once this share of the rounds is over.
    after: Probability = 0.5

    def quality(self, level: int, now: Moment) -> int:
        return 0 if now.past(self.after) else _best(now)


@dataclass
class Whitewasher(SellerBehaviour):
    """Sells the worst quality, and keeps coming back under a new name."""

    dishonest: ClassVar[bool] = True
    dealt: ClassVar[bool] = False
    lifetime: PositiveCount = 5  # rounds under each name

    def quality(self, level: int, now: Moment) -> int:
        return 0

    def renames(self, now: Moment) -> bool:
        return now.age >= self.lifetime
