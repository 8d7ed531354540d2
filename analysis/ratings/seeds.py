"""Groups of raters from which the fitting of a ring starts."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, triu
from scipy.special import rel_entr

from analysis.ratings.entries import Entries
from market.support.arrays import Ints

LEAST_MEMBERS = 5
FEW = 10  # The score of a run with this many raters counts for half.
CLOSE = 30  # Two ratings of a target are in one flurry if fewer entries than this lie between.
ITERATIONS = 30


def runs(entries: Entries, count: int) -> Iterator[Ints]:
    """Those who took a target one after another: first the runs that are most unusual in
    their traits and their raters' activity, and then those that are hurried as well.

    A run takes in the whole of a flurry, as those left out would make the target look busy.
    """
    has = np.pad(entries.has.cumsum(1, float), [(0, 0), (1, 0)])
    usual = np.pad(entries.usual.cumsum(1), [(0, 0), (1, 0)])
    band = entries.band[entries.rater]
    bands = [np.append(0, band == each).cumsum(dtype=np.int32) for each in np.unique(band)]
    best, run = np.zeros((2, len(entries.size))), np.zeros((2, len(entries.size), 2), int)
    for length in 6, 12, 24, 48, 96, 192:
        start = np.arange(0, max(len(entries.target) - length + 1, 0), length // 3)
        start = start[entries.target[start] == entries.target[start + length - 1]]
        stop, target = start + length, entries.target[start]
        seen, due = ((sums[:, stop] - sums[:, start]) / length for sums in (has, usual))
        odd = ((rel_entr(seen, due) + rel_entr(1 - seen, 1 - due)) * (seen > due)).sum(0)
        alike = sum(rel_entr((n[stop] - n[start]) / length, n[-1] / len(band)) for n in bands)
        # Twice what chance alone would give is taken off.
        odd += np.maximum(alike - len(bands) / length, 0)
        width = entries.clock[stop - 1] - entries.clock[start] + 0.005
        haste = np.log(entries.life[target // 2] / width * length / entries.size[target]).clip(0)
        sway = (length / (entries.size[target] + entries.size[target ^ 1])) ** 0.4
        scores = odd / (length + 3 * FEW), (odd + haste) * sway / (length + FEW)
        for sort, score in enumerate(scores[: 1 + entries.timed]):
            np.maximum.at(best[sort], target, score * length)
            wins = score * length == best[sort, target]
            run[sort, target[wins]] = np.column_stack([start, stop])[wins]
    longest_pause = min(CLOSE / len(entries.sort_key), 0.01)
    flurry = (np.diff(entries.sort_key, prepend=0) > longest_pause).cumsum()
    for sort, top in enumerate(best):
        for target in np.argsort(-top)[: min(count * 2 // 3, np.count_nonzero(top))]:
            first, stop = run[sort, target]
            if entries.timed:
                first, stop = flurry.searchsorted([flurry[first], flurry[stop - 1] + 1])
            yield entries.rater[first:stop]


def pairs(entries: Entries, count: int) -> Iterator[Ints]:
    """Those who took both of two targets, where far more did than chance has it.

    Pairs grow with the square of a rater's targets, so the busiest raters may be left out.
    """
    degrees = np.sort(entries.degree)
    affordable = degrees[(degrees**2).cumsum() <= 5e6 + 2 * len(entries.rater)]
    kept = entries.degree[entries.rater] <= affordable.max(initial=0)
    kept &= entries.size[entries.target] >= LEAST_MEMBERS
    rater, target = entries.rater[kept], entries.target[kept]
    weight = 1 / np.sqrt(entries.degree[rater])
    took = csr_array((weight, (rater, target)), (len(entries.degree), len(entries.size)))
    both = triu(took.T @ took, 1, "coo")
    sizes = np.bincount(target, minlength=len(entries.size))
    due = sizes[both.row] * sizes[both.col] / max(len(rater), 1)
    score = both.data * np.log(both.data / (due + 0.05))
    starts, used = entries.by_target, set[int]()
    for place in pd.Series(score).nlargest(20 * count).index:
        pair = both.row[place], both.col[place]
        if score[place] > 0 and not used.issuperset(pair) and count:
            one, other = (entries.rater[starts[c] : starts[c + 1]] for c in pair)
            if len(seed := np.intersect1d(one, other)) >= LEAST_MEMBERS:
                used.update(pair)
                count -= 1
                yield seed


def clusters(entries: Entries, count: int) -> Iterator[Ints]:
    """All who took the targets at either end of one of the leading singular vectors.

    This is regularised spectral clustering (Qin and Rohe, 2013), by subspace iteration. It finds
    a ring that is too large for a run, or spread over too many targets for a pair.
    """
    sides = entries.degree[entries.rater], entries.size[entries.target]
    # Adding the mean degree is what regularises.
    given, got = (side + len(side) / (1 / side).sum() for side in sides)
    shape = len(entries.degree), len(entries.size)
    took = csr_array((1 / np.sqrt(given * got), (entries.rater, entries.target)), shape)
    took = took[:, (targets := np.flatnonzero(entries.size))]
    vectors = np.random.default_rng(0).normal(size=(len(targets), count))
    for _ in range(ITERATIONS):
        vectors = np.linalg.qr(took.T @ (took @ vectors))[0]
    for vector in vectors.T / np.sqrt(entries.size[targets] + entries.size[targets].mean()):
        for end in vector, -vector:
            chosen = np.isin(entries.target, targets[end > 0.4 * np.abs(end).max()], kind="table")
            if len(seed := np.unique(entries.rater[chosen])) >= LEAST_MEMBERS:
                yield seed
