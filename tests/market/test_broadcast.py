from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

from agents.buyers.baselines import TravosBuyer
from agents.registry import STRATEGIES, TRUST_MODELS
from market import AskSeller, Buy, InputError, Strategy
from scenarios import BuyerEnv, load, tune
from scenarios.browser.recording.recorder import Recorder
from scenarios.browser.views.captions import caption
from scenarios.browser.views.inside import task_so_far
from scenarios.populate import populate
from scenarios.population import policy_specs

SMALL = {
    "rounds": 6,
    "sellers": {"count": 8, "per_task": 3},
    "advisors": {"honest": 4, "random": 1, "deceptive": 2, "broadcast": True},
    "trace": True,
}
ADVICE = {
    "independent": {},
    "consistent": {"advisors.answers": "consistent", "advisors.coverage": 0.5},
    "counts": {"advisors.answers": "counts"},
    "experience": {"advisors.knowledge": "experience"},
    "attacks": {"advisors.groups": ["whitewashing", "sometimes", "shill"]},
    "platform": {"platform.advises": True},
}


def play(buyers, changes=None, replication=0):
    return populate(load(SMALL | {"buyers": buyers}, changes), replication).run()


def rows_of(table, label):
    return table[table.label == label].drop(columns="label").reset_index(drop=True)


@dataclass
class AlwaysAsks(Strategy):
    def act(self, task):
        if task.queries_left or self.briefing.broadcast:
            return AskSeller(task.advisors[0], task.sellers[0])
        return Buy(task.sellers[0])


@pytest.mark.parametrize("advice", ADVICE)
def test_every_strategy_hears_the_same_reports_and_pays_nothing(advice):
    names = [name for name in STRATEGIES if name != "llm"]
    tables = play([*names, AlwaysAsks], ADVICE[advice])
    assert not tables["tasks"][["queries", "query_cost"]].to_numpy().any()
    heard = rows_of(tables["queries"], "AlwaysAsks")
    assert len(heard)
    assert not heard.tick.any()
    for name in names:
        pd.testing.assert_frame_equal(rows_of(tables["queries"], name), heard)


def test_every_advisor_reports_on_every_seller_what_it_would_say_if_asked():
    heard = play([AlwaysAsks])["queries"]
    assert len(heard.drop_duplicates(["round", "advisor", "subject"])) == len(heard) == 6 * 7 * 3
    asked = play([AlwaysAsks], {"advisors.broadcast": False, "rewards.max_queries": 1})["queries"]
    assert len(asked.merge(heard, on=["round", "advisor", "subject", "answer"])) == 6


@pytest.mark.parametrize("model", [*TRUST_MODELS, "hierarchy"])
def test_the_rule_for_asking_makes_no_difference(model):
    rule = {"budget": 0, "depth": 1, "enough": 0.5, "fair": 0.9, "panel": 1, "curiosity": 0.3}
    tasks = play([model, {"strategy": model, "label": "other", **rule}])["tasks"]
    pd.testing.assert_frame_equal(rows_of(tasks, model), rows_of(tasks, "other"))


def test_a_trust_buyer_with_its_own_hear_gets_each_report():
    class Listener(TravosBuyer):
        reports = 0

        def hear(self, query, answer):
            self.reports += 1
            super().hear(query, answer)

    market = populate(SMALL | {"buyers": [Listener, "travos"]})
    tasks = market.run()["tasks"]
    assert market.buyers[0].strategy.reports == 6 * 7 * 3
    assert list(rows_of(tasks, "Listener").quality_error) == list(
        rows_of(tasks, "travos").quality_error
    )


@pytest.mark.parametrize("strategy", ["advisor-pomdp", "sale", "oracle"])
def test_a_repeated_report_counts_once(strategy):
    one_each = {"sellers": {"count": 1}, "advisors": {"honest": 1, "broadcast": True}}
    market = populate(load(one_each | {"buyers": [strategy]}, {"advisors.answers": "consistent"}))
    market.open_round()
    (buyer,) = market.buyers
    once = list(buyer.strategy.seller_beliefs(buyer.task))
    market.open_round()
    assert abs(once[0] - 0.5) > 0.05
    assert list(buyer.strategy.seller_beliefs(buyer.task)) == pytest.approx(once)


def test_the_oracle_uses_more_reports_than_a_task_has_questions():
    weak = {"advisors": {"honest": 200, "accuracy": 0.65, "coverage": 0.9, "broadcast": True}}
    tasks = play(["oracle"], weak | {"rounds": 2, "rewards.max_queries": 3})["tasks"]
    assert tasks.quality_error.max() < 0.001


def test_a_betrayer_lies_only_to_the_buyer_who_has_relied_on_it():
    traitor = {"accuracy": 1, "broadcast": True, "groups": [{"behaviour": "betrayal"}]}
    never_buys = {"strategy": AlwaysAsks, "beliefs": {"high_quality": 0.01}}
    heard = play(["random", never_buys], {"advisors": traitor})["queries"]
    true = (heard.answer == 1) == (heard.subject_truth == "high")
    assert true[heard.label == "AlwaysAsks"].all()
    assert list(true[heard.label == "random"]) == [True] * 6 + [False] * 12


def test_a_buyer_who_advises_does_not_hear_itself():
    peers = {"strategy": "random", "count": 2, "advises": "honest"}
    market = populate(
        load(SMALL | {"buyers": [peers]}, {"advisors": {"honest": 0, "broadcast": True}})
    )
    heard = market.run()["queries"]
    for buyer, other in zip(market.buyers, market.buyers[::-1], strict=True):
        assert set(heard.advisor[heard.buyer == buyer.index]) == {other.voice.name}


def test_in_a_recorded_market_the_witnesses_report(tmp_path):
    ratings = [(f"r{a}", f"s{s}", s % 2) for a in range(6) for s in range(5) if (a + s) % 3]
    pd.DataFrame(ratings, columns=["rater", "ratee", "rating"]).to_csv(
        tmp_path / "log.csv", index=False
    )
    (tmp_path / "truth.csv").write_text("".join(f"s{s},{s % 2}\n" for s in range(5)))
    files = {"ratings": str(tmp_path / "log.csv"), "truth": str(tmp_path / "truth.csv")}
    scenario = {"recorded": files, "rounds": 1, "trace": True, "advisors": {"broadcast": True}}
    tables = populate(scenario | {"buyers": ["majority", "oracle", "adaptive"]}).run()
    assert list(tables["queries"].groupby("label").size()) == [len(ratings)] * 3
    assert list(tables["tasks"].bad_purchase) == [False] * 3


def test_a_learner_sees_the_reports_and_can_only_decide():
    env = BuyerEnv(SMALL | {"buyers": ["random"]})
    observation, _ = env.reset(seed=1)
    assert (observation["answers"][..., 2] == 1).all()
    assert list(np.flatnonzero(observation["action_mask"])) == [0, 1, 2, 3]
    observation, reward, *_ = env.step(1)
    assert reward in (50, -100)
    assert (observation["answers"][..., 2] == 1).all()


def test_too_many_reports_are_refused():
    with pytest.raises(InputError, match=r"advisors\.broadcast.*reports"):
        load(SMALL | {"buyers": ["beta"]}, {"advisors.honest": 90_000, "rounds": 100})


def test_tuning_spends_no_trial_on_the_rule_for_asking():
    study = SMALL | {"buyers": ["beta"], "rounds": 2, "trace": False}
    (tuned,) = tune(study, "beta", trials=2, runs=1, jobs=1, quiet=True).labels
    assert set(tuned.settings) == {"answer_weight", "memory", "advisor_memory"}


def test_the_page_counts_the_reports():
    certain = {"sellers": {"count": 1, "high_quality": 1}, "advisors.random": 0}
    recorder = Recorder(
        populate(load(SMALL | {"buyers": ["beta"]}, certain | {"advisors.accuracy": 1}))
    )
    history = recorder.histories[recorder.market.buyers[0]]
    assert "question" not in caption(recorder, history).detail
    recorder.step()
    assert [line.striptags() for line in task_so_far(history)[1:]] == [
        "Hears reports on seller 0: 4 good and 2 bad.",
        "Buys from seller 0.",
    ]


def test_no_policy_is_solved(monkeypatch):
    monkeypatch.setattr("agents.buyers.planners.planners.policy_for", None)
    planners = ["sale", "noaq", "advisor-pomdp"]
    assert policy_specs(load(SMALL | {"buyers": planners})) == []
    assert len(play(planners)["tasks"]) == 3 * 6


def test_what_a_question_would_cost_makes_no_difference_to_a_planner():
    even = {"advisors.honest": 3, "advisors.deceptive": 3, "rounds": 30}
    even |= {"beliefs.advisor_prior": [0.5, 0, 0.5]}
    cheap, dear = (play(["noaq"], even | {"rewards.query_cost": c})["tasks"] for c in (1, 90))
    pd.testing.assert_frame_equal(cheap, dear)
