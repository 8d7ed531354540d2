import numpy as np
import pandas as pd
import pytest

from agents.trust.replay.quality import low_quality
from market.ratings.reading import read_log


def crowd(rates, high_share, each, seed=0, items=400):
    """Ratings by raters with these (low, high) chances of praise, and which items are high."""
    rng, rates = np.random.default_rng(seed), np.array(rates)
    high = rng.random(items) < high_share
    item = np.repeat(np.arange(items), each)
    user = rng.random((items, len(rates))).argsort(1)[:, :each].ravel()
    good = rng.random(len(item)) < rates[user, high[item].astype(int)]
    return pd.DataFrame({"user": user + 1000, "item": item, "rating": good.astype(int)}), high


def judged(table):
    log = read_log(table)
    chances = pd.Series(low_quality(log, np.ones(len(log), bool)), log.names)
    return chances[np.unique(table["item"]).astype(str)].to_numpy()


@pytest.mark.parametrize("timed", [False, True])
@pytest.mark.parametrize("high_share", [0.12, 0.5, 0.9])
def test_it_is_nearly_as_right_as_bayes_with_the_true_rates(high_share, timed):
    rates = np.array([(0.1, 0.9)] * 8 + [(0.6, 0.95)] * 5 + [(0.5, 0.5)] * 4 + [(0.85, 0.15)] * 3)
    table, high = crowd(rates, high_share, 7)
    own = rates[table["user"] - 1000]
    said = np.where(table[["rating"]], own, 1 - own)
    odds = np.bincount(table["item"], np.log(said[:, 1] / said[:, 0]))
    best = ((odds > np.log(1 / high_share - 1)) == high).mean()
    if timed:
        table["time"] = np.random.default_rng(1).permutation(len(table))
    assert ((judged(table) < 0.5) == high).mean() > best - 0.015


def test_plain_stars_with_no_times_are_judged_as_by_counting():
    table, high = crowd([(0.08, 0.9)] * 30, 0.5, 20, items=100)
    stars = 1 + 3 * table["rating"] + np.arange(len(table)) % 2
    assert ((judged(table.assign(rating=stars)) < 0.5) == high).all()


def test_the_order_of_the_rows_changes_nothing():
    table, _ = crowd([(0.3, 0.7)] * 12, 0.5, 3)
    assert (judged(table) == judged(table.sample(frac=1, random_state=0))).all()


def test_recent_ratings_count_for_more_only_where_a_seller_has_changed():
    table, high = crowd([(0.15, 0.9)] * 60, 0.7, 50, items=40)
    table["time"] = np.tile(np.arange(50), 40)
    scam, unlucky = np.flatnonzero(high)[:2]
    table.loc[(table["item"] == scam) & (table["time"] >= 40), "rating"] = 0
    table.loc[(table["item"] == unlucky) & (table["time"] >= 48), "rating"] = 0
    assert judged(table.drop(columns="time"))[scam] < 0.1
    high[scam] = False
    assert ((judged(table) < 0.5) == high).all()
