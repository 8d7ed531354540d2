"""Plant a share of paid raters in a rating log, and see what share `fit` reports.

    python benchmarks/shills.py LOG [--seed N] [--shares 0.05 0.23 ...] [--good-from RATING]

LOG is a file, or a made-up log of `planting.py`. Seeds below 10 served in tuning. The `fans` are
honest: they seek out the same few ratees and like them better than others do, but not all of them.
"""

import argparse
from dataclasses import dataclass

import numpy as np
import pandas as pd
from campaigns import read_like
from planting import SHAPES, made_up

from market.ratings.log import Log
from market.ratings.reading import read_log
from scenarios.ratings.fitting import fit

PAID = {True: ["praiser", "shill"], False: ["smearer", "slanderer"]}


@dataclass(frozen=True)
class Kind:
    """How the planted raters behave."""

    praise: bool = True
    targets: int = 10  # little-rated ratees that they seek out; with 0 they push all that they rate
    each: float = 4  # of these, that one rates on average
    gangs: int = 1  # among which the targets are split
    accounts: str = "fresh"  # or "camouflaged", with honest ratings too, or "bought"
    marks: str = "extreme"  # or "ordinary", or "fond"


KINDS = {
    "praise everything": Kind(targets=0, accounts="bought"),
    "smear everything": Kind(False, targets=0, accounts="bought"),
    "10 targets": Kind(),
    "100 targets": Kind(targets=100),
    "5 targets, one each": Kind(targets=5, each=1),
    "3 gangs, camouflaged": Kind(targets=30, gangs=3, accounts="camouflaged"),
    "camouflaged, ordinary marks": Kind(targets=20, accounts="camouflaged", marks="ordinary"),
    "bought accounts": Kind(targets=20, accounts="bought"),
    "smear 10 targets": Kind(False),
    "smear, camouflaged": Kind(False, 20, accounts="camouflaged", marks="ordinary"),
    "fans": Kind(targets=20, accounts="bought", marks="fond"),
}


def planted(log: Log, kind: Kind, share: float, rng: np.random.Generator) -> Log:
    """The log in which this share of the raters is of this kind."""
    table, raters = log.table()[["rater", "ratee", "rating", "time"]], np.unique(log.raters)
    bought = kind.accounts == "bought"
    models = rng.choice(raters, round(len(raters) * share / (1 if bought else 1 - share)), False)
    names = [log.names[r] if bought else f"planted-{r}" for r in models]
    extreme = log.ratings.max() if kind.praise else log.ratings.min()
    parts = [table]
    if not kind.targets:
        table.loc[np.isin(log.raters, models), "rating"] = extreme
    else:
        targets = _targets(log, kind, rng).reshape(kind.gangs, -1)
        counts = (1 + rng.poisson(kind.each - 1, len(names))).clip(max=targets.shape[1])
        ratees = np.concatenate(
            [rng.choice(targets[n % kind.gangs], count, False) for n, count in enumerate(counts)]
        )
        marks = np.full(len(ratees), extreme)
        if kind.marks == "ordinary":
            marks = rng.choice(log.ratings[log.good == kind.praise], len(ratees))
        if kind.marks == "fond":  # the better of two ratings from the log
            marks = rng.choice(log.ratings, (2, len(ratees))).max(0)
        times = rng.choice(log.times[len(log) // 2 :], len(ratees))
        columns = np.repeat(names, counts), np.array(log.names)[ratees], marks, times
        parts.append(pd.DataFrame(dict(zip(table, columns, strict=True))))
    if kind.accounts == "camouflaged":  # as many honest ratings as a real rater gave
        cover = np.repeat(names, np.bincount(log.raters)[models])
        parts.append(table.sample(len(cover), random_state=rng).assign(rater=cover))
    return read_like(log, pd.concat(parts).drop_duplicates(["rater", "ratee"]))


def _targets(log: Log, kind: Kind, rng: np.random.Generator) -> np.ndarray:
    """From the less rated half of those with three ratings: the worst third, or the best."""
    ratings = pd.Series(log.ratings * (1 if kind.praise else -1)).groupby(log.ratees)
    known = ratings.agg(["size", "mean"]).query("size >= 3")
    known = known[known["size"] <= known["size"].median()]
    worst = known["mean"].nsmallest(max(len(known) // 3, kind.targets))
    return rng.choice(worst.index, kind.targets, False)


def main() -> None:
    parser = argparse.ArgumentParser(description="Recover a planted share of paid raters.")
    parser.add_argument("log")
    parser.add_argument("--seed", type=int, default=10)
    parser.add_argument("--shares", type=float, nargs="+", default=[0.05, 0.23, 0.3])
    parser.add_argument("--good-from", type=float)
    options = parser.parse_args()
    if options.log in SHAPES:
        log = made_up(*SHAPES[options.log])
    else:
        log = read_log(options.log, good_from=options.good_from)

    def paid(log: Log, praise: bool) -> str:
        return f"{fit(log).estimates.loc[PAID[praise], 'estimate'].sum():7.1%}"

    print(log.notes[0])
    print(f"Unplanted: {paid(log, True).strip()} praise and {paid(log, False).strip()} smear.")
    print(f"{'planted':28}", *(f"{share:7.0%}" for share in options.shares))
    for place, (name, kind) in enumerate(KINDS.items()):
        rng = np.random.default_rng([options.seed, place])
        logs = (planted(log, kind, share, rng) for share in options.shares)
        print(f"{name:28}", *(paid(each, kind.praise) for each in logs), flush=True)


if __name__ == "__main__":
    main()
