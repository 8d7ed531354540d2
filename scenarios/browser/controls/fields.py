"""The page's controls, as they stand in a scenario. Each reads only the values that it offers.

Values come from the browser, and so perhaps from a stranger's link. `load` would take any text for
the name of a file or a module, so none reaches it unread.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self, get_args

from annotated_types import Interval
from pydantic import AfterValidator, TypeAdapter, ValidationError

from agents.registry import PLATFORM_STRATEGIES, SCORES, STRATEGIES
from agents.settings import fold
from market.roles import Ranking, Reviewing
from market.support.errors import InputError
from scenarios.schema.scenario import Scenario

# The key `with.LABEL` says whether the buyers of that label take part.
WITH = "with."


@dataclass(frozen=True)
class Field:
    label: str
    value: Any

    def accepts(self) -> tuple[Any, str]:
        """The values that it offers, as a type for pydantic and in words."""
        raise NotImplementedError

    def read(self, given: object) -> Any:
        """The value that is meant, or an `InputError`."""
        kind, words = self.accepts()
        try:
            return TypeAdapter(kind).validate_python(str(given))
        except ValidationError:
            raise InputError(f"{self.label}: should be {words}, not “{given!s:.40}”.") from None


@dataclass(frozen=True)
class Slider(Field):
    min: float
    max: float
    step: float = 1

    def accepts(self) -> tuple[Any, str]:
        whole = isinstance(self.step, int)
        bounds = Interval(ge=self.min, le=self.max)
        kind = Annotated[int, bounds] if whole else Annotated[float, bounds]
        span = f"a {'whole ' * whole}number from {self.min:g} to {self.max:g}"
        return kind, span if self.min < self.max else f"{self.min:g}"


class Seed(Field):
    """It is text, since JavaScript would round a large number."""

    def accepts(self) -> tuple[Any, str]:
        kind = Annotated[int, Interval(ge=0, lt=2**63), AfterValidator(str)]
        return kind, "a whole number from 0 to 2⁶³ − 1"


@dataclass(frozen=True)
class Choice(Field):
    # Each value maps to the words that the page shows for it.
    options: Mapping[str, str]

    @classmethod
    def of(cls, label: str, value: Any, names: Iterable[str]) -> Self:
        return cls(label, value, {name: name for name in names})

    def accepts(self) -> tuple[Any, str]:
        if not self.options:
            return None, "absent in this market"
        return Literal[*self.options], f"one of {', '.join(self.options.values())}"


class Checkbox(Field):
    def accepts(self) -> tuple[Any, str]:
        return bool, "true or false"


def fields_of(scenario: Scenario) -> dict[str, dict[str, Field]]:
    """By heading and key, the controls that mean something in this scenario."""
    run = {
        "rounds": Slider("rounds", scenario.rounds, 1, max(200, scenario.rounds)),
        "seed": Seed("seed", str(scenario.seed)),
    }
    if not scenario.buyers:
        return {"Run": run}
    return {
        "Platform": _levers(scenario),
        "Advisors": _advisors(scenario),
        "Market": _market(scenario) | run,
        "Strategies": _strategies(scenario),
    }


def idle_keys(scenario: Scenario) -> set[str]:
    """The keys of the controls that can do nothing until another is moved."""
    advisors = scenario.advisors.total
    idle = {
        "advisors.accuracy": not advisors and not any(buyer.advises for buyer in scenario.buyers),
        "advisors.accuracy_about_advisors": not advisors,  # buyers never speak of each other
        "rewards.query_cost": scenario.advisors.broadcast,
        "platform.ban_after": scenario.platform and not scenario.platform.ban_below,
    }
    return {key for key, holds in idle.items() if holds}


def _share(label: str, value: float) -> Slider:
    return Slider(label, value, 0, 1, 0.01)


def _advisors(scenario: Scenario) -> dict[str, Field]:
    advisors, fields = scenario.advisors, dict[str, Field]()
    most = 2 * max(30, *(group.count for group in advisors.all_groups))
    plain = "advisors.types.{}.count" if advisors.types else "advisors.{}"
    for place, group in enumerate(advisors.all_groups):
        key = plain if place < len(advisors.type_names) else "advisors.groups.{}.count"
        label = group.label + ", simulated" * bool(scenario.recorded)
        fields[key.format(group.label)] = Slider(label, group.count, 0, most)
    if scenario.recorded:
        fields["advisors.accuracy"] = _share("their accuracy", advisors.accuracy)
    elif not advisors.types:
        fields["advisors.accuracy"] = _share("accuracy on sellers", advisors.accuracy)
        fields["advisors.accuracy_about_advisors"] = _share(
            "accuracy on advisors", advisors.accuracy_about_advisors
        )
    return fields


def _market(scenario: Scenario) -> dict[str, Field]:
    """A group of sellers may have a share of high quality of its own, or choose its quality."""
    sellers, fields = scenario.sellers, dict[str, Field]()
    for group in sellers.all_groups:
        if not (group.count and scenario.factory(group).role.dealt):
            continue
        if group.high_quality is not None:
            key = f"sellers.groups.{group.label}.high_quality"
            fields[key] = _share(f"high quality in “{group.label}”", group.high_quality)
        elif not sellers.shares:
            fields["sellers.high_quality"] = _share("high-quality sellers", sellers.high_quality)
    cost = scenario.rewards.query_cost
    return fields | {"rewards.query_cost": Slider("query cost", cost, 0, max(10, 2 * cost), 0.1)}


def _levers(scenario: Scenario) -> dict[str, Field]:
    if not (keys := scenario.platform):
        return {}
    dearest = max(10 * keys.price, 2 * keys.account_fee, 1)
    levers = {
        "score": Choice.of("score", keys.score.model, [*SCORES, keys.score.model]),
        "reviews": Choice.of("reviews", keys.reviews, get_args(Reviewing)),
        "ranking": Choice.of("ranking", keys.ranking, get_args(Ranking)),
        "ban_below": Slider("ban below a score of", keys.ban_below, 0, 0.99, 0.01),
        "ban_after": Slider("reviews before a ban", keys.ban_after, 1, max(20, keys.ban_after)),
        "account_fee": Slider("account fee", keys.account_fee, 0, dearest, dearest / 100),
        "memory": Slider("memory of reviews", keys.memory, 0.01, 1, 0.01),
    }
    return {f"platform.{name}": lever for name, lever in levers.items()}


def _strategies(scenario: Scenario) -> dict[str, Field]:
    own = [buyer.label for buyer in scenario.buyers]
    names = PLATFORM_STRATEGIES if scenario.platform else STRATEGIES
    spare = [name for name in names if fold(name) not in map(fold, own)]
    return {WITH + label: Checkbox(label, label in own) for label in own + spare}
