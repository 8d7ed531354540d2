"""The attack that a page adds to its market: a named one, or one that `emptor attack` found.

A found one comes from its file or from a link. It travels as JSON, and holds only numbers and plain
words, so it cannot name code or a path.
"""

import json
import re
import tomllib
from collections.abc import Iterator
from typing import Any

from agents.attacker import Attacker
from agents.platform_sellers import Fraudster
from agents.registry import ATTACKS
from agents.settings import fold
from market.support.errors import InputError
from scenarios.browser.controls.fields import Choice, Field, Slider
from scenarios.schema.scenario import Scenario
from scenarios.search.attackers import ADDED, Attackers, Fraudsters

MAX_ATTACKERS = 10_000
MAX_FILE_BYTES = 2_000_000
_BY_ADVISORS = {name: {"behaviour": name} for name in (*ATTACKS, "learning")}
_BY_SELLERS = {
    f"{name} (sellers)": {"behaviour": "fraudster", **keys}
    for name, keys in Fraudsters.named.items()
    if name != "honest"
}


class AttackChoice(Choice):
    def read(self, given: object) -> str:
        if not str(given).startswith("{"):
            return super().read(given)
        try:
            group = json.loads(str(given))
        except (ValueError, RecursionError):
            raise InputError("attack: its settings are damaged, or cut short.") from None
        return _as_json(group)


def attack_fields(base: Scenario, attack: str) -> dict[str, Field]:
    """The choice of an attack, and the number who carry out the chosen one."""
    names = [*_BY_ADVISORS, *(_BY_SELLERS if base.platform else ())]
    nothing_added = "the scenario’s own" if without_found(base) else "none added"
    options = {"": nothing_added} | {name: name for name in names}
    fields: dict[str, Field] = {"attack": AttackChoice("attack", "", options)}
    if attack:
        ((*_, group),) = attack_keys(base, attack).values()
        most = min(max(60, 2 * group["count"]), MAX_ATTACKERS)
        fields["attack.size"] = Slider("attackers", group["count"], 1, most)
    return fields


def attack_keys(base: Scenario, attack: str, size: int | None = None) -> dict[str, Any]:
    """The overrides that add an attack, by default as large as `emptor attack` would make it."""
    table = _table(attack) | ({"count": size} if size else {})
    if is_by_sellers(attack) and not base.platform:
        raise InputError("This is an attack on a platform. Choose a scenario that has one.")
    kind = Fraudsters if is_by_sellers(attack) else Attackers
    return kind.among([base], None).keys(base, table)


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


def without_found(scenario: Scenario) -> dict[str, Any]:
    """The overrides that take out what `emptor attack` added, if it wrote this scenario."""
    return {
        f"{name}.groups.{group.label}.count": 0
        for name, traders in (("sellers", scenario.sellers), ("advisors", scenario.advisors))
        for group in traders.groups[-1:]
        if scenario.title.endswith(", under attack") and ADDED.fullmatch(group.label)
    }


def found_in(name: str, text: str) -> dict[str, str]:
    """The attacks in a file that `emptor attack` wrote, each with words for it.

    Nothing else in the file is used, so the code and the files that it names are never touched.
    """
    if len(text.encode(errors="replace")) > MAX_FILE_BYTES:
        raise InputError(f"{name} is past the limit of {MAX_FILE_BYTES:,} bytes for an attack.")
    # A study repeats an attack in each of its markets, so attacks are told apart by settings.
    found: dict[str, tuple[str, str]] = {}
    try:
        for case, group in _added_groups(tomllib.loads(text.removeprefix("\ufeff"))):
            words = "found " + (case[case.rfind("against ") :] if case else f"in {name}")
            found.setdefault(_as_json(group | {"count": 1}), (_as_json(group), words))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{name} is not valid TOML in UTF-8. {error}.") from None
    if not found:
        raise InputError(f"{name} holds no attack. Open a file that `emptor attack` wrote.")
    return dict(found.values())


def victims_in(text: str) -> list[str]:
    """The labels of the buyers that the attacks in a file were found on, by its opening notes."""
    return re.findall(r"# The worst attack found on (.+?): ", text)


def _added_groups(value: Any, case: str = "") -> Iterator[tuple[str, dict[str, Any]]]:
    if isinstance(value, dict):
        for key, each in value.items():
            yield from _added_groups(each, key if "against " in key else case)
    elif isinstance(value, list) and value and isinstance(value[-1], dict):
        group = {fold(key): each for key, each in value[-1].items()}
        if ADDED.fullmatch(str(group.pop("label", "")).lower()):
            yield case, group


def _as_json(group: dict[str, Any]) -> str:
    group = {fold(key): value for key, value in group.items()}
    group["behaviour"] = str(group.get("behaviour")).lower()
    if group["behaviour"] not in ("attacker", "fraudster", *ATTACKS) or "label" in group:
        raise InputError("attack: the page opens only Emptor's own attackers and fraudsters.")
    for key, value in group.items():
        word = isinstance(value, str) and re.fullmatch(r"[\w-]+", value)
        if not (word or isinstance(value, int | float)):
            raise InputError(f"attack: {key:.40} should be one word, or a number with no quotes.")
    group["count"] = Slider("attackers", 1, 1, MAX_ATTACKERS).read(group.get("count", 1))
    return json.dumps(group, separators=(",", ":"), sort_keys=True)
