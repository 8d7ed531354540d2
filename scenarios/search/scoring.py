"""Playing candidates in worlds, each only once. No table leaves a worker, but only its score."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import chdir, contextmanager
from functools import partial

import numpy as np
from rich.progress import TextColumn, TimeElapsedColumn

from analysis.results.aggregation import Tables
from analysis.results.parts import Part
from market.support.arrays import Floats
from market.support.errors import InputError
from scenarios.runner.dispatch import dispatch
from scenarios.runner.display import Display
from scenarios.runner.identity import Reuse
from scenarios.runner.points import Point
from scenarios.runner.workers import Workers, start_workers
from scenarios.search.problem import Candidate, Objective, SearchProblem
from scenarios.search.storage import StoredScores

# A batch of trials has too few runs to keep more workers busy.
_MOST_WORKERS = 256


def name_of(candidate: Candidate) -> str:
    """Text that is the same for equal candidates."""
    return json.dumps(candidate, sort_keys=True)


class Scorer:
    """The scores of candidates: from the storage, or else from the workers."""

    def __init__(self, workers: Workers, stored: StoredScores, display: Display, runs: int) -> None:
        self.workers, self.stored, self.display, self.runs = workers, stored, display, runs
        self.failures: defaultdict[str, dict[str, str]] = defaultdict(dict)
        """By a problem's digest and a candidate's name, the first error of each that had one."""

    def scores(
        self, problem: SearchProblem, candidates: Sequence[Candidate], purpose: str, count: int
    ) -> Floats:
        """[candidate, replication, market]: the objective, or NaN for one that has ever failed."""
        failures = self.failures[problem.digest]
        named = {name_of(candidate): candidate for candidate in candidates}
        markets, known = range(len(problem.markets)), self.stored.scores
        keys = {(n, m): f"{problem.digest} {purpose} {m} {n}" for n in named for m in markets}
        points, wanted = list[Point](), list[Part]()
        for (name, market), key in keys.items():
            gaps = list(Part(len(points), 0, count).without(known[key]))
            if gaps and name not in failures:
                try:
                    scenario = problem.scenario(named[name], purpose, market)
                    points.append(Point(len(points), {"name": name, "key": key}, {}, scenario))
                    wanted += gaps
                except InputError as error:
                    failures[name] = str(error)
        pack = partial(_score, problem.objective)
        for batch in dispatch(points, wanted, self.workers, pack=pack) if wanted else ():
            name, key = map(str, points[batch.played.point].coordinates.values())
            for part, values in batch.parts.items():
                self.stored.add(key, dict(zip(part.replications, values, strict=True)))
            for failure in batch.errors.values():
                failures.setdefault(name, failure.message)
            self.display.count(len(batch.played))
        scores = np.full((len(candidates), count, len(markets)), np.nan)
        for own, name in zip(scores, map(name_of, candidates), strict=True):
            if name not in failures:
                own[:] = [[known[keys[name, m]][r] for m in markets] for r in range(count)]
        return scores

    def require_sound(self, problem: SearchProblem, candidates: Sequence[Candidate]) -> None:
        """End the search if one of these has failed."""
        for candidate in candidates:
            if error := self.failures[problem.digest].get(name_of(candidate)):
                changes = problem.keys(candidate)
                settings = f"\nIt played with {name_of(changes)}." if changes else ""
                raise InputError(f"a replication failed: {error}{settings}")

    def announce(self, activity: str, share: float = 1) -> None:
        """Show what is being done, and the share of it that is done."""
        # The total is never reached, because a full bar would stop its clock.
        self.display.show(description=activity, completed=share, total=1.01)


def _score(objective: Objective, runs: Iterable[Tables], point: Point) -> list[float]:
    return [objective(tables) for tables in runs]


@contextmanager
def searching(
    problems: Sequence[SearchProblem],
    runs: int,
    jobs: int | None = None,
    scheduler: str | None = None,
    fresh: bool = False,
    resume: bool = False,
    quiet: bool = False,
) -> Iterator[Scorer]:
    """Start the workers, and open the scores that a command for these problems has stored."""
    for problem in problems:
        for market in problem.markets:
            market.scenario.require_no_calls("a search")
    columns = TextColumn("{task.fields[runs]:,} runs"), TimeElapsedColumn()
    display, reuse = Display(*columns, quiet=quiet, stderr=True), Reuse(fresh, resume)
    with chdir("."), start_workers(jobs, scheduler, _MOST_WORKERS) as workers:
        stored = StoredScores(problems, reuse, display.tell)
        try:
            with display:
                yield Scorer(workers, stored, display, runs)
        except (KeyboardInterrupt, InputError):
            display.tell(f"Stopped. To go on, {reuse.way_on(bool(stored.own_code))}.")
            raise
