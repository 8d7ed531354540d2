"""Advisors who know only their own purchases."""

import numpy as np
import pandas as pd
import pytest

from market import InputError
from scenarios import load
from scenarios.populate import populate


def market_at(round, sellers, buyers=("random",), **advisors):
    advisors = {"honest": 20, "knowledge": "experience", "accuracy": 1} | advisors
    market = populate({"buyers": list(buyers), "sellers": sellers, "advisors": advisors})
    for _ in range(round):
        market.open_round()
    return market


def reports(market):
    """[advisor, seller, (good, bad)]."""
    answers = [
        [advisor.on_seller(seller, (), 0, survey=False) for seller in market.sellers.everybody]
        for advisor in market.advisors.everybody
    ]
    return np.array([[(a.good, a.bad) if a else (0, 0) for a in row] for row in answers])


def test_records_are_poisson_and_follow_quality():
    counts = reports(market_at(11, {"count": 100, "high_quality": 1}))
    sizes = counts.sum(axis=-1)
    assert (sizes.mean(), sizes.var()) == pytest.approx((4, 4), rel=0.1)
    assert counts[..., 0].sum() / sizes.sum() == pytest.approx(0.8, abs=0.02)


def test_reports_lag_behind_an_exit_scam():
    scam = {"satisfaction": [0, 1], "groups": [{"behaviour": "exit-scam", "count": 100}]}
    assert reports(market_at(36, scam)).mean(axis=(0, 1)) == pytest.approx((5.5, 1), rel=0.07)


def test_nobody_knows_a_new_seller_and_a_new_advisor_knows_nobody():
    assert not reports(market_at(5, {"count": 20, "turnover": 1})).any()
    assert not reports(market_at(5, {"count": 20}, turnover=1)).any()


def test_a_report_repeats_and_does_not_depend_on_who_asked_before():
    asked = market_at(5, {"count": 10})
    early = reports(asked)
    assert (reports(asked) == early).all()
    for _ in range(10):
        asked.open_round()
    assert (reports(asked) >= early).all()
    assert (reports(asked) == reports(market_at(15, {"count": 10}))).all()


def test_a_liar_applies_its_present_stance_to_its_whole_record():
    turned = market_at(
        30, {"count": 10}, honest=0, groups=[{"behaviour": "camouflage", "count": 20}]
    )
    assert (reports(turned)[..., ::-1] == reports(market_at(30, {"count": 10}))).all()


def test_buyers_are_told_the_usual_report():
    briefing = market_at(0, {"count": 5}, history=15).buyers[0].strategy.briefing
    assert briefing.reports_grow
    assert not briefing.rules.repeats_inform
    assert briefing.rules.seller_answers.shape[-1] == 1 + 4  # 0.1 × (15 + 50 / 2) purchases


def test_adding_the_oracle_changes_no_other_row():
    rows = [
        market_at(0, {"count": 30, "turnover": 0.05}, buyers).run()["tasks"]
        for buyers in (["majority"], ["oracle", "majority"])
    ]
    pd.testing.assert_frame_equal(*(t[t.label == "majority"].reset_index(drop=True) for t in rows))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"purchase_rate": 1}, "applies only with knowledge"),
        ({"knowledge": "experience", "purchase_rate": 10, "history": 1000}, "past the limit"),
    ],
)
def test_a_rate_that_does_nothing_or_too_much_is_refused(keys, message):
    with pytest.raises(InputError, match=f"advisors.purchase_rate.*{message}"):
        load({"buyers": ["random"], "advisors": keys})


def test_a_newcomers_history_is_refused_where_advisors_make_no_purchases():
    groups = [{"behaviour": "liar", "newcomer_history": 2}]
    with pytest.raises(InputError, match=r"liar\.newcomer_history: it applies only with knowledge"):
        load("tiny", {"advisors.groups": groups})
