"""The attack that a page adds to its market: a named one, or one that `emptor attack` found."""

import json
from dataclasses import dataclass
from typing import Any

from agents.attacker import Attacker
from agents.platform_sellers import Fraudster
from agents.registry import ATTACKS
from market.support.errors import InputError
from scenarios.browser.controls.fields import Choice, Field, Slider
from scenarios.browser.controls.found_attacks import MAX_ATTACKERS, found_in_link, without_found
from scenarios.runner.points import Point
from scenarios.schema.scenario import Scenario
from scenarios.search.attackers import Attackers, Fraudsters

_BY_ADVISORS = {name: {"behaviour": name} for name in (*ATTACKS, "learning")}
_BY_SELLERS = {
    f"{name} (sellers)": {"behaviour": "fraudster"}
    | {key.rpartition(".")[2]: v for key, v in keys.items()}
    for name, keys in Fraudsters("", None).named().items()
    if name != "honest"
}


@dataclass(frozen=True)
class AttackChoice(Choice):
    def read(self, given: object) -> str:
        return found_in_link(str(given)) if str(given).startswith("{") else super().read(given)


def attack_fields(point: Point, attack: str) -> dict[str, Field]:
    """The choice of an attack, and the number who carry out the chosen one."""
    names = [*_BY_ADVISORS, *(_BY_SELLERS if point.scenario.platform else ())]
    nothing_added = "the scenario’s own" if without_found(point.scenario) else "none added"
    options = {"": nothing_added} | {name: name for name in names}
    fields: dict[str, Field] = {"attack": AttackChoice("attack", "", options)}
    if attack:
        ((*_, group),) = attack_keys(point, attack).values()
        most = min(max(60, 2 * group["count"]), MAX_ATTACKERS)
        fields["attack.size"] = Slider("attackers", group["count"], 1, most)
    return fields


def attack_keys(point: Point, attack: str, size: int | None = None) -> dict[str, Any]:
    """The overrides that add an attack, by default as large as `emptor attack` would make it."""
    table = _table(attack) | ({"count": size} if size else {})
    if is_by_sellers(attack) and not point.scenario.platform:
        raise InputError("This is an attack on a platform. Choose a scenario that has one.")
    kind = Fraudsters if is_by_sellers(attack) else Attackers
    return kind.among([point], None).keys(point.scenario, table)


def describe(base: Scenario, scenario: Scenario, attack: str) -> str:
    """What the attack does that was added to `base`, or else the one that `base` came with."""
    own = without_found(base)
    if not attack:
        return " ".join(_conduct(base, key.startswith("sellers.")) for key in own)
    joins = " They join the scenario’s own attackers." * bool(own)
    return _conduct(scenario, is_by_sellers(attack)) + joins


def is_by_sellers(attack: str) -> bool:
    """Whether sellers carry it out, and not advisors."""
    return bool(attack) and _table(attack)["behaviour"] == "fraudster"


def _conduct(scenario: Scenario, by_sellers: bool) -> str:
    group = (scenario.sellers if by_sellers else scenario.advisors).groups[-1]
    behaviour = scenario.factory(group)
    if behaviour.role in (Attacker, Fraudster):
        return behaviour().describe()
    return (behaviour.role.__doc__ or "").partition("\n")[0]


def _table(attack: str) -> dict[str, Any]:
    return (_BY_ADVISORS | _BY_SELLERS).get(attack) or json.loads(attack)
