"""Where to search: a range or a list of choices for each setting."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import floor, inf, isfinite, log10, sqrt
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from pydantic.fields import FieldInfo

from agents.ranges import NO_SEARCH, Search
from market.support.errors import InputError
from scenarios.schema.fields import settings_schema

_BOUNDS = ("ge", "gt", "le", "lt")

Candidate = Mapping[str, Any]
"""Values for dotted keys. A key that is left out stays as the scenario has it."""


@dataclass(frozen=True)
class Range:
    """The numbers from `low` to `high`, both included."""

    low: float
    high: float
    log: bool = False
    whole: bool = False

    def nearest(self, value: Any) -> float:
        """The nearest value in the range. For what is no number, that is the middle."""
        if not isinstance(value, int | float):
            return self.rounded(sqrt(self.low * self.high) if self.log else self._middle)
        inside = min(max(value, self.low), self.high)
        return round(inside) if self.whole else float(inside)

    def rounded(self, value: float) -> float:
        """A value in the range with few digits, but more near the ends, where 0.99 is not 1."""
        value = self.nearest(value)
        room = min(value - self.low, self.high - value, value if self.log else inf)
        if room < 1e-4 * (value if self.log else self.high - self.low):
            return self.nearest(self.low if value < self._middle else self.high)
        return round(value, 1 - floor(log10(room))) if not self.whole else value

    @property
    def _middle(self) -> float:
        return (self.low + self.high) / 2

    def __str__(self) -> str:
        return f"{self.low:g} to {self.high:g}"


@dataclass(frozen=True)
class Choice:
    """One of a few values, in no order."""

    values: Sequence[Any]

    def nearest(self, value: Any) -> Any:
        """The value if it is a choice, and otherwise the first that is."""
        return value if value in self.values else self.values[0]

    rounded = nearest


Space = Mapping[str, Range | Choice]
"""What is searched, by dotted key."""


def under(table: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    """Settings by their dotted keys in a table of the scenario."""
    return {f"{table}.{name}": value for name, value in settings.items()}


def by_name(candidate: Candidate) -> dict[str, Any]:
    """The reverse of `under`."""
    return {key.rpartition(".")[2]: value for key, value in candidate.items()}


def given_range(key: str, low: float, high: float, whole: bool) -> Range:
    """The range that a user asks for. It is logarithmic if its ends differ 100-fold."""
    if not (isfinite(low) and isfinite(high) and low < high):
        cause = "is empty" if low >= high else "needs two finite numbers"
        raise InputError(f"{key}: the range {low:g}:{high:g} {cause}; write LOW:HIGH")
    return Range(low, high, 0 < 100 * low <= high, whole)


def declared(role: type) -> dict[str, Range | Choice]:
    """The settings of a class that say where to search: by `Search`, two bounds, or their type.

    A subclass that only gives a setting another default keeps the range that it inherits.
    """
    space: dict[str, Range | Choice] = {}
    inherited = {name: each for base in role.__bases__ for name, each in declared(base).items()}
    for name, field in settings_schema(role).model_fields.items():
        kind, notes = _unwrapped(field)
        if kind is bool and NO_SEARCH not in notes:
            space[name] = Choice((False, True))
        elif get_origin(kind) is Literal and len(get_args(kind)) > 1:
            space[name] = Choice(get_args(kind))
        elif kind in (int, float) and (span := _range(notes, whole=kind is int)):
            space[name] = span
        elif kind in (int, float) and not notes and name in inherited:
            space[name] = inherited[name]
    return space


def numeric(role: type) -> dict[str, type]:
    """The settings of a class that are numbers, each with `int` or `float`."""
    fields = settings_schema(role).model_fields
    kinds = {name: _unwrapped(field)[0] for name, field in fields.items()}
    return {name: kind for name, kind in kinds.items() if kind in (int, float)}


def _unwrapped(field: FieldInfo) -> tuple[Any, list[Any]]:
    """A field's type without None, and its annotations."""
    kinds = [each for each in get_args(field.annotation) if each is not NoneType]
    if get_origin(field.annotation) in (Union, UnionType) and len(kinds) == 1:
        inner = FieldInfo.from_annotation(kinds[0])
        return inner.annotation, inner.metadata + field.metadata
    return field.annotation, field.metadata


def _range(notes: list[Any], whole: bool) -> Range | None:
    """The last `Search`, or else the bounds. An end that is excluded moves a little inwards."""
    if searches := [note for note in notes if isinstance(note, Search)]:
        last = searches[-1]
        return Range(last.low, last.high, last.log, whole) if last.low < last.high else None
    ends = {k: end for n in notes for k in _BOUNDS if (end := getattr(n, k, None)) is not None}
    low, high = ends.get("ge", ends.get("gt")), ends.get("le", ends.get("lt"))
    if low is None or high is None:
        return None
    margin = 1 if whole else (high - low) / 1000
    low, high = low + margin * ("gt" in ends), high - margin * ("lt" in ends)
    return Range(low, high, whole=whole) if low < high else None
