"""The anytime solver: a lower and an upper bound take turns until they meet or time runs out."""

import signal
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cache
from threading import Event, current_thread, main_thread
from time import perf_counter
from typing import NamedTuple

from agents.planning.policy import Policy
from agents.planning.problem import Problem
from agents.solvers.lower.bound import LowerBound
from agents.solvers.upper.bound import upper_bounds
from market.rules import Rules
from market.support.errors import InputError

# The lower bound has these first seconds to itself, as a good policy matters more than a proof.
_HEAD_START = 0.05


class Bounds(NamedTuple):
    """After `seconds`, the policy earns at least `lower`, and none earns over `upper`."""

    seconds: float
    lower: float
    upper: float


@dataclass(frozen=True)
class Solution:
    """A policy that earns at least `lower` from the prior, where no policy earns over `upper`."""

    policy: Policy = field(repr=False)
    lower: float
    upper: float
    seconds: float
    history: list[Bounds] = field(repr=False)
    interrupted: bool

    def _repr_markdown_(self) -> str:
        bounds = f"After {self.seconds:.2g} s, no policy can earn more than {self.upper:.4g}."
        return f"{bounds}\n\n{self.policy._repr_markdown_()}"


def solve(
    problem: Problem,
    seconds: float = 10.0,
    precision: float | None = None,
    seed: int = 0,
    watch: Callable[[Bounds], object] | None = None,
) -> Solution:
    """Solve until the bounds are within `precision`, `seconds` are up, or Ctrl-C is pressed.

    `precision` is by default a millionth of the largest reward or cost. The clock starts once the
    kernels are loaded. `watch` is called every few milliseconds.
    """
    check_limits(seconds, precision)
    if precision is None:
        precision = 1e-4 * problem.unit
    load_kernels()
    with interruption() as interrupted:
        start = perf_counter()
        lower = LowerBound(problem, seed=seed % 2**63)
        raising, capping = lower.steps(), upper_bounds(problem, seconds)
        now = Bounds(perf_counter() - start, lower.value, next(capping))
        # `lead` is how much more time the lower bound has had than the upper.
        history, lead = [now], -min(_HEAD_START, seconds / 2)
        while now.seconds < seconds and now.upper - now.lower > precision:
            if interrupted.is_set():
                break
            before = now.seconds
            if lead > 0 and (upper := next(capping, None)) is not None:
                now = Bounds(perf_counter() - start, now.lower, upper)
                lead -= now.seconds - before
            else:
                next(raising)
                value = lower.value
                now = Bounds(perf_counter() - start, value, now.upper)
                lead += now.seconds - before
            if now[1:] != history[-1][1:]:
                history.append(now)
            if watch:
                watch(now)
        return Solution(
            lower.policy(), now.lower, now.upper, now.seconds, history, interrupted.is_set()
        )


def check_limits(seconds: float, precision: float | None) -> None:
    """Refuse a time or a precision that means nothing."""
    for name, amount in [("seconds", seconds), ("precision", precision or 0)]:
        if not amount >= 0:
            raise InputError(f"{name}: {amount} is not 0 or more")


@cache
def load_kernels() -> None:
    """Compile the solver's kernels, or read them from Numba's cache, on a tiny problem."""
    tiny = Problem(Rules(query_cost=100), 1, 1)
    lower = LowerBound(tiny)
    next(lower.steps())
    upper = min(upper_bounds(tiny, seconds=0.1, steps=0))
    assert lower.value <= upper  # Reading the value loads one more kernel.


@contextmanager
def interruption() -> Iterator[Event]:
    """Turn Ctrl-C into a flag, so that no step is left half done."""
    pressed = Event()
    with ExitStack() as stack:
        if current_thread() is main_thread():
            usual = signal.signal(signal.SIGINT, lambda *_: pressed.set())
            stack.callback(signal.signal, signal.SIGINT, usual or signal.SIG_DFL)
        yield pressed
