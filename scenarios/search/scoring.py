"""Playing candidates in worlds, each only once. No table leaves a worker, but only its score."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby

import numpy as np

from analysis.results.aggregation import Tables
from analysis.results.parts import Part
from market.support.arrays import Floats
from market.support.errors import InputError
from scenarios.runner.dispatch import dispatch
from scenarios.runner.points import Point
from scenarios.runner.workers import Workers
from scenarios.search.problem import Objective, SearchProblem, World
from scenarios.search.space import Candidate
from scenarios.search.storage import StoredScores


class FailedReplication(InputError):
    """A replication that a search cannot do without has raised an error."""


def name_of(candidate: Candidate) -> str:
    """Text that is the same for equal candidates."""
    return json.dumps(candidate, sort_keys=True)


class Scorer:
    """The scores of a problem's candidates: from its storage, or else from the workers."""

    def __init__(
        self,
        problem: SearchProblem,
        workers: Workers,
        stored: StoredScores,
        advance: Callable[[int], object],
    ) -> None:
        self.problem, self._workers, self._stored, self._advance = problem, workers, stored, advance
        self.failures: dict[str, str] = {}
        """The first error of each candidate that had one, by the candidate's name."""

    def scores(self, candidates: Sequence[Candidate], worlds: Sequence[World]) -> Floats:
        """[candidate, world]: the objective, or NaN for one that was ever refused or raised."""
        known, names = self._stored.scores, list(map(name_of, candidates))
        missing: defaultdict[tuple[str, int, str], set[int]] = defaultdict(set)
        for name in (name for name in names if name not in self.failures):
            for purpose, market, replication in worlds:
                if (f"{purpose} {market} {name}", replication) not in known:
                    missing[purpose, market, name].add(replication)
        points, keys, wanted = list[Point](), [], list[Part]()
        for (purpose, market, name), replications in missing.items():
            try:
                scenario = self.problem.scenario(candidates[names.index(name)], purpose, market)
            except InputError as error:
                self.failures.setdefault(name, str(error))
                continue
            wanted += _stretches(len(points), replications)
            points.append(Point(len(points), {}, {}, scenario))
            keys.append((name, f"{purpose} {market} {name}"))
        pack = partial(_score, self.problem.objective)
        for batch in dispatch(points, wanted, self._workers, pack=pack) if wanted else ():
            name, key = keys[batch.played.point]
            for part, values in batch.parts.items():
                self._stored.add(key, dict(zip(part.replications, values, strict=True)))
            for failure in batch.errors.values():
                self.failures.setdefault(name, failure.message)
            self._advance(len(batch.played))
        scores = np.full((len(names), len(worlds)), np.nan)
        for place, name in enumerate(names):
            if name not in self.failures:
                scores[place] = [known[f"{p} {m} {name}", r] for p, m, r in worlds]
        return scores

    def sound_scores(self, candidates: Sequence[Candidate], worlds: Sequence[World]) -> Floats:
        """The scores of candidates that must not fail."""
        scores = self.scores(candidates, worlds)
        for candidate in candidates:
            if error := self.failures.get(name_of(candidate)):
                changes = self.problem.changes(candidate)
                settings = f"\nIt played with {name_of(changes)}." if changes else ""
                raise FailedReplication(f"a replication failed: {error}{settings}")
        return scores


def _score(objective: Objective, runs: Iterable[Tables], point: Point) -> list[float]:
    return [objective(tables) for tables in runs]


def _stretches(point: int, replications: Iterable[int]) -> Iterator[Part]:
    for _, pairs in groupby(enumerate(sorted(replications)), lambda pair: pair[1] - pair[0]):
        stretch = [replication for _, replication in pairs]
        yield Part(point, stretch[0], stretch[-1] + 1)
