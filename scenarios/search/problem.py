"""What a search is for, and the worlds on which it compares candidates."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import ceil
from typing import NamedTuple

import numpy as np

from analysis.results.statistics import family_weights
from market.support.arrays import Floats
from market.support.rng import KeyedRNG
from scenarios.loading import load
from scenarios.runner.points import Point, sets_key
from scenarios.schema.scenario import Scenario
from scenarios.search.evaluation import Objective
from scenarios.search.space import Candidate


class World(NamedTuple):
    """One replication of one market. Every candidate meets the same chance in it."""

    purpose: str  # "search", "choice" or "report": no two purposes share a seed
    market: int
    replication: int


@dataclass(frozen=True)
class Problem:
    """An objective, to be made as high or as low as it can be over some markets.

    The aim is its mean over them, in which each family counts once, or else its worst mean in any.
    """

    markets: Sequence[Point]
    objective: Objective
    minimise: bool = False
    worst: bool = False
    present: Candidate = field(default_factory=dict)  # values that the markets have already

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
        """Whole replications of all markets. Any stretch of the list is a fair sample of them."""
        count = len(self.markets)
        order = KeyedRNG(0, 0).sample(count, count, "markets")
        return [World(purpose, m, r) for r in range(ceil(least / count)) for m in order]

    def merit(self, scores: Floats, worlds: Sequence[World]) -> float:
        """The aim in the markets of these worlds, signed so that more is better."""
        markets = [world.market for world in worlds]
        counts = np.bincount(markets, minlength=len(self.markets))
        seen = counts > 0
        means = np.bincount(markets, self.sign * scores, len(counts))[seen] / counts[seen]
        merit = means.min() if self.worst else np.average(means, weights=self._weights[seen])
        return -np.inf if np.isnan(merit) else float(merit)

    def by_replication(self, scores: Floats, worlds: Sequence[World]) -> Floats:
        """[replication]: values whose mean is the aim, from scores in whole replications."""
        count = len(self.markets)
        table = scores.reshape(-1, count)
        if self.worst:
            return table[:, (self.sign * table).mean(axis=0).argmin()]
        return table @ self._weights[[world.market for world in worlds[:count]]]

    @property
    def sign(self) -> int:
        return -1 if self.minimise else 1

    @cached_property
    def _weights(self) -> Floats:
        return family_weights([point.family for point in self.markets])
