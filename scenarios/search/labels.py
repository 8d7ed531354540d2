"""Which buyers a search is for, and the markets in which it plays them."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import chdir
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any

from agents.registry import BUYERS
from agents.settings import fold
from market.support.errors import InputError, unknown
from market.support.rng import KeyedRNG
from scenarios.loading import Source, load
from scenarios.runner.points import Point, points_of, require_unswept
from scenarios.schema.scenario import Scenario
from scenarios.user_code import plugins

PLATFORM = "platform"
"""In place of a label, this asks for a search over the platform."""

_LEAST_UNSEEN = 20


def with_labels(
    source: Source, overrides: Mapping[str, Any] | None, names: Any
) -> tuple[Scenario, list[Point], list[str], bool]:
    """A scenario, its points, the labels that the names mean, and whether that is the platform.

    A strategy that the scenario lacks is added to it.
    """
    with chdir("."):  # a user's code may leave the working directory
        plugins.begin_run()
        scenario = load(copy(source) if isinstance(source, Scenario) else source, overrides)
        labels: list[str] = []
        for name in [names] if isinstance(names, str) or not isinstance(names, Iterable) else names:
            if not isinstance(name, str):
                scenario, name = _with_object(scenario, name)
            if not _labels_of(name, scenario) and fold(name) == PLATFORM:
                labels.append(PLATFORM)
            elif not _labels_of(name, scenario):
                if not plugins.is_reference(name) and fold(name) not in map(fold, BUYERS):
                    known = dict.fromkeys([*(b.label for b in scenario.buyers), *BUYERS])
                    raise InputError(unknown("label", name, known))
                scenario = load(scenario, {"buyers": [*scenario.buyers, name]})
            labels += _labels_of(name, scenario)
        if not labels:
            raise InputError("name at least one label")
        points = points_of(scenario)
    require_unswept(overrides or {}, points)
    labels = list(dict.fromkeys(labels))
    on_platform = PLATFORM in labels and not _labels_of(PLATFORM, scenario)
    if on_platform and len(labels) > 1:
        raise InputError(f"{PLATFORM}: search it on its own, with no buyer's label beside it")
    if on_platform and not (scenario.platform and all(p.scenario.platform for p in points)):
        raise InputError(f"{PLATFORM}: the scenario has none; add a [platform] table")
    return scenario, points, labels, on_platform


def _with_object(scenario: Scenario, given: Any) -> tuple[Scenario, str]:
    """A scenario that has a buyer of this class or instance, and the name that means it."""
    for buyer in scenario.buyers:
        if given is scenario.factory(buyer).role:
            return scenario, buyer.strategy
    added = load(scenario, {"buyers": [given], "sweep": None}).buyers[0].label
    others = [buyer for buyer in scenario.buyers if buyer.label != added]
    return load(scenario, {"buyers": [*others, given]}), added


def _labels_of(name: str, scenario: Scenario) -> list[str]:
    """The label that a name spells, or else those of the strategy that it names."""
    own = [buyer.label for buyer in scenario.buyers if fold(buyer.label) == fold(name)]
    return own or [b.label for b in scenario.buyers if fold(b.strategy) == fold(Path(name).name)]


def alone(points: Sequence[Point], label: str) -> list[Point]:
    """The markets that a label is in, without those who cannot change what it earns."""
    markets = []
    for point in points:
        # On a platform, every buyer's reviews move the score.
        shared = point.scenario.platform is not None
        buyers = [b for b in point.scenario.buyers if b.label == label or b.advises or shared]
        if any(buyer.label == label for buyer in buyers):
            scenario = load(point.scenario, {"buyers": buyers, "bankers": []})
            markets.append(replace(point, scenario=scenario))
    if not markets:
        raise InputError(f"the sweep replaces the buyers, and '{label}' is in none of its markets")
    return markets


def for_measuring(scenario: Scenario, points: Sequence[Point]) -> Sequence[Point]:
    """The markets in which to measure what a search has found in these.

    Markets that a sweep draws at random are drawn again, as the search has fitted itself to them.
    The points of one draw, which differ along the sweep's other axes, then form a family.
    """
    if not points[0].drawn:
        return points
    markets: list[Point] = []
    while len({market.family for market in markets}) < _LEAST_UNSEEN:
        seed = KeyedRNG(scenario.seed, 0).bits("unseen markets", len(markets)) >> 1
        for point in points_of(load(scenario, {"seed": seed})):
            draw = [point.coordinates[name] for name in point.drawn]
            markets.append(replace(point, family=f"{seed} {draw}"))
    return markets
