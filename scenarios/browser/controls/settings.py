"""A page's settings: its controls, as changes to a scenario."""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any, Self

from analysis.text import coordinate_text, listed
from market.support.errors import InputError
from scenarios.browser.config import PageConfig
from scenarios.browser.controls import attacks
from scenarios.browser.controls.fields import WITH, Choice, Field, Slider, fields_of, idle_keys
from scenarios.loading import load
from scenarios.runner.points import sets_key
from scenarios.schema.scenario import Scenario

# These two keys choose the market that the other controls change.
_MARKET = ("scenario", "point")
_ONLY_WITH = {"platform.ban_after": "platform.ban_below", "advisors.accuracy": "advisors.honest"}
"""A scenario may refuse each of these keys as idle, unless it states the other."""


class Settings:
    """What the controls have changed, each after its field has read and checked it."""

    def __init__(self, config: PageConfig, changes: Mapping[str, Any] | None = None) -> None:
        self.config, self.changes = config, changes or {}
        self.name = self.changes.get("scenario", config.name)
        self.points = config.points_named(self.name)
        self.point = self.points[self.changes.get("point", 0)]
        self.base = self.point.scenario
        self.sections = fields_of(self.base)
        """The controls by heading and key, with the values that they have before any change."""
        if self.base.buyers:
            attack = attacks.attack_fields(self.base, self.changes.get("attack", ""))
            self.sections = {"Attack": attack} | self.sections
        self.fields: dict[str, Field] = {
            "scenario": Choice.of("scenario", config.name, config.titles),
            "point": Slider("point", 0, 0, len(self.points) - 1),
        } | {key: each for section in self.sections.values() for key, each in section.items()}
        self.values = {key: self.changes.get(key, each.value) for key, each in self.fields.items()}

    @cached_property
    def scenario(self) -> Scenario:
        """What is watched and downloaded. An impossible setting raises `InputError`."""
        keys = {k: v for k, v in self.changes.items() if not k.startswith((WITH, *_MARKET))}
        if any(key.startswith(WITH) for key in self.changes):
            keys["buyers"] = self._buyers()
        size = keys.pop("attack.size", None)
        if attack := keys.pop("attack", ""):
            keys |= attacks.attack_keys(self.base, attack, size)
        keys |= {other: self.values[other] for key, other in _ONLY_WITH.items() if key in keys}
        return load(self.base, keys)

    def _buyers(self) -> list[Any]:
        own = {buyer.label: buyer.model_dump(exclude_unset=True) for buyer in self.base.buyers}
        ticked = [box.label for key, box in self.sections["Strategies"].items() if self.values[key]]
        if not ticked:
            raise InputError("The market needs a buyer. Tick another before you untick the last.")
        return [own.get(label, label) for label in ticked]

    @cached_property
    def reference(self) -> tuple[Scenario, str] | None:
        """The market to compare this one with, if there is one, and words for it.

        It differs in one thing: in the platform's rules if any is changed, or else in the attack.
        The rules at the sweep's first point are those that another point changes.
        """
        scenario, first = self.scenario, self.points[0].scenario.platform
        idle = idle_keys(scenario)
        moved = any(key.startswith("platform.") and key not in idle for key in self.changes)
        other = self.without("platform.").scenario if moved else scenario
        if self.point.number and first and other.platform and other.platform == scenario.platform:
            other = load(scenario, {"platform": first.model_dump(exclude_unset=True)})
        if other.platform != scenario.platform:
            then, now = (fields_of(each)["Platform"].values() for each in (other, scenario))
            rules = [
                f"“{a.label}” set to {coordinate_text(a.value)}"
                for a, b in zip(then, now, strict=True)
                if a.value != b.value
            ]
            return other, f"with {listed(rules or ['the rules of the first point'])}"
        other = load(self.without("attack").scenario, attacks.without_found(self.base))
        same = other.model_dump() == scenario.model_dump()
        return None if same else (other, "without the attack")

    def without(self, prefix: str) -> Self:
        """The same market, less the changes whose keys start so."""
        kept = {k: v for k, v in self.changes.items() if k in _MARKET or not k.startswith(prefix)}
        return type(self)(self.config, kept)

    def with_key(self, key: str, given: object) -> Self:
        """A key that has no control is left alone: it may be of a scenario chosen before."""
        if key not in self.fields or (value := self.fields[key].read(given)) == self.values[key]:
            return self
        changes = {key: value} if key == "scenario" else {**self.changes, key: value}
        if value == self.fields[key].value:
            del changes[key]
        if key == "attack" and not _sized_alike(self.changes.get("attack", ""), value):
            changes.pop("attack.size", None)
        return type(self)(self.config, changes)

    def with_keys(self, given: Mapping[str, object]) -> tuple[Self, list[str]]:
        """The settings with each of these that fits, and why the others do not."""
        settings, reasons = self, []
        # The first three decide which other controls there are.
        for key in filter(given.__contains__, dict.fromkeys([*_MARKET, "attack", *given])):
            try:
                if key not in settings.fields:
                    raise InputError(f"{key:.60}: this market has no such control.")
                settings = settings.with_key(key, given[key])
            except InputError as error:
                reasons.append(str(error))
        return settings, reasons

    def at_point(self, point: object) -> tuple[Self, list[str]]:
        """These changes at another point, less those of the keys that the point itself sets."""
        plain = self.without("").with_key("point", point)
        swept = [key for key in self.changes if sets_key(plain.point, key)]
        kept = {k: value for k, value in self.changes.items() if k not in (*swept, *_MARKET)}
        settings, reasons = plain.with_keys(kept)
        return settings, reasons + [f"{self.fields[k].label}: the sweep sets this." for k in swept]

    def files(self) -> dict[str, str]:
        """The scenario file by name, then the user's own files that must lie beside it."""
        stem = re.sub(r"\W+", "-", self.scenario.title.lower())[:50].strip("-") or "scenario"
        return {f"{stem}.toml": self.scenario.to_toml(), **self.scenario.files}


def _sized_alike(attack: str, other: str) -> bool:
    """A found attack has a size of its own, and so have sellers beside advisors."""
    named = all(each and not each.startswith("{") for each in (attack, other))
    return named and attacks.is_by_sellers(attack) == attacks.is_by_sellers(other)
