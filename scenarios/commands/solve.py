"""`emptor solve`."""

import json
import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, echo

import scenarios
from analysis.files import require_format, write_output
from market.support.errors import InputError
from scenarios.commands.options import Assignments, Json, option, overrides, with_options
from scenarios.commands.printing import spinner

if TYPE_CHECKING:
    from agents.planning.problem import LargeProblem, Problem
    from agents.solvers.solver import Bounds, Solution
    from agents.solvers.window_solver import WindowSolution

PICTURES = (".png", ".svg", ".pdf")

_RULES = {
    "accuracy": option(float, "P", "About sellers. The paper's is 0.9."),
    "accuracy_about_advisors": option(float, "P", "The paper's is 0.9."),
    "discount": option(float, "G", "The paper's is 0.95; 1 is none."),
    "advisor_prior": option(str, "H,R,D", "Honest, random, deceptive. The paper's is 0.5,0.5,0."),
    "advisor_queries": option(
        bool, "--advisor-queries/--no-advisor-queries", "Allow questions about advisors.", True
    ),
    "answers": option(str, "RULE", "independent, consistent or counts."),
    "survey": option(bool, "--survey", "Ask about all sellers at once, and never decline.", False),
}
"""Keywords of `selection_problem`."""


@with_options(_RULES)
def command(
    scenario: Annotated[
        str | None, Argument(help="Take the rules from this scenario, not from the paper.")
    ] = None,
    sellers: Annotated[int, Option(metavar="J", help="Sellers on offer.")] = 1,
    advisors: Annotated[int, Option(metavar="I", help="Advisors to ask.")] = 3,
    settings: Assignments = None,
    method: Annotated[
        str | None, Option(metavar="NAME", help="exact or window; by default exact if it fits.")
    ] = None,
    seconds: Annotated[float, Option(metavar="S", help="Solver time, after start-up.")] = 10.0,
    precision: Annotated[
        float | None, Option(help="Stop when the bounds, or the interval's ends, are this close.")
    ] = None,
    seed: Annotated[int, Option(help="For the solver's sampling.")] = 0,
    as_json: Json = False,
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
    **rules: Any,
) -> None:
    """Solve one seller selection problem, with proven bounds on its value.

    A large one gets a simulated value and a proven upper bound.
    Ctrl-C stops early and keeps the best policy so far.
    """
    from agents.planning.export import to_pomdp
    from agents.planning.problem import Problem
    from agents.solvers.solver import Solution
    from scenarios.solving import problem_for

    if depth is not None and not graph:
        raise InputError("--depth cuts the picture of --graph; name a file for it")
    _check_files(graph, export, save)
    rules |= {"advisor_prior": _chances(rules["advisor_prior"]), "overrides": overrides(settings)}
    problem = problem_for(method, scenario, sellers=sellers, advisors=advisors, **rules)
    if (graph or export) and not isinstance(problem, Problem):
        why = "you chose the window method" if method else f"{_size(problem)} is too large"
        raise InputError(f"--{'graph' if graph else 'export'} needs the exact method, and {why}")
    if export and isinstance(problem, Problem):
        _write("the problem", export, to_pomdp(problem).encode())
        if problem.rules.discount == 1:
            echo("SARSOP and most other solvers need a discount below 1.", err=True)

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
    for path, suffixes in (graph, PICTURES), (export, (".pomdp", ".txt")), (save, (".npz",)):
        if path:
            require_format(path, *suffixes)
            path.parent.mkdir(parents=True, exist_ok=True)
    paths = [path.resolve() for path in (graph, export, save) if path]
    if len(set(paths)) < len(paths):
        raise InputError("--graph, --export and --save each need a file of their own")


def _chances(text: str | None) -> list[float] | None:
    if text is None:
        return None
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
    with spinner("Loading the solver (the first run compiles it)") as status:
        digits = _decimals(problem)

        def watch(now: "Bounds") -> None:
            lower = f"{now.lower:.{digits}f} ≤ " if now.lower > -math.inf else ""
            status.update(f"{now.seconds:5.1f} s   {lower}value ≤ {now.upper:.{digits}f}")

        return scenarios.solve(
            problem, seconds=seconds, precision=precision, seed=seed, watch=watch
        )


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
    if never >= 0.005:
        echo(_why_undecided(solved, never), err=as_json or solved.rules.discount == 1)


def _why_undecided(problem: "Problem", never: float) -> str:
    from agents.planning.episode import horizon

    if problem.rules.discount == 1:
        return f"{never:.0%} of the tasks were cut off after {horizon(problem.rules):,} questions."
    how_often = "" if never > 0.995 else f" in about {never:.0%} of tasks"
    return (
        f"This policy never decides{how_often}: at discount {problem.rules.discount:g}, asking "
        f"for ever costs only {-problem.stalling:.4g}, less than buying or declining would. "
        "With --discount 1 every task ends."
    )


def _write(what: str, path: Path, content: bytes) -> None:
    write_output(path, content)
    echo(f"Wrote {what} to {path}", err=True)
