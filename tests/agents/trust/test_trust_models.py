"""The worked cases are from the tests of the Alpha Testbed (github.com/djelenc/alpha-testbed)."""

from dataclasses import dataclass
from functools import partial
from math import log
from pkgutil import resolve_name

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import quad
from scipy.stats import beta

from agents.registry import SCORES
from agents.trust import (
    BRS,
    Beta,
    Blade,
    Evidence,
    IClub,
    Majority,
    NaiveBayes,
    Personalized,
    Travos,
)
from agents.trust.beta import discounted
from agents.trust.habit import CAPACITY, Habit

MODELS = [
    Beta,
    BRS,
    Travos,
    Personalized,
    NaiveBayes,
    Majority,
    IClub,
    partial(Blade, prior_true=9),
    partial(Habit, prior_reports=1),
]
SELLER = 1000


def told(model, reports, seller=SELLER):
    for advisor, (good, bad) in enumerate(reports):
        model.report(advisor, seller, good, bad)
    return model


def test_beta_reputation_adds_own_outcomes_to_reports():
    model = told(Beta(), [(3, 1), (1, 1)])
    model.outcome(SELLER, True)
    assert model.trust(SELLER) == pytest.approx(6 / 9)


@pytest.mark.parametrize(
    ("report", "record", "expected"),
    [((1, 0), (1, 0), (0.25, 0)), ((0.75, 0.25), (0.5, 0.5), (0.08823, 0.02941))],
)
def test_discounting(report, record, expected):
    result = discounted(Evidence(*report), Evidence(*record))
    assert (result.good, result.bad) == pytest.approx(expected, abs=1e-5)


def test_brs_discounts_by_the_record_against_own_outcomes():
    model = told(BRS(discounting=True, goodwill=0), [(1, 0)], seller=1)
    model.judge(1, [0], True)
    assert told(model, [(1, 0)]).trust(SELLER) == pytest.approx(1.25 / 2.25)


def test_whitbys_filter_drops_the_two_slanderers():
    model = told(BRS(), [(10, 0)] * 6 + [(0, 10)] * 2)
    for _ in range(10):
        model.outcome(SELLER, True)
    assert model.trust(SELLER) == pytest.approx(0.986111, abs=1e-6)


def test_whitbys_filter_drops_both_extremes():
    model = told(BRS(), [(k, 10 - k) for k in (6, 5, 7, 4, 6, 3, 0, 10)])
    assert model.trust(SELLER) == pytest.approx(0.516129, abs=1e-6)


def test_travos_walkthrough():
    model, reports = Travos(), [(15, 46), (4, 1), (3, 0)]
    for advisor, (good, bad) in enumerate([(11, 4), (22, 10), (18, 8)]):
        model.report(advisor, advisor, *reports[advisor])
        for satisfied in [True] * good + [False] * bad:
            model.judge(advisor, [], satisfied)
    accuracies = [model.accuracy[advisor][place] for advisor, place in enumerate([1, 3, 3])]
    assert accuracies == pytest.approx([0.004892, 0.7802, 0.7424], rel=1e-3)
    assert told(model, reports).trust(SELLER) == pytest.approx(0.7419, abs=1e-4)


def test_travos_ignores_reports_once_its_own_experience_is_sure():
    model = told(Travos(), [(0, 50)])
    for satisfied in [True] * 17 + [False] * 5:
        model.outcome(SELLER, satisfied)
    assert model.trust(SELLER) == 0.75


def test_personalized_blends_private_and_public_reputation():
    model = Personalized(error=0.2, confidence=0.8)
    for seller in range(25):  # three advisors always say good, and the fourth bad
        told(model, [(1, 0)] * 3 + [(0, 1)], seller)
        model.judge(seller, range(4), True if seller < 15 else None)
    weight = 15 / (log(10) / 0.08)
    honest = weight * 16 / 17 + (1 - weight) * 26 / 27
    assert [model.credibility(0), model.credibility(3)] == pytest.approx([honest, 1 - honest])

    told(model, [(5, 0)]).outcome(SELLER, False)
    good = 2 * honest * 5 / ((1 - honest) * 5 + 2)
    weight = 1 / (log(10) / 0.08)
    assert model.trust(SELLER) == pytest.approx(weight / 3 + (1 - weight) * (good + 1) / (good + 2))


def test_naive_bayes_reads_a_liar_backwards():
    model = NaiveBayes()
    for seller in range(8):
        good = seller % 2 == 0
        told(model, [(not good, good)], seller).judge(seller, [0], good)
    # Each Dirichlet is now (5, 1), so "bad" is five times as likely of a seller that satisfies.
    assert told(model, [(0, 1)]).trust(SELLER) == pytest.approx(5 / 6)
    assert model.credibility(0) < 0.01
    assert model.usefulness(0) > model.usefulness(1)


def test_naive_bayes_shares_a_rating_between_the_features_without_a_purchase():
    model = told(NaiveBayes(prior_true=3, prior_false=1), [(1, 0)])
    model.judge(SELLER, [0], None)
    assert model.evaluations[0].counts == pytest.approx((0.75, 0, 0.25, 0))


def test_four_raters_outvote_a_fifth_only_with_the_filter():
    reports = [(10, 0)] * 4 + [(0, 10)]
    trusts = [told(BRS(quantile=quantile), reports).trust(SELLER) for quantile in (0.01, 0)]
    assert trusts == pytest.approx([0.9762, 0.7885], abs=1e-4)


def test_one_bad_purchase_hardly_moves_a_public_reputation():
    (model := told(Personalized(), [(10, 0)] * 10)).outcome(SELLER, False)
    assert model.trust(SELLER) == pytest.approx(0.9176, abs=1e-4)


@pytest.mark.parametrize(("bad", "report", "expected"), [(20, (10, 0), 0.052), (0, (8, 2), 0.550)])
def test_blade_gives_a_stranger_little_weight(bad, report, expected):
    model = told(Blade(prior_true=1.5), [report])
    for _ in range(bad):
        model.outcome(SELLER, False)
    assert model.trust(SELLER) == pytest.approx(expected, abs=5e-4)


def test_blade_counts_a_report_once_however_often_it_is_judged():
    model = told(Blade(advisor_memory=0.5), [(4, 2)])
    for _ in range(3):
        model.judge(SELLER, [0], None)
    assert model.evaluations[0].counts == pytest.approx((2, 1, 2, 1))


def test_habit_weighs_an_earlier_seller_by_the_overlap_of_the_reports():
    model = told(Habit(concentration=2), [(3, 1)], seller=1)
    model.judge(1, [0], True)
    overlap, _ = quad(lambda x: beta.pdf(x, 4, 2) * beta.pdf(x, 6, 3), 0, 1)
    expected = (overlap * 2 / 3 + 2 * 0.5) / (overlap + 2)
    assert told(model, [(5, 2)]).trust(SELLER) == pytest.approx(expected)


def test_habit_compares_with_the_latest_sellers_only():
    long, short = Habit(), Habit()
    for seller in range(-30, CAPACITY):
        for model in [long] if seller < 0 else [long, short]:
            model.report(seller % 7, seller, seller % 3, 1)
            model.judge(seller, [seller % 7], seller % 3 > 0 and seller >= 0)
    reports = [(2, 0), (0, 1), (1, 1)]
    assert told(long, reports).trust(SELLER) == pytest.approx(told(short, reports).trust(SELLER))


def test_iclub_pools_clusters_of_the_same_size():
    assert told(IClub(), [(3, 0), (0, 1)]).trust(SELLER) == pytest.approx(4 / 6)


def test_majority_gives_a_loud_advisor_one_vote_and_marks_it_down():
    model = told(Majority(), [(1, 0), (1, 0), (1, 0), (0, 100)])
    model.judge(SELLER, range(4), None)
    assert model.trust(SELLER) == pytest.approx(4 / 6)
    assert [model.credibility(0), model.credibility(3)] == pytest.approx([2 / 3, 1 / 3])


@pytest.mark.parametrize("kind", MODELS)
def test_faded_evidence_leaves_a_stranger(kind):
    model = told(kind(), [(4, 0), (3, 1)])
    model.outcome(SELLER, True)
    assert model.trust(SELLER) > 0.6
    model.fade(SELLER, 0)
    assert model.trust(SELLER) == pytest.approx(0.5)


counts = st.sampled_from([0, 1e-9, 0.5, 1, 7, 1e6])
events = st.tuples(
    st.integers(0, 3), st.integers(0, 2), counts, counts, st.sampled_from([True, False, None])
)


@pytest.mark.parametrize("kind", MODELS)
@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(events, max_size=20))
def test_trust_stays_between_0_and_1(kind, history):
    model = kind(advisor_memory=0.9)
    for advisor, seller, good, bad, satisfied in history:
        model.report(advisor, seller, good, bad)
        model.judge(seller, [advisor], satisfied)
        assert 0 <= model.trust(seller) <= 1
        assert 0 <= model.credibility(advisor) <= 1


@pytest.mark.parametrize("parent", SCORES.values())
def test_a_subclass_need_not_call_its_parents_post_init(parent):
    @dataclass
    class Mine(resolve_name(parent)):
        def __post_init__(self):
            self.ready = True

    mine, plain = Mine(), resolve_name(parent)()
    for model in mine, plain:
        for rater in range(1, 9):
            model.add_rating(rater, 0, rater > 2)
    assert mine.ready
    assert mine.trust(0) == plain.trust(0)
