"""Reading an attack that `emptor attack` found, from its file or from a link.

It travels as JSON, and holds only numbers and plain words, so it cannot name code or a path.
"""

import json
import re
import tomllib
from collections.abc import Iterator
from typing import Any

from agents.registry import ATTACKS
from agents.settings import fold
from market.support.errors import InputError
from scenarios.browser.controls.fields import Slider
from scenarios.schema.scenario import Scenario

MAX_ATTACKERS = 10_000
MAX_FILE_BYTES = 2_000_000
_BEHAVIOURS = ("attacker", "fraudster", *ATTACKS)
# `emptor attack` gives the groups that it adds one of these labels.
ADDED = re.compile(r"(attackers|fraudsters)( \d+)?")


def found_in_link(text: str) -> str:
    """The attack whose JSON this is, once it is checked."""
    try:
        group = json.loads(text)
    except (ValueError, RecursionError):
        raise InputError("attack: its settings are damaged, or cut short.") from None
    return _as_json(group)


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
    if group["behaviour"] not in _BEHAVIOURS or "label" in group:
        raise InputError("attack: the page opens only Emptor's own attackers and fraudsters.")
    for key, value in group.items():
        word = isinstance(value, str) and re.fullmatch(r"[\w-]+", value)
        if not (word or isinstance(value, int | float)):
            raise InputError(f"attack: {key:.40} should be one word, or a number with no quotes.")
    group["count"] = Slider("attackers", 1, 1, MAX_ATTACKERS).read(group.get("count", 1))
    return json.dumps(group, separators=(",", ":"), sort_keys=True)
