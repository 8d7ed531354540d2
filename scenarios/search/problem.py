"""What a search is for, and the worlds on which it compares candidates."""

import pickle
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from analysis.results.aggregation import Tables
from analysis.results.statistics import family_weights
from market.support.arrays import Floats
from market.support.rng import KeyedRNG
from scenarios.loading import load
from scenarios.runner import identity
from scenarios.runner.points import Point, sets_key
from scenarios.schema.scenario import Scenario
from scenarios.user_code.sources import digest_of

Candidate = Mapping[str, Any]
"""Values for settings, by name. One that is left out stays as the scenario has it."""

Objective = Callable[[Tables], float]
"""A number made from one replication's tables. It travels to the workers, so it must pickle."""


def utility(label: str | None, tables: Tables) -> float:
    """The mean `expected_utility` of a label, or else of all buyers."""
    tasks = tables["tasks"]
    own = tasks[tasks.label == label] if label else tasks
    return float(own.expected_utility.mean())


def profit(group: str, tables: Tables) -> float:
    """The profit of a group of sellers, per seller and round."""
    rows = tables["platform"][tables["platform"].seller_group == group]
    return float(rows.profit.sum() / rows.sellers.sum())


@dataclass(frozen=True)
class SearchProblem:
    """An objective, to be made as high as it can be over some markets, or low if `sign` is −1.

    The aim is its mean over them, weighted as in a report, or else its worst mean in any.
    The settings lie under the dotted key `table`, and `present` has those that the markets have.
    """

    markets: Sequence[Point]
    table: str
    objective: Objective
    sign: int = 1
    worst: bool = False
    present: Candidate = field(default_factory=dict)

    def changes(self, candidate: Candidate) -> Candidate:
        """What a candidate sets to another value than the present one."""
        return {key: value for key, value in candidate.items() if value != self.present.get(key)}

    def keys(self, candidate: Candidate) -> dict[str, Any]:
        """The overrides that make those changes."""
        return {f"{self.table}.{name}": value for name, value in self.changes(candidate).items()}

    def scenario(self, candidate: Candidate, purpose: str, market: int) -> Scenario:
        """A market with a candidate in it. As in a file, what a sweep sets there stays set.

        The purpose is "search", "choice" or "report", and no two purposes share a seed.
        """
        point = self.markets[market]
        keys = {
            key: value for key, value in self.keys(candidate).items() if not sets_key(point, key)
        }
        seed = KeyedRNG(point.scenario.seed, 0).bits(purpose, point.number) >> 1
        return load(point.scenario, keys | {"seed": seed})

    def merit(self, scores: Floats) -> float:
        """The aim, from scores by replication and market, signed so that more is better."""
        merit = self.sign * float(self.by_replication(scores).mean())
        return -np.inf if np.isnan(merit) else merit

    def by_replication(self, scores: Floats) -> Floats:
        """[replication]: values whose mean is the aim, from scores by replication and market."""
        table = scores.reshape(-1, len(self.markets))
        if self.worst:
            return table[:, (self.sign * table).mean(axis=0).argmin()]
        return table @ family_weights([None if m.drawn else m.family for m in self.markets])

    def samples(self, scores: Floats) -> Floats:
        """Independent values whose mean is the aim: by replication, or else by drawn market."""
        if self.worst or not self.markets[0].drawn:
            return self.by_replication(scores)
        draws = np.array([market.family for market in self.markets])
        return np.array([scores[:, draws == draw].mean() for draw in np.unique(draws)])

    @cached_property
    def digest(self) -> str:
        """It is the same for problems that give the same scores."""
        places = [str([point.number, *point.settings]) for point in self.markets]
        objective = self.table + pickle.dumps(self.objective).hex()
        return digest_of([identity.fingerprint(self.markets), objective, *places])
