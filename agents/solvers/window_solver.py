"""Solving a large problem: a window's policy, an upper bound, and a simulation of that policy."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from math import inf
from time import perf_counter

from agents.planning.episode import Evaluation, horizon
from agents.planning.problem import LargeProblem, Problem
from agents.planning.window_policy import WindowPolicy
from agents.solvers.lower.bound import LowerBound
from agents.solvers.solver import Bounds, check_limits, interruption
from agents.solvers.upper.large_bound import large_bounds
from market.rules import Rules

# These are the numbers of sellers and advisors in a window, the most wanted first.
_WINDOWS = [(4, 5), (3, 5), (3, 4), (2, 3), (2, 2), (1, 2)]
_WINDOW_STATES = 2000
_MULTIPLICATIONS_A_SECOND, _RUNS_A_SECOND = 8e9, 2000
_RUNS_AT_A_TIME = 20
_MOST_SECONDS = 3600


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
    seconds, seed = min(seconds, _MOST_SECONDS), seed % 2**63
    _load_kernels()
    with interruption() as interrupted:
        start, bounds = perf_counter(), large_bounds(problem, seconds)
        upper = next(bounds)

        def goes_on(share: float) -> bool:
            now = perf_counter() - start
            if watch:
                watch(Bounds(now, -inf, upper))
            return now < share * seconds and not interrupted.is_set()

        lower = LowerBound(_largest_window(problem), seed=seed)
        for _ in lower.steps():
            if not goes_on(0.2) or lower.work >= _MULTIPLICATIONS_A_SECOND * seconds:
                break
        policy = WindowPolicy(problem, lower.policy())
        for tighter in bounds:
            upper = tighter
            if not goes_on(0.55):
                break

        tasks = policy.simulated_tasks(horizon(problem.rules), seed)
        returns, runs = Counter(islice(tasks, _RUNS_AT_A_TIME)), _RUNS_AT_A_TIME
        while runs < _RUNS_A_SECOND * seconds and goes_on(0.8):
            returns.update(islice(tasks, _RUNS_AT_A_TIME))
            runs += _RUNS_AT_A_TIME
            if precision and runs % 1000 == 0:
                value = Evaluation.of(returns)
                if value.high - value.low <= precision:
                    break
        taken = perf_counter() - start
    return WindowSolution(policy, Evaluation.of(returns), upper, runs, taken, interrupted.is_set())


def _largest_window(problem: LargeProblem) -> Problem:
    """The first of `_WINDOWS` that fits. Sellers take the places of advisors who are lacking."""
    levels, types = len(problem.rules.levels), len(problem.rules.types)
    for sellers, wanted in _WINDOWS:
        advisors = min(wanted, problem.advisors)
        for more in range(wanted - advisors, -1, -1):
            if levels ** min(sellers + more, problem.sellers) * types**advisors <= _WINDOW_STATES:
                return problem.window(sellers + more, advisors)
    return problem.window(1, 1)


@cache
def _load_kernels() -> None:
    """Compile the kernels, or read them from Numba's cache, on a tiny problem."""
    tiny = LargeProblem(Rules(query_cost=100), 1, 1)
    lower = LowerBound(tiny.window(1, 1))
    next(lower.steps())
    list(large_bounds(tiny, seconds=0.01))
    episode = WindowPolicy(tiny, lower.policy()).start()
    episode.hear(0, lower.problem.queries[0])
    assert episode.decided
