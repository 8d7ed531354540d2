"""Playing candidates in worlds, each only once."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby

import numpy as np

from analysis.results.parts import Part
from market.support.arrays import Floats
from market.support.errors import InputError
from scenarios.runner.workers import Workers
from scenarios.search.evaluation import evaluate
from scenarios.search.journal import Journal
from scenarios.search.problem import Problem, World
from scenarios.search.space import Candidate


def name_of(candidate: Candidate) -> str:
    """Text that is the same for equal candidates."""
    return json.dumps(candidate, sort_keys=True)


class Trials:
    """The scores of a problem's candidates: from its journal, or else from the workers."""

    def __init__(
        self,
        problem: Problem,
        workers: Workers,
        journal: Journal,
        advance: Callable[[int], object] = int,
    ) -> None:
        self.problem, self._workers, self._advance = problem, workers, advance
        self._journal = journal
        self.stored = len(self._journal.scores)  # runs that an earlier search left
        self.failures: dict[str, str] = {}  # the first error of each candidate that had one

    def scores(self, candidates: Sequence[Candidate], worlds: Sequence[World]) -> Floats:
        """[candidate, world]: the objective, or NaN for one that was ever refused or raised."""
        known, names = self._journal.scores, list(map(name_of, candidates))
        missing: defaultdict[tuple[int, str, int], set[int]] = defaultdict(set)
        for name in (name for name in dict.fromkeys(names) if name not in self.failures):
            for purpose, market, replication in worlds:
                if (f"{purpose} {market} {name}", replication) not in known:
                    missing[names.index(name), purpose, market].add(replication)
        scenarios, keys, wanted = [], [], list[Part]()
        for (place, purpose, market), replications in missing.items():
            try:
                scenarios.append(self.problem.scenario(candidates[place], purpose, market))
            except InputError as error:
                self.failures.setdefault(names[place], str(error))
                continue
            keys.append((names[place], f"{purpose} {market} {names[place]}"))
            wanted += _stretches(len(keys) - 1, replications)
        for batch in evaluate(scenarios, wanted, self.problem.objective, self._workers):
            name, key = keys[batch.scenario]
            self._journal.add(key, batch)
            if batch.errors:
                self.failures.setdefault(name, next(iter(batch.errors.values())))
            self._advance(len(batch.values))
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
                raise InputError(f"a replication failed: {error}{settings}")
        return scores


def _stretches(point: int, replications: Iterable[int]) -> Iterator[Part]:
    for _, pairs in groupby(enumerate(sorted(replications)), lambda pair: pair[1] - pair[0]):
        stretch = [replication for _, replication in pairs]
        yield Part(point, stretch[0], stretch[-1] + 1)
