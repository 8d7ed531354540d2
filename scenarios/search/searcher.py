"""The workers, the stored scores and the progress bar that a command's searches share."""

from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager

import optuna
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from analysis.text import visible
from market.support.words import counted
from scenarios.language_models import require_no_calls
from scenarios.runner.identity import Reuse
from scenarios.runner.workers import Workers, start_workers
from scenarios.search.optimiser import Optimiser
from scenarios.search.problem import Candidate, SearchProblem
from scenarios.search.scoring import FailedReplication, Scorer
from scenarios.search.space import Space
from scenarios.search.storage import StoredScores

# A batch of trials has too few runs to keep more workers busy.
_MOST_WORKERS = 256


class Searcher:
    """Runs one search after another. Progress goes to the standard error stream."""

    stored: StoredScores

    def __init__(self, workers: Workers, runs: int, quiet: bool) -> None:
        self._workers, self._runs, self._played = workers, runs, 0
        console = Console(stderr=True, quiet=quiet, highlight=False)
        self.progress = Progress(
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
        self._bar = self.progress.add_task("Starting", total=1.01, played=0)

    def optimiser(self, problem: SearchProblem) -> Optimiser:
        """The stages of a search."""
        return Optimiser(Scorer(problem, self._workers, self.stored, self._advance), self._runs)

    def best(
        self, title: str, stages: Optimiser, space: Space, starts: Sequence[Candidate], budget: int
    ) -> Candidate:
        """Search, and choose the winner on fresh worlds."""
        self.announce(f"{title}: searching", 0)
        finalists = stages.search(
            space, starts, budget, tried=lambda n: self.announce(f"{title}: searching", n / budget)
        )
        self.announce(f"{title}: checking on fresh seeds")
        winner = stages.choose(starts, finalists)
        if failures := stages.scorer.failures:
            settings, error = next(iter(failures.items()))
            self.say(f"{title}: {counted(len(failures), 'trial')} failed, as {settings}: {error}")
        return winner

    def announce(self, activity: str, share: float = 1) -> None:
        """Show what is being done, and the share of it that is done."""
        self.progress.update(self._bar, description=activity, completed=share)

    def say(self, line: str) -> None:
        """Print a line above the bar."""
        self.progress.console.print(visible(line), markup=False, soft_wrap=True)

    def _advance(self, runs: int) -> None:
        self._played += runs
        self.progress.update(self._bar, played=self._played)


@contextmanager
def searching(
    problems: Sequence[SearchProblem],
    runs: int,
    jobs: int | None,
    scheduler: str | None,
    reuse: Reuse,
    quiet: bool,
) -> Iterator[Searcher]:
    """Start the workers, and open the scores that a command for these problems has stored."""
    for problem in problems:
        for market in problem.markets:
            require_no_calls(market.scenario, "a search")
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    with chdir("."), start_workers(jobs, scheduler, _MOST_WORKERS) as workers:
        work = Searcher(workers, runs, quiet)
        work.stored = StoredScores(problems, reuse, work.say)
        try:
            with work.progress:
                yield work
        except (KeyboardInterrupt, FailedReplication):
            work.say(f"Stopped. To go on, {reuse.way_on(bool(work.stored.own_code))}.")
            raise
