import pandas as pd

from scenarios import load
from scenarios.populate import populate


def regrets(scenario, replications, after=0):
    scenario = load(scenario, {"buyers": ["adaptive", "sale", "oracle"]})
    tasks = pd.concat(populate(scenario, r).run()["tasks"] for r in range(replications))
    utility = tasks[tasks["round"] > after].groupby("label")["expected_utility"].mean()
    return utility["oracle"] - utility


def test_it_studies_advisors_where_a_single_task_would_not_repay_that():
    regret = regrets({"rounds": 30, "advisors": {"honest": 2, "random": 26, "deceptive": 2}}, 20)
    assert regret["adaptive"] < 0.6 * regret["sale"]


def test_it_recovers_when_its_advisors_turn_on_it():
    turncoats = {"behaviour": "liar", "count": 21, "camouflage": 0.4}
    regret = regrets({"rounds": 40, "advisors": {"honest": 9, "groups": [turncoats]}}, 15, after=16)
    assert regret["adaptive"] < 0.5 * regret["sale"]


def test_it_gives_up_its_search_where_every_advisor_guesses():
    keys = {"rounds": 40, "advisors": {"random": 300}, "buyers": ["adaptive"]}
    tasks = pd.concat(populate(keys, replication).run()["tasks"] for replication in range(3))
    assert tasks[tasks["round"] > 30]["queries"].mean() < 3


def test_rounding_never_lifts_a_belief_above_one():
    keys = {"sellers": {"satisfaction": [1, 1]}, "buyers": ["adaptive"]}
    assert populate(keys).run()["tasks"]["quality_error"].max() < 1e-6
