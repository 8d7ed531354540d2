"""What makes two runs the same study: their points' scenarios and the user's own code."""

import json
import tomllib
from collections.abc import Iterable, Sequence
from copy import deepcopy
from itertools import chain
from typing import Any

import tomli_w

from market.support.errors import InputError
from scenarios.overrides import assign
from scenarios.runner.points import Point
from scenarios.runner.provenance import digest_of
from scenarios.schema.scenario import Scenario
from scenarios.user_code.pickling import Contents, digest
from scenarios.user_code.plugins import Code, kind_of

_POINTS_CHECKED = 200


def fingerprint(points: list[Point]) -> str:
    """A digest of all in the scenarios that decides the rows of a replication."""
    scenarios = (
        json.dumps(
            [point.coordinates, _resolved(point.scenario), point.scenario.files], sort_keys=True
        )
        for point in points
    )
    return digest_of(chain(scenarios, (digest(code.objects) for code in with_objects(points))))


def with_objects(points: Iterable[Point]) -> list[Code]:
    """The code that these points carry, each once, where it holds classes or instances."""
    return list(
        {id(p.scenario.code): p.scenario.code for p in points if p.scenario.code.objects}.values()
    )


def sources_of(points: Sequence[Point]) -> tuple[str, ...]:
    """Source in which to look for all that the user's own code imports and opens."""
    files = {text for point in points for text in point.scenario.files.values()}
    roles = {entry.role_name for point in points for _, entry in point.scenario.role_entries()}
    modules = {f"import {name.partition(':')[0]}" for name in roles if kind_of(name) == "module"}
    objects = {Contents(code.objects).outline() for code in with_objects(points)}
    return tuple(sorted(files | modules | objects))


def scenario_file(scenario: Scenario, points: list[Point]) -> str:
    """The scenario as a file that gives these points again.

    Its defaults are written out, unless the sweep changes a key that other defaults depend on,
    such as a buyer's strategy.
    """
    text = scenario.to_toml()
    if not scenario.sweep:
        return text
    base = tomllib.loads(text)
    sample = points[:: len(points) // _POINTS_CHECKED + 1]
    if all(_gives(base, point) for point in sample):
        return text
    stated = scenario.model_dump(mode="json", exclude_unset=True, exclude_none=True)
    return scenario.code.with_notice(tomli_w.dumps(stated))


def _gives(base: dict[str, Any], point: Point) -> bool:
    """Whether a point's settings change nothing in the written-out scenario but their own keys."""
    before, after = deepcopy(base), tomllib.loads(point.scenario.to_toml())
    try:
        for key in [*reversed(point.settings), "sweep"]:
            assign(before, key, None)
            assign(after, key, None)
    except InputError:
        return False
    return before == after


def _resolved(scenario: Scenario) -> str:
    return scenario.model_copy(update={"title": "", "replications": 1}).to_toml()
