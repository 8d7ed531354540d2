"""What a buyer believes at one moment."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from market import Reasons, Rules
from market.buyer import Buyer
from market.support.arrays import Floats

MOVED = 0.02  # a smaller change in a chance is not worth pointing out


@dataclass(frozen=True)
class Snapshot:
    """Beliefs by name. A strategy that states no beliefs leaves its tables empty."""

    sellers: dict[int, float] = field(default_factory=dict)  # the chance that it satisfies
    advisors: dict[int, float] = field(default_factory=dict)  # the chance that it is a liar
    types: dict[int, Floats] = field(default_factory=dict)  # a POMDP buyer's chance of each type
    reasons: Reasons = field(default_factory=Reasons)

    @classmethod
    def of(cls, buyer: Buyer, known: set[int]) -> Self:
        """Read a buyer's beliefs, with the types of those `known` advisors that are still here."""
        strategy, task = buyer.strategy, buyer.task
        sellers = _by_name(task.sellers, strategy.seller_beliefs(task))
        advisors = _by_name(task.advisors, strategy.advisor_beliefs(task))
        types = {}
        if advisors and (marginal := getattr(getattr(strategy, "belief", None), "advisor", None)):
            types = {name: marginal(name) for name in known if name in advisors}
        reasons = Reasons() if buyer.outcome else strategy.explain(task)
        return cls(sellers, advisors, types, reasons)

    def trust(self, advisor: int, rules: Rules) -> float:
        """From -1 for a sure liar to 1 for an advisor that is sure to be honest."""
        if advisor in self.types:
            return float(self.types[advisor] @ candour(rules))
        return 1 - 2 * self.advisors.get(advisor, 0.5)

    def suspects(self, advisor: int) -> bool:
        """Whether it takes this advisor for a liar, more likely than not."""
        return self.advisors.get(advisor, 0) > 0.5


def moves(before: dict[int, float], after: dict[int, float]) -> list[int]:
    """The names whose chance has moved, the furthest first."""
    change = {name: abs(chance - before.get(name, chance)) for name, chance in after.items()}
    return sorted((name for name in change if change[name] >= MOVED), key=lambda n: -change[n])


def candour(rules: Rules) -> Floats:
    """[type]: from -1 for the worst liar to 1 for the most truthful."""
    return rules.candour / max(abs(rules.candour).max(), 1e-9)


def _by_name(names: tuple[int, ...], chances: object) -> dict[int, float]:
    if chances is None:
        return {}
    return dict(zip(names, np.asarray(chances, float).ravel().tolist(), strict=False))
