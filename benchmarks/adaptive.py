"""`adaptive` against every baseline, and against itself with a part taken out.

    python benchmarks/adaptive.py compare FOLDER...    # folders that `emptor run` wrote
    python benchmarks/adaptive.py ablation [--replications N]

`compare` plays the buyers of tuned_buyers.toml on each folder's markets too, so a baseline counts
with the better of its defaults and its retuned settings. Both commands count each market once.
"""

import argparse
import tomllib
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

import scenarios
from agents.adaptive.smc import (
    advisor_types,
    dynamics,
    particles,
    seller_change,
    seller_shares,
    stereotypes,
)
from analysis.results.statistics import mean_interval
from scenarios.populate import populate
from scenarios.runner.points import points_of


def utilities(results):
    """A row for each market and replication, and a column for each label."""
    scores = results.analysis.scores
    return scores.pivot(index=["point", "replication"], columns="label", values="expected_utility")


def with_interval(differences):
    """Markets share their seeds, so the unit is a replication over all markets."""
    mean, _, high = mean_interval(differences.groupby("replication").mean().to_numpy())
    return f"{mean:.1f} ± {high - mean:.1f}"


def compare(folder):
    results = scenarios.open_results(folder)
    retuned = tomllib.loads(Path(__file__).with_name("tuned_buyers.toml").read_text())
    with TemporaryDirectory() as out:
        source = Path(folder, "scenario.toml")
        more = scenarios.run(source, retuned, out=out, report=False, quiet=True)
        utility = utilities(results).join(utilities(more))
    regret = utility.drop(columns="oracle").rsub(utility["oracle"], axis=0)
    means = regret.groupby("point").mean()
    order = means.mean().sort_values().index
    totals = {"regret": regret.apply(with_interval), "worst market": means.max().round(1)}
    print(f"{folder}\n{pd.DataFrame(totals).loc[order]}")

    rivals, own = means.drop(columns="adaptive"), results.summary.query("label == 'adaptive'")
    markets = own.set_index("point")[[*results.analysis.axes[:1], "advisor_calibration"]].assign(
        oracle=utility["oracle"].groupby("point").mean(),
        regret=means["adaptive"],
        best_baseline=rivals.idxmin(axis=1),
        its_regret=rivals.min(axis=1),
        behind=means["adaptive"] - rivals.min(axis=1),
    )
    print(markets.sort_values("behind").round(2).to_string(index=False))


def _no_attackers():
    advisor_types.CONDUCTS.update(dict.fromkeys(advisor_types.CONDUCTS, 1e-12))
    advisor_types.UNCOORDINATED = 1e-12


def _no_switching():
    dynamics.PHASE_PRIOR[:] = 1e-12, 1, 1 - 1e-12
    advisor_types.UNCOORDINATED = 1e-12


def _no_jumps():
    move = particles.Particles.move
    particles.Particles.move = lambda *arguments: move(*arguments[:-1], jumps=0)


REMOVALS = {  # each changes the code in a process of its own, or gives the buyer's settings
    "nothing": dict,
    "the attackers' types": _no_attackers,
    "switching": _no_switching,
    "the shill's conduct": lambda: advisor_types.CONDUCTS.update(shill=1e-12),
    "the weak types": lambda: setattr(advisor_types, "WEAK", 1e-12),
    "the learned mix of advisors": lambda: stereotypes.HALF_SURE.update({0: 1e6, 1: 1e6}),
    "the learned share of good sellers": seller_shares.SHARES.clear,
    "the learned change of sellers": lambda: seller_change.HAZARDS.fill(0),
    "the Metropolis jumps": _no_jumps,
    "the value of information": lambda: {"curiosity": 0},
}


def play_without(part, replications):
    buyer = {"strategy": "adaptive", **(REMOVALS[part]() or {})}
    rows = {}
    for name in "tournament", "random-markets":
        for point in points_of(scenarios.load(name, {"buyers": [buyer]})):
            for replication in range(replications):
                # Each market has replications of its own, so that all runs are independent.
                tasks = populate(point.scenario, point.number * replications + replication).run()
                rows[name, point.number, replication] = tasks["tasks"]["expected_utility"].mean()
    return pd.Series(rows)


def ablation(replications):
    with ProcessPoolExecutor(max_tasks_per_child=1) as pool:
        whole, *others = pool.map(play_without, REMOVALS, [replications] * len(REMOVALS))
    print("The utility lost in a task without each part, with a 95% interval")
    for part, utility in zip([*REMOVALS][1:], others, strict=True):
        losses = (whole - utility).groupby(level=0, sort=False).agg(["mean", "sem"])
        cells = (f"{loss.mean:.1f} ± {1.96 * loss.sem:.1f}" for loss in losses.itertuples())
        print(f"| {part} | {' | '.join(cells)} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("command", choices=["compare", "ablation"])
    parser.add_argument("folders", nargs="*")
    parser.add_argument("--replications", type=int, default=6)
    options = parser.parse_args()
    if options.command == "ablation":
        ablation(options.replications)
    for folder in options.folders:
        compare(folder)
