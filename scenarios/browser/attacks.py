"""The attack that a page adds to its market: a named one, or one that `emptor attack` found.

A found attack travels as JSON, and holds only numbers and plain words.
"""

import json
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from agents.registry import ATTACKS
from agents.settings import fold
from market.errors import InputError
from scenarios.browser.fields import Choice, Field, Slider
from scenarios.runner.points import Point
from scenarios.runner.search.attackers import Attackers
from scenarios.runner.search.platforms import Fraudsters
from scenarios.schema.scenario import Scenario

MAX_ATTACKERS = 10_000
MAX_FILE_BYTES = 2_000_000
_BEHAVIOURS = ("attacker", "fraudster", *ATTACKS)
_ADDED = re.compile(r"(attackers|fraudsters)( \d+)?")  # the labels that `emptor attack` gives

_BY_ADVISORS = {name: {"behaviour": name} for name in ATTACKS}
_BY_SELLERS = {
    f"{name} (sellers)": {"behaviour": "fraudster"}
    | {key.rpartition(".")[2]: v for key, v in keys.items()}
    for name, keys in Fraudsters("", None).named().items()
    if name != "honest"
}


@dataclass(frozen=True)
class AttackChoice(Choice):
    def read(self, given: object) -> str:
        if not str(given).startswith("{"):
            return super().read(given)
        try:
            return _as_text(json.loads(str(given)))
        except (json.JSONDecodeError, RecursionError):
            raise InputError("attack: its settings are damaged, or cut short.") from None


@dataclass(frozen=True)
class Size(Slider):
    """A found attack may be larger than the slider's usual end."""

    def read(self, given: object) -> float:
        return Slider.read(replace(self, max=MAX_ATTACKERS), given)


def attack_fields(point: Point, attack: str) -> dict[str, Field]:
    """The choice of an attack, and the number who carry out the chosen one."""
    names = [*_BY_ADVISORS, *(_BY_SELLERS if point.scenario.platform else ())]
    options = {"": "none"} | {name: name for name in names}
    fields: dict[str, Field] = {"attack": AttackChoice("attack", "", options)}
    if attack:
        ((*_, group),) = attack_keys(point, attack).values()
        count = group["count"]
        fields["attack.size"] = Size("attackers", count, 1, min(max(60, 2 * count), MAX_ATTACKERS))
    return fields


def attack_keys(point: Point, attack: str, size: int | None = None) -> dict[str, Any]:
    """The overrides that add an attack, by default as large as `emptor attack` would make it."""
    table = _table(attack) | ({"count": size} if size else {})
    by_sellers = table["behaviour"] == "fraudster"
    if by_sellers and not point.scenario.platform:
        raise InputError("This is an attack on a platform. Choose a scenario that has one.")
    kind = Fraudsters if by_sellers else Attackers
    return kind.among([point], None).keys(point.scenario, table)


def describe(scenario: Scenario, attack: str) -> str:
    """What the attack does that was added to this scenario."""
    by_sellers = _table(attack)["behaviour"] == "fraudster"
    behaviour = scenario.factory((scenario.sellers if by_sellers else scenario.advisors).groups[-1])
    return behaviour.role.__doc__ if attack in _BY_ADVISORS else behaviour().describe()


def without_found(scenario: Scenario) -> dict[str, Any]:
    """The overrides that take out what `emptor attack` added, if it wrote this scenario."""
    return {
        f"{name}.groups.{group.label}.count": 0
        for name, traders in (("sellers", scenario.sellers), ("advisors", scenario.advisors))
        for group in traders.groups[-1:]
        if scenario.title.endswith(", under attack") and _ADDED.fullmatch(group.label)
    }


def found_in(name: str, text: str) -> dict[str, str]:
    """The attacks in a file that `emptor attack` wrote, each with words for it.

    Nothing else in the file is used, so the code and the files that it names are never touched.
    """
    if len(text.encode(errors="replace")) > MAX_FILE_BYTES:
        raise InputError(f"{name} is past the limit of {MAX_FILE_BYTES:,} bytes for an attack.")
    found: dict[str, tuple[str, str]] = {}  # by conduct, which a study repeats in each market
    try:
        for case, group in _added_groups(tomllib.loads(text.removeprefix("\ufeff"))):
            words = "found " + (case[case.rfind("against ") :] if case else f"in {name}")
            found.setdefault(_as_text(group | {"count": 1}), (_as_text(group), words))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{name} is not valid TOML in UTF-8. {error}.") from None
    if not found:
        raise InputError(f"{name} holds no attack. Open a file that `emptor attack` wrote.")
    return dict(found.values())


def _added_groups(value: Any, case: str = "") -> Iterator[tuple[str, dict[str, Any]]]:
    if isinstance(value, dict):
        for key, each in value.items():
            yield from _added_groups(each, key if "against " in key else case)
    elif isinstance(value, list) and value and isinstance(value[-1], dict):
        group = {fold(key): each for key, each in value[-1].items()}
        if _ADDED.fullmatch(str(group.pop("label", "")).lower()):
            yield case, group


def _as_text(group: dict[str, Any]) -> str:
    group = {fold(key): value for key, value in group.items()}
    group["behaviour"] = str(group.get("behaviour")).lower()
    if group["behaviour"] not in _BEHAVIOURS or "label" in group:
        raise InputError("attack: the page opens only Emptor's own attackers and fraudsters.")
    for key, value in group.items():
        word = isinstance(value, str) and re.fullmatch(r"[\w-]+", value)
        if not (word or isinstance(value, int | float)):
            raise InputError(f"attack: {key:.40} should be a number or a word.")
    group["count"] = Slider("attackers", 1, 1, MAX_ATTACKERS).read(group.get("count", 1))
    return json.dumps(group, separators=(",", ":"), sort_keys=True)


def _table(attack: str) -> dict[str, Any]:
    return (_BY_ADVISORS | _BY_SELLERS).get(attack) or json.loads(attack)
