"""The query of the page's address, by which a market is reloaded or shared."""

from collections.abc import Iterable
from typing import Any
from urllib.parse import parse_qsl

from market.support.errors import InputError
from scenarios.browser.controls.fields import Choice, Slider

# For each tab, these keys name the label that is looked inside, and one of its members.
WATCH_KEYS = {"market": ("watch", "buyer"), "bank": ("banker", "customer")}


class Link:
    """Its keys are read one by one. `reasons` says why any was left out."""

    def __init__(self, query: str) -> None:
        self._given = dict(parse_qsl(query, keep_blank_values=True))
        self.reasons: list[str] = []

    @property
    def changes(self) -> dict[str, str]:
        """The keys that are meant for the controls of the settings."""
        own = {"scenario", "point", "tab", *(key for keys in WATCH_KEYS.values() for key in keys)}
        return {key: value for key, value in self._given.items() if key not in own}

    def choice(self, key: str, usual: str, options: Iterable[str]) -> str:
        """One of the options, or else the usual one."""
        return str(self._read(Choice(key, usual, {option: option for option in options})))

    def index(self, key: str, usual: int, count: int) -> int:
        """One of so many places, or else the usual one."""
        return int(self._read(Slider(key, usual, 0, max(count - 1, 0))))

    def _read(self, field: Choice | Slider) -> Any:
        try:
            if field.label in self._given:
                return field.read(self._given[field.label])
        except InputError as error:
            self.reasons.append(str(error))
        return field.value
