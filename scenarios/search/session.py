"""The workers and the progress bar that a command's searches share."""

from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from analysis.results.record import counted
from analysis.text import visible
from scenarios.runner import identity, untracked
from scenarios.runner.points import Point
from scenarios.runner.workers import Workers, start_workers
from scenarios.schema.scenario import Scenario
from scenarios.search.journal import Journal, journal_path
from scenarios.search.problem import Problem
from scenarios.search.racing import Race
from scenarios.search.space import Candidate, Space
from scenarios.search.trials import Trials

_MOST_WORKERS = 256  # a generation has no more runs to hand out


@dataclass
class Session:
    """Workers and a progress bar, for one search after another."""

    workers: Workers
    progress: Progress
    runs: int
    fresh: bool
    played: int = 0
    _discarded: set[Path] = field(default_factory=set)  # journals of earlier commands

    def race(self, problem: Problem) -> Race:
        """The stages of a search for this problem, with what earlier ones have played."""
        path = journal_path(problem)
        anew = self.fresh or untracked.first_in(identity.sources_of(problem.markets))
        if anew and path not in self._discarded:
            path.unlink(missing_ok=True)
            self._discarded.add(path)
        journal = Journal(path, self.workers)
        return Race(Trials(problem, self.workers, journal, self._advance), self.runs)

    def best(
        self, title: str, race: Race, space: Space, starts: Sequence[Candidate], budget: int
    ) -> Candidate:
        """Search, and choose the winner on fresh worlds."""
        if stored := race.trials.stored:
            self.say(f"{title}: reusing {counted(stored, 'run')}; --fresh plays them again.")
        self.announce(f"{title}: searching", 0)
        finalists = race.search(
            space, starts, budget, tried=lambda n: self.announce(f"{title}: searching", n / budget)
        )
        self.announce(f"{title}: checking on fresh seeds", 1)
        winner = race.choose(starts, finalists)
        if failures := race.trials.failures:
            settings, error = next(iter(failures.items()))
            self.say(f"{title}: {counted(len(failures), 'trial')} failed, as {settings}: {error}")
        return winner

    def announce(self, activity: str, share: float) -> None:
        """Show what is being done, and the share of it that is done."""
        self.progress.update(self.progress.task_ids[0], description=activity, completed=share)

    def say(self, line: str) -> None:
        """Print a line above the bar."""
        self.progress.console.print(visible(line), markup=False, soft_wrap=True)

    def _advance(self, runs: int) -> None:
        self.played += runs
        self.progress.update(self.progress.task_ids[0], played=self.played)


@contextmanager
def session(
    scenario: Scenario, runs: int, jobs: int | None, scheduler: str | None, fresh: bool, quiet: bool
) -> Iterator[Session]:
    """Start the workers. Progress goes to the standard error stream."""
    console = Console(stderr=True, quiet=quiet, highlight=False)
    progress = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TextColumn("{task.fields[played]:,} runs"),
        TimeElapsedColumn(),
        console=console,
        transient=True,
        refresh_per_second=4,
        disable=quiet or not (console.is_terminal or console.is_jupyter),
    )
    progress.add_task("Starting", total=1.01, played=0)  # a full bar would stop its clock
    own = identity.sources_of([Point(0, {}, {}, scenario)])
    if name := untracked.first_in(own):
        line = f"This search cannot be resumed: it has {untracked.explained(name)}."
        console.print(line, markup=False, soft_wrap=True)
    started = start_workers(jobs, scheduler, _MOST_WORKERS)
    try:
        with chdir("."), started as workers, progress:
            yield Session(workers, progress, runs, fresh)
    except KeyboardInterrupt:
        command = "the same command without --fresh" if fresh else "the same command"
        safe = "" if name else f" Every finished run is safe, and {command} resumes."
        console.print(f"Stopped.{safe}")
        raise
