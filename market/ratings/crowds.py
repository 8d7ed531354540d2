"""From a rating log, and perhaps a file of true ratings, to the crowd of a recorded market."""

from functools import lru_cache
from hashlib import file_digest
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from market.advice.crowd import Crowd
from market.ratings.log import Log
from market.ratings.reading import read_log, read_values
from market.support.arrays import Floats, Ints
from market.support.errors import InputError


def read_crowd(ratings: str, truth: str | None, levels: int, **options: Any) -> Crowd:
    """Read the files, unless they were read lately as they are now. See `read_log` for options."""
    digests = []
    for path in filter(None, (ratings, truth)):
        if not Path(path).is_file():
            raise InputError(f"there is no file {path}")
        with Path(path).open("rb") as file:
            digests.append((path, file_digest(file, "sha256").hexdigest()))
    return _read(ratings, truth, levels, tuple(digests), **options)


@lru_cache(16)
def _read(
    path: str, truth: str | None, levels: int, digests: tuple[tuple[str, str], ...], **options: Any
) -> Crowd:
    log = read_log(path, **options)
    table = _one_rating_a_pair(log)
    notes = [*log.notes]
    if dropped := len(log) - len(table):
        notes.append(f"Repeated ratings, and ratings of oneself, are left out: {dropped:,}.")
    rated, sizes = np.unique(table.ratee, return_counts=True)
    if truth:
        values = read_values(truth, options.get("encoding", "utf-8"))
        true = _true_ratings(log, values, rated, Path(truth).name)
        kept, lacking = ~np.isnan(true), "no truth"
    else:
        kept, lacking = sizes > 1, "only one rater"
    if not kept.all():
        notes.append(f"Ratees with {lacking} are left out: {(~kept).sum():,} of {len(kept):,}.")
    table = table[kept.repeat(sizes)]
    raters = np.unique(table.rater, return_inverse=True)[1]
    return Crowd(
        levels,
        np.append(0, sizes[kept].cumsum()).astype(np.int32),
        raters.astype(np.min_scalar_type(raters.max(initial=0))),
        _as_levels(table.rating.to_numpy(), log, levels),
        _as_levels(true[kept], log, levels) if truth else None,
        dict(digests),
        tuple(notes),
    )


def _one_rating_a_pair(log: Log) -> pd.DataFrame:
    """A rater's latest rating of another, or the mean of several at that time, by rising ratee."""
    table = pd.DataFrame(
        {"ratee": log.ratees, "rater": log.raters, "rating": log.ratings, "time": log.times}
    )[log.raters != log.ratees]
    latest = table[table.time == table.groupby(["ratee", "rater"]).time.transform("max")]
    return latest.groupby(["ratee", "rater"], as_index=False).rating.mean()


def _true_ratings(log: Log, values: pd.Series, ratees: Ints, file: str) -> Floats:
    """[ratee]: its true rating on the log's scale, or NaN."""
    names = pd.Index(log.names)[ratees]
    true = values.reindex(names).to_numpy(float)
    known, scale = true[~np.isnan(true)], np.unique(log.ratings)
    if not len(known):
        raise InputError(
            f"no name in {file}, such as {values.index[0]!r}, is a ratee in {log.source}, "
            f"such as {log.names[log.ratees[0]]!r}"
        )
    # Yes and no are read as 1 and -1, and mean the same as 1 and 0.
    if any({*scale} <= {1, no} and {*known} <= {1, -1 - no} for no in (0, -1)):
        return np.where(true < 1, log.neutral - 0.5, true)
    is_binary = {*known} <= {-1, 0, 1} and len({*known}) <= 2
    if known.min() < scale[0] or known.max() > scale[-1] or (is_binary and scale[-1] > 1):
        raise InputError(
            f"the scales differ: {file} runs from {known.min():g} to {known.max():g}, "
            f"and {log.source} from {scale[0]:g} to {scale[-1]:g}"
        )
    return true


def _as_levels(ratings: Floats, log: Log, levels: int) -> Ints:
    """Two levels are bad and good. More lie evenly along the scale, and the nearest counts."""
    if levels == 2:
        return (ratings > log.neutral).astype(np.int8)
    scale = np.unique(log.ratings)
    if max(len(scale), scale[-1] - scale[0] + 1) < levels:
        raise InputError(
            f"{log.source} has {len(scale)} different ratings, "
            f"which are too few for the {levels} levels of sellers.satisfaction"
        )
    return np.interp(ratings, scale[[0, -1]], (0, levels - 1)).round().astype(np.int8)
