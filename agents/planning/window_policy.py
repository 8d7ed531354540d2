"""A policy for a large problem: following it, evaluating it and storing it."""

from collections import Counter
from itertools import islice
from pathlib import Path
from typing import Self

from agents.planning.episode import Evaluation, in_words
from agents.planning.large_problem import LargeProblem
from agents.planning.policy import Policy, read_archive, write_whole
from agents.planning.window import Window
from agents.planning.window_episode import WindowEpisode
from agents.planning.window_simulation import simulated_tasks
from market.support.errors import InputError


class WindowPolicy:
    """At each step, follows a small problem's policy on the most promising agents."""

    def __init__(self, problem: LargeProblem, small: Policy) -> None:
        self.problem, self.small = problem, small
        self._normalised = small.problem.normalised  # so that no choice depends on the currency
        self._window = Window(Policy(self._normalised, small.plans, small.active))

    def __repr__(self) -> str:
        problem, small = self.problem, self.small.problem
        return (
            f"<Policy for sellers={problem.sellers}, advisors={problem.advisors}: it plans for "
            f"{small.sellers} × {small.advisors} at a time, and its first step is to "
            f"{in_words(self.start().action)}>"
        )

    def start(self) -> WindowEpisode:
        """Begin a task to step through by hand."""
        return WindowEpisode(self.problem, self._normalised, self._window)

    def evaluate(self, runs: int = 2000, steps: int | None = None, seed: int = 0) -> Evaluation:
        """Simulate tasks. One is cut off after `steps`, as in `Policy.evaluate`."""
        if runs < 2:
            raise InputError(f"runs: {runs} is not 2 or more")
        tasks = simulated_tasks(self.problem, self.start, steps, seed)
        return Evaluation.of(Counter(islice(tasks, runs)))

    def to_bytes(self) -> bytes:
        """The small policy's archive, with the size of the whole problem."""
        return self.small.to_bytes(size=[self.problem.sellers, self.problem.advisors])

    def save(self, path: str | Path) -> None:
        """Write the policy to a file, all at once or not at all."""
        write_whole(path, self.to_bytes())

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read what `save` wrote."""
        small, size = read_archive(Policy, path)
        if size is None:
            raise InputError(f"{path} holds an exact policy: open it with Policy.load")
        problem = LargeProblem(small.problem.rules, *size, small.problem.advisor_queries)
        window = problem.window(small.problem.sellers, small.problem.advisors)
        return cls(problem, Policy(window, small.plans, small.active))
