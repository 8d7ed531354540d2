"""Where to search: a range or a list of choices for each setting."""

from math import floor, inf, log10, sqrt
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution
from pydantic.fields import FieldInfo

from agents.ranges import NO_SEARCH, Search
from scenarios.schema.fields import settings_schema

_BOUNDS = ("ge", "gt", "le", "lt")

Values = FloatDistribution | IntDistribution | CategoricalDistribution
Space = dict[str, Values]


def between(low: float, high: float, kind: type, log: bool = False) -> Values:
    """The numbers of a kind, `int` or `float`, with both ends included."""
    if kind is int:
        return IntDistribution(int(low), int(high), log=log)
    return FloatDistribution(low, high, log=log)


def nearest(values: Values, value: Any) -> Any:
    """The nearest of the values. If none is near, it is the first choice, or a range's middle."""
    if isinstance(values, CategoricalDistribution):
        return value if value in values.choices else values.choices[0]
    low, high = values.low, values.high
    if not isinstance(value, int | float):
        return rounded(values, sqrt(low * high) if values.log else (low + high) / 2)
    inside = min(max(value, low), high)
    return round(inside) if isinstance(values, IntDistribution) else float(inside)


def rounded(values: Values, value: Any) -> Any:
    """The nearest value with few digits, but with more near the ends, where 0.99 is not 1."""
    value = nearest(values, value)
    if not isinstance(values, FloatDistribution):
        return value
    low, high = values.low, values.high
    room = min(value - low, high - value, value if values.log else inf)
    if room < 1e-4 * (value if values.log else high - low):
        return low if value - low < high - value else high
    return round(value, 1 - floor(log10(room)))


def declared(role: type) -> Space:
    """The settings of a class that say where to search: by `Search`, two bounds, or their type.

    A subclass that only gives a setting another default keeps the range that it inherits.
    """
    space: Space = {}
    inherited = {name: each for base in role.__bases__ for name, each in declared(base).items()}
    for name, field in settings_schema(role).model_fields.items():
        kind, notes = _unwrapped(field)
        if kind is bool and NO_SEARCH not in notes:
            space[name] = CategoricalDistribution((False, True))
        elif get_origin(kind) is Literal and len(get_args(kind)) > 1:
            space[name] = CategoricalDistribution(get_args(kind))
        elif kind in (int, float) and (span := _range(notes, kind)):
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


def _range(notes: list[Any], kind: type) -> Values | None:
    """The last `Search`, or else the bounds. An end that is excluded moves a little inwards."""
    if searches := [note for note in notes if isinstance(note, Search)]:
        last = searches[-1]
        return between(last.low, last.high, kind, last.log) if last.low < last.high else None
    ends = {k: end for n in notes for k in _BOUNDS if (end := getattr(n, k, None)) is not None}
    low, high = ends.get("ge", ends.get("gt")), ends.get("le", ends.get("lt"))
    if low is None or high is None:
        return None
    margin = 1 if kind is int else (high - low) / 1000
    low, high = low + margin * ("gt" in ends), high - margin * ("lt" in ends)
    return between(low, high, kind) if low < high else None
