"""What a search is for, and the worlds on which it compares candidates."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import ceil
from typing import NamedTuple

import numpy as np

from analysis.results.aggregation import Tables
from analysis.results.statistics import family_weights
from market.support.arrays import Floats
from market.support.rng import KeyedRNG
from scenarios.loading import load
from scenarios.runner.points import Point, sets_key
from scenarios.schema.scenario import Scenario
from scenarios.search.space import Candidate

Objective = Callable[[Tables], float]
"""A number made from one replication's tables. It travels to the workers, so it must pickle."""


@dataclass(frozen=True)
class Utility:
    """A label's mean `expected_utility`."""

    label: str

    def __call__(self, tables: Tables) -> float:
        tasks = tables["tasks"]
        return float(tasks.expected_utility[tasks.label == self.label].mean())


class World(NamedTuple):
    """One replication of one market. Every candidate meets the same chance in it.

    Its purpose is "search", "choice" or "report", and no two purposes share a seed.
    """

    purpose: str
    market: int
    replication: int


@dataclass(frozen=True)
class SearchProblem:
    """An objective, to be made as high or as low as it can be over some markets.

    The aim is its mean over them, weighted as in a report, or else its worst mean in any.
    `present` holds the values that the markets have already.
    """

    markets: Sequence[Point]
    objective: Objective
    minimise: bool = False
    worst: bool = False
    present: Candidate = field(default_factory=dict)

    def changes(self, candidate: Candidate) -> Candidate:
        """What a candidate sets to another value than the present one."""
        return {key: value for key, value in candidate.items() if value != self.present.get(key)}

    def scenario(self, candidate: Candidate, purpose: str, market: int) -> Scenario:
        """A market with a candidate in it. As in a file, what a sweep sets there stays set."""
        point = self.markets[market]
        keys = {k: value for k, value in self.changes(candidate).items() if not sets_key(point, k)}
        seed = KeyedRNG(point.scenario.seed, 0).bits(purpose, point.number) >> 1
        return load(point.scenario, keys | {"seed": seed})

    def worlds(self, purpose: str, least: int) -> list[World]:
        """Whole replications of all markets, which make at least this many worlds."""
        count = len(self.markets)
        return [World(purpose, m, r) for r in range(ceil(least / count)) for m in range(count)]

    def merit(self, scores: Floats) -> float:
        """The aim, from the scores in `worlds`, signed so that more is better."""
        merit = self.sign * float(self.by_replication(scores).mean())
        return -np.inf if np.isnan(merit) else merit

    def by_replication(self, scores: Floats) -> Floats:
        """[replication]: values whose mean is the aim, from the scores in `worlds`."""
        table = scores.reshape(-1, len(self.markets))
        if self.worst:
            return table[:, (self.sign * table).mean(axis=0).argmin()]
        return table @ self._weights

    @property
    def sign(self) -> int:
        return -1 if self.minimise else 1

    @cached_property
    def _weights(self) -> Floats:
        return family_weights([None if point.drawn else point.family for point in self.markets])
