"""Traits of a rating that paid ratings have more often than honest ones."""

import numpy as np
import pandas as pd

from market.ratings.log import Log
from market.support.arrays import Bools, Floats, Ints

NEW = 0.02  # an account is new until this share of the log's ratings has followed its first
PERIODS = 10
TRAITS = ("extreme", "new", "unreturned", "unverified")


def traits(log: Log) -> dict[str, tuple[Bools, Floats]]:
    """For each trait: which ratings have it, and its rate among like ratings of their period.

    A ratee that rates nobody returns no rating, so that says nothing of its raters.
    """
    found = {"extreme": log.extreme}
    if log.timed:
        born = np.ones(len(log.names))
        np.minimum.at(born, np.append(log.raters, log.ratees), np.tile(log.clock, 2))
        found["new"] = log.clock - born[log.raters] <= NEW
    rates_too = np.isin(log.ratees, log.raters, kind="table")
    if rates_too.any():
        found["unreturned"] = ~returned(log.raters, log.ratees, 0)
    if log.verified is not None:
        found["unverified"] = ~log.verified
    group = 2 * (log.clock * PERIODS).astype(int) + log.good
    groups = dict.fromkeys(found, group) | {"unreturned": 2 * group + rates_too}
    return {name: (has, _rate(has, groups[name])) for name, has in found.items()}


def returned(raters: Ints, ratees: Ints, kinds: Bools | int) -> Bools:
    """[rating]: whether its ratee gave its rater a rating of the same kind."""
    there, back = raters << 32 | 2 * ratees + kinds, ratees << 32 | 2 * raters + kinds
    return pd.Index(back).isin(there)


def _rate(has: Bools, group: Ints) -> Floats:
    return ((np.bincount(group, has) + 1) / (np.bincount(group) + 2))[group]
