"""Emptor's solver beside SARSOP, on the same problems and one core each.

    python benchmarks/solver.py [--rows 1,2,3] [--core N] [--sarsop-seconds 100] [--seconds 10]
    python benchmarks/solver.py --against OLD/bin/python [--rows 5,6,7,8,9]
    python benchmarks/solver.py --window

A row takes about 15 s, plus SARSOP's time if `pomdpsol` is on PATH. Without it, the targets are the
bounds that SARSOP once had after 100 s, and no speed-up is given.

SARSOP's log brackets the moment when it reaches its last lower bound, and the speed-up takes the
early end. Neither clock counts reading the problem, and Emptor's kernels are already compiled.

`--against` gives the gaps of this installation and another, in 20 s a row. `--window` sets the
window method beside the exact one, and then solves larger problems, in about three minutes. Both
count CPU time, so that other work on the machine changes little.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from threadpoolctl import threadpool_limits

from agents.planning.export import to_pomdp
from agents.planning.problem import Problem
from agents.solvers.solver import Bounds, solve
from scenarios.solving import selection_problem


class Row(NamedTuple):
    settings: dict[str, Any]
    sarsop_lower: float  # on record, after 100 s
    sarsop_upper: float
    best_known: float  # by any other solver


ROWS = [
    Row({"sellers": 1, "advisors": 3}, -3.173, 5.567, -3.027),
    Row({"sellers": 1, "advisors": 3, "accuracy": 0.8}, -6.252, 5.451, -5.732),
    Row({"sellers": 1, "advisors": 3, "accuracy": 0.7}, -9.402, 4.711, -8.765),
    Row({"sellers": 1, "advisors": 3, "accuracy": 0.6}, -14.693, 3.913, -13.857),
    Row({"sellers": 2, "advisors": 3}, -1.970, 10.542, -1.329),
    Row({"sellers": 2, "advisors": 3, "advisor_prior": (0.5, 0.25, 0.25)}, -11.856, 10.630, -9.239),
    Row({"sellers": 3, "advisors": 4}, -0.924, 14.167, 0.438),
    Row({"sellers": 3, "advisors": 5}, -0.778, 14.271, 0.694),
    Row({"sellers": 4, "advisors": 6}, -1.106, 16.239, 1.399),
]
THREE_TYPES = {"advisor_prior": (0.5, 0.25, 0.25)}
BOTH_METHODS = [
    {"sellers": 1, "advisors": 9},
    {"sellers": 9, "advisors": 2},
    {"sellers": 4, "advisors": 6},
    {"sellers": 8, "advisors": 8},
    {"sellers": 4, "advisors": 6} | THREE_TYPES,
    {"sellers": 5, "advisors": 6, "accuracy": 0.7},
    {"sellers": 5, "advisors": 6, "discount": 1},
]
WINDOW_ONLY = [
    {"sellers": 20, "advisors": 80},
    {"sellers": 200, "advisors": 800},
    {"sellers": 20, "advisors": 80} | THREE_TYPES,
]
ON_CPU_TIME = """
import time
time.perf_counter = time.process_time  # before the solver imports it
from scenarios.cli import main
main()
"""
SEEDS = range(9)
RACE_SECONDS = 0.2  # for each seed
_LOG_LINE = re.compile(r"^ *(\S+) +\d+ +\d+ +(\S+) +(\S+) +\S+ +\d+ +\d+ *$", re.MULTILINE)


def run_sarsop(program: str, problem: Problem, seconds: float) -> list[Bounds]:
    """SARSOP's log: a line every 50 backups, by a clock that starts once the file is read."""
    with TemporaryDirectory() as folder:
        Path(folder, "problem.pomdp").write_text(to_pomdp(problem))
        command = [program, "problem.pomdp", "--timeout", str(seconds), "--output", "out.policy"]
        log = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout
    return [Bounds(*map(float, line)) for line in _LOG_LINE.findall(log)]


def first_reached(history: list[Bounds], value: float) -> tuple[float, float]:
    """The last time that the lower bound was seen below `value`, and the first that it was not."""
    before = 0.0
    for now in history:
        if now.lower >= value:
            return before, now.seconds
        before = now.seconds
    return before, float("inf")


def whole_command(flags: list[str], compiled: bool = True) -> tuple[float, float]:
    """The wall time of `emptor solve` in a new process, and the lower bound that it printed."""
    command = [sys.executable, "-c", "from scenarios.cli import main; main()", "solve", "--json"]
    with TemporaryDirectory() as empty:
        environment = os.environ | ({} if compiled else {"NUMBA_CACHE_DIR": empty})
        start = time.perf_counter()
        done = subprocess.run([*command, *flags], capture_output=True, check=True, env=environment)
        return time.perf_counter() - start, json.loads(done.stdout)["lower"]


def flags_of(settings: dict[str, Any]) -> list[str]:
    return [
        f"--{name.replace('_', '-')}={str(value).strip('()').replace(' ', '')}"
        for name, value in settings.items()
    ]


def solved(python: str, settings: dict[str, Any]) -> dict[str, Any]:
    """What an installation's `emptor solve --json` prints, when its clock is CPU time."""
    environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    if python != sys.executable:
        environment.pop("PYTHONPATH", None)
    command = [python, "-P", "-c", ON_CPU_TIME, "solve", "--json", *flags_of(settings)]
    done = subprocess.run(command, capture_output=True, check=True, env=environment)
    return json.loads(done.stdout)


def compare_gaps(row: Row, other: str, seconds: float) -> None:
    print(" ".join(flags_of(row.settings)))
    gaps = []
    for name, python in [("other", other), ("this", sys.executable)]:
        result = solved(python, row.settings | {"seconds": seconds})
        gaps.append(result["upper"] - result["lower"])
        print(f"  {name:5} {result['lower']:.3f} to {result['upper']:.3f}: a gap of {gaps[-1]:.3f}")
    print(f"  ratio {gaps[1] / gaps[0]:.2f}", flush=True)


def compare_methods(seconds: float) -> None:
    for settings in BOTH_METHODS + WINDOW_ONLY:
        print(" ".join(flags_of(settings)))
        if settings in BOTH_METHODS:
            exact = solved(sys.executable, settings | {"seconds": seconds})
            print(f"  exact  {exact['lower']:.2f}, at most {exact['upper']:.2f}")
        window = solved(sys.executable, settings | {"seconds": seconds, "method": "window"})
        print(
            f"  window {window['value']:.2f} ± {window['high'] - window['value']:.2f},"
            f" at most {window['upper']:.2f}, in {window['seconds']:.1f} s",
            flush=True,
        )


def measure(row: Row, sarsop: str | None, options: argparse.Namespace) -> None:
    problem = selection_problem(**row.settings)
    flags = flags_of(row.settings)
    print(f"\n{' '.join(flags)} ({problem.states} states)")
    lower, upper, theirs = row.sarsop_lower, row.sarsop_upper, None
    if sarsop:
        log = run_sarsop(sarsop, problem, options.sarsop_seconds)
        end, lower, upper = log[-1]
        theirs, by = first_reached(log, lower)
        _, nearly = first_reached(log, lower - 0.01)
        print(
            f"  SARSOP after {end:.0f} s: {lower:.3f} to {upper:.3f}; first reached that lower"
            f" bound between {theirs:.2f} and {by:.2f} s (within 0.01 of it by {nearly:.2f} s)"
        )

    races = [first_reached(solve(problem, RACE_SECONDS, seed=s).history, lower)[1] for s in SEEDS]
    ours = median(races)
    print(
        f"  Emptor passes {lower:.3f} in {1e3 * ours:.2f} ms (median of {len(races)} seeds;"
        f" {1e3 * min(races):.2f} to {1e3 * max(races):.2f})"
        + (f": {theirs / ours:,.0f} times sooner" if theirs is not None else "")
    )
    solution = solve(problem, options.seconds)
    gap = solution.upper - solution.lower
    _, best = first_reached(solution.history, row.best_known - 0.001)
    print(
        f"  Emptor after {solution.seconds:.0f} s: {solution.lower:.4f} to {solution.upper:.4f};"
        f" the gap of {gap:.3f} is {gap / (upper - lower):.1%} of SARSOP's;"
        f" best known ({row.best_known}) "
        + (f"met at {best:.2f} s" if best < float("inf") else "NOT met")
    )
    wall, value = whole_command([*flags, f"--seconds={RACE_SECONDS}"])
    print(f"  Whole command with --seconds {RACE_SECONDS}: {wall:.2f} s, for {value:.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", default="1,2,3,4,5,6,7,8,9", help="which rows, from 1")
    parser.add_argument("--core", type=int, help="pin both solvers to this core (Linux)")
    parser.add_argument("--seconds", type=float, default=10, help="Emptor's time for its bounds")
    parser.add_argument("--sarsop-seconds", type=float, default=100, help="0 leaves SARSOP out")
    parser.add_argument("--against", metavar="PYTHON", help="another installation's interpreter")
    parser.add_argument("--window", action="store_true", help="measure the window method")
    options = parser.parse_args()
    rows = [ROWS[int(number) - 1] for number in options.rows.split(",")]
    if options.core is not None:
        os.sched_setaffinity(0, {options.core})
    if options.window:
        compare_methods(options.seconds)
        return
    if options.against:
        for row in rows:
            compare_gaps(row, options.against, options.seconds)
        return
    sarsop = shutil.which("pomdpsol") if options.sarsop_seconds else None
    if not sarsop:
        why = "There is no pomdpsol on PATH" if options.sarsop_seconds else "SARSOP is left out"
        print(f"{why}: comparing with the bounds on record for it, and giving no speed-up.")
    with threadpool_limits(1):
        for row in rows:
            measure(row, sarsop, options)
            sys.stdout.flush()
    wall, _ = whole_command([f"--seconds={RACE_SECONDS}"], compiled=False)
    print(f"\nThe first command ever, which compiles the kernels: {wall:.1f} s")


if __name__ == "__main__":
    main()
