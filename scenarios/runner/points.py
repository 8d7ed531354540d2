"""The points of a study. A scenario without a sweep has one."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from agents.registry import BUYERS
from analysis.metrics import ENDS, METRICS, PARTS
from market.support.errors import InputError
from scenarios.loading import load
from scenarios.overrides import as_toml, label_of, strategy_of, within
from scenarios.schema.recorded import FILE_KEYS, relative_path
from scenarios.schema.scenario import Scenario
from scenarios.schema.sweep import Axis, read_axes, rows_of

MAX_RUNS = 10_000_000

# An axis becomes a column of every table, so these names get a suffix.
_COLUMNS = {name + end for name in METRICS | PARTS for end in ENDS} | set(
    """about advisor answer bad bad_purchase belief bin buyer clear count decision difference
    dishonest_seller distinct good high label low other p point replication replications
    replications_needed role round sales satisfied seller seller_group share strategy subject tick
    tied truth wins action completion_tokens prompt_tokens reason""".split()  # noqa: SIM905
)


@dataclass(frozen=True)
class Point:
    """A point of a sweep: its place on each axis, and the dotted keys that it sets."""

    number: int
    coordinates: dict[str, float | str]
    settings: dict[str, Any]
    scenario: Scenario
    family: str | None = None
    drawn: tuple[str, ...] = ()
    """The columns that the sweep draws at random. Each draw counts once, whatever its family."""


def points_of(scenario: Scenario) -> list[Point]:
    """Every point, validated. The last axis varies fastest."""
    if not scenario.sweep:
        return [Point(0, {}, {}, scenario)]
    # The description is of the whole sweep, so no point's keys make it untrue.
    unswept = {"sweep": None, "description": scenario.description}
    axes = read_axes(scenario.sweep, scenario.seed, partial(_accepts, scenario))
    of_cases = {key for axis in axes if axis.of_cases for key in axis.keys}
    buyers = [{"label": buyer.label, "strategy": buyer.strategy} for buyer in scenario.buyers]
    drawn = tuple(column_of(name) for axis in axes if axis.drawn for name in axis.coordinates)
    grid = list(product(*map(_steps, axes)))
    if not any("replications" in axis.keys for axis in axes):
        _check_size(len(grid) * scenario.replications, len(grid))
    base, points = scenario.model_copy(update={"sweep": None}), []
    for number, steps in enumerate(grid):
        coordinates = {name: value for place, _, _ in steps for name, value in place.items()}
        settings = {key: value for _, keys, _ in steps for key, value in keys.items()}
        family = ", ".join(family for _, _, family in steps if family) or None
        for key in of_cases & settings.keys():
            if _is_of_absent_strategy(key, settings.get("buyers", buyers)):
                del settings[key]
        try:
            checked = load(base, unswept | settings)
        except InputError as error:
            place = ", ".join(f"{name} = {value}" for name, value in coordinates.items())
            raise InputError(f"{error} (in the sweep, at {place})") from None
        points.append(Point(number, coordinates, settings, checked, family, drawn))
    _check_names(axes, any(point.scenario.platform for point in points))
    _check_size(sum(point.scenario.replications for point in points), len(points))
    return points


def _accepts(scenario: Scenario, key: str, value: float) -> bool:
    try:
        load(scenario, {key: value})
    except InputError:
        return False
    return True


def _check_names(axes: list[Axis], on_platform: bool) -> None:
    names = [column_of(name) for axis in axes for name in axis.coordinates]
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"sweep: two axes are called '{name}'; give one another `name`")
    if "family" in names and any(axis.families for axis in axes):
        raise InputError("sweep: an axis is called 'family', as are the groups of cases; rename it")
    if on_platform:
        # These are imported late, because they load pandas and Mesa.
        from analysis.platform import ANSWERS
        from market.platform.books import PLATFORM

        for name in {*ANSWERS, *PLATFORM, "tasks"}.intersection(names):
            raise InputError(f"sweep: '{name}' is a column of a platform's tables; rename the axis")


def require_unswept(keys: Iterable[str], points: list[Point]) -> None:
    """Refuse to change a key that the sweep sets at every point, as that would do nothing."""
    for key in keys:
        if all(sets_key(point, key) for point in points):
            raise InputError(
                f"{key}: the sweep sets this at every point, so change it in [sweep], "
                "or drop the sweep with --set sweep={}"
            )


def sets_key(point: Point, key: str) -> bool:
    """Whether the point sets this key or a table around it, by a buyer's label or strategy."""
    keys, labels = [key], [buyer.label for buyer in point.scenario.buyers]
    for buyer in point.scenario.buyers:
        if within(key, table := f"buyers.{buyer.label}") and buyer.strategy not in labels:
            keys.append(f"buyers.{buyer.strategy}{key[len(table) :]}")
    return any(within(each, swept) for each in keys for swept in point.settings)


def column_of(axis: str) -> str:
    """The name of an axis's column."""
    return f"{axis} (swept)" if axis in _COLUMNS else axis


def _check_size(runs: int, points: int) -> None:
    if runs > MAX_RUNS:
        cause = f"sweep: {points:,} points × their replications"
        raise InputError(f"{cause}: {runs:,} runs are above the limit of {MAX_RUNS:,}")


def _steps(axis: Axis) -> list[tuple[dict[str, Any], dict[str, Any], str]]:
    """The coordinates, the settings and any family of each step along an axis."""
    columns = {}
    for name, values in axis.coordinates.items():
        if name in FILE_KEYS:
            values = [relative_path(str(file), Path(str(values[0])).parent) for file in values]
        kinds = set(map(type, values))
        kind = int if kinds == {int} else float if kinds <= {int, float} else _as_text
        columns[column_of(name)] = [kind(value) for value in values]
    families = axis.families or [""] * len(axis.settings)
    return list(zip(rows_of(columns), axis.settings, families, strict=True))


def _is_of_absent_strategy(key: str, buyers: Any) -> bool:
    """A case may tune a built-in strategy that the user has since taken out of the market."""
    if not any(within(key, f"buyers.{name}") for name in BUYERS):
        return False
    entries = buyers if isinstance(buyers, list) else []
    names = [name(entry) for entry in entries for name in (label_of, strategy_of)]
    return not any(within(key, f"buyers.{name}") for name in names)


def _as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {_as_text(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_as_text, value)) + "]"
    return as_toml(value)
