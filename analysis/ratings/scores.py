"""How good predictions of ratings were: log loss, AUC and calibration, with intervals.

Ratings of one trader are not independent. So each measure comes with every rating's influence on
it, and its standard error is taken over the sums of those influences by trader.
"""

from typing import Any

import numpy as np
import pandas as pd

from agents.trust.replay.prequential import losses
from market.support.arrays import Bools, Floats, Ints
from market.support.intervals import half_width

EDGES = np.array([0.02, 0.05, *np.arange(1, 10) / 10, 0.95, 0.98])
"""Between the bins of calibration. They are finer at the ends, where most predictions lie."""

Measure = tuple[float, Floats]  # a value, and each rating's influence on it


def _mean(values: Floats) -> Measure:
    return float(values.mean()), values - values.mean()


def log_loss(chances: Floats, good: Bools) -> Measure:
    return _mean(losses(chances, good))


def auc(chances: Floats, good: Bools) -> Measure:
    """The chance that a good rating was given a higher chance than a bad one, with ties as half.

    The influences are those of DeLong, DeLong and Clarke-Pearson (1988).
    """
    share = good.mean()
    if share in (0, 1):
        return np.nan, np.full(len(good), np.nan)
    ranks = np.unique(chances, return_inverse=True)[1]
    goods, bads = np.bincount(ranks, good), np.bincount(ranks, ~good)
    above_bad = (np.cumsum(bads) - bads / 2)[ranks] / bads.sum()
    below_good = 1 - (np.cumsum(goods) - goods / 2)[ranks] / goods.sum()
    area = float(above_bad[good].mean())
    return area, np.where(good, (above_bad - area) / share, (below_good - area) / (1 - share))


def auc_interval(positives: int, negatives: int, area: float) -> tuple[float, float]:
    """Newcombe's (2006) 95% score interval, which stays wide if a few cases are all in order."""
    areas = np.linspace(0, 1, 10_001)
    others = ((positives + negatives) / 2 - 1) * ((1 - areas) / (2 - areas) + areas / (1 + areas))
    gaps = positives * negatives * (areas - area) ** 2
    inside = pd.Series(areas[gaps <= 1.96**2 * areas * (1 - areas) * (1 + others)])
    return inside.min(), inside.max()


def calibration_error(chances: Floats, good: Bools) -> Measure:
    """Σ over bins of |Σ (y − p)| / n: the expected calibration error (Naeini et al., 2015)."""
    bins, gaps = np.digitize(chances, EDGES), good - chances
    return _mean(gaps * np.sign(np.bincount(bins, gaps))[bins])


def with_interval(name: str, measure: Measure, traders: Ints, top: float) -> dict[str, float]:
    value, influence = measure
    sums = np.bincount(traders, influence)[np.bincount(traders) > 0]
    deviation = np.sqrt((sums**2).sum() / max(len(sums) - 1, 1)) * len(sums) / len(traders)
    half = half_width(deviation, len(sums))
    low, high = np.clip([value - half, value + half], 0, top)
    return {name: value, f"{name}_low": low, f"{name}_high": high}


def score(predictions: pd.DataFrame, good: Bools, traders: Ints) -> pd.DataFrame:
    """A row for each column of chances, best first, on all ratings and on their second half."""
    late = slice(len(good) // 2, None)
    rows = []
    for model, column in predictions.items():
        chances = column.to_numpy()
        row: dict[str, Any] = {"model": model}
        for name, measure, part, top in [
            ("log_loss", log_loss, slice(None), np.inf),
            ("auc", auc, slice(None), 1),
            ("calibration_error", calibration_error, slice(None), 1),
            ("second_half_log_loss", log_loss, late, np.inf),
            ("second_half_auc", auc, late, 1),
        ]:
            row |= with_interval(name, measure(chances[part], good[part]), traders[part], top)
        rows.append(row)
    if not rows:
        return pd.DataFrame(columns=["model", "log_loss", "auc", "calibration_error"])
    return pd.DataFrame(rows).sort_values("log_loss", kind="stable", ignore_index=True)


def calibration(predictions: pd.DataFrame, good: Bools) -> pd.DataFrame:
    """For each model and bin: the ratings in it, their mean chance, and the share that was good."""
    rows = []
    for model, chances in predictions.items():
        bins = np.digitize(chances, EDGES)
        sums = zip(*(np.bincount(bins, values) for values in (None, chances, good)), strict=True)
        rows += [(model, size, stated / size, got / size) for size, stated, got in sums if size]
    return pd.DataFrame(rows, columns=["model", "ratings", "chance", "good"])
