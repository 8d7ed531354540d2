"""The page's controls, as they stand in a scenario. Each reads only the values that it offers.

Values come from the browser, and so perhaps from a stranger's link. `load` would take any text for
the name of a file or a module, so none reaches it unread.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, get_args

from agents.registry import PLATFORM_STRATEGIES, SCORES, STRATEGIES
from agents.settings import fold
from market.accounts import Ranking, Reviewing
from market.support.errors import InputError
from scenarios.schema.scenario import Scenario

# The key `with.LABEL` says whether the buyers of that label take part.
WITH = "with."


@dataclass(frozen=True)
class Field:
    label: str
    value: Any

    def read(self, given: object) -> Any:
        """The value that is meant, or an `InputError`."""
        raise NotImplementedError

    def _refusal(self, expected: str, given: object) -> InputError:
        return InputError(f"{self.label}: should be {expected}, not “{given!s:.40}”.")


@dataclass(frozen=True)
class Slider(Field):
    min: float
    max: float
    step: float = 1

    def read(self, given: object) -> float:
        whole = isinstance(self.step, int)
        try:
            number = float(str(given))
            if self.min <= number <= self.max and (number.is_integer() or not whole):
                return int(number) if number.is_integer() else number
        except ValueError:
            pass
        span = f"a {'whole ' * whole}number from {self.min:g} to {self.max:g}"
        raise self._refusal(span if self.min < self.max else f"{self.min:g}", given)


@dataclass(frozen=True)
class Seed(Field):
    """It is text, since JavaScript would round a large number."""

    def read(self, given: object) -> str:
        text = str(given).strip()
        if not (text.isdecimal() and len(text) < 20 and int(text) < 2**63):
            raise self._refusal("a whole number from 0 to 2⁶³ − 1", given)
        return str(int(text))


@dataclass(frozen=True)
class Choice(Field):
    # Each value maps to the words that the page shows for it.
    options: Mapping[str, str]

    def read(self, given: object) -> str:
        if str(given) not in self.options:
            offered = ", ".join(self.options.values())
            raise self._refusal(f"one of {offered}" if offered else "absent in this market", given)
        return str(given)


@dataclass(frozen=True)
class Checkbox(Field):
    def read(self, given: object) -> bool:
        if (word := str(given).lower()) not in ("true", "false"):
            raise self._refusal("true or false", given)
        return word == "true"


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

    def choice(label: str, value: str, *names: str) -> Choice:
        return Choice(label, value, {name: name for name in (*names, value)})

    dearest = max(10 * keys.price, 2 * keys.account_fee, 1)
    levers = {
        "score": choice("score", keys.score.model, *SCORES),
        "reviews": choice("reviews", keys.reviews, *get_args(Reviewing)),
        "ranking": choice("ranking", keys.ranking, *get_args(Ranking)),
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
