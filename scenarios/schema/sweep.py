"""The `[sweep]` table: which keys of a scenario vary, and over what.

Each entry is an axis, and a sweep's points are every combination of one step from each axis.
"""

import json
import tomllib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from math import isfinite, prod
from typing import Annotated, Any

import tomli_w
from pydantic import AfterValidator, ValidationInfo

from market.support.errors import unknown
from market.support.rng import KeyedRNG
from scenarios.schema.base import require_at_most
from scenarios.schema.random_markets import draw_markets

MAX_POINTS = 20_000
_TABLES = ("together", "hypercube", "cases", "random")

Table = Mapping[str, Any]
TakesFractions = Callable[[str, float], bool]
"""Whether a key takes this fraction. The span from 0 to 1 may be of a chance or of a count."""


@dataclass(frozen=True)
class Axis:
    """Steps along one direction of a sweep."""

    coordinates: dict[str, list[Any]]  # what the steps are called, in each column that names them
    settings: list[dict[str, Any]]  # the dotted keys that each step sets
    of_cases: bool = False
    drawn: bool = False  # whether the steps are drawn at random
    families: list[str] | None = None  # of each case, if any case names one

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


def _checked(sweep: dict[str, Any] | None, info: ValidationInfo) -> dict[str, Any] | None:
    if not sweep:
        return None
    try:
        # Python users may give arrays and ranges. Saving as TOML moves tables after lists, so do
        # that now, and a saved scenario numbers its points as this one does.
        sweep = tomllib.loads(tomli_w.dumps(json.loads(json.dumps(sweep, default=_as_list))))
    except TypeError as error:
        raise ValueError(f"holds a value that a scenario file cannot: {error}") from None
    read_axes(sweep, info.data.get("seed", 0), takes_fractions=lambda *_: True)
    return sweep


Sweep = Annotated[dict[str, Any] | None, AfterValidator(_checked)]


def _as_list(values: Any) -> Any:
    return values.tolist() if hasattr(values, "tolist") else list(values)


def read_axes(sweep: Table, seed: int, takes_fractions: TakesFractions) -> list[Axis]:
    """The axes of a `[sweep]` table, in the order written. A wrong table raises ValueError."""
    axes: list[Axis] = []
    for key, value in dict(_dotted(sweep, whole=_TABLES)).items():
        if key == "together":
            axes += map(_together, value if isinstance(value, list) else [value])
        elif key == "hypercube":
            axes.append(_hypercube(value, seed, takes_fractions))
        elif key == "cases":
            axes.append(_cases(value))
        elif key == "random":
            axes.append(_markets(value, seed))
        else:
            values = _values(key, value)
            axes.append(_listed(key, values, {key: values}))
    for key, times in Counter(key for axis in axes for key in sorted(axis.keys)).items():
        if times > 1:
            hint = "; [sweep.random] sets many keys itself" * ("random" in sweep)
            raise ValueError(f"'{key}' is swept twice{hint}")
        if key.split(".")[0] == "sweep":
            raise ValueError("a sweep cannot set 'sweep'")
    sizes = [len(axis.settings) for axis in axes]
    _within_limit(" × ".join(f"{size:,}" for size in sizes) + " values", prod(sizes))
    return axes


def _dotted(table: Table, whole: tuple[str, ...] = ()) -> Iterator[tuple[str, Any]]:
    """The entries of nested tables under dotted keys, so that keys need no quotes in TOML."""
    for key, value in table.items():
        is_range = isinstance(value, Mapping) and ("from" in value or "to" in value)
        if isinstance(value, Mapping) and value and key not in whole and not is_range:
            yield from ((f"{key}.{inner}", each) for inner, each in _dotted(value))
        else:
            yield key, value


def _repeats(values: list[Any]) -> bool:
    return len(set(map(repr, values))) < len(values)


def _table(key: str, value: Any, allowed: list[str] | None = None) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise ValueError(f"{key}: expected a table, such as [sweep.{key}]")
    for name in value:
        if allowed and name not in allowed:
            raise ValueError(f"{key}: {unknown('key', name, allowed)}")
    return dict(value)


def _name(table: dict[str, Any], default: str) -> str:
    name = table.pop("name", default)
    if not isinstance(name, str) or not name.strip():
        raise ValueError(f"name: expected the axis's name as text, not {name!r}")
    return name


def rows_of(columns: Mapping[str, list[Any]]) -> list[dict[str, Any]]:
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _listed(name: str, coordinates: list[Any], columns: dict[str, list[Any]]) -> Axis:
    if _repeats(coordinates):
        raise ValueError(f"{name}: a value is listed twice")
    return Axis({name: coordinates}, rows_of(columns))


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
    if coordinates is None:
        coordinates = next(iter(columns.values()))
        if _repeats(coordinates):
            coordinates = [", ".join(map(str, step.values())) for step in rows_of(columns)]
            name = ", ".join(columns) if name in columns else name
    return _listed(name, coordinates, columns)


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
    return Axis({name: list(table)}, steps, of_cases=True, families=families if grouped else None)


def _markets(value: Any, seed: int) -> Axis:
    count = _count("random.markets", _table("random", value, ["markets"]).get("markets"), least=1)
    return replace(_cases({"name": "market", **draw_markets(count, seed)}), drawn=True)


def _hypercube(value: Any, seed: int, takes_fractions: TakesFractions) -> Axis:
    """A Latin hypercube: each key's span is cut into equal slices, and each is sampled once."""
    from scipy.stats.qmc import LatinHypercube

    table = dict(_dotted(_table("hypercube", value)))
    samples = _count("hypercube.samples", table.pop("samples", None), least=1)
    if not table:
        raise ValueError("hypercube: give at least one key and its span")
    sampler = LatinHypercube(len(table), rng=KeyedRNG(seed, 0).generator("hypercube"))
    columns: dict[str, list[float]] = {}
    for key, shares in zip(table, sampler.random(samples).T, strict=True):
        span = _span(key, table[key])
        low, high = sorted([span.start, span.end])
        if isinstance(low + high, int) and not takes_fractions(key, low + 0.5):
            columns[key] = [int(Span(low, high + 1, span.log).at(share)) for share in shares]
        else:
            columns[key] = [span.at(share) for share in shares]
    return Axis(columns, rows_of(columns), drawn=True)


def _values(key: str, value: Any) -> list[Any]:
    """The values of a list or a range. A range includes both of its ends."""
    if isinstance(value, list) and value:
        return value
    if not isinstance(value, Mapping):
        raise ValueError(
            f"{key}: expected a list of values, or a range such as {{from = 0, to = 4, step = 1}}"
        )
    span = _span(key, value, "step", "points")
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


def _span(key: str, table: Any, *others: str) -> Span:
    if not isinstance(table, Mapping):
        raise ValueError(f"{key}: expected a span such as {{from = 0.6, to = 0.9}}")
    _table(key, table, allowed=["from", "to", *others, "log"])
    start, end = (_number(f"{key}.{name}", table.get(name)) for name in ("from", "to"))
    log = table.get("log", False)
    if not isinstance(log, bool):
        raise ValueError(f"{key}.log: expected true or false")
    if log and min(start, end) <= 0:
        raise ValueError(f"{key}: a logarithmic range must stay above 0")
    return Span(start, end, log)


def _number(key: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not isfinite(value):
        given = "" if value is None else f", not {value!r}"
        raise ValueError(f"{key}: expected a number{given}")
    return value


def _count(key: str, value: Any, least: int) -> int:
    if _number(key, value) < least or value != int(value):
        raise ValueError(f"{key}: expected a whole number of at least {least}, not {value}")
    return _within_limit(key, int(value))


def _within_limit(what: str, points: int) -> int:
    require_at_most("", points, f"points ({what})", MAX_POINTS)
    return points
