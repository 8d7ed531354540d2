"""What an attacker does in one round, as data. The market carries it out with keyed draws."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

StanceChances = tuple[tuple[str, float], ...]
"""Stances, each with its chance. The chances are above 0 and sum to 1."""

Redraw = Literal["seller", "round", "question"]
References = Literal["honest", "random", "deceptive", "praise", "slander", "gang"]


@dataclass(frozen=True)
class Attack:
    """How an advisor departs from its type, for as long as it attacks."""

    on_bad: StanceChances  # about a target whose quality is not acceptable
    on_good: StanceChances
    targets: float = 1.0  # the share of sellers that it lies about, the same ones as its gang
    redraw: Redraw = "seller"  # it draws a stance for each of these
    references: References = "honest"  # "gang" praises its own gang, and slanders the rest
    seen_as: str = "honest"  # the type that other advisors take it for
    reliance: int = 0  # it spares a buyer who has made fewer purchases after hearing it

    @cached_property
    def mixed(self) -> bool:
        """Whether its stance on a target is left to chance."""
        return len(self.on_bad) > 1 or len(self.on_good) > 1

    def mixture(self, acceptable: bool) -> StanceChances:
        """Its stances on a target of this quality."""
        return self.on_good if acceptable else self.on_bad


def draw(mixture: StanceChances, luck: float) -> str:
    """The stance that a number uniform on [0, 1) picks."""
    for stance, chance in mixture:
        if (luck := luck - chance) < 0:
            return stance
    return mixture[-1][0]
