"""Statistics whose unit is the replication, or the market where markets are drawn at random.

Rows within one replication are not independent. A table over drawn markets has the index
(`SAMPLE`, replication), where the first numbers the markets.
"""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtri, stdtr

from analysis.metrics import ENDS, METRICS, Metric
from market.support.arrays import Floats
from market.support.intervals import LEVEL, half_width

SAMPLE = "sampled market"
POWER = 0.8
LEAST_TO_PLAN = 10
"""With fewer replications, a gap and its spread are too uncertain to say how many are needed."""
TIE = 1e-11
"""Scores closer than this share of the largest differ only by rounding."""


class Estimate(NamedTuple):
    """A mean and its interval. The ends are NaN with fewer than two replications."""

    mean: Any
    low: Any
    high: Any


def mean_interval(samples: ArrayLike, level: float = LEVEL) -> Estimate:
    """The mean over the first axis, which is the replications, leaving out NaN."""
    count, mean, deviation = _moments_of(samples)
    half = half_width(deviation, count, level)
    return Estimate(mean, mean - half, mean + half)


def summarise(scores: pd.DataFrame, by: Sequence[str], metrics: Sequence[str]) -> pd.DataFrame:
    """For each group, each metric's mean with `_low` and `_high`. A row is one replication."""
    groups = scores.groupby(list(by), sort=False, observed=True, dropna=False)[list(metrics)]
    mean, deviation, count = groups.mean(), groups.std(), groups.count().astype(float)
    for row, (_, table) in enumerate(groups if SAMPLE in scores else ()):
        units = pd.MultiIndex.from_frame(scores.loc[table.index, [SAMPLE, "replication"]])
        count.iloc[row], mean.iloc[row], deviation.iloc[row] = _moments_of(table.set_axis(units))
    return with_intervals(mean, deviation, count).reset_index()


def with_intervals(
    mean: pd.DataFrame, deviation: pd.DataFrame, count: pd.DataFrame
) -> pd.DataFrame:
    """Each column of `mean`, followed by the ends of its interval."""
    means, half = mean.to_numpy(float), half_width(deviation.to_numpy(float), count.to_numpy(float))
    values = np.stack([means, means - half, means + half], axis=-1)  # [row, metric, end]
    names = [f"{name}{end}" for name in mean for end in ENDS]
    return pd.DataFrame(values.reshape(len(mean), len(names)), mean.index, names)


def within_limits(table: pd.DataFrame, metrics: Mapping[str, Metric] = METRICS) -> pd.DataFrame:
    """A table whose intervals are cut off where they pass what their metrics can be.

    The true mean is within those limits, so an interval covers it as often as before.
    """
    ends = {name + end: metrics[name].limits for name in metrics for end in ENDS[1:]}
    cut = {end: table[end].to_numpy().clip(*ends[end]) for end in ends if end in table}
    return table.assign(**cut)


def without_intervals(table: pd.DataFrame) -> pd.DataFrame:
    """A table less its columns of intervals' ends."""
    return table.filter(regex="(?<!_low)(?<!_high)$")


def family_weights(families: Sequence[str | None]) -> Floats:
    """[market]: weights that sum to 1. Each family counts once, as does a market with none."""
    sizes = Counter(families)
    weights = np.array([1 / sizes[family] if family else 1.0 for family in families])
    return weights / weights.sum()


def holm(p_values: ArrayLike) -> Floats:
    """Holm's (1979) adjusted p-values, which bound the chance of any false finding among them."""
    p = np.asarray(p_values, float)
    order = np.argsort(p)  # NaN sorts last and stays NaN
    remaining = np.count_nonzero(~np.isnan(p)) - np.arange(len(p))
    adjusted = np.empty_like(p)
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * remaining), 1)
    return adjusted


def replications_needed(difference: Any, deviation: Any, alpha: Any = 1 - LEVEL) -> Any:
    """How many replications give a paired t-test 80% power, if the difference is as measured.

    This is the normal formula with Guenther's (1981) correction. It is infinite for no difference.
    """
    z = ndtri(1 - alpha / 2)
    with np.errstate(divide="ignore", invalid="ignore"):
        spread = np.where(difference == 0, np.inf, np.divide(deviation, difference))
    return np.ceil(((z + ndtri(POWER)) * spread) ** 2 + z**2 / 2)


def paired_differences(
    scores: pd.DataFrame,
    oracles: Collection[str] = (),
    parts: Mapping[str, pd.DataFrame] | None = None,
) -> pd.DataFrame:
    """Compare every two columns of a table that has a row for each replication.

    Each pair has a row, in which `label` has the higher mean and `other` the lower. `p` is a paired
    t-test's, adjusted by Holm's method, and the interval is at the level that the method holds
    the pair to, so the two agree. `wins` is the share of replications in which `label` beats
    `other`, a tie counting as half. A gap that is the same in every replication leaves the t-test
    undefined and may have repeated by chance. It gets the exact sign test's `p`, and has no
    interval unless that tells the pair apart.

    An oracle does not compete, so a pair with one is not adjusted. Its interval is that of regret.
    `parts` are tables that add up to the scores. The gap in each is given with a 95% interval.
    """
    values = scores.to_numpy(float)
    ranking = np.argsort(-_moments(values)[1], kind="stable")
    first, second = (ranking[side] for side in np.triu_indices(len(ranking), 1))
    gaps = values[:, first] - values[:, second]  # [replication, pair]
    tie = TIE * np.nanmax(np.abs(values), initial=0)
    gaps[np.abs(gaps) < tie] = 0
    by_unit = pd.DataFrame(gaps, scores.index)
    count, mean, deviation = _moments_of(by_unit)
    mean[np.abs(mean) < tie] = 0
    deviation[deviation < tie] = 0
    with np.errstate(divide="ignore", invalid="ignore"):
        t = np.where(mean == 0, 0, np.abs(mean) * np.sqrt(count) / deviation)
    p = 2 * stdtr(np.where(count > 1, count - 1, np.nan), -t)
    constant = (deviation == 0) & (mean != 0)
    p[constant] = 2 * 0.5 ** count[constant]
    rivals = ~scores.columns.isin(oracles)
    family = rivals[first] & rivals[second]
    # Holm's method holds each pair to a level that depends on how many are still untested.
    untested = family.sum() - np.argsort(np.argsort(p[family]))
    p[family] = holm(p[family])
    distinct = p < 1 - LEVEL
    alpha = np.full(len(p), 1 - LEVEL)
    alpha[family] /= np.maximum(untested, np.count_nonzero(~distinct[family]))
    half = np.where(constant & ~distinct, np.nan, half_width(deviation, count, 1 - alpha))
    needed = np.maximum(replications_needed(mean, deviation, alpha), count + 1)
    if SAMPLE in scores.index.names:
        by_unit, needed = by_unit.groupby(SAMPLE).mean(), needed * np.nan
    table = {
        "label": scores.columns[first],
        "other": scores.columns[second],
        "replications": np.count_nonzero(~np.isnan(gaps), axis=0),
        "difference": mean,
        "low": mean - half,
        "high": mean + half,
        "p": p,
        "distinct": distinct,
        "wins": (_moments(np.sign(by_unit.to_numpy()))[1] + 1) / 2,
        "replications_needed": np.where(distinct | (count < LEAST_TO_PLAN), np.nan, needed),
    }
    for name, part in (parts or {}).items():
        amounts = part[scores.columns].to_numpy(float)
        estimate = mean_interval(pd.DataFrame(amounts[:, first] - amounts[:, second], part.index))
        table |= dict(zip((name, f"{name}_low", f"{name}_high"), estimate, strict=True))
    return pd.DataFrame(table)


def _moments_of(samples: ArrayLike) -> tuple[Any, Any, Any]:
    """`_moments`, or for drawn markets the count and deviation that give Student's formulas.

    There the mean varies as the markets' means do. But all markets meet the same luck in a
    replication, so more markets do not average that away. Its variance is added, from a two-way
    analysis of variance with random effects. The degrees of freedom are the harmonic mean of the
    two parts', weighted by their variances, since Satterthwaite's cover too seldom here.
    """
    if not (isinstance(samples, pd.DataFrame) and SAMPLE in samples.index.names):
        return _moments(np.asarray(samples, float))
    grid = pd.MultiIndex.from_product(samples.index.remove_unused_levels().levels)
    values = samples.reindex(grid).to_numpy(float).reshape(*grid.levshape, -1)
    by_market = _moments(values.swapaxes(0, 1))[1]
    markets, mean, deviation = _moments(by_market)
    _, luck, noise = _moments(values - by_market[:, None])  # [replication, column]
    plays, _, spread = _moments(luck)
    with np.errstate(divide="ignore", invalid="ignore"):
        between = deviation**2 / markets
        shared = np.fmax(spread**2 / plays - _moments(noise**2)[1] / markets / (plays - 1), 0)
        freedom = (between + shared) / (between / (markets - 1) + shared / (plays - 1))
    count = np.fmin(freedom + 1, markets)
    return count, mean, np.sqrt((between + shared) * count)


def _moments(samples: Floats) -> tuple[Any, Any, Any]:
    """The count, mean and standard deviation over the first axis, leaving out NaN."""
    count = np.count_nonzero(~np.isnan(samples), axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        mean = np.nansum(samples, axis=0) / count
        variance = np.nansum((samples - mean) ** 2, axis=0) / np.maximum(count - 1, 0)
    return count, mean, np.sqrt(variance)
