"""A platform as something to search over: its levers, and the conduct of sellers who game it."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, get_args

from agents.platform_sellers import Fraudster
from agents.registry import TRUST_MODELS
from agents.settings import fold
from analysis.results.aggregation import Tables
from market.accounts import Ranking, Reviewing
from market.support.errors import InputError, unknown
from scenarios.loading import load
from scenarios.runner.points import Point, sets_key
from scenarios.schema.platform import PlatformKeys
from scenarios.schema.scenario import Scenario
from scenarios.search.attackers import AddedGroup
from scenarios.search.labels import PLATFORM
from scenarios.search.problem import SearchProblem
from scenarios.search.space import Candidate, Choice, Range, given_range

_WHOLE, _REAL = ("window", "ban_after"), ("memory", "ban_below", "account_fee", "review_cost")

_FRAUDS: dict[str, dict[str, Any]] = {
    "honest": {"cheats": False, "reviews": 0},
    "low quality": {"reviews": 0},
    "fake reviews": {},
    "boosting": {"cheats": False},
    "whitewashing": {"reviews": 0, "restart_below": 0.4},
    "exit scam": {"reviews": 0, "honest_for": 10, "restart_below": 0.4},
}


def welfare(tables: Tables) -> float:
    """The mean `expected_utility` of all buyers' tasks."""
    return float(tables["tasks"].expected_utility.mean())


@dataclass(frozen=True)
class Profit:
    """The profit of a group of sellers, per seller and round."""

    group: str

    def __call__(self, tables: Tables) -> float:
        rows = tables["platform"][tables["platform"].seller_group == self.group]
        return float(rows.profit.sum() / rows.sellers.sum())


class Fraudsters(AddedGroup):
    """Sellers who game a platform: `count` of them, or else one for every ten other sellers."""

    table, behaviour, role = "sellers", "fraudster", Fraudster

    def usual_size(self, market: Scenario) -> int:
        return round(market.sellers.total * 0.1)

    @property
    def honest(self) -> Candidate:
        return self.named()["honest"]

    def named(self) -> dict[str, Candidate]:
        """The conduct with which a search starts. Reviews are bought up to a score of 0.9."""
        usual = asdict(Fraudster(target=0.9))
        return {name: self._keyed(usual | settings) for name, settings in _FRAUDS.items()}

    def problem(self, points: Sequence[Point], label: str) -> SearchProblem:
        """The problem of making the group earn as much as it can."""
        return SearchProblem(self._added_to(points), Profit(self.label))


def platform_of(scenario: Scenario, points: Sequence[Point]) -> PlatformKeys:
    """The scenario's platform, which all its markets must have."""
    if not scenario.platform or not all(point.scenario.platform for point in points):
        raise InputError(f"{PLATFORM}: the scenario has none; add a [platform] table")
    return scenario.platform


def levers(
    scenario: Scenario,
    points: Sequence[Point],
    ranges: Mapping[str, tuple[float, float]],
    only: bool,
) -> tuple[dict[str, Range | Choice], dict[str, Any]]:
    """Where to search for each lever, and its present value, by dotted key."""
    keys = platform_of(scenario, points)
    space: dict[str, Range | Choice] = {
        "reviews": Choice(get_args(Reviewing)),
        "ranking": Choice(get_args(Ranking)),
        "ban_below": Range(0, 0.6),
        "account_fee": Range(0, 10 * keys.price or 1),
        "memory": Range(0.7, 1),
    }
    if "ban_below" in keys.model_fields_set:  # or else the key would be refused as idle
        space["ban_after"] = Range(1, 20, whole=True)
    if keys.score.model in TRUST_MODELS and not keys.score.model_extra:
        space["score"] = Choice(list(TRUST_MODELS))
    given = {}
    for key, (low, high) in ranges.items():
        if (name := fold(key).removeprefix(f"{PLATFORM}.")) not in _WHOLE + _REAL:
            raise InputError(f"{key}: {unknown('lever', name, _WHOLE + _REAL)}")
        given[name] = given_range(key, low, high, name in _WHOLE)
        for end in low, high:
            load(scenario, {f"{PLATFORM}.{name}": end})
    space = {
        f"{PLATFORM}.{name}": values
        for name, values in (({} if only else space) | given).items()
        if not all(sets_key(point, f"{PLATFORM}.{name}") for point in points)
    }
    if not space:
        raise InputError(f"{PLATFORM} has nothing to tune: the sweep or --only leaves no lever")
    present = keys.model_dump() | {"score": keys.score.model}
    return space, {key: present[key.partition(".")[2]] for key in space}
