"""The workers, the stored scores and the progress bar that a command's searches share."""

from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager
from dataclasses import dataclass

import optuna
from rich.progress import TextColumn, TimeElapsedColumn

from market.support.words import counted
from scenarios.runner.display import Display
from scenarios.runner.identity import Reuse
from scenarios.runner.workers import Workers, start_workers
from scenarios.search.optimiser import Optimiser
from scenarios.search.problem import Candidate, SearchProblem
from scenarios.search.scoring import FailedReplication, Scorer
from scenarios.search.space import Space
from scenarios.search.storage import StoredScores

# A batch of trials has too few runs to keep more workers busy.
_MOST_WORKERS = 256


@dataclass(frozen=True)
class Searcher:
    """Runs one search after another."""

    workers: Workers
    stored: StoredScores
    display: Display
    runs: int

    def optimiser(self, problem: SearchProblem) -> Optimiser:
        """The stages of a search."""
        return Optimiser(Scorer(problem, self.workers, self.stored, self.display), self.runs)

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
            trials = counted(len(failures), "trial")
            self.display.tell(f"{title}: {trials} failed, as {settings}: {error}")
        return winner

    def announce(self, activity: str, share: float = 1) -> None:
        """Show what is being done, and the share of it that is done."""
        # The total is never reached, because a full bar would stop its clock.
        self.display.show(description=activity, completed=share, total=1.01)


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
            market.scenario.require_no_calls("a search")
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    columns = TextColumn("{task.fields[runs]:,} runs"), TimeElapsedColumn()
    display = Display(*columns, quiet=quiet, stderr=True)
    with chdir("."), start_workers(jobs, scheduler, _MOST_WORKERS) as workers:
        stored = StoredScores(problems, reuse, display.tell)
        try:
            with display:
                yield Searcher(workers, stored, display, runs)
        except (KeyboardInterrupt, FailedReplication):
            display.tell(f"Stopped. To go on, {reuse.way_on(bool(stored.own_code))}.")
            raise
