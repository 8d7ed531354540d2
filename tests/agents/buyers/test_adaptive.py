import pickle

import numpy as np
import pandas as pd
import pytest

from agents.adaptive.wording import describe_advisors
from market import Answer, AskSeller, Rules
from scenarios import load
from scenarios.populate import populate
from scenarios.schema.scenario import MAX_LARGE_BUYERS


def regrets(scenario, replications, after=0):
    scenario = load(scenario, {"buyers": ["adaptive", "sale", "oracle"]})
    tasks = pd.concat(populate(scenario, r).run()["tasks"] for r in range(replications))
    utility = tasks[tasks["round"] > after].groupby("label")["expected_utility"].mean()
    return utility["oracle"] - utility


def test_it_studies_advisors_where_a_single_task_would_not_repay_that():
    regret = regrets({"rounds": 30, "advisors": {"honest": 2, "random": 26, "deceptive": 2}}, 60)
    assert regret["adaptive"] < 0.6 * regret["sale"]


def test_it_recovers_when_its_advisors_turn_on_it():
    turncoats = {"behaviour": "liar", "count": 21, "camouflage": 0.4}
    regret = regrets({"rounds": 40, "advisors": {"honest": 9, "groups": [turncoats]}}, 40, after=16)
    assert regret["adaptive"] < 0.5 * regret["sale"]


def test_its_search_dies_down_where_every_advisor_guesses():
    keys = {"rounds": 40, "advisors": {"random": 300}, "buyers": ["adaptive"]}
    tasks = pd.concat(populate(keys, replication).run()["tasks"] for replication in range(3))
    early, late = tasks[tasks["round"] <= 20], tasks[tasks["round"] > 30]
    assert late["queries"].mean() < min(early["queries"].mean() / 2, 10)


def utility(keys, replications, buyer="adaptive"):
    scenario = load(keys | {"buyers": [buyer]})
    tasks = pd.concat(populate(scenario, r).run()["tasks"] for r in range(replications))
    return tasks["expected_utility"].mean()


def test_free_questions_earn_no_less_than_cheap_ones():
    free, cheap = (utility({"rounds": 15, "rewards": {"query_cost": c}}, 3) for c in (0, 0.05))
    assert free > cheap


def test_it_asks_before_it_buys_where_a_stranger_is_as_likely_to_lie_as_not():
    keys = {"rounds": 20, "advisors": {"honest": 8}, "beliefs": {"advisor_prior": [0.6, 0, 0.4]}}
    assert utility(keys, 6) > 0


def test_it_learns_from_a_broadcast_that_most_advisors_lie():
    keys = {"rounds": 25, "advisors": {"honest": 4, "deceptive": 8, "broadcast": True}}
    assert regrets(keys, 3, after=15)["adaptive"] < 5


def test_rounding_never_lifts_a_belief_above_one():
    keys = {"sellers": {"satisfaction": [1, 1]}, "buyers": ["adaptive"]}
    assert populate(keys).run()["tasks"]["quality_error"].max() < 1e-6


def attacked(count=18, **attack):
    return {"advisors": {"honest": 30 - count, "groups": [{"count": count, **attack}]}}


@pytest.mark.parametrize("behaviour", ["bad-mouthing", "quiet-stuffing"])
def test_it_sees_through_a_majority_that_says_the_same_of_every_seller(behaviour):
    regret = regrets({"rounds": 30, **attacked(behaviour=behaviour)}, 8, after=15)
    assert regret["adaptive"] < 8


@pytest.mark.parametrize("targets", [0.7, 0.9])
def test_a_majority_that_runs_down_most_good_sellers_does_not_talk_it_out_of_buying(targets):
    """Declining every task earns about −48, and buying blind −25."""
    slanders = {"slander_good": 1, "targets": targets, "references": "gang"}
    assert utility({"rounds": 30, **attacked(21, behaviour="attacker", **slanders)}, 20) > -5


def test_it_learns_to_decline_where_hardly_any_seller_is_good():
    """Buying in every task earns under −60."""
    assert utility({"sellers": {"high_quality": 0.03}, "beliefs": {"high_quality": 0.5}}, 6) > -25


def test_it_stops_inverting_liars_who_have_turned_honest():
    resting = {"invert_good": 1, "invert_bad": 1, "rests_for": 30, "references": "gang"}
    regret = regrets({"rounds": 30, **attacked(behaviour="attacker", **resting)}, 8, after=15)
    assert regret["adaptive"] < 8


def played(keys, replication=0):
    market = populate({"buyers": ["adaptive"], **keys}, replication)
    market.run()
    return market.buyers[0].strategy.belief


def one_type(about_sellers, **more):
    return {"types": [{"name": "all", "count": 5, "about_sellers": about_sellers, **more}]}


@pytest.mark.parametrize(
    "advisors",
    [
        {"honest": 5, "accuracy": 1, "accuracy_about_advisors": 1},
        {"honest": 5, "accuracy": 0, "accuracy_about_advisors": 0},
        {"honest": 5, "answers": "counts", "experience": 100},
        {"honest": 1000, "broadcast": True},
        one_type([[1] + [0] * 9, [0] * 9 + [1]]),
        one_type([[1, 0], [0, 1]], about_advisors=[[0.1] * 10]),
    ],
)
def test_it_finds_good_sellers_at_the_edges_of_what_a_scenario_allows(advisors):
    """Buying blind earns −25, and a good seller every time earns 20."""
    assert utility({"rounds": 12, "advisors": advisors}, 2) > 5


def test_it_learns_that_advisors_are_noisier_than_it_was_told():
    def reliability(accuracy):
        keys = {"advisors": {"honest": 6, "accuracy": accuracy}, "beliefs": {"accuracy": 0.9}}
        beliefs = [played(keys, replication) for replication in range(3)]
        return np.mean([np.median(b.reliabilities()[2:] @ b.sampler.weights) for b in beliefs])

    assert reliability(0.9) > 0.8
    assert reliability(0.7) == pytest.approx((2 * 0.7 - 1) / (2 * 0.9 - 1), abs=0.2)


@pytest.mark.parametrize("share", [0.2, 0.8])
def test_it_learns_the_share_of_good_sellers(share):
    keys = {"sellers": {"high_quality": share}, "advisors": {"honest": 6}}
    beliefs = [played(keys, replication) for replication in range(4)]
    learned = np.mean([b.sampler.particles.shares[0] @ b.sampler.weights for b in beliefs])
    assert learned == pytest.approx(share, abs=0.1)


def test_it_learns_how_fast_sellers_change():
    def hazard(sellers):
        keys = {"sellers": sellers, "advisors": {"honest": 6}}
        return np.mean([played(keys, replication).hazard for replication in range(10)])

    restless = {"count": 0, "groups": [{"behaviour": "oscillating", "count": 12}]}
    assert hazard({"count": 12}) < 0.02 < 0.04 < hazard(restless)


def test_it_learns_that_newcomers_are_unlike_the_advisors_who_stay():
    """A run counts if the buyer has met three newcomers, as it otherwise has little to go by."""
    keys, stayed, strangers = {"rounds": 30, **attacked(behaviour="whitewashing")}, [], []
    for belief in (played(keys, replication) for replication in range(30)):
        met, first = {*belief.roster.slots}, {*range(30)}
        if len(met - first) >= 3:
            stayed += [*belief.liar_chances([*filter(belief.task.has_advisor, met & first)])]
            strangers += [*belief.liar_chances([10**6])]
    incumbent, newcomer = np.mean(stayed), np.mean(strangers)
    assert incumbent < 0.4 < 0.6 < newcomer


def test_what_it_keeps_is_bounded_in_a_long_run_among_many_advisors():
    belief = played({"rounds": 150, "advisors": {"honest": 5, "random": 195, "turnover": 0.05}})
    assert len(belief.roster.slots) <= 64
    assert len(belief.evidence.entries) <= 600 + Rules.max_queries + 6


def test_hundreds_of_words_from_one_advisor_do_not_underflow():
    sellers = {"count": 3000, "per_task": 40, "satisfaction": [0.05, 0.2, 0.35, 0.5, 0.7, 0.95]}
    keys = {"rounds": 60, "sellers": sellers, "advisors": {"deceptive": 1, "answers": "counts"}}
    belief = played(keys | {"rewards": {"query_cost": 0.01}})
    assert len(belief.evidence.entries) > 300
    assert belief.liar_chances([0])[0] > 0.9


def test_it_shows_no_value_of_asking_once_every_question_is_spent():
    advisors = {"honest": 1, "answers": "consistent"}
    keys = {"rounds": 1, "sellers": {"count": 1}, "advisors": advisors, "buyers": ["adaptive"]}
    market = populate(keys)
    market.open_round()
    strategy, task = market.buyers[0].strategy, market.buyers[0].task
    strategy.hear(AskSeller(task.advisors[0], task.sellers[0]), Answer(1, 0, 1))
    reasons = strategy.explain(task)
    assert reasons.ask is None
    assert reasons.why.startswith("No question is left")


@pytest.mark.parametrize(("particles", "levels"), [(16, 2), (16, 10), (80, 10)])
def test_the_most_buyers_allowed_fit_in_a_few_gigabytes(particles, levels):
    sellers = {"satisfaction": np.linspace(0.1, 0.9, levels).tolist()}
    buyers = [{"strategy": "adaptive", "particles": particles}]
    market = populate({"rounds": 60, "sellers": sellers, "buyers": buyers})
    market.run()
    strategy = market.buyers[0].strategy
    belief = strategy.belief
    size = len(pickle.dumps([belief.evidence, belief.sampler.particles, belief.present]))
    assert size * MAX_LARGE_BUYERS / strategy.memory_weight(belief.rules, 30) < 3e9


@pytest.mark.parametrize(
    ("advisors", "words"),
    [
        ({"deceptive": 8}, "met to lie"),
        ({"honest": 8}, "met to be honest"),
        ({"honest": 3, "groups": [{"behaviour": "bad-mouthing", "count": 9}]}, "run down every"),
    ],
)
def test_it_says_what_it_takes_the_advisors_for(advisors, words):
    assert words in describe_advisors(played({"rounds": 25, "advisors": advisors}))


def test_it_says_why_it_asks_and_asking_it_changes_nothing():
    keys = {"rounds": 20, "advisors": {"honest": 3, "random": 9}, "buyers": ["adaptive"]}
    market, reasons = populate(keys), set()
    while market.running:
        market.step()
        buyer = market.buyers[0]
        if market.round_is_open and buyer.task.queries_left:
            explained = buyer.strategy.explain(buyer.task)
            assert sum(explained.weights.values()) == pytest.approx(1)
            reasons.add(explained.why)
    for words in "whose word it can use", "may change what it buys", "No further question":
        assert any(words in reason for reason in reasons)
    pd.testing.assert_frame_equal(market.tables()["tasks"], populate(keys).run()["tasks"])


def test_it_learns_whom_to_trust_where_declining_is_free():
    """Declining every task earns 0, and knowing every seller about 19."""
    assert utility({"rounds": 30, "rewards": {"missed": 0}}, 10) > 6
