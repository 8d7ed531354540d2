"""The models against independent public implementations. peers.toml credits them."""

import tomllib
from pathlib import Path

import pytest

from agents.trust import BRS, Blade, DawidSkene, IClub, Personalized, Travos
from agents.trust.habit import Habit

CASES = tomllib.loads(Path(__file__).with_name("peers.toml").read_text(encoding="utf-8"))


def cases(model):
    return pytest.mark.parametrize(
        "case", [pytest.param(c, id=n) for n, c in CASES.items() if model in c]
    )


def trusts(model, case):
    """Hear every report and make every purchase. Returns the trust in each seller."""
    for seller, (reports, (good, bad)) in enumerate(zip(case["reports"], case["own"], strict=True)):
        for advisor, report in enumerate(reports):
            model.report(advisor, seller, *report)
        model.judge(seller, range(len(reports)), None)
        for satisfied in [True] * good + [False] * bad:
            model.judge(seller, (), satisfied)
            model.outcome(seller, satisfied)
    return [model.trust(seller) for seller in range(len(case["own"]))]


@cases("brs")
def test_brs(case):
    tenfold = [[10 * good, 10 * bad] for good, bad in case["own"]]  # as the testbed counts them
    assert trusts(BRS(), case | {"own": tenfold}) == pytest.approx(case["brs"], abs=1e-5)


@cases("travos")
@pytest.mark.parametrize(("name", "kind"), [("travos", Travos), ("blade", Blade), ("habit", Habit)])
def test_trust_is_the_same(case, name, kind):
    assert trusts(kind(), case) == pytest.approx(case[name], abs=1e-5)


@cases("iclub")
def test_iclub(case):
    found = trusts(model := IClub(), case)
    for seller, own in enumerate(case["own"]):
        assert sorted(model.witnesses(seller)) == case["iclub_witnesses"][seller]
        if own == [0, 0]:  # the peer leaves the buyer's own purchases out of its trust
            assert found[seller] == pytest.approx(case["iclub"][seller], abs=1e-5)


@cases("personalized")
def test_personalized(case):
    found = trusts(model := Personalized(error=0.25, discounting=False), case)
    advisors = case["personalized_advisors"]
    assert list(map(model.credibility, range(len(advisors)))) == pytest.approx(advisors, abs=1e-5)
    for seller, own in enumerate(case["own"]):
        if own == [0, 0]:  # the peer has no private reputation of a seller
            assert found[seller] == pytest.approx(case["personalized"][seller], abs=1e-5)


def fitted(ratings, steps):
    """Batch expectation maximisation with flat priors, from the vote, by the model's two steps."""
    model, votes = DawidSkene(prior_true=1e-9, prior_false=1e-9, prior_sellers=1e-9), {}
    for rater, ratee, good in ratings:
        model.report(rater, ratee, good, not good)
        votes.setdefault(ratee, []).append(good)
    chances = {ratee: sum(vote) / len(vote) for ratee, vote in votes.items()}
    for _ in range(steps):
        for ratee, chance in chances.items():
            model._count(ratee, chance)
        chances = {ratee: model.chance_of_good(ratee) for ratee in chances}
    return model


@cases("dawid-skene")
def test_dawid_skene_fitted_to_a_whole_log(case):
    ratings = [
        (rater, ratee, rating == "1")
        for rater, text in enumerate(case["ratings"])
        for ratee, rating in enumerate(text)
        if rating != "."
    ]
    for steps, chances in case["dawid-skene"].items():
        model = fitted(ratings, int(steps))
        ours = [model.chance_of_good(ratee) for ratee in range(len(chances))]
        assert ours == pytest.approx(chances, abs=1e-5)
