"""Plant gangs in a rating log, and count the accounts that each detector misses.

    python benchmarks/planting.py LOG [--seeds N] [--first-seed N]

LOG is a file, or the name of a made-up log of users and items: `items`, `dense` or `sparse`.
An account is missed if it is not among the top n raters, where n accounts were planted. Ties are
shared. Seeds below 10 and from 1000 served in tuning, and those from 10 are for reporting.
"""

import argparse
from itertools import product

import numpy as np
import pandas as pd
from burst import burst
from campaigns import Campaign, plant
from fairness import fairness, unfairness
from scipy.stats import rankdata

from agents.attacker import Attacker
from analysis.ratings.rings import FLAGGED
from analysis.ratings.suspects import Suspects
from market.ratings.log import Log
from market.ratings.reading import read_log

DETECTORS = {
    "suspicion": lambda log: Suspects(log).ranking[0],
    "burst": burst,
    "burst-sum": lambda log: burst(log, pool=np.add),
    "unfairness": unfairness,
    "least-fair": lambda log: -fairness(log),
}
PACES = {"burst": 1 / 60, "drip": 1 / 2}
CONDUCTS = {"praise": {"praise_bad": 1.0}, "smear": {"slander_good": 1.0}}
KINDS = list(product(PACES, ("fresh", "aged", "bought"), ("plain", "camouflage"), CONDUCTS))
SHAPES = {"items": (4000, 1500, 8), "dense": (600, 900, 70), "sparse": (25_000, 5000, 0.4)}


def made_up(users: int, items: int, more: float) -> Log:
    """Stars with taste, skewed activity and popularity, launch peaks and users' sessions."""
    rng = np.random.default_rng(0)
    counts = 1 + rng.poisson(more * rng.lognormal(-0.5, 1, users)).clip(max=items // 2)
    joined, launched = rng.random(users) ** 0.7, rng.uniform(-0.5, 0.95, items)
    appeal, quality = rng.lognormal(0, 1.3, items), rng.normal(0, 0.6, items)
    tastes, genres = rng.normal(0, 0.7, (users, 3)), rng.normal(0, 0.5, (items, 3))
    rows = []
    for user, count in enumerate(counts):
        liking = genres @ tastes[user]
        sessions = np.append(joined[user], rng.uniform(joined[user], 1, count // 4))
        times = rng.choice(sessions, count) + rng.random(count) * 1e-3
        age = times[:, None] - launched
        weights = appeal * np.exp(liking) * (age > 0) * (1 + 8 * np.exp(-np.abs(age) / 0.03))
        rated = (weights.cumsum(1) < rng.random((count, 1)) * weights.sum(1)[:, None]).sum(1)
        stars = rng.normal(3.9, 0.4) + (quality + liking)[rated] + rng.normal(0, 0.7, count)
        rows += zip([user] * count, rated, stars.round().clip(1, 5), times, strict=True)
    table = pd.DataFrame(rows, columns=["user", "item", "stars", "time"])
    return read_log(table.drop_duplicates(["user", "item"]))


def campaign(kind: tuple[str, ...], rng: np.random.Generator) -> Campaign:
    """One of this kind: 30 to 90 accounts in 1 to 3 gangs, with 1 to 5 targets each."""
    pace, history, cover, conduct = kind
    attacker = Attacker(**CONDUCTS[conduct], gangs=int(rng.integers(1, 4)))
    accounts, targets = int(rng.integers(30, 91)), int(rng.integers(1, 6))
    return Campaign(attacker, accounts, targets, PACES[pace], history, cover == "camouflage")


def measure(scores: np.ndarray, planted: np.ndarray) -> dict[str, float]:
    count = planted.sum()
    first, last = rankdata(-scores, "min"), rankdata(-scores, "max")
    found = ((count - first + 1) / (last - first + 1)).clip(0, 1)[planted].sum()
    area = (rankdata(scores)[planted].mean() - (count + 1) / 2) / (~planted).sum()
    return {"planted": count, "missed": count - found, "auc": area}


def plantings(log: Log, seeds: range):
    """Each kind and seed, with the planted log, its raters, and which of them are planted."""
    for (place, kind), seed in product(enumerate(KINDS), seeds):
        rng = np.random.default_rng([seed, place])
        planted, liars = plant(log, campaign(kind, rng), int(rng.integers(2**32)))
        raters = np.unique(planted.raters)
        yield kind, planted, raters, np.array([planted.names[r] in liars for r in raters])


def main() -> None:
    parser = argparse.ArgumentParser(description="Find planted gangs in a rating log.")
    parser.add_argument("log")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--first-seed", type=int, default=10)
    options = parser.parse_args()
    log = made_up(*SHAPES[options.log]) if options.log in SHAPES else read_log(options.log)
    print(log.notes[0])
    clean = Suspects(log)
    print(f"Unplanted: {(clean.ranking[0] > FLAGGED).sum()} flagged, in {len(clean.listed)} rings.")
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    table = pd.DataFrame(
        {"kind": " ".join(kind), "detector": name, **measure(detect(planted)[raters], truth)}
        for kind, planted, raters, truth in plantings(log, seeds)
        for name, detect in DETECTORS.items()
    )
    groups = pd.concat([table, table.assign(kind="all")]).groupby(["kind", "detector"], sort=False)
    sums = groups.sum()
    columns = {"% missed": 100 * sums["missed"] / sums["planted"], "AUC": groups["auc"].mean()}
    print(pd.DataFrame(columns).unstack(sort=False).round(2).to_string())


if __name__ == "__main__":
    main()
