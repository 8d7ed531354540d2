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
from agents.adaptive.smc import model, sampler
from analysis.results.statistics import SAMPLE, mean_interval
from scenarios.populate import populate
from scenarios.runner.points import points_of


def utilities(results):
    """A row for each market and replication, and a column for each label."""
    scores = results.analysis.scores
    return scores.pivot(index=["point", "replication"], columns="label", values="expected_utility")


def with_interval(differences):
    """The interval is over markets, with the luck that they share in a replication."""
    mean, _, high = mean_interval(differences.rename_axis([SAMPLE, "replication"]).to_frame())
    mean, high = mean.item(), high.item()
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


def _no_switching():
    model.SWITCHING = 1e-12, 1.0, 1 - 1e-12
    model.MIX["turncoats"] = 0


def _as_told():
    model.AS_TOLD = 1
    model.MIX.update({"one camp": 0, "another camp": 0})


REMOVALS = {  # Each changes the code in a process of its own, or gives the buyer's settings.
    "nothing": dict,
    "the gang and the turncoats": lambda: model.MIX.update(gang=0, turncoats=0),
    "switching": _no_switching,
    "the camps and the market's own rates": _as_told,
    "the learned mix of advisors": lambda: setattr(model, "PRIOR_ADVISORS", 1e3),
    "the learned share of good sellers": model.SHARES.clear,
    "the learned change of sellers": lambda: setattr(model, "HAZARDS", {0.0: 1.0}),
    "the Metropolis steps": lambda: setattr(sampler, "_MOST_STEPS", 0),
    "the knowledge gradient": lambda: {"curiosity": 0},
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
