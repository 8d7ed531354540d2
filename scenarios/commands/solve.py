"""`emptor solve`."""

import json
import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from analysis.files import require_format, write_output
from market.support.errors import InputError
from scenarios.commands import options

if TYPE_CHECKING:
    from agents.planning.problem import LargeProblem, Problem
    from agents.solvers.solver import Bounds, Solution
    from agents.solvers.window_solver import WindowSolution

PICTURES = (".png", ".svg", ".pdf")


def command(
    scenario: Annotated[
        str | None, typer.Argument(help="Take the rules from this scenario, not from the paper.")
    ] = None,
    sellers: Annotated[int, Option(metavar="J", help="Sellers on offer.")] = 1,
    advisors: Annotated[int, Option(metavar="I", help="Advisors to ask.")] = 3,
    accuracy: Annotated[
        float | None, Option(metavar="P", help="About sellers. The paper's is 0.9.")
    ] = None,
    accuracy_about_advisors: Annotated[
        float | None, Option(metavar="P", help="The paper's is 0.9.")
    ] = None,
    discount: Annotated[
        float | None, Option(metavar="G", help="The paper's is 0.95; 1 is none.")
    ] = None,
    advisor_prior: Annotated[
        str | None,
        Option(metavar="H,R,D", help="Honest, random, deceptive. The paper's is 0.5,0.5,0."),
    ] = None,
    advisor_queries: Annotated[bool, Option(help="Allow questions about advisors.")] = True,
    answers: Annotated[
        str | None, Option(metavar="RULE", help="independent, consistent or counts.")
    ] = None,
    survey: Annotated[
        bool, Option("--survey", help="Ask about all sellers at once, and never decline.")
    ] = False,
    settings: options.Assignments = None,
    method: Annotated[
        str | None, Option(metavar="NAME", help="exact or window; by default exact if it fits.")
    ] = None,
    seconds: Annotated[float, Option(metavar="S", help="Solver time, after start-up.")] = 10.0,
    precision: Annotated[
        float | None, Option(help="Stop when the bounds, or the interval's ends, are this close.")
    ] = None,
    seed: Annotated[int, Option(help="For the solver's sampling.")] = 0,
    as_json: options.Json = False,
    graph: Annotated[
        Path | None, Option(metavar="FILE", help="Draw the policy: .png, .svg or .pdf.")
    ] = None,
    depth: Annotated[
        int | None, Option(metavar="N", min=0, help="Draw only the first N answers.")
    ] = None,
    export: Annotated[
        Path | None, Option(metavar="FILE", help="Write the problem in .pomdp format.")
    ] = None,
    save: Annotated[Path | None, Option(metavar="FILE", help="Save the policy.")] = None,
) -> None:
    """Solve one seller selection problem, with proven bounds on its value.

    A large one gets a simulated value and a proven upper bound.
    Ctrl-C stops early and keeps the best policy so far.
    """
    from agents.planning.export import to_pomdp
    from agents.planning.problem import Problem
    from agents.solvers.solver import Solution
    from scenarios.overrides import parse
    from scenarios.solving import problem_for

    if depth is not None and not graph:
        raise InputError("--depth cuts the picture of --graph; name a file for it")
    _check_files(graph, export, save)
    problem = problem_for(
        method,
        scenario,
        sellers=sellers,
        advisors=advisors,
        accuracy=accuracy,
        accuracy_about_advisors=accuracy_about_advisors,
        discount=discount,
        advisor_prior=None if advisor_prior is None else _chances(advisor_prior),
        answers=answers,
        advisor_queries=advisor_queries,
        survey=survey,
        overrides=parse(settings or []),
    )
    if not isinstance(problem, Problem):
        if graph or export:
            why = "you chose the window method" if method else f"{_size(problem)} is too large"
            raise InputError(
                f"--{'graph' if graph else 'export'} needs the exact method, and {why}"
            )
    elif export:
        _write("the problem", export, to_pomdp(problem).encode())
        if problem.rules.discount == 1:
            _note("SARSOP and most other solvers need a discount below 1.")

    solution = _solve_in_view(problem, seconds, precision, seed)
    if save:
        _write("the policy", save, solution.policy.to_bytes())
    _report(solution, as_json)
    if graph and isinstance(solution, Solution):
        from analysis.policy_graph import draw_policy
        from analysis.style import render

        figure = draw_policy(solution.policy, depth=depth)
        _write("the graph", graph, render(figure, graph.suffix[1:].lower()))


def _check_files(graph: Path | None, export: Path | None, save: Path | None) -> None:
    """Find a bad name before the solver has spent its time."""
    if graph and graph.suffix.lower() not in PICTURES:
        raise InputError(f"--graph: {graph} must end in {', '.join(PICTURES)}")
    if export:
        require_format(export, ".pomdp", ".txt")
    if save:
        require_format(save, ".npz")
    paths = [path for path in (graph, export, save) if path]
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("--graph, --export and --save each need a file of their own")
    for path in paths:
        if path.is_dir():
            raise InputError(f"{path} is a folder; name a file")
        path.parent.mkdir(parents=True, exist_ok=True)


def _chances(text: str) -> list[float]:
    try:
        return [float(part) for part in text.strip("[]() ").replace(",", " ").split()]
    except ValueError:
        raise InputError(
            f"--advisor-prior: expected chances like 0.5,0.5,0, not '{text}'"
        ) from None


def _solve_in_view(
    problem: "Problem | LargeProblem", seconds: float, precision: float | None, seed: int
) -> "Solution | WindowSolution":
    """Solve, with the bounds live on a terminal."""
    from rich.console import Console

    from scenarios.solving import solve

    with Console(stderr=True).status("Loading the solver (the first run compiles it)") as status:
        shown, digits = -math.inf, _decimals(problem)

        def watch(now: "Bounds") -> None:
            nonlocal shown
            if now.seconds > shown + 0.1:
                shown = now.seconds
                bounds = f"{now.lower:.{digits}f} ≤ " if now.lower > -math.inf else ""
                status.update(f"{now.seconds:5.1f} s   {bounds}value ≤ {now.upper:.{digits}f}")

        return solve(problem, seconds=seconds, precision=precision, seed=seed, watch=watch)


def _size(problem: "Problem | LargeProblem") -> str:
    return f"{problem.sellers:,} × {problem.advisors:,} (sellers × advisors)"


def _decimals(problem: "Problem | LargeProblem") -> int:
    """Enough decimals to show the default precision."""
    return max(0, 4 - round(math.log10(problem.unit)))


def _report(solution: "Solution | WindowSolution", as_json: bool) -> None:
    from agents.planning.episode import in_words
    from agents.solvers.solver import Solution

    problem, first = solution.policy.problem, in_words(solution.policy.start().action)
    exact = isinstance(solution, Solution)
    digits = _decimals(problem) if exact else max(_decimals(problem) - 2, 0)
    # Bounds are rounded outwards, so that the figures shown are still bounds.
    upper = math.ceil(solution.upper * 10**digits) / 10**digits
    rows = [("upper bound", upper, "no policy earns more")]
    if isinstance(solution, Solution):
        solved, never = solution.policy.problem, solution.policy.chance_of_never_deciding()
        result = {"method": "exact", "states": solved.states, "lower": solution.lower}
        scope = f"{solved.states:,} states, {len(solved.actions)} actions"
        lower = math.floor(solution.lower * 10**digits) / 10**digits
        rows.insert(0, ("lower bound", lower, "this policy earns at least that"))
        rows.append(("gap", upper - lower, ""))
    else:
        solved, value = solution.policy.small.problem, solution.value
        result = {"method": "window", "value": value.mean, "low": value.low, "high": value.high}
        result["runs"], never = solution.runs, value.undecided
        scope = f"a window of {solved.sellers} × {solved.advisors}"
        interval = f"95% interval {value.low:.{digits}f} to {value.high:.{digits}f}"
        remark = f"the mean of {solution.runs:,} simulated tasks; {interval}"
        rows.insert(0, ("value", value.mean, remark))

    if as_json:
        result |= {name: getattr(solution, name) for name in ("upper", "seconds", "interrupted")}
        print(json.dumps(result | {"first_action": first, "never_decides": round(never, 4)}))
    else:
        print(f"{_size(problem)}: {scope}, discount {problem.rules.discount:g}")
        ending = "Interrupted" if solution.interrupted else "Stopped"
        print(f"{ending} after {solution.seconds:.2f} s")
        width = max(10, digits + 4, len(f"{-100 * problem.unit:.0f}"))
        for name, amount, remark in rows:
            print(f"  {name:12}{amount:{width}.{digits}f}   {remark}".rstrip())
        print(f"First action: {first}")
    _say_if_undecided(solved, never, as_json)


def _say_if_undecided(problem: "Problem", never: float, as_json: bool) -> None:
    from agents.planning.episode import horizon

    if never >= 0.005 and problem.rules.discount == 1:
        _note(f"{never:.0%} of the tasks were cut off after {horizon(problem.rules):,} questions.")
    elif never >= 0.005:
        how_often = "" if never > 0.995 else f" in about {never:.0%} of tasks"
        print(
            f"This policy never decides{how_often}: at discount {problem.rules.discount:g}, asking "
            f"for ever costs only {-problem.stalling:.4g}, less than buying or declining would. "
            "With --discount 1 every task ends.",
            file=sys.stderr if as_json else sys.stdout,
        )


def _write(what: str, path: Path, content: bytes) -> None:
    write_output(path, content)
    _note(f"Wrote {what} to {path}")


def _note(text: str) -> None:
    print(text, file=sys.stderr)
