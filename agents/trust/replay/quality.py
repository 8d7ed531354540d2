"""Which ratees are of low quality, by the model of Dawid and Skene (1979) fitted to a whole log.

A ratee is of low or of high quality, and each rater has its own chance of praising either kind.
The model is fitted in three forms, by variational Bayes:

- With one coin, a rater is right equally often about both kinds.
- With two coins, it may be generous or strict.
- With subtypes of each kind, and a coin for each subtype, raters may make the same mistakes. This
  is EBCC (Li, Rubinstein and Cohn, ICML 2019).

Each form fails on some real crowd on which the other two agree, so the answer is their median.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import digamma, softmax
from scipy.stats import rankdata

from market.ratings.log import Log
from market.support.arrays import Bools, Floats, Ints
from market.support.jit import cached_njit

SUBTYPES = 5
PRIOR_COUNTS = np.array([[4.0, 1.0], [1.0, 4.0]])  # [rating, quality], as in EBCC
MOST_STEPS = 120
RATES = np.linspace(0.01, 0.99, 10)  # the shares of good ratings that a ratee may get
CHANGES = (1e-4, 1e-3, 0.003, 0.01, 0.03, 0.1, 0.2)  # chances of a change before a rating
LEAST_EVIDENCE = 3  # Below this log-likelihood ratio, ratees are taken not to change.


def low_quality(log: Log, counted: Bools) -> Floats:
    """[trader]: the chance that it is of low quality at the end, by the `counted` ratings."""
    rows = np.flatnonzero(counted)
    if not len(rows):
        return np.full(len(log.names), 0.5)
    rows = rows[np.argsort(log.ratees[rows], kind="stable")]
    rated, ratees = np.unique(log.ratees[rows], return_inverse=True)
    raters, good = np.unique(log.raters[rows], return_inverse=True)[1], log.good[rows].astype(int)
    weights = _still_current(ratees, good, log.times[rows]) if log.timed else np.ones(len(rows))
    ratings = csr_array((weights, (2 * raters + good, ratees)), (2 * raters.max() + 2, len(rated)))
    votes = np.bincount(ratees, weights * good) / np.bincount(ratees, weights)
    forms = (1, True), (1, False), (SUBTYPES, False)
    low = np.median([_fit(ratings, votes, *form) for form in forms], axis=0)
    chances = np.full(len(log.names), low.mean())
    chances[rated] = low
    return chances


def _fit(ratings: csr_array, votes: Floats, subtypes: int, one_coin: bool) -> Floats:
    """[ratee]: the chance of low quality. `ratings` is [2 × rater + good, ratee].

    The fit starts from the `votes`, each ratee's share of good ratings, so that good and bad keep
    their places. Each side of the vote starts out cut into subtypes by the size of its majority.
    """
    places = np.empty(len(votes))
    for side in votes > 0.5, votes <= 0.5:
        places[side] = (rankdata(votes[side]) - 0.5) / side.sum() * subtypes - 0.5
    nearness = softmax(-((places[:, None] - np.arange(subtypes)) ** 2), axis=1)
    belief = np.hstack([(1 - votes)[:, None] * nearness, votes[:, None] * nearness])
    prior, low = PRIOR_COUNTS.repeat(subtypes, axis=1), 1 - votes
    # A lone rating could be put down to its rater's strictness, which in a sparse log would leave
    # hardly any ratee of low quality. So the prior of the shares takes lone ratings at their word.
    prior_shares = belief[ratings.sum(axis=0) <= 1].sum(0) + 1 / subtypes
    for _ in range(MOST_STEPS):
        counts = (ratings @ belief).reshape(-1, 2, 2 * subtypes)  # [rater, rating, subtype]
        if one_coin:
            counts = counts + counts[:, ::-1, ::-1]
        coins = counts + prior
        each, both = digamma(coins), digamma(coins[:, :1] + coins[:, 1:])
        if subtypes == 1:
            # The prior is learned from all raters, by the fixed point of Minka (2000).
            gained = (each - digamma(prior)).sum(0) + 1
            prior = prior * gained / ((both - digamma(prior.sum(0))).sum(0) + 0.3)
        evidence = ratings.T @ (each - both).reshape(-1, 2 * subtypes)
        belief = softmax(evidence + np.log(belief.sum(0) + prior_shares), axis=1)
        last, low = low, belief[:, :subtypes].sum(1)
        if np.abs(low - last).mean() < 1e-5:
            break
    return low


def _still_current(ratees: Ints, good: Ints, times: Floats) -> Floats:
    """[rating]: the chance that its ratee has not changed since. Ratings go by ratee, then time.

    In this hidden Markov model a ratee gets good ratings at one of `RATES`, which may be drawn anew
    between two ratings. The likeliest of `CHANGES` is taken, if it beats no change by far.
    """
    table = np.array([1 - RATES, RATES])
    fits = np.column_stack([np.bincount(ratees, 1 - good), np.bincount(ratees, good)])
    fits, shares = softmax(fits @ np.log(table), axis=1), np.ones(len(RATES))
    for _ in range(MOST_STEPS):
        shares = (shares * ((1 / (fits @ shares)) @ fits) + 1 / len(RATES)) / (len(fits) + 1)
    first, later = np.diff(ratees, prepend=-1) > 0, np.diff(times, prepend=0) > 0
    steady, *changing = (
        _smooth(table, good, shares, np.where(first, 1, later * each)) for each in (0.0, *CHANGES)
    )
    fit, current = max(changing, key=lambda run: run[0])
    return current if fit > steady[0] + LEAST_EVIDENCE else np.ones(len(good))


@cached_njit()
def _smooth(table: Floats, good: Ints, shares: Floats, changes: Floats) -> tuple[float, Floats]:
    """The log-likelihood, and for each rating the chance of no change after it.

    `changes` is the chance of a change before each rating, and is 1 before a ratee's first.
    """
    size, rates = len(good), len(shares)
    beliefs, chances = np.zeros((size, rates)), np.zeros(size)
    for i in range(size):
        for rate in range(rates):
            before = changes[i] * shares[rate] + (1 - changes[i]) * beliefs[i - 1, rate]
            beliefs[i, rate] = before * table[good[i], rate]
        chances[i] = beliefs[i].sum()
        beliefs[i] /= chances[i]
    current, fit = np.ones(size), 0.0
    for i in range(size - 1, -1, -1):
        fit += np.log(chances[i])
        if i + 1 < size and changes[i + 1] < 1:
            for rate in range(rates):
                stayed = (1 - changes[i + 1]) * beliefs[i, rate]
                share = stayed / (stayed + changes[i + 1] * shares[rate] + 1e-300)
                beliefs[i, rate] = beliefs[i + 1, rate] * share
            current[i] = beliefs[i].sum()
    return fit, current
