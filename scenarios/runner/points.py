"""The points of a study. A scenario without a sweep has one."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

import tomli_w

from agents.registry import BUYERS
from analysis.metrics import METRICS, PARTS
from market.support.errors import InputError
from market.support.rng import KeyedRNG
from scenarios.loading import load
from scenarios.overrides import label_of, strategy_of, within
from scenarios.random_markets import draw_markets
from scenarios.schema.recorded import FILE_KEYS, relative_path
from scenarios.schema.scenario import Scenario
from scenarios.schema.sweep import Axis, Hypercube, RandomMarkets, Span, read_axes, swept_keys

MAX_RUNS = 10_000_000

# An axis becomes a column of every table, so these names get a suffix.
_COLUMNS = {name + end for name in METRICS | PARTS for end in ("", "_low", "_high")} | set(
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
    drawn: bool = False
    """Whether the sweep draws markets at random. Each then counts once, whatever its family."""


def points_of(scenario: Scenario) -> list[Point]:
    """Every point, validated. The last axis varies fastest."""
    base = scenario.model_copy(update={"sweep": None}) if scenario.sweep else scenario
    # A point that sets no key must still be loaded again, to be checked without the sweep.
    # The description is of the whole sweep, so no point's keys make it untrue.
    changes = {"sweep": None, "description": scenario.description} if scenario.sweep else {}
    swept = _axes(scenario)
    axes = [_steps(axis, scenario) for axis in swept]
    of_cases = {key for axis in swept if isinstance(axis, Axis) and axis.named for key in axis.keys}
    buyers = [{"label": buyer.label, "strategy": buyer.strategy} for buyer in base.buyers]
    names = [name for steps in axes for name in steps[0][0]]
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"sweep: two axes are called '{name}'; give one another `name`")
    if "family" in names and any(getattr(axis, "families", None) for axis in swept):
        raise InputError("sweep: an axis is called 'family', as are the groups of cases; rename it")
    grid = list(product(*axes))
    if not any("replications" in settings for steps in axes for _, settings in steps):
        _check_size(len(grid) * base.replications, len(grid))
    families = product(*(getattr(axis, "families", None) or [None] * len(axis) for axis in swept))
    drawn = not all(isinstance(axis, Axis) for axis in read_axes(scenario.sweep or {}))
    points = []
    for number, (steps, of_steps) in enumerate(zip(grid, families, strict=True)):
        family = ", ".join(filter(None, of_steps)) or None
        coordinates = {name: value for step, _ in steps for name, value in step.items()}
        settings = {key: value for _, step in steps for key, value in step.items()}
        for key in _for_absent_strategies(
            of_cases & settings.keys(), settings.get("buyers", buyers)
        ):
            del settings[key]
        try:
            checked = load(base, changes | settings)
        except InputError as error:
            place = ", ".join(f"{name} = {value}" for name, value in coordinates.items())
            raise InputError(f"{error} (in the sweep, at {place})") from None
        points.append(Point(number, coordinates, settings, checked, family, drawn))
    if any(point.scenario.platform for point in points):
        _require_free_on_platform(names)
    _check_size(sum(point.scenario.replications for point in points), len(points))
    return points


def _require_free_on_platform(axes: Iterable[str]) -> None:
    # These are imported late, because they load pandas and Mesa.
    from analysis.platform import ANSWERS
    from market.platform.books import PLATFORM

    for name in {*ANSWERS, *PLATFORM, "tasks"}.intersection(axes):
        raise InputError(f"sweep: '{name}' is a column of the platform's tables; rename the axis")


def _axes(scenario: Scenario) -> list[Axis | Hypercube]:
    """The sweep's axes, with any random markets drawn."""
    axes = [
        draw_markets(axis.count, scenario.seed) if isinstance(axis, RandomMarkets) else axis
        for axis in read_axes(scenario.sweep or {})
    ]
    try:
        swept_keys(axes)
    except ValueError as error:
        raise InputError(f"sweep: {error}, as [sweep.random] draws it") from None
    return axes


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
    buyers = [b for b in point.scenario.buyers if within(key, f"buyers.{b.label}")]
    labels = [buyer.label for buyer in point.scenario.buyers]
    keys = [key] + [
        f"buyers.{buyer.strategy}{key[len(f'buyers.{buyer.label}') :]}"
        for buyer in buyers
        if buyer.strategy not in labels
    ]
    return any(within(each, swept) for each in keys for swept in point.settings)


def column_of(axis: str) -> str:
    """The name of an axis's column."""
    return f"{axis} (swept)" if axis in _COLUMNS else axis


def _check_size(runs: int, points: int) -> None:
    if runs > MAX_RUNS:
        cause = f"sweep: {points:,} points × their replications" if points > 1 else "replications"
        raise InputError(f"{cause}: {runs:,} runs are above the limit of {MAX_RUNS:,}")


def _steps(
    axis: Axis | Hypercube, scenario: Scenario
) -> list[tuple[dict[str, Any], dict[str, Any]]]:
    """The coordinates and the settings of each step along an axis."""
    if isinstance(axis, Hypercube):
        return [({column_of(k): v for k, v in row.items()}, row) for row in _draw(axis, scenario)]
    if axis.name in FILE_KEYS:
        beside = Path(str(axis.coordinates[0])).parent
        axis = replace(axis, coordinates=[relative_path(str(f), beside) for f in axis.coordinates])
    kinds = {type(value) for value in axis.coordinates}
    column = int if kinds == {int} else float if kinds <= {int, float} else _as_text
    return [
        ({column_of(axis.name): column(value)}, settings)
        for value, settings in zip(axis.coordinates, axis.settings, strict=True)
    ]


def _for_absent_strategies(keys: set[str], buyers: Any) -> list[str]:
    """A case may tune a built-in strategy that the user has since taken out of the market."""
    entries = buyers if isinstance(buyers, list) else []
    names = [name(entry) for entry in entries for name in (label_of, strategy_of)]
    return [
        key
        for key in keys
        if any(within(key, f"buyers.{name}") for name in BUYERS)
        and not any(within(key, f"buyers.{name}") for name in names)
    ]


def _as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {_as_text(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_as_text, value)) + "]"
    return tomli_w.dumps({"": value}).partition("=")[2].strip()


def _draw(cube: Hypercube, scenario: Scenario) -> list[dict[str, Any]]:
    """A Latin hypercube: each key's span is cut into equal slices, and each is sampled once."""
    from scipy.stats.qmc import LatinHypercube

    sampler = LatinHypercube(len(cube.spans), rng=KeyedRNG(scenario.seed, 0).generator("hypercube"))
    columns = {}
    for (key, span), shares in zip(cube.spans.items(), sampler.random(len(cube)).T, strict=True):
        if _takes_fractions(scenario, key, span):
            columns[key] = [span.at(share) for share in shares]
        else:
            low, high = sorted([span.start, span.end])
            whole = Span(low, high + 1, span.log)
            columns[key] = [int(whole.at(share)) for share in shares]
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _takes_fractions(scenario: Scenario, key: str, span: Span) -> bool:
    """Ask the schema, since the span from 0 to 1 may be of a chance or of a count."""
    if not (isinstance(span.start, int) and isinstance(span.end, int)):
        return True
    try:
        load(scenario, {key: min(span.start, span.end) + 0.5})
    except InputError:
        return False
    return True
