"""Solving a large problem: a window's policy, an upper bound, and a simulation of that policy."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from itertools import islice, takewhile
from math import inf
from time import perf_counter
from typing import Any

from agents.planning.episode import Evaluation, horizon
from agents.planning.large_problem import LargeProblem, WindowProblem
from agents.planning.window_policy import WindowPolicy
from agents.planning.window_simulation import simulated_tasks
from agents.solvers.lower.bound import LowerBound
from agents.solvers.solver import Bounds, check_limits, interruption
from agents.solvers.upper.large_bound import LargeBound
from market.rules import Rules

_WINDOWS = [(4, 5), (3, 5), (3, 4), (2, 3), (2, 2), (1, 2)]  # sellers and advisors
_WINDOW_STATES = 2000
_WORK, _RUNS = 8e9, 2000  # multiplications and simulated tasks, for each second given
_BATCH = 20  # simulated tasks between two looks at the clock
_LONGEST = 3600  # seconds


@dataclass(frozen=True)
class WindowSolution:
    """A policy that earned `value` in `runs` simulated tasks, where none can earn over `upper`."""

    policy: WindowPolicy = field(repr=False)
    value: Evaluation
    upper: float
    runs: int
    seconds: float
    interrupted: bool


def solve(
    problem: LargeProblem,
    seconds: float = 10.0,
    precision: float | None = None,
    seed: int = 0,
    watch: Callable[[Bounds], object] | None = None,
) -> WindowSolution:
    """Do an amount of work that grows with `seconds`, and that stops well within them.

    The simulation ends early once its interval is no wider than `precision`. No lower bound is
    proven, so `watch` is given −inf for it.
    """
    check_limits(seconds, precision)
    seconds, seed = min(seconds, _LONGEST), seed % 2**63
    _load_kernels()
    with interruption() as interrupted:
        start, bound = perf_counter(), LargeBound(problem, seconds)

        def goes_on(share: float) -> bool:
            now = perf_counter() - start
            if watch:
                watch(Bounds(now, -inf, bound.value))
            return now < share * seconds and not interrupted.is_set()

        lower = LowerBound(_largest_window(problem), seed=seed)
        _exhaust(takewhile(lambda _: goes_on(0.2) and lower.work < _WORK * seconds, lower.steps()))
        policy = WindowPolicy(problem, lower.policy())
        _exhaust(takewhile(lambda _: goes_on(0.55), bound.steps()))

        tasks = simulated_tasks(problem, policy.start, horizon(problem.rules), seed)
        returns, runs = Counter(islice(tasks, _BATCH)), _BATCH
        while runs < _RUNS * seconds and goes_on(0.8):
            returns.update(islice(tasks, _BATCH))
            runs += _BATCH
            if precision and runs % 1000 == 0:
                value = Evaluation.of(returns)
                if value.high - value.low <= precision:
                    break
        taken = perf_counter() - start
    return WindowSolution(
        policy, Evaluation.of(returns), bound.value, runs, taken, interrupted.is_set()
    )


def _largest_window(problem: LargeProblem) -> WindowProblem:
    """The first of `_WINDOWS` that fits. Sellers take the places of advisors who are lacking."""
    levels, types = len(problem.rules.levels), len(problem.rules.types)
    for sellers, wanted in _WINDOWS:
        advisors = min(wanted, problem.advisors)
        for more in range(wanted - advisors, -1, -1):
            if levels ** min(sellers + more, problem.sellers) * types**advisors <= _WINDOW_STATES:
                return problem.window(sellers + more, advisors)
    return problem.window(1, 1)


def _exhaust(steps: Iterable[Any]) -> None:
    for _ in steps:
        pass


@cache
def _load_kernels() -> None:
    """Compile the kernels, or read them from Numba's cache, on a tiny problem."""
    tiny = LargeProblem(Rules(query_cost=100), 1, 1)
    lower = LowerBound(tiny.window(1, 1))
    next(lower.steps())
    _exhaust(LargeBound(tiny, seconds=0.01).steps())
    episode = WindowPolicy(tiny, lower.policy()).start()
    episode.hear(0, lower.problem.queries[0])
    assert episode.decided
