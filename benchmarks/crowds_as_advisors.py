"""Every strategy with real people as its advisors, as a Markdown table.

    python benchmarks/crowds_as_advisors.py duck.csv product.csv polarity.csv u.data

NAME.csv is played with the right answers in NAME-truth.csv, and a log that has no such file with
one rater's taste. Every strategy meets the same luck, so `--buyers adaptive` redoes that one row.
The last column is the time of a decision on each log, over that in a simulated market.
"""

import argparse
import time
from pathlib import Path

import pandas as pd

from agents.registry import STRATEGIES
from analysis.text import true_minus
from market.support.intervals import half_width
from scenarios import load
from scenarios.populate import populate


def recorded(path: Path) -> dict:
    truth = path.with_name(f"{path.stem}-truth.csv")
    return {"recorded": {"ratings": path} | ({"truth": truth} if truth.exists() else {})}


def played(market: dict, buyer: str, replications: int) -> tuple[pd.DataFrame, float]:
    """Each replication's means, and the CPU seconds of a decision, with the market's making."""
    scenario = load(market | {"buyers": [buyer]})
    populate(scenario).run()
    began = time.process_time()
    tasks = [populate(scenario, replication).run()["tasks"] for replication in range(replications)]
    seconds, rows = time.process_time() - began, pd.concat(tasks)
    means = rows.groupby("replication")[["expected_utility", "ceiling"]].mean()
    return means, seconds / (rows.queries + 1).sum()


def with_interval(values: pd.Series) -> str:
    return true_minus(f"{values.mean():.1f} ± {half_width(values.std(), len(values)):.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("logs", nargs="+", type=Path)
    parser.add_argument("--buyers", nargs="+", default=list(STRATEGIES))
    parser.add_argument("--replications", type=int, default=240)
    options = parser.parse_args()
    print("| Strategy |", " | ".join(path.stem for path in options.logs), "| Time |")
    print("|---" * (len(options.logs) + 2) + "|")
    for buyer in options.buyers:
        runs = [played(recorded(path), buyer, options.replications) for path in options.logs]
        simulated = {"advisors": {"answers": "consistent"}}
        usual = played(simulated, buyer, options.replications // 3)[1]
        cells = [with_interval(means.expected_utility) for means, _ in runs]
        ratios = ", ".join(f"{seconds / usual:.1f}" for _, seconds in runs)
        print(f"| `{buyer}` |", " | ".join(cells), f"| {ratios} |", flush=True)
    print("| ceiling |", " | ".join(with_interval(means.ceiling) for means, _ in runs), "| |")
