"""Attackers added to a scenario's markets, as something to search over."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import count
from typing import Any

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

SHARE = 0.3
"""The attackers' share of the advisors that result, unless their number is given."""


@dataclass(frozen=True)
class Attackers:
    """The group of attackers that is added to each market: `count` of them, or else `share`."""

    label: str
    count: int | None
    share: float = SHARE

    @classmethod
    def among(cls, points: Sequence[Point], attackers: int | None) -> "Attackers":
        """A group under a label that no group in these markets has."""
        taken = (group.label for p in points for group in p.scenario.advisors.all_groups)
        return cls(unused_label("attackers", taken), attackers)

    @property
    def space(self) -> Space:
        return self._keyed(declared(Attacker))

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
        return {k.rpartition(".")[2]: value for k, value in candidate.items() if value != honest[k]}

    def size(self, market: Scenario) -> int:
        if self.count is not None:
            return self.count
        return max(round(advisors_in(market) * self.share / (1 - self.share)), 1)

    def keys(self, market: Scenario, settings: Mapping[str, Any]) -> dict[str, Any]:
        """The overrides that add the group to a market."""
        groups = [group.model_dump(exclude_unset=True) for group in market.advisors.groups]
        own = {"label": self.label, "behaviour": "attacker", "count": self.size(market)}
        return {"advisors.groups": [*groups, {**own, **settings}]}

    def problem(self, points: Sequence[Point], label: str) -> SearchProblem:
        """The problem of making a label earn as little as it can."""
        markets = [
            replace(
                point, settings={}, scenario=load(point.scenario, self.keys(point.scenario, {}))
            )
            for point in alone(points, label)
        ]
        return SearchProblem(markets, Utility(label), minimise=True)

    def _keyed(self, table: Mapping[str, Any]) -> dict[str, Any]:
        return {f"advisors.groups.{self.label}.{name}": value for name, value in table.items()}


def unused_label(label: str, taken: Iterable[str]) -> str:
    """The label, with a number after it if it is taken."""
    used = set(map(fold, taken))
    labels = (f"{label} {n}" if n > 1 else label for n in count(1))
    return next(each for each in labels if fold(each) not in used)


def advisors_in(market: Scenario) -> int:
    """How many advisors a market has, with the buyers who advise."""
    return market.advisor_count + sum(buyer.count for buyer in market.buyers if buyer.advises)
