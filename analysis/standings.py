"""Standings over several markets: regret, rank, and one paired test against a reference.

Named markets are no sample, so the unit is the replication, taken over all markets at once. Where
the markets are drawn at random, the unit is the market.
"""

import numpy as np
import pandas as pd

from analysis.metrics import is_oracle, measured, parts_of
from analysis.results.statistics import (
    SAMPLE,
    family_weights,
    holm,
    mean_interval,
    paired_differences,
    within_limits,
)
from analysis.study import Analysis, remembered
from market.support.arrays import Floats
from market.support.errors import InputError, unknown
from market.support.intervals import LEVEL

BEST = "the best in each market"  # what regret is against where there is no oracle
_METRICS = ("expected_utility", "expected_reward", "quality_error")
_BATCHES, _RESAMPLES_IN_A_BATCH = 20, 50


@remembered
def standings(analysis: Analysis, reference: str | None = None) -> pd.DataFrame:
    """A row for each buyer that is no oracle, best first.

    Only labels and replications that are in every market count. Regret is against the oracle, or
    with none against each market's best label. The reference is by default the first label.
    """
    scores = analysis.scores[analysis.scores.role == "buyer"]
    markets = scores.point.nunique()
    scores = scores[scores.groupby("label").point.transform("nunique") == markets]
    oracles = scores.label[is_oracle(scores)].unique()
    if (rivals := scores[~is_oracle(scores)].drop_duplicates("label")).empty:
        return pd.DataFrame()
    metrics = [name for name in _METRICS if measured(scores, name)]
    wide = scores.pivot(index="replication", columns=["label", "point"], values=metrics)
    wide = wide[wide.expected_utility.notna().all(axis=1)].sort_index(axis=1)
    if wide.empty:
        return pd.DataFrame()
    labels, points = list(rivals.label), wide.expected_utility[rivals.label.iloc[0]].columns
    if (reference := reference or labels[0]) not in labels:
        raise InputError(unknown("reference", reference, labels))
    families = [None] * markets if analysis.families is None else list(analysis.families[points])
    weights = family_weights(families)
    drawn = analysis.samples[points].to_numpy() if analysis.sampled else None

    def pool(values: Floats) -> pd.DataFrame:
        """From [replication, market, label] to a row for each unit of the statistics."""
        if drawn is None:
            return pd.DataFrame(weights @ values, columns=labels)
        units = pd.MultiIndex.from_product([range(len(values)), drawn], names=["play", SAMPLE])
        rows = pd.DataFrame(values.reshape(len(units), -1), units, labels)
        return rows.groupby([SAMPLE, "play"]).mean()

    values = {name: np.stack([wide[name][label] for label in labels], axis=-1) for name in metrics}
    utility, pooled = values["expected_utility"], {name: pool(values[name]) for name in metrics}
    leaders = utility[:, np.arange(markets), utility.mean(axis=0).argmax(axis=1)]
    best = wide.expected_utility[oracles[0]].to_numpy() if len(oracles) else leaders
    regret = best[..., None] - utility
    gains = {"difference": (earned := pooled["expected_utility"])}
    gains |= parts_of(earned, pooled["expected_reward"]) if "expected_reward" in pooled else {}
    gains |= {"error_difference": pooled["quality_error"]} if "quality_error" in pooled else {}
    columns = {
        "expected_utility": mean_interval(earned),
        "regret": mean_interval(pool(regret)),
        "worst_regret": _worst(regret),
        "rank": _mean_rank(utility, weights)
        if drawn is None
        else np.clip(mean_interval(pool(_ranks(utility.mean(axis=0))[None])), 1, len(labels)),
        **{name: mean_interval(each.sub(each[reference], axis=0)) for name, each in gains.items()},
        **{name: mean_interval(pooled[name]) for name in ["quality_error"] if name in pooled},
    }
    table = pd.DataFrame({"label": labels, "strategy": list(rivals.strategy)})
    for name, estimate in columns.items():
        table[[name, f"{name}_low", f"{name}_high"]] = np.transpose(estimate)
    others = earned.columns.drop(reference)
    p_values = {label: paired_differences(earned[[label, reference]]).p[0] for label in others}
    table = table.assign(
        p=holm([p_values.get(label, np.nan) for label in labels]),
        reference=reference,
        worst_point=points[regret.mean(axis=0).argmax(axis=0)],
        regret_against=oracles[0] if len(oracles) else BEST,
        markets=markets,
        replications=len(wide),
        unit="replication" if drawn is None else "market",
    )
    return within_limits(table).sort_values("regret", kind="stable", ignore_index=True)


def _worst(regret: Floats) -> tuple[Floats, Floats, Floats]:
    """The highest of the markets' means, and an interval for the highest true mean.

    Any market may look worst by chance, so the lower end has Bonferroni's correction. The upper
    end needs none: it only has to cover the one market that truly is the worst.
    """
    mean, _, high = mean_interval(regret)
    low = mean_interval(regret, 1 - (1 - LEVEL) / regret.shape[1]).low
    return mean.max(axis=0), low.max(axis=0), high.max(axis=0)


def _ranks(means: Floats) -> Floats:
    return pd.DataFrame(means.round(9)).rank(axis=1, ascending=False).to_numpy()


def _mean_rank(utility: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """Each label's rank by mean utility in a market, averaged (Demšar, JMLR 2006).

    The interval is a percentile bootstrap over replications.
    """
    count, markets, labels = utility.shape

    def ranks(times: Floats) -> Floats:
        means = (times @ utility.reshape(count, -1) / count).reshape(-1, labels)
        return weights @ _ranks(means).reshape(-1, markets, labels)

    (mean,) = ranks(np.ones((1, count)))
    if count < 2:
        return mean, mean * np.nan, mean * np.nan
    rng, chances = np.random.default_rng(0), np.ones(count) / count
    draws = (rng.multinomial(count, chances, _RESAMPLES_IN_A_BATCH) for _ in range(_BATCHES))
    resampled = [ranks(times.astype(np.float64)) for times in draws]
    low, high = np.quantile(np.concatenate(resampled), [(1 - LEVEL) / 2, (1 + LEVEL) / 2], axis=0)
    return mean, np.minimum(low, mean), np.maximum(high, mean)
