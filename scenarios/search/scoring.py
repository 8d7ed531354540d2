"""Playing candidates in worlds, each only once. No table leaves a worker, but only its score."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from analysis.results.aggregation import Tables
from analysis.results.parts import Part, missing
from market.support.arrays import Floats
from market.support.errors import InputError
from scenarios.runner.dispatch import dispatch
from scenarios.runner.display import Display
from scenarios.runner.points import Point
from scenarios.runner.workers import Workers
from scenarios.search.problem import Candidate, Objective, SearchProblem
from scenarios.search.storage import StoredScores


class FailedReplication(InputError):
    """A replication that a search cannot do without has raised an error."""


def name_of(candidate: Candidate) -> str:
    """Text that is the same for equal candidates."""
    return json.dumps(candidate, sort_keys=True)


@dataclass
class Scorer:
    """The scores of a problem's candidates: from its storage, or else from the workers."""

    problem: SearchProblem
    workers: Workers
    stored: StoredScores
    display: Display
    failures: dict[str, str] = field(default_factory=dict)
    """The first error of each candidate that had one, by the candidate's name."""

    def scores(self, candidates: Sequence[Candidate], purpose: str, replications: int) -> Floats:
        """[candidate, replication, market]: the objective, or NaN for one that has ever failed."""
        named = {name_of(candidate): candidate for candidate in candidates}
        markets, known = range(len(self.problem.markets)), self.stored.scores
        keys = {(n, m): f"{self.problem.digest} {purpose} {m} {n}" for n in named for m in markets}
        points, wanted = list[Point](), list[Part]()
        for (name, market), key in keys.items():
            gaps = list(missing(len(points), known[key], replications))
            if gaps and name not in self.failures:
                try:
                    scenario = self.problem.scenario(named[name], purpose, market)
                    points.append(Point(len(points), {"name": name, "key": key}, {}, scenario))
                    wanted += gaps
                except InputError as error:
                    self.failures[name] = str(error)
        pack = partial(_score, self.problem.objective)
        for batch in dispatch(points, wanted, self.workers, pack=pack) if wanted else ():
            name, key = map(str, points[batch.played.point].coordinates.values())
            for part, values in batch.parts.items():
                self.stored.add(key, dict(zip(part.replications, values, strict=True)))
            for failure in batch.errors.values():
                self.failures.setdefault(name, failure.message)
            self.display.count(len(batch.played))
        scores = np.full((len(candidates), replications, len(markets)), np.nan)
        for own, name in zip(scores, map(name_of, candidates), strict=True):
            if name not in self.failures:
                own[:] = [[known[keys[name, m]][r] for m in markets] for r in range(replications)]
        return scores

    def require_sound(self, candidates: Sequence[Candidate]) -> None:
        """End the search if one of these has failed."""
        for candidate in candidates:
            if error := self.failures.get(name_of(candidate)):
                changes = self.problem.keys(candidate)
                settings = f"\nIt played with {name_of(changes)}." if changes else ""
                raise FailedReplication(f"a replication failed: {error}{settings}")


def _score(objective: Objective, runs: Iterable[Tables], point: Point) -> list[float]:
    return [objective(tables) for tables in runs]
