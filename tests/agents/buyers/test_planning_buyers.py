from collections import Counter

import pandas as pd
import pytest

from market import AskSeller, InputError, Survey
from scenarios import load
from scenarios.populate import populate


def tasks_of(replications, source, **overrides):
    scenario = load(source, overrides)
    return pd.concat(populate(scenario, r).run()["tasks"] for r in range(replications))


def one_on_one(strategy, kind):
    """Each task is the paper's smallest problem afresh."""
    return {
        "rounds": 1500,
        "sellers": {"count": 5000, "per_task": 1},
        "advisors": {kind: 1},
        "beliefs": {"advisor_prior": [0.5, 0.5, 0]},
        "buyers": [{"strategy": strategy, "memory": "none"}],
    }


@pytest.mark.parametrize("strategy", ["oracle", "advisor-pomdp"])
def test_with_one_honest_advisor_the_buyer_earns_the_exact_optimum(strategy):
    utility = tasks_of(2, one_on_one(strategy, "honest"))["expected_utility"]
    assert utility.mean() == pytest.approx(6.7073, abs=3.5 * utility.sem())


def test_with_one_unknown_advisor_sale_earns_the_exact_optimum():
    halves = [tasks_of(2, one_on_one("sale", kind)) for kind in ("honest", "random")]
    utility = pd.concat(halves)["expected_utility"]
    assert utility.mean() == pytest.approx(-10.82, abs=3.5 * utility.sem())


def test_evidence_beats_marginals_and_marginals_beat_no_memory():
    buyers = [{"label": m, "memory": m} for m in ("evidence", "marginals", "none")]
    tasks = tasks_of(20, "deceptive-majority", buyers=buyers, bankers=[], rounds=30)
    late = tasks[tasks["round"] > 15].groupby("label")["expected_utility"].mean()
    assert late["evidence"] > late["marginals"] + 2 > late["none"] + 22


def test_only_sale_and_adaptive_ask_about_advisors():
    tasks = tasks_of(3, "mostly-random", rounds=20)
    asked = tasks.groupby("label")["advisor_queries"].sum()
    assert list(asked[asked > 0].index) == ["adaptive", "sale"]


@pytest.mark.parametrize("strategy", ["sale", "noaq", "advisor-pomdp", "oracle", "adaptive"])
@pytest.mark.parametrize("advisors", [{"answers": "consistent"}, {"answers": "counts"}])
def test_no_buyer_pays_for_an_answer_that_it_has_had(strategy, advisors):
    advisors = {"honest": 3, "random": 1, "deceptive": 2, "experience": 3, **advisors}
    market = populate(
        {"rounds": 20, "sellers": {"count": 15}, "advisors": advisors, "buyers": [strategy]}
    )
    asked = Counter()
    while market.running:
        market.step()
        if not market.round_is_open:
            asked.update(query for query, _ in market.buyers[0].heard)
    assert set(asked.values()) == {1}


def test_the_original_advisor_pomdp_surveys_and_never_declines():
    buyers = [{"strategy": "advisor-pomdp", "original": True}]
    keys = {"sellers": {"high_quality": 0.2}, "advisors": {"honest": 3}, "buyers": buyers}
    market = populate({"rounds": 30, **keys})
    kinds = set()
    while market.running:
        market.step()
        kinds.update(type(action).__name__ for action in market.buyers[0].actions)
    assert kinds == {Survey.__name__, "Buy"}


def test_three_levels_and_a_users_own_types_are_put_to_use():
    expert = [[0.8, 0.15, 0.05], [0.1, 0.8, 0.1], [0.05, 0.15, 0.8]]
    types = [
        {"name": "expert", "count": 2, "about_sellers": expert},
        {"name": "fan", "count": 3, "about_sellers": [[0.1, 0.1, 0.8]] * 3},
    ]
    scenario = {
        "rounds": 20,
        "sellers": {"satisfaction": [0.1, 0.5, 0.95], "shares": [0.4, 0.3, 0.3], "per_task": 3},
        "advisors": {"types": types},
        "buyers": ["sale", "adaptive", "oracle", "random"],
    }
    utility = tasks_of(5, scenario).groupby("label")["expected_utility"].mean()
    assert (utility.drop("random") > utility["random"] + 20).all()


def test_fading_evidence_sees_through_an_exit_scam():
    scenario = {
        "sellers": {"count": 10, "groups": [{"behaviour": "exit-scam", "count": 10}]},
        "advisors": {"honest": 3},
        "buyers": [{"label": "fixed"}, {"label": "fading", "seller_change": 0.05}],
    }
    tasks = tasks_of(8, scenario)
    bad = tasks[tasks["round"] > 25].groupby("label")["bad_purchase"].mean()
    assert bad["fading"] < 0.6 * bad["fixed"]


def test_a_buyers_memory_does_not_grow_with_the_market():
    def known(sellers, honest):
        market = populate(
            {"sellers": {"count": sellers}, "advisors": {"honest": honest}, "buyers": ["sale"]}
        )
        market.run()
        belief = market.buyers[0].strategy.belief
        evicted = len(belief.sellers.evicted) + len(belief.advisors.evicted)
        return belief.mixture.tables.nbytes, evicted

    (small, _), (large, evicted) = known(200, 30), known(10_000, 1000)
    assert max(small, large) <= (2 + 37 + 32) * 3 * 3**4 * 4  # rows × values × components × bytes
    assert evicted < 5 * 50


@pytest.mark.parametrize(
    "late",
    [
        {"advisors": {"honest": 1, "deceptive": 1, "groups": [{"count": 5, "arrives": 10}]}},
        {"sellers": {"count": 1, "groups": [{"count": 8, "arrives": 10}]}},
        {"advisors": {"coverage": 0.3}},
    ],
)
def test_no_plan_waits_for_a_question_that_cannot_be_put(late):
    tasks = tasks_of(6, {"rounds": 10, "buyers": ["sale"], **late}).query("round < 10")
    assert (tasks["queries"] == 60).mean() < 0.05


def test_a_repeated_answer_is_asked_for_again_once_it_has_faded():
    """If a tenth of the sellers change each round, an answer fades to half in ln 2 / 0.1 rounds."""
    market = populate(
        {
            "rounds": 40,
            "sellers": {"groups": [{"behaviour": "drifting", "count": 10}]},
            "advisors": {"honest": 4, "answers": "consistent"},
            "buyers": [{"strategy": "sale", "seller_change": 0.1}],
        }
    )
    first_asked, asked, waits = {}, set(), []
    while market.running:
        market.step()
        for query, _ in () if market.round_is_open else market.buyers[0].heard:
            if isinstance(query, AskSeller):
                since = first_asked.setdefault(query.seller, market.round)
                waits += [market.round - since] * (query in asked)
                asked.add(query)
    assert len(waits) > 10
    assert min(waits) >= 7


def test_the_oracle_refuses_a_rate_of_change_that_it_would_ignore():
    with pytest.raises(InputError, match="seller_change"):
        load({"buyers": [{"strategy": "oracle", "seller_change": 0.1}]})
