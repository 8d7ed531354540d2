"""How much harm the attack search finds.

    python benchmarks/attack_search.py trials [LABEL]... [--trials N] [--seeds N]
    python benchmarks/attack_search.py named [LABEL]... [--trials N]

`trials` gives the harm of the best attack so far against the trials spent, for the search and for
random search, with and without the named attacks as its first trials. All race their candidates
alike, so a trial costs each the same.
`named` checks that the attack found on each buyer, by default every built-in one, does at least as
much harm as each named attack. It fails if a named one does more, by a paired 95% interval.
Harm is always measured on seeds that no search saw. Both resume from the searches' stored runs.
"""

import argparse
import sys
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd

import scenarios
from agents.registry import STRATEGIES
from analysis.results.statistics import mean_interval
from scenarios.search.attackers import Attackers
from scenarios.search.labels import with_labels
from scenarios.search.proposals import guided, uniform
from scenarios.search.racing import RUNS
from scenarios.search.session import session


def harm_by_trials(options: argparse.Namespace) -> None:
    marks = [mark for mark in (12 * 2**power for power in range(12)) if mark <= options.trials]
    rows = []
    for label, seed in ((k, s) for k in options.labels or ["majority"] for s in options.seeds):
        scenario, points, _ = with_labels(options.scenario, {"seed": seed}, label)
        group = Attackers.among(points, options.attackers)
        named = list(group.named().values())
        drawn = list(islice(uniform(group.space, [], np.random.default_rng(seed)), len(named)))
        methods = {
            "search": (named, guided),
            "random, from named": (named, uniform),
            "random": (drawn, uniform),
        }
        with session(scenario, options.runs, options.jobs, None, False, False) as work:
            race = work.race(group.problem(points, label))
            before = work.race(replace(group, count=0).problem(points, label)).report([{}]).mean()
            for method, (starts, propose) in methods.items():
                for tried, best in race.generations(group.space, starts, marks[-1], propose):
                    if tried in marks:
                        rows.append((label, method, tried, before - race.report(best[:1]).mean()))
                        print(seed, *rows[-1], file=sys.stderr)
    table = pd.DataFrame(rows, columns=["label", "method", "trials", "harm"])
    print(table.pivot_table("harm", ["label", "method"], "trials", sort=False).round(1))


def beside_named(options: argparse.Namespace) -> None:
    failed = []
    for label in options.labels or STRATEGIES:
        keys = {"trials": options.trials, "runs": options.runs, "jobs": options.jobs}
        (found,) = scenarios.attack(
            options.scenario, label, attackers=options.attackers, **keys
        ).labels
        scenario, points, _ = with_labels(options.scenario, {}, label)
        group = Attackers.among(points, options.attackers)
        named = group.named()
        attack = {k: found.attack.get(k.rpartition(".")[2], v) for k, v in group.honest.items()}
        with session(scenario, options.runs, options.jobs, None, False, False) as work:
            own, *others = work.race(group.problem(points, label)).report([attack, *named.values()])
        name, worst = min(zip(named, others, strict=True), key=lambda each: each[1].mean())
        more, low, high = mean_interval(worst - own)
        failed += [label] * bool(high < 0)
        print(
            f"{label}: harm {found.before - own.mean():.1f}, which is {more:+.1f} "
            f"({low:+.1f} to {high:+.1f}) on {name}. {found.description}",
            flush=True,
        )
    sys.exit(f"A named attack does more harm to {', '.join(failed)}." if failed else 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("measure", choices=["trials", "named"])
    parser.add_argument("labels", nargs="*")
    parser.add_argument("--scenario", default="honest-majority")
    parser.add_argument("--attackers", type=int)
    parser.add_argument("--trials", type=int, default=150)
    parser.add_argument("--runs", type=int, default=RUNS)
    parser.add_argument("--seeds", type=lambda count: range(1, int(count) + 1), default="3")
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    (harm_by_trials if options.measure == "trials" else beside_named)(options)


if __name__ == "__main__":
    main()
