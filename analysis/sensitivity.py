"""Which of a hypercube's keys decides the gap between two buyers."""

import numpy as np
import pandas as pd
from scipy.special import betaincc

from analysis.results.statistics import holm
from analysis.study import Analysis
from market.support.errors import InputError, unknown

LEAST_SAMPLES = 10


def gaps(analysis: Analysis, label: str | None = None, other: str | None = None) -> pd.DataFrame:
    """A row for each sample of the hypercube: its keys, and `label`'s utility less `other`'s.

    By default these are the first buyer and its strongest rival, the higher of the two first. With
    no rival it is empty.
    """
    rivals = analysis.overall.rivals("buyer").label
    if not analysis.cube or (len(rivals) < 2 and not (label and other)):
        return pd.DataFrame()
    rows = analysis.over(*analysis.cube).ranking("buyer").sort_index()
    for name in filter(None, (label, other)):
        if name not in set(rows.label):
            raise InputError(unknown("label", name, rows.label.unique()))
    first = label or rivals[~rivals.isin([other])].sort_index().iloc[0]
    pair = [first, other or rivals[rivals != first].iloc[0]]
    label, other = pair if label or other else rivals[rivals.isin(pair)]
    utility = rows.pivot(index=analysis.cube, columns="label", values="expected_utility")
    gap = (utility[label] - utility[other]).dropna()
    return gap.reset_index(name="difference").assign(label=label, other=other)


def ranked_keys(gaps: pd.DataFrame) -> pd.DataFrame:
    """A row for each key, with the `share` of the gap's variance that it explains by itself.

    That is Sobol's first-order index, estimated by RBD-FAST for given data (Plischke, 2010). `p`
    is an F-test's that the key has no such effect, with Holm's correction. `at_low` and `at_high`
    are the mean gaps in the key's lowest and highest third.
    """
    if len(gaps) < LEAST_SAMPLES or gaps.difference.nunique() < 2:
        return pd.DataFrame()
    from SALib.analyze import rbd_fast  # late, as it loads much of SciPy

    keys, size = list(gaps.columns.drop(["difference", "label", "other"])), len(gaps)
    # In an order that follows one key, that key would seem to act among the ties of another.
    shuffled = gaps.sample(frac=1, random_state=0)
    values, gap = shuffled[keys].to_numpy(float), shuffled.difference.to_numpy()
    problem, harmonics = {"num_vars": len(keys), "names": keys}, min(max(size // 12, 2), 6)
    with np.errstate(all="ignore"):
        found = rbd_fast.analyze(problem, values, gap, harmonics, num_resamples=2, seed=1)
    share = np.array(found["S1"])
    fitted = (share + (1 - share) * 2 * harmonics / size).clip(0, 1)
    ordered = gap[values.argsort(axis=0)]  # [sample, key]
    table = {
        "key": keys,
        "share": share.clip(0, 1),
        "p": holm(betaincc(harmonics, (size - 1) / 2 - harmonics, fitted)),
        "at_low": ordered[: size // 3].mean(axis=0),
        "at_high": ordered[-(size // 3) :].mean(axis=0),
        **gaps[["label", "other"]].iloc[0],
    }
    return pd.DataFrame(table).iloc[np.argsort(-share)].reset_index(drop=True)
