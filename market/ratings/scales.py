"""Ratings as people write them, and which of them count as good."""

import re
from math import isfinite, nan

import numpy as np
import pandas as pd

from market.ratings.raw import RawTable
from market.support.arrays import Floats

JUST = 1e-9
WORDS = {
    **dict.fromkeys(["good", "positive", "pos", "yes", "y", "true", "up", "like", "+", "👍"], 1.0),
    **dict.fromkeys(["bad", "negative", "neg", "no", "n", "false", "down", "dislike", "👎"], -1.0),
    "satisfied": 1.0,
    "unsatisfied": -1.0,
    "neutral": 0.0,
}
_NUMBER = re.compile(r"([+-]?(?:\d+(?:\.\d*|,\d\d?)?|\.\d+)(?:e[+-]?\d+)?) ?(?:stars?|★|/ ?5)?")


def rating_value(text: str) -> float:
    """The number behind "4", "−2", "4,5", "4 stars", "★★★★☆" or "good", and NaN for other text."""
    text = text.lower().removeprefix("'").replace("−", "-").replace("–", "-")
    if re.fullmatch(r"\(\d+(\.\d+)?\)", text):  # an accountant's negative
        text = f"-{text[1:-1]}"
    if number := _NUMBER.fullmatch(text):
        value = float(number[1].replace(",", "."))
        return value if isfinite(value) else nan
    if re.fullmatch("★+☆*", text):
        return text.count("★")
    return WORDS.get(text, nan)


def read_ratings(raw: RawTable, cells: pd.Series, good_from: float | None) -> tuple[Floats, float]:
    """The ratings, and the value above which one is good. How the scale was read is noted."""
    values = cells.map({text: rating_value(text) for text in cells.unique()}).to_numpy(float)
    raw.refuse(cells, np.isnan(values), "the rating {} is neither a number nor good or bad")
    words = cells.str.lower().isin(WORDS).to_numpy(bool)
    odd = words if words.mean() <= 0.5 else ~words
    raw.refuse(cells, odd, "the rating {} is unlike the rest: words and numbers are mixed")
    span = f"from {values.min():g} to {values.max():g}"
    if good_from is not None:
        neutral, scale = good_from - JUST, f"ratings {span}; {good_from:g} and above is good"
    elif words.all():
        neutral, scale = 0.0, "good or bad" + ("; neutral is not good" if 0 in values else "")
    else:
        neutral, scale = _guess_scale(raw, cells, values, span)
    raw.notes.append(f"Scale: {scale}. {(values > neutral).mean():.1%} of the ratings are good.")
    return values, neutral


def _guess_scale(raw: RawTable, cells: pd.Series, values: Floats, span: str) -> tuple[float, str]:
    low, high = values.min(), values.max()
    negatives = np.unique(values[values < 0])
    # A lone -1 or -99 among stars is more likely a code for "no rating" than a signed score.
    coded = len(negatives) == 1 and ((high == 5 and low != -5) or -low > 10 * max(high, 1) - 1)
    if low < 0 and not coded:
        return 0.0, f"signed scores {span}; above 0 is good"
    if low >= 0 and high <= 1:
        return 0.5, "0 is bad and 1 is good" if set(values) <= {0, 1} else "above 0.5 is good"
    if low > 0 and 4 < high <= 5:
        return 4 - JUST, f"stars {span}; 4 and above is good"
    place = values.argmin() if low <= 0 else values.argmax()
    gap = f"if it means no rating, give --unrated {low:g}, and if not, " if low <= 0 else ""
    raise raw.fault(
        cells.index[place],
        f"with the rating {cells.iloc[place]!r} the scale runs {span}, which is not clearly stars, "
        f"signed scores or good and bad; {gap}give the lowest good rating with --good-from",
    )
