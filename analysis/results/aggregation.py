"""How the rows of a run become a score for each replication, and means for each round."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from math import ceil
from pathlib import Path

import pandas as pd

from analysis.metrics import METRICS
from analysis.results.parts import Contents, read_table
from analysis.results.statistics import with_intervals

WHO = ["point", "role", "label", "strategy"]
MOST_SINGLE_ROUNDS = 200
_PIECES_HELD = 16

Tables = Mapping[str, pd.DataFrame]


@dataclass(frozen=True)
class Aggregates:
    """All that statistics and plots need from a run. It is far smaller than the run's rows.

    For each point and label, `scores` has a row for each replication, `curves` for each round,
    `calibration` for each subject of belief and bin, and `shares` for each group of sellers.
    """

    scores: pd.DataFrame
    curves: pd.DataFrame = field(default_factory=pd.DataFrame)
    calibration: pd.DataFrame = field(default_factory=pd.DataFrame)
    shares: pd.DataFrame = field(default_factory=pd.DataFrame)
    platform: pd.DataFrame = field(default_factory=pd.DataFrame)
    """Its table's sums by point, replication and `seller_group`. The group "" holds the buyers'."""


Sums = dict[str, list[pd.DataFrame]]
"""What some replications add to each field of `Aggregates`. All but scores add up row by row."""


def reduce_rows(tables: Tables, by_round: bool = True) -> Sums:
    """Reduce the tables of some whole replications to scores and sufficient statistics.

    A curve's are n, Σx and Σx² over the replications' means x in each round.
    """
    chunk = {name: t if "point" in t else t.assign(point=0) for name, t in tables.items() if len(t)}
    sums: Sums = defaultdict(list)
    for rows in _measures(chunk):
        sums["scores"].append(_means(rows, ["replication"]).reset_index())
        if by_round:
            rows["round"] = _end_of_block(rows["round"])
            means = _means(rows, ["replication", "round"])
            means = means.drop(columns="late_utility", errors="ignore")
            terms = pd.concat({"n": means.notna(), "x": means, "xx": means**2}, axis=1)
            sums["curves"].append(terms.groupby(level=[*WHO, "round"], sort=False).sum())
    if "beliefs" in chunk:
        beliefs = chunk["beliefs"].set_index(["point", "label", "about", "bin"])
        weighted = beliefs[["belief", "truth"]].mul(beliefs["count"], axis=0)
        sums["calibration"] = [_added([weighted.assign(count=beliefs["count"])])]
    if "sales" in chunk:
        sales = chunk["sales"].set_index(["point", "label", "seller_group"])
        sums["shares"] = [_added([sales[["sales"]]])]
    if "platform" in chunk:
        sums["platform"] = [_platform_sums(chunk["platform"], chunk["tasks"])]
    return sums


def reduce_chunk(folder: Path, by_round: bool, chunk: Contents) -> Sums:
    """`reduce_rows` of some stored parts."""
    names = {name for tables in chunk.values() for name in tables} - {"queries", "replies"}
    return reduce_rows({name: read_table(folder, chunk, name) for name in names}, by_round)


def _platform_sums(platform: pd.DataFrame, tasks: pd.DataFrame) -> pd.DataFrame:
    by = ["point", "replication", "seller_group"]
    columns = platform.loc[:, "sales":].columns.difference(by)  # a sweep's axes come before them
    sellers = platform.groupby(by, sort=False)[list(columns)].sum()
    buyers = tasks.assign(seller_group="").groupby(by).expected_utility
    return pd.concat([sellers, buyers.agg(utility="sum", tasks="size")]).fillna(0)


def aggregate(chunks: Iterable[Sums]) -> Aggregates:
    """Add up a run chunk by chunk, so that it never has to fit in memory."""
    scores, sums = [], Sums()
    for chunk in chunks:
        scores += chunk.pop("scores", [])
        for name, pieces in chunk.items():
            held = sums.get(name, []) + pieces
            sums[name] = held if len(held) <= _PIECES_HELD else [_added(held)]
    if not scores:
        return Aggregates(pd.DataFrame(columns=[*WHO, "replication"]))
    finish = {"curves": _curves, "calibration": _calibration, "shares": _shares}
    finish["platform"] = lambda sums: sums.reset_index()
    finished = {name: finish[name](_added(pieces)) for name, pieces in sums.items()}
    return Aggregates(pd.concat(scores, ignore_index=True), **finished)


def calibration_error(calibration: pd.DataFrame) -> pd.DataFrame:
    """Expected calibration error: Σ n · |belief − truth| / Σ n, over bins of n beliefs each.

    Replications are pooled first, since the luck of a single one would count as error.
    """
    gap = (calibration.belief - calibration.truth).abs() * calibration["count"]
    sums = calibration.assign(gap=gap).groupby(["point", "label", "about"])[["gap", "count"]].sum()
    errors = (sums["gap"] / sums["count"]).round(10).unstack("about")
    return errors.rename(columns=lambda about: f"{about.removesuffix('s')}_calibration")


def _end_of_block(rounds: pd.Series) -> pd.Series:
    """A long run's curves are of blocks of rounds, since single ones would blur into a smear."""
    last = rounds.max()
    size = 1 if last <= MOST_SINGLE_ROUNDS else ceil(last / 100)
    return ((rounds + size - 1) // size * size).clip(upper=last)


def _added(pieces: list[pd.DataFrame]) -> pd.DataFrame:
    """The pieces as one, with a total for each index entry, in order of first appearance."""
    rows = pd.concat(pieces)
    return rows.groupby(level=rows.index.names, sort=False).sum()


def _measures(chunk: Tables) -> Iterable[pd.DataFrame]:
    """For buyers and for bankers, rows whose mean is each metric. NaN does not count."""
    if (tasks := chunk.get("tasks")) is not None:
        values = {
            name: (metric.of(tasks) if metric.of else tasks[name]).astype(float)
            for name, metric in METRICS.items()
            if metric.of or name in tasks
        }
        keys = tasks[["point", "label", "strategy", "replication", "round"]]
        yield keys.assign(role="buyer", **values)
    if "bank" in chunk:
        bank = chunk["bank"][["point", "label", "replication", "round", "payoff"]]
        yield bank.assign(role="banker", strategy="banker")


def _means(rows: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    metrics = [name for name in METRICS if name in rows]
    return rows.groupby([*WHO, *by], sort=False)[metrics].mean()


def _curves(sums: pd.DataFrame) -> pd.DataFrame:
    count, total, squares = sums.n, sums.x, sums.xx
    mean = total / count
    variance = (squares - count * mean**2).clip(lower=0) / (count - 1)
    return with_intervals(mean, variance**0.5, count).reset_index()


def _calibration(sums: pd.DataFrame) -> pd.DataFrame:
    sums = sums[sums["count"] > 0]
    means = sums[["belief", "truth"]].div(sums["count"], axis=0)
    return means.assign(count=sums["count"].astype(int)).reset_index()


def _shares(sums: pd.DataFrame) -> pd.DataFrame:
    total = sums.sales.groupby(level=["point", "label"]).transform("sum")
    return (sums.sales / total).rename("share").reset_index()
