"""Attackers or fraudsters added to a scenario's markets, as something to search over."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import count
from pkgutil import resolve_name
from typing import Any, ClassVar, Self

from agents.attacker import Attacker
from agents.platform_sellers import Fraudster
from agents.registry import ATTACKS
from agents.settings import fold
from scenarios.loading import load
from scenarios.runner.points import Point
from scenarios.schema.scenario import Scenario
from scenarios.search.labels import alone
from scenarios.search.problem import Candidate, Objective, SearchProblem, profit, utility

ADDED = re.compile(r"(attackers|fraudsters)( \d+)?")
"""The labels that added groups get."""

_ATTACKS = {name: asdict(resolve_name(home)()) for name, home in ATTACKS.items()}
_FRAUD = asdict(Fraudster(target=0.9))
_FRAUDS = {
    "honest": _FRAUD | {"cheats": False, "reviews": 0},
    "low quality": _FRAUD | {"reviews": 0},
    "fake reviews": _FRAUD,
    "boosting": _FRAUD | {"cheats": False},
    "whitewashing": _FRAUD | {"reviews": 0, "restart_below": 0.4},
    "exit scam": _FRAUD | {"reviews": 0, "honest_for": 10, "restart_below": 0.4},
}


@dataclass(frozen=True)
class AddedGroup(ABC):
    """A group that is added to each market's `table`, with a `behaviour` of the class `role`.

    It has `count` members, or else its usual number.
    """

    label: str
    count: int | None

    table: ClassVar[str]
    behaviour: ClassVar[str]
    role: ClassVar[type]
    honest: ClassVar[Candidate]
    """The settings with which a member does no wrong."""
    named: ClassVar[Mapping[str, Candidate]]
    """The well-known ways to do wrong, from which a search starts."""

    @classmethod
    def among(cls, markets: Sequence[Scenario], size: int | None) -> Self:
        """A group under a label that no group in these markets has."""
        taken = {fold(g.label) for m in markets for g in getattr(m, cls.table).all_groups}
        labels = (f"{cls.behaviour}s" + f" {n}" * (n > 1) for n in count(1))
        return cls(next(label for label in labels if fold(label) not in taken), size)

    @abstractmethod
    def usual_size(self, market: Scenario) -> int: ...

    @abstractmethod
    def problem(self, points: Sequence[Point], label: str) -> SearchProblem: ...

    def size(self, market: Scenario) -> int:
        return max(self.usual_size(market), 1) if self.count is None else self.count

    def keys(self, market: Scenario, settings: Mapping[str, Any]) -> dict[str, Any]:
        """The overrides that add the group to a market."""
        groups = [g.model_dump(exclude_unset=True) for g in getattr(market, self.table).groups]
        own = {"label": self.label, "behaviour": self.behaviour, "count": self.size(market)}
        return {f"{self.table}.groups": [*groups, {**own, **settings}]}

    def _problem(self, points: Sequence[Point], aim: Objective, sign: int) -> SearchProblem:
        markets = [
            replace(p, settings={}, scenario=load(p.scenario, self.keys(p.scenario, {})))
            for p in points
        ]
        return SearchProblem(markets, f"{self.table}.groups.{self.label}", aim, sign)


@dataclass(frozen=True)
class Attackers(AddedGroup):
    """Advisors who attack a label. Usually they are `share` of the advisors that result."""

    share: float = 0.3

    table, behaviour, role = "advisors", "attacker", Attacker
    honest = asdict(Attacker())
    # Constant lying is camouflage with no honest start.
    named = _ATTACKS | {"liar": _ATTACKS["camouflage"] | {"camouflage": 0.0}}

    def usual_size(self, market: Scenario) -> int:
        return round(market.advisor_count * self.share / (1 - self.share))

    def problem(self, points: Sequence[Point], label: str) -> SearchProblem:
        """The problem of making a label earn as little as it can."""
        return self._problem(alone(points, label), partial(utility, label), sign=-1)


class Fraudsters(AddedGroup):
    """Sellers who game a platform. Usually there is one for every ten other sellers."""

    table, behaviour, role = "sellers", "fraudster", Fraudster
    named = _FRAUDS
    honest = _FRAUDS["honest"]

    def usual_size(self, market: Scenario) -> int:
        return round(market.sellers.total * 0.1)

    def problem(self, points: Sequence[Point], label: str) -> SearchProblem:
        """The problem of making the group earn as much as it can."""
        return self._problem(points, partial(profit, self.label), sign=1)
