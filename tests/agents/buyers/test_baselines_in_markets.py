"""What the baselines earn, and that each tuned model's defining mechanism is at work."""

from copy import copy
from statistics import mean
from unittest.mock import patch

import pytest

from agents.registry import TRUST_MODELS
from scenarios.populate import populate

LEVELS = {"two levels": [0.2, 0.8], "three levels": [0.2, 0.5, 0.8]}
ADVICE = {
    "independent": {},
    "consistent": {"answers": "consistent"},
    "counts": {"answers": "counts"},
    "experience": {"knowledge": "experience"},
}
HONEST = {"honest": 20, "random": 0, "deceptive": 0}


def tasks(replications=1, **keys):
    return [populate(keys, replication).run()["tasks"] for replication in range(replications)]


@pytest.mark.parametrize("levels", [*LEVELS, "all sellers fairly good"])
@pytest.mark.parametrize("advice", ADVICE)
def test_with_no_attack_every_baseline_beats_buying_blind(advice, levels):
    (table,) = tasks(
        rounds=100,
        buyers=[*TRUST_MODELS, "random"],
        sellers={"count": 40, "satisfaction": LEVELS.get(levels, [0.55, 0.95])},
        advisors=HONEST | ADVICE[advice],
    )
    earned = table.groupby("label", observed=True)["expected_utility"].mean()
    assert earned.drop("random").min() > earned["random"], earned


@pytest.mark.parametrize("answers", ["independent", "counts"])
def test_no_choice_depends_on_the_unit_of_money(answers):
    def choices(unit):
        rewards = {"query_cost": 30, "satisfied": 50, "unsatisfied": -100, "missed": -50}
        (table,) = tasks(
            rounds=15,
            buyers=list(TRUST_MODELS),
            sellers={"satisfaction": LEVELS["three levels"]},
            advisors={"answers": answers},
            rewards={key: amount * unit for key, amount in rewards.items()},
        )
        return table[["decision", "seller", "queries"]]

    usual = choices(1)
    assert all(choices(unit).equals(usual) for unit in (1e-6, 0.3, 1e7))


def after_trading(strategy, honest=7, deceptive=3, **keys):
    """A tuned model after a run, and the names of the honest advisors and of the liars."""
    advisors = {"honest": honest, "random": 0, "deceptive": deceptive}
    market = populate({"rounds": 100, "buyers": [strategy], "advisors": advisors} | keys)
    market.run()
    names = {"honest": set(), "deceptive": set(), "random": set()}
    for advisor in market.advisors.everybody:
        names[advisor.group.label].add(advisor.name)
    return market.buyers[0].strategy.model, names["honest"], names["deceptive"]


def shift(model, advisor, seller=10**6):
    """How much more a new seller is trusted after this advisor's praise than after its blame."""
    trusts = []
    for report in (2, 0), (0, 2):
        model.report(advisor, seller, *report)
        trusts.append(model.trust(seller))
        model.retract(advisor, seller)
    return trusts[0] - trusts[1]


def test_whitbys_filter_drops_reports():
    model, *_ = after_trading("brs")
    unfiltered = copy(model)
    unfiltered.quantile = 0
    assert sum(model.trust(s) != unfiltered.trust(s) for s in list(model.reports)) >= 5


def test_travos_tells_more_than_two_bins_apart_and_shrinks_a_liars_praise():
    model, honest, liars = after_trading("travos", honest=3, deceptive=2)  # it meets a liar
    assert len({place for history in model.history.values() for place in history}) > 2
    judged = [liar for liar in liars if model.bins - 1 in model.history[liar]]
    assert judged
    assert mean(shift(model, a) for a in judged) < max(shift(model, a) for a in honest) / 2


def test_the_public_reputation_sets_liars_apart_until_the_private_one_takes_over():
    gaps = []
    for seed in range(10):
        model, honest, liars = after_trading("personalized", rounds=6, seed=seed)
        with_public = {advisor: model.credibility(advisor) for advisor in honest | liars}
        model.public.clear()
        for seller in list(model.reports):  # works credibility out anew
            with patch("agents.trust.personalized.agreements", return_value=()):
                model.judge(seller, list(model.reports[seller]), None)
        added = {a: credibility - model.credibility(a) for a, credibility in with_public.items()}
        gaps.append(mean(added[a] for a in honest) - mean(added[a] for a in liars))
    assert mean(gaps) > 0.03


def test_habit_learns_what_praise_is_worth_from_the_sellers_that_had_it():
    def trust_after_praise(**advisors):
        model, honest, liars = after_trading("habit", **advisors)
        for advisor in honest | liars:
            model.report(advisor, 10**6, 1, 0)
        return model.trust(10**6)

    assert trust_after_praise(honest=3, deceptive=0) > 0.55
    assert trust_after_praise(honest=0, deceptive=3) < 0.45


@pytest.mark.parametrize("strategy", ["blade", "naive-bayes", "dawid-skene"])
def test_a_liar_is_read_backwards(strategy):
    model, _, liars = after_trading(strategy, honest=0, deceptive=3)
    assert mean(shift(model, liar) for liar in liars) < -0.05


def test_iclub_keeps_honest_reports_and_drops_those_of_liars():
    model, honest, liars = after_trading("iclub")

    def kept(advisors):
        heard = [(s, a) for s, reports in model.reports.items() for a in reports if a in advisors]
        return mean(advisor in model.witnesses(seller) for seller, advisor in heard)

    assert kept(liars) < 0.3
    assert kept(honest) > 0.7
