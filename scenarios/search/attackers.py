"""Attackers added to a scenario's markets, as something to search over."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import count
from typing import Any, ClassVar, Self

from agents.attacker import Attacker
from agents.registry import ATTACKS
from agents.settings import fold
from scenarios.loading import load
from scenarios.runner.points import Point
from scenarios.schema.scenario import Scenario
from scenarios.search.labels import alone
from scenarios.search.problem import SearchProblem, Utility
from scenarios.search.space import Candidate, Space, declared
from scenarios.user_code import plugins


@dataclass(frozen=True)
class AddedGroup(ABC):
    """A group that is added to each market's `table`, with a `behaviour` of the class `role`."""

    label: str
    count: int | None

    table: ClassVar[str]
    behaviour: ClassVar[str]
    role: ClassVar[type]

    @classmethod
    def among(cls, points: Sequence[Point], count: int | None) -> Self:
        """A group under a label that no group in these markets has."""
        taken = (group.label for p in points for group in getattr(p.scenario, cls.table).all_groups)
        return cls(_unused_label(f"{cls.behaviour}s", taken), count)

    @abstractmethod
    def usual_size(self, market: Scenario) -> int:
        """Its number where no `count` is given."""

    def size(self, market: Scenario) -> int:
        return max(self.usual_size(market), 1) if self.count is None else self.count

    @property
    def space(self) -> Space:
        return self._keyed(declared(self.role))

    def settings(self, candidate: Candidate) -> dict[str, Any]:
        """A candidate as the settings of `role`."""
        return {key.rpartition(".")[2]: value for key, value in candidate.items()}

    def keys(self, market: Scenario, settings: Mapping[str, Any]) -> dict[str, Any]:
        """The overrides that add the group to a market."""
        groups = [g.model_dump(exclude_unset=True) for g in getattr(market, self.table).groups]
        own = {"label": self.label, "behaviour": self.behaviour, "count": self.size(market)}
        return {f"{self.table}.groups": [*groups, {**own, **settings}]}

    def _added_to(self, points: Sequence[Point]) -> list[Point]:
        return [
            replace(p, settings={}, scenario=load(p.scenario, self.keys(p.scenario, {})))
            for p in points
        ]

    def _keyed(self, table: Mapping[str, Any]) -> dict[str, Any]:
        return {f"{self.table}.groups.{self.label}.{name}": value for name, value in table.items()}


@dataclass(frozen=True)
class Attackers(AddedGroup):
    """Advisors who attack a label: `count` of them, or else `share` of the advisors that result."""

    share: float = 0.3

    table, behaviour, role = "advisors", "attacker", Attacker

    def usual_size(self, market: Scenario) -> int:
        return round(advisors_in(market) * self.share / (1 - self.share))

    @property
    def honest(self) -> Candidate:
        """The attacker's defaults, with which it never lies."""
        return self._keyed(asdict(Attacker()))

    def named(self) -> dict[str, Candidate]:
        """Each named attack, and constant lying, which is camouflage with no honest start."""
        attacks = {name: asdict(plugins.find(home, {})()) for name, home in ATTACKS.items()}
        attacks["liar"] = attacks["camouflage"] | {"camouflage": 0.0}
        return {name: self._keyed(settings) for name, settings in attacks.items()}

    def settings(self, candidate: Candidate) -> dict[str, Any]:
        """A candidate as the attacker's settings, less those that are its defaults."""
        honest = self.honest
        return super().settings({k: value for k, value in candidate.items() if value != honest[k]})

    def problem(self, points: Sequence[Point], label: str) -> SearchProblem:
        """The problem of making a label earn as little as it can."""
        return SearchProblem(self._added_to(alone(points, label)), Utility(label), minimise=True)


def _unused_label(label: str, taken: Iterable[str]) -> str:
    """The label, with a number after it if it is taken."""
    used = set(map(fold, taken))
    labels = (f"{label} {n}" if n > 1 else label for n in count(1))
    return next(each for each in labels if fold(each) not in used)


def advisors_in(market: Scenario) -> int:
    """How many advisors a market has, with the buyers who advise."""
    return market.advisor_count + sum(buyer.count for buyer in market.buyers if buyer.advises)
