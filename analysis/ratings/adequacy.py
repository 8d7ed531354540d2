"""A posterior predictive check (Gelman, Meng and Stern, 1996) of a market fitted to a log."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from agents.trust.replay.latent_classes import SHILL, TYPES
from market.ratings.log import Log
from market.support.arrays import Bools, Floats, Ints

RUNS = 40
TOLERANCE = 0.02  # a smaller gap is not worth a remark, however long the log
SEVERAL_RATINGS = 5

_LEFT_OUT = {
    "good ratings": "those who rate or are rated most are unlike the rest",
    "spread among ratees": "two levels of quality do not describe the ratees",
    "spread among raters": "raters differ in strictness or taste in ways that the types do not",
    "raters who only praise": "raters differ in strictness, or choose whom to rate",
    "agreement with the ratee's last rating": "ratees change, or ratings come in runs",
    "agreement with the rating in return": "traders repay each other's ratings",
}


def compare(log: Log, draws: pd.DataFrame) -> pd.DataFrame:
    """Statistics of the log, and of the fitted market where the same raters rate the same ratees.

    The market's are a median and a 95% interval, over markets drawn from the posterior `draws`.
    """
    rng, markets = np.random.default_rng(0), draws.sample(RUNS, random_state=0)
    logs = np.array([log.good, *(_simulate(log, market, rng) for _, market in markets.iterrows())])
    statistics = pd.DataFrame(dict(_statistics(log, logs)))
    runs = statistics[1:]
    table = runs.quantile([0.5, 0.025, 0.975]).T.set_axis(["market", "low", "high"], axis=1)
    table.insert(0, "log", statistics.iloc[0])
    gap = (table["log"] - table["market"]).abs()
    return table.assign(differs=gap > np.maximum(3 * runs.std(), TOLERANCE))


def remarks(check: pd.DataFrame) -> list[str]:
    """Where the market and the log differ, and what may cause it."""
    return [
        f"The fitted market differs from the log in {name}: {row['market']:.3f} against "
        f"{row['log']:.3f}. Perhaps {_LEFT_OUT[str(name)]}."
        for name, row in check[check["differs"]].iterrows()
    ] or [f"The fitted market matches the log in all {len(check)} statistics that were compared."]


def _simulate(log: Log, market: pd.Series, rng: np.random.Generator) -> Bools:
    size, mix = len(log.names), market[list(TYPES)].to_numpy()
    high = (rng.random(size) < market["high_quality"])[log.ratees]
    pays = (rng.random(size) < market["shill_targets"])[log.ratees] & ~high
    types = rng.choice(len(TYPES), size, p=mix / mix.sum())[log.raters]
    honest = np.where(high, market["praised_high"], market["praised_low"])
    # In the market a praiser pretends to be satisfied, and reports that as accurately as anybody.
    praise = market["accuracy"]
    chances = np.choose(types, [honest, 0.5, 1 - honest, praise, 1 - praise, honest])
    return rng.random(len(log)) < np.where(pays & (types == SHILL), praise, chances)


def _statistics(log: Log, good: Bools) -> Iterator[tuple[str, Floats]]:
    """Those that this log allows, for each row of `good`, which is [run, rating].

    A spread is the standard deviation of the share of good ratings.
    """
    yield "good ratings", good.mean(1)
    if (got := _shares(log.ratees, good)).size:
        yield "spread among ratees", got.std(1)
    if (given := _shares(log.raters, good)).size:
        yield "spread among raters", given.std(1)
        yield "raters who only praise", (given == 1).mean(1)
    order = np.argsort(log.ratees, kind="stable")
    if log.timed and (follows := np.diff(log.ratees[order]) == 0).any():
        last, then = order[:-1][follows], order[1:][follows]
        yield "agreement with the ratee's last rating", (good[:, last] == good[:, then]).mean(1)
    pairs = log.raters << 32 | log.ratees, log.ratees << 32 | log.raters
    _, there, back = np.intersect1d(*pairs, return_indices=True)
    if len(there) >= 2 * SEVERAL_RATINGS:
        yield "agreement with the rating in return", (good[:, there] == good[:, back]).mean(1)


def _shares(side: Ints, good: Bools) -> Floats:
    """[run, trader with several ratings]: the share of them that is good."""
    often = (counts := np.bincount(side)) >= SEVERAL_RATINGS
    return np.array([np.bincount(side, run)[often] for run in good]) / counts[often]
