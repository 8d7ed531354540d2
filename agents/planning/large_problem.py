"""A selection problem with too many joint states to list."""

from dataclasses import dataclass, replace
from functools import cached_property

from agents.planning.problem import Problem
from market.rules import Rules
from market.support.errors import InputError

MAX_AGENTS = 1_000_000


@dataclass(frozen=True, eq=False)
class LargeProblem:
    """One task, as in `Problem`, with any number of agents. They all have the rules' priors."""

    rules: Rules
    sellers: int
    advisors: int
    advisor_queries: bool = True

    def __post_init__(self) -> None:
        self.part(1, 1)  # A `Problem` checks all else.
        if (agents := self.sellers + self.advisors) > MAX_AGENTS:
            raise InputError(
                f"there are {agents:,} sellers and advisors, and the limit is {MAX_AGENTS:,}"
            )

    @cached_property
    def unit(self) -> float:
        """The solver's unit of money."""
        return self.part(1, 1).unit

    @cached_property
    def poor(self) -> float:
        """The chance that a seller is not acceptable."""
        return float(self.rules.seller_prior @ ~self.rules.acceptable)

    def part(self, sellers: int, advisors: int) -> Problem:
        """The same task with at most this many agents."""
        size = min(sellers, self.sellers), min(advisors, self.advisors)
        return Problem(self.rules, *size, self.advisor_queries)

    def window(self, sellers: int, advisors: int) -> Problem:
        """This very task, for a buyer who deals with at most this many agents."""
        part = self.part(sellers, advisors)
        return replace(part, none_outside=self.poor ** (self.sellers - part.sellers))


def as_large(problem: Problem) -> LargeProblem | None:
    """The same task, unless it is a survey or its agents have priors of their own."""
    if problem.survey or problem.seller_priors is not None or problem.advisor_priors is not None:
        return None
    return LargeProblem(problem.rules, problem.sellers, problem.advisors, problem.advisor_queries)
