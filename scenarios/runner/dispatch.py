"""Handing out the work: each policy once, then batches of the replications that need it."""

import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import cache, partial
from itertools import islice
from math import ceil, inf
from typing import Any, NamedTuple

from agents.solvers.library import PolicySpec
from analysis.results.parts import Part
from scenarios.population import policy_specs
from scenarios.runner import batches, identity
from scenarios.runner.batches import BatchResult, Origin, Pack, RemoteError, as_files
from scenarios.runner.points import Point
from scenarios.runner.workers import Workers
from scenarios.user_code import plugins

SHORTEST_BATCH, LONGEST_BATCH = 2.0, 20.0
"""Seconds. Batches lengthen as a study goes on, so that a long one has fewer files."""

WAITING = "Waiting for workers"
_DEATH = RemoteError("the worker process died, perhaps for lack of memory")


class Job(NamedTuple):
    """A policy to solve or a batch to play. `deaths` counts the workers lost with it."""

    work: PolicySpec | Part
    policies: Sequence[Any] = ()
    deaths: int = 0

    @property
    def alone(self) -> bool:
        """Whether it runs with nothing beside it, so that a death is surely its own doing."""
        return self.deaths == 2


def dispatch(
    points: Sequence[Point],
    wanted: Sequence[Part],
    workers: Workers,
    announce: Callable[[str], object] = str,
    pack: Pack = as_files,
) -> Iterator[BatchResult]:
    """Play the wanted replications, and yield each batch as it ends.

    A dying worker may take others' jobs with it. So a lost job is simply sent again. If it is lost
    twice, each of its replications runs with nothing beside it, and fails if it dies then.
    """
    workers.prepare(identity.with_objects(points))
    origin = Origin(plugins.present_run)
    strategies = {each.strategy for part in wanted for each in points[part.point].scenario.buyers}
    if workers.remote:
        sources = list(identity.named_sources(points).values())
        origin = Origin(origin.run, sources, identity.software(sources))
    elif workers.slots() > 1 and "adaptive" in strategies:
        # In a first run, one worker compiles its many kernels while the others compile the rest.
        workers.submit(batches.warm_up)
    schedule, play = _Schedule(points, wanted), partial(batches.play, pack=pack)
    running: dict[Future[Any], Job] = {}
    jobs, again = schedule.jobs(), deque[Job]()
    while True:
        schedule.slots = max(slots := workers.slots(), 1)
        while len(running) < schedule.room():
            if running and any(each.alone for each in [*running.values(), *islice(again, 1)]):
                break
            if not (job := again.popleft() if again else next(jobs, None)):
                break
            if isinstance(job.work, Part):
                batch = points[job.work.point], job.work, 2 * schedule.seconds()
                running[workers.submit(play, *batch, origin, *job.policies)] = job
            else:
                running[workers.submit(batches.solve, job.work, origin)] = job
        if not running:
            return
        playing = any(isinstance(job.work, Part) for job in running.values())
        announce(WAITING if not slots else "Simulating" if playing else "Solving policies")
        for future in wait(running, 1, FIRST_COMPLETED).done:
            work, policies, deaths = job = running.pop(future)
            result = workers.result(future)
            if result is None and not job.alone:
                pieces = work.singles() if deaths and isinstance(work, Part) else [work]
                again += [Job(piece, policies, deaths + 1) for piece in pieces]
            elif isinstance(work, Part):
                result = result or BatchResult(work, errors={work.start: _DEATH})
                if result.played != work:
                    again.append(Job(Part(work.point, result.played.stop, work.stop), policies))
                schedule.pace = result.seconds / len(result.played) or schedule.pace
                yield result
            else:
                schedule.policies[work] = workers.share(result or _DEATH)


class _Schedule:
    """The order and the size of the jobs."""

    def __init__(self, points: Sequence[Point], wanted: Sequence[Part]) -> None:
        # Many points of a sweep have equal specs, and only the first of those is kept.
        first = cache(lambda spec: spec)
        specs = cache(lambda point: [*map(first, policy_specs(points[point].scenario))])
        self._needs = {part: specs(part.point) for part in wanted}
        self._began = time.monotonic()
        self.policies: dict[PolicySpec, Any] = {}
        """The solved policies that some batch still needs."""
        self.pace = inf
        """The seconds that a replication took lately."""
        self.slots = 1

    def seconds(self) -> float:
        return min(max((time.monotonic() - self._began) / 60, SHORTEST_BATCH), LONGEST_BATCH)

    def room(self) -> int:
        """A spare job waits in line, so that no worker idles while its last batch is written."""
        return 2 * self.slots if self.slots > 1 and self.pace < inf else self.slots

    def jobs(self) -> Iterator[Job | None]:
        """Each job in turn, or None while the next batch waits for a policy.

        Batches shrink towards the end, so that all workers finish together.
        """
        last_use = {spec: part for part, specs in self._needs.items() for spec in specs}
        unsolved = map(Job, last_use)
        left = sum(map(len, self._needs))
        for part, specs in self._needs.items():
            while not all(spec in self.policies for spec in specs):
                yield next(unsolved, None)
            policies = [self.policies[spec] for spec in specs]
            for spec in specs:
                if last_use[spec] == part:
                    del self.policies[spec]
            start = part.start
            while start < part.stop:
                share = left / (2 * self.slots) if self.slots > 1 else left
                size = ceil(min(self.seconds() / self.pace, share, part.stop - start)) or 1
                yield Job(Part(part.point, start, start + size), policies)
                start, left = start + size, left - size
