"""What tuning may change: a buyer's settings or a platform's levers, and where it searches each."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from math import inf
from typing import Any, Self, get_args

from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

from agents.buyers.trusting import ASKING, TrustBuyer
from agents.registry import TRUST_MODELS
from agents.settings import fold
from market.roles import Ranking, Reviewing
from market.support.errors import InputError, unknown
from market.support.words import counted
from scenarios.loading import load
from scenarios.runner.points import Point, sets_key
from scenarios.schema.roles import Factory
from scenarios.schema.scenario import Scenario
from scenarios.search.labels import PLATFORM, alone
from scenarios.search.problem import SearchProblem, utility
from scenarios.search.space import Space, Values, between, declared, numeric

_LEVERS: dict[str, type] = {"window": int, "ban_after": int}
_LEVERS |= dict.fromkeys(["memory", "ban_below", "account_fee", "review_cost"], float)


@dataclass(frozen=True)
class Tunable:
    """A label's settings by name, which the scenario has under the dotted key `table`.

    `present` has their values, `numbers` the types of those that may be given a range, and `usual`
    the ranges that are searched unasked. The `idle` ones do nothing in these markets.
    """

    scenario: Scenario
    markets: Sequence[Point]
    label: str
    table: str
    present: Mapping[str, Any]
    numbers: Mapping[str, type]
    usual: Space
    idle: Collection[str]

    @classmethod
    def buyer(cls, scenario: Scenario, points: Sequence[Point], label: str) -> Self:
        markets, factory = alone(points, label), _factory(scenario, label)
        role = factory.role
        if any(_factory(m.scenario, label).role.__name__ != role.__name__ for m in markets):
            raise InputError(f"{label}: the sweep changes its strategy, so it cannot be tuned")
        broadcast = all(market.scenario.advisors.broadcast for market in markets)
        idle = ASKING if broadcast and issubclass(role, TrustBuyer) else ()
        table, present = f"buyers.{label}", factory.table()
        return cls(scenario, markets, label, table, present, numeric(role), declared(role), idle)

    @classmethod
    def platform(cls, scenario: Scenario, points: Sequence[Point], label: str) -> Self:
        keys = scenario.platform
        assert keys is not None
        usual: Space = {
            "reviews": CategoricalDistribution(get_args(Reviewing)),
            "ranking": CategoricalDistribution(get_args(Ranking)),
            "ban_below": FloatDistribution(0, 0.6),
            "account_fee": FloatDistribution(0, 10 * keys.price or 1),
            "memory": FloatDistribution(0.7, 1),
            "ban_after": IntDistribution(1, 20),
        }
        idle = () if "ban_below" in keys.model_fields_set else ("ban_after",)
        if keys.score.model in TRUST_MODELS and not keys.score.model_extra:
            usual["score"] = CategoricalDistribution(list(TRUST_MODELS))
        present = keys.model_dump() | {"score": keys.score.model}
        return cls(scenario, points, label, PLATFORM, present, _LEVERS, usual, idle)

    def swept(self, name: str) -> list[bool]:
        """Whether the sweep sets a setting, in each market."""
        return [sets_key(market, f"{self.table}.{name}") for market in self.markets]

    def given_range(self, name: str, low: float, high: float) -> Values:
        """The range that a user asks for. It is logarithmic if its ends differ 100-fold."""
        key, span = f"{self.table}.{name}", f"the range {low:g}:{high:g}"
        if not -inf < low < high < inf:
            cause = "is empty" if low >= high else "needs two finite numbers"
            raise InputError(f"{name}: {span} {cause}; write LOW:HIGH")
        if all(self.swept(name)):
            raise InputError(f"{key}: the sweep sets this in every market, so it cannot be tuned")
        try:
            for end in low, high:
                load(self.scenario, {key: end})
        except InputError as error:
            raise InputError(f"{span} is out of bounds: {error}") from None
        return between(low, high, self.numbers[name], log=0 < 100 * low <= high)

    def space(self, given: Space, only: bool) -> Space:
        """What to search: the `given` ranges, and unless `only` the usual ones."""
        usual = {name: each for name, each in self.usual.items() if name not in self.idle}
        asked = given if only else usual | given
        space = {name: values for name, values in asked.items() if not all(self.swept(name))}
        if not space:
            names = [name for name in self.numbers if only or name not in self.usual]
            hint = f"; give a range, as in --range {names[0]}=LOW:HIGH" if names else ""
            cause = "the sweep sets" if self.usual else "no range is known for"
            cause = "--only leaves out" if only else cause
            cause = f"{cause} its settings" if names or self.usual else "it has no numeric setting"
            raise InputError(f"{self.label} has nothing to tune: {cause}{hint}")
        return space

    def problem(self, space: Space, worst: bool) -> SearchProblem:
        """The problem of making a buyer earn as much as it can, or on a platform all buyers."""
        aim = partial(utility, None if self.table == PLATFORM else self.label)
        present = {name: self.present[name] for name in space if name in self.present}
        return SearchProblem(self.markets, self.table, aim, worst=worst, present=present)

    def left_alone(self, space: Space) -> list[str]:
        """Notes on what the search will not change, which a user may not expect."""
        notes = []
        if swept := [name for name in {**self.numbers, **self.usual} if any(self.swept(name))]:
            markets = counted(sum(map(any, zip(*map(self.swept, swept), strict=True))), "market")
            notes.append(f"the sweep's own {', '.join(swept)} will stay, in {markets}.")
        if unranged := [n for n in self.numbers if n not in space and n not in self.usual]:
            notes.append(f"not searched without a --range: {', '.join(unranged)}.")
        return notes


def _factory(scenario: Scenario, label: str) -> Factory:
    return scenario.factory(next(buyer for buyer in scenario.buyers if buyer.label == label))


def ranges_by_label(
    ranges: Mapping[str, tuple[float, float]], tunables: Sequence[Tunable]
) -> dict[str, Space]:
    """The user's ranges, for each label that has the setting. One for a named label comes last."""
    given: dict[str, Space] = {each.label: {} for each in tunables}
    for key, (low, high) in sorted(ranges.items(), key=lambda item: "." in item[0]):
        owner, _, name = key.rpartition(".")
        owners = [t for t in tunables if fold(owner) in ("", fold(t.label), fold(t.table))]
        if not owners:
            label = owner.removeprefix("buyers.")
            raise InputError(
                f"{key}: {label!r} is not among the labels to tune: {', '.join(given)}"
            )
        known = {fold(setting): setting for each in owners for setting in each.numbers}
        if not (setting := known.get(fold(name))):
            raise InputError(f"{key}: {unknown('numeric setting', name, known.values())}")
        for each in owners:
            if setting in each.numbers:
                given[each.label][setting] = each.given_range(setting, low, high)
    return given
