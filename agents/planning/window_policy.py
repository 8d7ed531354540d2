"""A policy for a large problem: following it, evaluating it and storing it."""

from collections import Counter
from itertools import islice
from pathlib import Path
from typing import Self

from agents.planning.episode import Return, in_words
from agents.planning.large_problem import LargeProblem
from agents.planning.policy import BasePolicy, Policy
from agents.planning.window import Window
from agents.planning.window_episode import WindowEpisode
from agents.planning.window_simulation import simulated_tasks
from market.support.errors import InputError


class WindowPolicy(BasePolicy):
    """At each step, follows a small problem's policy on the most promising agents."""

    problem: LargeProblem

    def __init__(self, problem: LargeProblem, small: Policy) -> None:
        self.problem, self.small = problem, small
        # With normalised rewards, no choice depends on the currency.
        self._normalised = small.problem.normalised
        self._window = Window(self._normalised, Policy(self._normalised, small.plans, small.active))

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

    def _simulate(self, runs: int, steps: int, seed: int) -> Counter[Return]:
        return Counter(islice(simulated_tasks(self.problem, self.start, steps, seed), runs))

    def to_bytes(self) -> bytes:
        """The small policy's archive, with the size of the whole problem."""
        return self.small.to_bytes(size=[self.problem.sellers, self.problem.advisors])

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read what `save` wrote."""
        small, size = Policy.read(path)
        if size is None:
            raise InputError(f"{path} holds an exact policy: open it with Policy.load")
        problem = LargeProblem(small.problem.rules, *size, small.problem.advisor_queries)
        window = problem.window(small.problem.sellers, small.problem.advisors)
        return cls(problem, Policy(window, small.plans, small.active))
