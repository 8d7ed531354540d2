"""The workers, the stored scores and the progress bar that a command's searches share."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import chdir, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import optuna
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from analysis.files import backup_of
from analysis.text import visible
from market.support.errors import InputError
from market.support.words import counted
from scenarios.language_models import require_no_calls
from scenarios.runner import identity
from scenarios.runner.identity import Reuse
from scenarios.runner.workers import Workers, start_workers
from scenarios.search.optimiser import Optimiser
from scenarios.search.problem import SearchProblem
from scenarios.search.scoring import FailedReplication, Scorer
from scenarios.search.space import Candidate, Space
from scenarios.search.storage import StoredScores, storage_path

# A batch of trials has too few runs to keep more workers busy.
_MOST_WORKERS = 256


@dataclass
class Searcher:
    """Runs one search after another."""

    workers: Workers
    progress: Progress
    runs: int
    reuse: Reuse
    played: int = 0
    has_own_code: bool = False
    _stored: dict[Path, StoredScores] = field(default_factory=dict)
    _said: set[str] = field(default_factory=set)

    def prepare(self, problems: Iterable[SearchProblem]) -> None:
        """Open the stored scores of all that a command will play, before it plays any.

        A command that is cut short then leaves no older score for `--resume` to mix with its own.
        """
        for problem in problems:
            for market in problem.markets:
                require_no_calls(market.scenario, "a search")
            if (path := storage_path(problem)) not in self._stored:
                self._stored[path] = self._open(path, identity.own_code(problem.markets))
        if reused := sum(len(stored.scores) for stored in self._stored.values()):
            runs = counted(reused, "stored run")
            self.say(f"Reusing {runs}; {self.reuse.fresh_option} plays them again.")

    def optimiser(self, problem: SearchProblem) -> Optimiser:
        """The stages of a search for one of the prepared problems."""
        stored = self._stored[storage_path(problem)]
        return Optimiser(Scorer(problem, self.workers, stored, self._advance), self.runs)

    def best(
        self, title: str, stages: Optimiser, space: Space, starts: Sequence[Candidate], budget: int
    ) -> Candidate:
        """Search, and choose the winner on fresh worlds."""
        self.announce(f"{title}: searching", 0)
        finalists = stages.search(
            space, starts, budget, tried=lambda n: self.announce(f"{title}: searching", n / budget)
        )
        self.announce(f"{title}: checking on fresh seeds", 1)
        winner = stages.choose(starts, finalists)
        if failures := stages.scorer.failures:
            settings, error = next(iter(failures.items()))
            self.say(f"{title}: {counted(len(failures), 'trial')} failed, as {settings}: {error}")
        return winner

    def announce(self, activity: str, share: float) -> None:
        """Show what is being done, and the share of it that is done."""
        self.progress.update(self.progress.task_ids[0], description=activity, completed=share)

    def say(self, line: str) -> None:
        """Print a line above the bar, unless it has been printed before."""
        if line not in self._said:
            self._said.add(line)
            self.progress.console.print(visible(line), markup=False, soft_wrap=True)

    def _open(self, path: Path, own_code: dict[str, str]) -> StoredScores:
        self.has_own_code |= bool(own_code)
        if not self.reuse.allows(own_code):
            with suppress(OSError):
                path.rename(backup_of(path))
                if not self.reuse.fresh:
                    self.say(identity.PLAYED_AGAIN)
                    self.say(f"The earlier runs are kept in {path.parent}.")
        stored = StoredScores(path, own_code, self.say)
        if changed := identity.changed(stored.own_code, own_code):
            raise InputError(f"--resume: the stored search was {changed}; leave --resume out")
        return stored

    def _advance(self, runs: int) -> None:
        self.played += runs
        self.progress.update(self.progress.task_ids[0], played=self.played)


@contextmanager
def searching(
    runs: int, jobs: int | None, scheduler: str | None, reuse: Reuse, quiet: bool
) -> Iterator[Searcher]:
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
    # The total is never reached, because a full bar would stop its clock.
    progress.add_task("Starting", total=1.01, played=0)
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    with chdir("."), start_workers(jobs, scheduler, _MOST_WORKERS) as workers, progress:
        searcher = Searcher(workers, progress, runs, reuse)
        try:
            yield searcher
        except (KeyboardInterrupt, FailedReplication):
            console.print(f"Stopped. To go on, {reuse.way_on(searcher.has_own_code)}.")
            raise
