"""Stating a selection problem from a scenario or the paper's defaults, and solving it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from agents.planning.problem import LargeProblem, Problem, as_large
from agents.solvers import solver, window_solver
from market.rules import Rules
from market.support.errors import InputError, unknown
from scenarios.loading import load

PAPER = {"rewards": {"discount": 0.95}, "beliefs": {"advisor_prior": [0.5, 0.5, 0.0]}}
"""Where the SALE paper's experiments differ from a default market."""

METHODS = ("exact", "window")
_WINDOW_TAKES = "no survey, and no priors for single agents"

# With these, a scenario file that has only tables is valid.
_ONLY_RULES = {"buyers": ["random"], "sweep": None}


def selection_problem(
    scenario: Any = None,
    *,
    sellers: int = 1,
    advisors: int = 3,
    accuracy: float | None = None,
    accuracy_about_advisors: float | None = None,
    discount: float | None = None,
    advisor_prior: Sequence[float] | None = None,
    answers: str | None = None,
    advisor_queries: bool = True,
    survey: bool = False,
    overrides: dict[str, Any] | None = None,
) -> Problem:
    """One task under a scenario's rules, or without one under the paper's.

    `scenario` is anything that `load` takes, and the other arguments override it. Advisor types
    whose prior is 0 are left out of the problem.
    """
    keys = {
        "advisors.accuracy": accuracy,
        "advisors.accuracy_about_advisors": accuracy_about_advisors,
        "advisors.answers": answers,
        "rewards.discount": discount,
        "beliefs.advisor_prior": None if advisor_prior is None else list(advisor_prior),
    }
    given = {key: value for key, value in keys.items() if value is not None}
    changes = _ONLY_RULES | (overrides or {}) | given
    rules = load(PAPER if scenario is None else scenario, changes).rules()
    if rules.coverage < 1:
        raise InputError(
            "advisors.coverage: the solver's advisors know every seller; "
            "solve with --set advisors.coverage=1"
        )
    return Problem(_possible_types(rules), sellers, advisors, advisor_queries, survey)


def problem_for(method: str | None, source: Any = None, **settings: Any) -> Problem | LargeProblem:
    """The problem as a method takes it. With no method it is the exact one's, if that fits."""
    if method is not None and method not in METHODS:
        raise InputError(unknown("method", method, METHODS))
    stated = isinstance(source, Problem | LargeProblem)
    size: dict[str, Any] = {
        name: settings.pop(name, getattr(source, name) if stated else usual)
        for name, usual in [("sellers", 1), ("advisors", 3)]
    }
    if isinstance(source, Problem):
        problem = replace(source, **size, **settings)
    elif isinstance(source, LargeProblem):
        problem, method = replace(source.part(1, 1), **settings), method or "window"
    else:
        problem = selection_problem(source, sellers=1, advisors=1, **settings)
    large = as_large(problem)
    if method != "window":
        try:
            return replace(problem, **size)
        except InputError as error:
            if not large and min(size.values()) > 0:
                raise InputError(
                    f"{error}. The window method goes further, but takes {_WINDOW_TAKES}."
                ) from None
            if method or not large:
                raise
    if not large:
        raise InputError(f"the window method takes {_WINDOW_TAKES}")
    return replace(large, **size)


def solve(
    source: Any = None,
    *,
    method: str | None = None,
    seconds: float = 10.0,
    precision: float | None = None,
    seed: int = 0,
    watch: Callable[[solver.Bounds], object] | None = None,
    **settings: Any,
) -> solver.Solution | window_solver.WindowSolution:
    """Solve a problem, or the one that `selection_problem(source, **settings)` states.

    The exact method returns a `Solution`. It ends when the bounds are within `precision`, which is
    by default a millionth of the largest reward or cost, or after `seconds`. A problem too large
    for it goes to the window method, which returns a `WindowSolution`. On Ctrl-C both return the
    best policy so far. `watch` is called with the bounds every few milliseconds.
    """
    problem = problem_for(method, source, **settings)
    if isinstance(problem, LargeProblem):
        return window_solver.solve(problem, seconds, precision, seed, watch)
    return solver.solve(problem, seconds, precision, seed, watch)


def _possible_types(rules: Rules) -> Rules:
    kept = np.flatnonzero(rules.advisor_prior)
    return replace(
        rules,
        types=tuple(rules.types[kind] for kind in kept),
        about_sellers=rules.about_sellers[kept],
        about_advisors=rules.about_advisors[kept][:, kept],
        advisor_prior=rules.advisor_prior[kept],
    )
