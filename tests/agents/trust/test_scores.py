"""What every model must do as a platform's score, where all reviewers are honest."""

import numpy as np
import pytest

from agents.registry import SCORES
from agents.trust import Blade
from agents.trust.scores import EigenTrustScore, HabitScore
from scenarios.populate import populate

every_score = pytest.mark.parametrize("score", SCORES)


def played(groups, **platform):
    """The platform's record of each seller, by group, after 30 rounds."""
    market = populate(
        {
            "rounds": 30,
            "buyers": [{"strategy": "follower", "count": 15}],
            "sellers": {"groups": groups},
            "advisors": {"honest": 30},
            "platform": platform,
        }
    )
    while market.running:
        market.step()
    members = market.platform.members.values()
    return [[m for m in members if m.seller.group.label == group["label"]] for group in groups]


def sellers(label, count):
    return {"label": label, "count": count, "high_quality": int(label == "good")}


def mean(members, attribute):
    return np.mean([getattr(member, attribute) for member in members])


@every_score
@pytest.mark.parametrize("memory", [1, 0.8])
def test_good_sellers_outscore_bad_ones(score, memory):
    good, bad = played([sellers("good", 10), sellers("bad", 10)], score=score, memory=memory)
    assert np.mean([one.score > other.score for one in good for other in bad]) > 0.9


@every_score
def test_hardly_any_good_seller_is_banned(score):
    (good,) = played([sellers("good", 30)], score=score, ban_below=0.3, ban_after=3)
    assert mean(good, "banned") <= 0.1


def test_naive_bayes_scores_good_sellers_near_their_chance_of_satisfying():
    (good,) = played([sellers("good", 30)], score="naive-bayes")
    assert mean(good, "score") == pytest.approx(0.8, abs=0.1)


@every_score
def test_most_bad_sellers_are_banned(score):
    groups = [sellers("good", 10), sellers("bad", 10)]
    good, bad = played(groups, score=score, ban_below=0.3, ban_after=3)
    assert mean(good, "banned") <= 0.2
    assert mean(bad, "banned") >= 0.5


@every_score
def test_memory_lets_an_exit_scam_show(score):
    scam = {"label": "scam", "behaviour": "exit-scam", "count": 5, "after": 0.7}
    groups = [scam, sellers("good", 5), sellers("bad", 5)]
    kept, faded = (mean(played(groups, score=score, memory=m)[0], "score") for m in (1, 0.8))
    assert faded < 0.5 < kept


@pytest.mark.parametrize(
    ("given", "named"),
    [
        (Blade, "blade"),
        ("agents.trust.blade:Blade", "blade"),
        (Blade(prior_true=3), {"model": "blade", "prior_true": 3}),
    ],
)
def test_a_built_in_class_scores_as_its_name_does(given, named):
    (ones,), (others,) = (played([sellers("good", 5)], score=each) for each in (given, named))
    assert [member.score for member in ones] == [member.score for member in others]


def test_eigentrust_spreads_each_reviewers_trust_over_its_reviews():
    """Four reviews by two reviewers: the three by one weigh 2/3 each, and the other's weighs 2."""
    model = EigenTrustScore()
    for rater, ratee, good in (1, 0, True), (1, 2, True), (1, 2, True), (3, 0, False):
        model.add_rating(rater, ratee, good)
    assert model.trust(0) == pytest.approx((2 / 3 + 1) / (2 / 3 + 2 + 2))


def test_habit_keeps_nothing_of_reviewers_who_have_left_every_window():
    model = HabitScore(window=4)
    for rater in range(1, 200, 2):
        model.add_rating(rater, 0, True)
        model.trust(0)
    assert len(model._opinions) == 4 + 1
