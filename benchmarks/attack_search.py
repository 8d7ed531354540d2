"""How much harm the attack search finds, beside that of the named attacks.

    python benchmarks/attack_search.py [LABEL]... [--trials N] [--seeds N]

The attack found on each buyer, by default every built-in one, should do at least as much harm as
each named attack. The benchmark fails if a named one does more, by a paired 95% interval. Harm is
measured on seeds that no search saw. The benchmark resumes from the searches' stored runs.
"""

import argparse
import sys

import scenarios
from agents.registry import STRATEGIES
from analysis.results.statistics import mean_interval
from scenarios.search.attackers import Attackers
from scenarios.search.labels import with_labels
from scenarios.search.optimiser import RUNS, Optimiser
from scenarios.search.scoring import searching


def loses_to_a_named_attack(label: str, seed: int, options: argparse.Namespace) -> bool:
    """Search for an attack, and print its harm beside that of the worst named one."""
    keys = {name: getattr(options, name) for name in ("attackers", "trials", "runs", "jobs")}
    (found,) = scenarios.attack(options.scenario, label, {"seed": seed}, **keys).labels
    _, points, *_ = with_labels(options.scenario, {"seed": seed}, label)
    group = Attackers.among([point.scenario for point in points], options.attackers)
    named = group.named
    attack = {**group.honest, **found.attack}
    problem = group.problem(points, label)
    with searching([problem], options.runs, options.jobs, resume=True, quiet=True) as scorer:
        own, *others = Optimiser(problem, scorer).report([attack, *named.values()])
    name, worst = min(zip(named, others, strict=True), key=lambda each: each[1].mean())
    more, low, high = mean_interval(worst - own)
    print(
        f"{label}, seed {seed}: harm {found.before - own.mean():.1f}, which is {more:+.1f} "
        f"({low:+.1f} to {high:+.1f}) on {name}. {found.description}",
        flush=True,
    )
    return bool(high < 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("labels", nargs="*")
    parser.add_argument("--scenario", default="honest-majority")
    parser.add_argument("--attackers", type=int)
    parser.add_argument("--trials", type=int, default=150)
    parser.add_argument("--runs", type=int, default=RUNS)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    failed = [
        label
        for label in options.labels or STRATEGIES
        for seed in range(1, options.seeds + 1)
        if loses_to_a_named_attack(label, seed, options)
    ]
    sys.exit(f"A named attack does more harm to {', '.join(failed)}." if failed else 0)


if __name__ == "__main__":
    main()
