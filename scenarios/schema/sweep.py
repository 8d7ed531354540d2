"""The `[sweep]` table: which keys of a scenario vary, and over what.

Each entry is an axis, and a sweep's points are every combination of one step from each axis.
"""

import json
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from math import isfinite, prod
from typing import Any

import tomli_w
from pydantic import field_validator

from market.support.errors import unknown
from scenarios.schema.base import Section, require_at_most

MAX_POINTS = 20_000
_TABLES = ("together", "hypercube", "cases", "random")
_RANGE_KEYS = ("from", "to", "step", "points", "log")

Table = Mapping[str, Any]


@dataclass(frozen=True)
class Axis:
    """Steps along one direction of a sweep."""

    name: str
    coordinates: list[Any]  # what each step is called in tables and plots
    settings: list[dict[str, Any]]  # the dotted keys that each step sets
    named: bool = False  # whether the steps are named cases
    families: list[str] | None = None  # of each case, if any case names one

    def __len__(self) -> int:
        return len(self.coordinates)

    @property
    def keys(self) -> set[str]:
        return {key for step in self.settings for key in step}


@dataclass(frozen=True)
class Span:
    """The values from `start` to `end`, on an even or a logarithmic scale."""

    start: float
    end: float
    log: bool

    def at(self, share: float) -> float:
        """The value this share of the way along."""
        if self.log:
            return float(f"{self.start * (self.end / self.start) ** share:.12g}")
        start, end = Decimal(str(self.start)), Decimal(str(self.end))
        return round(float(f"{start + (end - start) * Decimal(share):.12g}"), 14)


@dataclass(frozen=True)
class Hypercube:
    """A Latin hypercube sample that is yet to be drawn."""

    samples: int
    spans: dict[str, Span]

    def __len__(self) -> int:
        return self.samples

    @property
    def keys(self) -> set[str]:
        return set(self.spans)


@dataclass(frozen=True)
class RandomMarkets:
    """Markets that are yet to be drawn, which set who sells and advises and what buyers believe."""

    count: int

    def __len__(self) -> int:
        return self.count

    @property
    def keys(self) -> set[str]:
        # The keys differ from market to market, and are checked once they are drawn.
        return set()


class SweepKeys(Section):
    """The part of a scenario that makes it a sweep."""

    sweep: dict[str, Any] | None = None

    @field_validator("sweep")
    @classmethod
    def _check_sweep(cls, sweep: dict[str, Any] | None) -> dict[str, Any] | None:
        if not sweep:
            return None
        try:
            # Python users may give arrays and ranges. Saving as TOML moves tables after lists, so
            # do that now, and a saved scenario numbers its points as this one does.
            plain = json.loads(json.dumps(sweep, default=_as_list))
            sweep = tomllib.loads(tomli_w.dumps(plain))
        except TypeError as error:
            raise ValueError(f"holds a value that a scenario file cannot: {error}") from None
        read_axes(sweep)
        return sweep


def _as_list(values: Any) -> Any:
    return values.tolist() if hasattr(values, "tolist") else list(values)


def read_axes(sweep: Table) -> list[Axis | Hypercube | RandomMarkets]:
    """The axes of a `[sweep]` table, in the order written. A wrong table raises ValueError."""
    axes: list[Axis | Hypercube | RandomMarkets] = []
    for key, value in dict(_dotted(sweep, whole=_TABLES)).items():
        if key == "together":
            axes += map(_together, value if isinstance(value, list) else [value])
        elif key == "hypercube":
            axes.append(_hypercube(value))
        elif key == "cases":
            axes.append(_cases(value))
        elif key == "random":
            axes.append(_random(value))
        else:
            values = _values(key, value)
            axes.append(Axis(key, values, [{key: each} for each in values]))
    swept = swept_keys(axes)
    for axis in axes:
        if isinstance(axis, Axis) and _repeats(axis.coordinates):
            raise ValueError(f"{axis.name}: a value is listed twice")
    if any(key.split(".")[0] == "sweep" for key in swept):
        raise ValueError("a sweep cannot set 'sweep'")
    _within_limit(" × ".join(f"{len(axis):,}" for axis in axes) + " values", prod(map(len, axes)))
    return axes


def swept_keys(axes: Iterable[Axis | Hypercube | RandomMarkets]) -> set[str]:
    """The keys that these axes set. One that two of them set raises ValueError."""
    swept: set[str] = set()
    for axis in axes:
        if twice := swept & axis.keys:
            raise ValueError(f"'{min(twice)}' is swept twice")
        swept |= axis.keys
    return swept


def _dotted(table: Table, whole: tuple[str, ...] = ()) -> Iterator[tuple[str, Any]]:
    """The entries of nested tables under dotted keys, so that keys need no quotes in TOML."""
    for key, value in table.items():
        if isinstance(value, Mapping) and value and key not in whole and not _is_range(value):
            yield from ((f"{key}.{inner}", each) for inner, each in _dotted(value))
        else:
            yield key, value


def _repeats(values: list[Any]) -> bool:
    return len(set(map(repr, values))) < len(values)


def _is_range(table: Table) -> bool:
    return "from" in table or "to" in table


def _table(key: str, value: Any) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise ValueError(f"{key}: expected a table, such as [sweep.{key}]")
    return dict(value)


def _name(table: dict[str, Any], default: str) -> str:
    name = table.pop("name", default)
    if not isinstance(name, str) or not name.strip():
        raise ValueError(f"name: expected the axis's name as text, not {name!r}")
    return name


def _together(value: Any) -> Axis:
    table = dict(_dotted(_table("together", value)))
    name = _name(table, next((key for key in table if key not in ("name", "ticks")), "together"))
    columns = {key: _values(key, values) for key, values in table.items()}
    if len({len(values) for values in columns.values()}) > 1:
        lengths = ", ".join(f"{key} has {len(values)}" for key, values in columns.items())
        raise ValueError(f"together: each key needs as many values as the others, but {lengths}")
    coordinates = columns.pop("ticks", None)
    if not columns:
        raise ValueError("together: name the keys that vary together")
    steps = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    if coordinates is None:
        coordinates = next(iter(columns.values()))
        if _repeats(coordinates):
            coordinates = [", ".join(map(str, step.values())) for step in steps]
            name = ", ".join(columns) if name in columns else name
    return Axis(name, coordinates, steps)


def _cases(value: Any) -> Axis:
    table = _table("cases", value)
    name = "case" if isinstance(table.get("name"), Mapping) else _name(table, "case")
    if not table:
        raise ValueError("cases: give at least one, such as [sweep.cases.calm]")
    steps = [dict(_dotted(_table(f"cases.{case}", keys))) for case, keys in table.items()]
    grouped = any("family" in step for step in steps)
    families = [step.pop("family", case) for case, step in zip(table, steps, strict=True)]
    for case, family in zip(table, families, strict=True):
        if not isinstance(family, str):
            raise ValueError(f"cases.{case}.family: expected a name as text, not {family!r}")
    return Axis(name, list(table), steps, named=True, families=families if grouped else None)


def _random(value: Any) -> RandomMarkets:
    table = _table("random", value)
    for key in table.keys() - {"markets"}:
        raise ValueError(f"random: {unknown('key', key, ['markets'])}")
    return RandomMarkets(_count("random.markets", table.get("markets"), least=1))


def _hypercube(value: Any) -> Hypercube:
    table = dict(_dotted(_table("hypercube", value)))
    samples = _count("hypercube.samples", table.pop("samples", None), least=1)
    if not table:
        raise ValueError("hypercube: give at least one key and its span")
    return Hypercube(
        samples, {key: _span(key, span, ("from", "to", "log")) for key, span in table.items()}
    )


def _values(key: str, value: Any) -> list[Any]:
    """The values of a list or a range. A range includes both of its ends."""
    if isinstance(value, list) and value:
        return value
    if not isinstance(value, Mapping):
        raise ValueError(
            f"{key}: expected a list of values, or a range such as {{from = 0, to = 4, step = 1}}"
        )
    span = _span(key, value, _RANGE_KEYS)
    if ("step" in value) == ("points" in value) or (span.log and "step" in value):
        raise ValueError(
            f"{key}: a range needs either 'step' or 'points', and 'log' needs 'points'"
        )
    if "points" in value:
        count = _count(f"{key}.points", value["points"], least=2)
        values = [span.at(i / (count - 1)) for i in range(count)]
    else:
        start, end = Decimal(str(span.start)), Decimal(str(span.end))
        step = Decimal(str(_number(f"{key}.step", value["step"]))).copy_sign(end - start)
        if not step:
            raise ValueError(f"{key}.step: must not be 0")
        count = _within_limit(f"the steps of {key}", int((end - start) / step) + 1)
        values = [float(start + i * step) for i in range(count)]
    whole = isinstance(span.start, int) and all(each.is_integer() for each in values)
    return [int(each) for each in values] if whole else values


def _span(key: str, table: Any, allowed: tuple[str, ...]) -> Span:
    if not isinstance(table, Mapping):
        raise ValueError(f"{key}: expected a span such as {{from = 0.6, to = 0.9}}")
    for name in table:
        if name not in allowed:
            raise ValueError(f"{key}: {unknown('key', name, allowed)}")
    start, end = (_number(f"{key}.{name}", table.get(name)) for name in ("from", "to"))
    log = table.get("log", False)
    if not isinstance(log, bool):
        raise ValueError(f"{key}.log: expected true or false")
    if log and min(start, end) <= 0:
        raise ValueError(f"{key}: a logarithmic range must stay above 0")
    return Span(start, end, log)


def _number(key: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not isfinite(value):
        raise ValueError(
            f"{key}: expected a number" + ("" if value is None else f", not {value!r}")
        )
    return value


def _count(key: str, value: Any, least: int) -> int:
    if _number(key, value) < least or value != int(value):
        raise ValueError(f"{key}: expected a whole number of at least {least}, not {value}")
    return _within_limit(key, int(value))


def _within_limit(what: str, points: int) -> int:
    require_at_most("", points, f"points ({what})", MAX_POINTS)
    return points
