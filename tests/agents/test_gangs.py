"""Advisors that observe buyers, and the gangs that are built on that."""

import pickle
from dataclasses import dataclass

import pytest
from gymnasium.utils.env_checker import check_env
from pandas.testing import assert_frame_equal

from agents.gangs import CONDUCTS, ROUNDS, PolicyAttacker
from market import AdvisorBehaviour, Asked, AskSeller, Buy, InputError, Strategy
from scenarios import AttackerEnv, load
from scenarios.populate import populate


def market_of(behaviour, buyers, rounds=20, honest=3, **keys):
    advisors = {"honest": honest, "groups": [{"behaviour": behaviour, "count": 5}], **keys}
    return populate(load({"rounds": rounds, "buyers": buyers, "advisors": advisors, "trace": True}))


@dataclass
class Grudge(AdvisorBehaviour):
    """Lies once it has been asked five times."""

    def __post_init__(self):
        self.events = []

    def observe(self, event):
        self.events.append(event)

    def kind(self, now):
        return "deceptive" if len(self.events) > 5 else "honest"


@dataclass
class Shill(AdvisorBehaviour):
    def kind(self, now):
        return "honest"

    def stance(self, seller, kind):
        return "praise" if seller.name % 3 == 0 else kind


@pytest.mark.parametrize("broadcast", [False, True])
@pytest.mark.parametrize("behaviour", [Grudge, Shill, "learning"])
def test_a_buyer_s_rows_do_not_depend_on_the_others(behaviour, broadcast):
    alone, beside = (
        market_of(behaviour, buyers, broadcast=broadcast).run()["tasks"]
        for buyers in (["travos"], ["majority", "oracle", "travos"])
    )
    assert_frame_equal(alone, beside[beside.label == "travos"].reset_index(drop=True))


def test_an_advisor_is_told_of_its_own_questions_and_of_what_followed():
    market = market_of(Grudge, ["beta", "travos"])
    tables, buyer = market.run(), market.buyers[1]
    queries, tasks = (tables[name].query("label == 'travos'") for name in ("queries", "tasks"))
    bought = tasks.set_index("round").seller.fillna(-1)
    for advisor in market.advisors.everybody[3:]:
        expected = []
        for round, asked in queries[queries.advisor == advisor.name].groupby("round"):
            expected += [*zip(asked.subject, asked.good, strict=True), bought[round]]
        told = [
            (e.query.seller, e.answer.good)
            if isinstance(e, Asked)
            else getattr(e.seller, "name", -1)
            for e in advisor._towards(buyer.unique_id).behaviour.events
        ]
        assert told == expected
    assert {"honest", "deceptive"} == set(queries.query("advisor_group == 'Grudge'").advisor_type)


@pytest.mark.parametrize("stance", ["honest", "praise"])
def test_the_metrics_seldom_call_a_stance(stance):
    calls = []

    class Costly(Shill):
        def stance(self, seller, kind):
            calls.append(seller)
            return stance

    questions = market_of(Costly, ["travos", "beta"], honest=0).run()["tasks"].queries.sum()
    advisors, rounds, levels = 5, 20, 2
    assert questions <= len(calls) <= questions + advisors * rounds * levels


class Turncoat(AdvisorBehaviour):
    """Praises bad sellers from round 6 to round 10."""

    def kind(self, now):
        self.lying = 5 < now.round <= 10
        return "honest"

    def stance(self, seller, kind):
        return "praise" if self.lying and seller.level == 0 else kind


def test_a_stance_that_changes_is_judged_anew_though_nobody_asks():
    market, lying = market_of(Turncoat, ["random"], rounds=12, honest=0), []
    for _ in range(12):
        market.open_round()
        lying.append(market.advisors.everybody[0].is_liar(market.sellers, market.buyer_ids[0]))
        while market.round_is_open:
            market.step()
    assert lying == [False] * 5 + [True] * 5 + [False] * 2


def test_a_stance_that_goes_by_name_is_a_liar_to_the_buyer_that_it_lied_to():
    class Friend(Shill):
        def stance(self, seller, kind):
            return "praise" if seller.name == friend.name else kind

    market = market_of(Friend, ["random", "beta"], honest=0)
    market.open_round()
    friend = next(
        each for each in market.sellers.everybody if not each.acceptable and each.name > 40
    )
    advisor, (told, spared) = market.advisors.everybody[0], market.buyer_ids
    advisor.on_seller(friend, (), told, survey=False)
    assert advisor.is_liar(market.sellers, told)
    assert not advisor.is_liar(market.sellers, spared)


@dataclass
class Stubborn(Strategy):
    """Asks two advisors about each seller, and buys from the one with the most or least praise."""

    sign: int = 1

    def begin(self, task):
        self.left = [AskSeller(a, s) for a in task.advisors[:2] for s in task.sellers]
        self.votes = dict.fromkeys(task.sellers, 0)

    def hear(self, query, answer):
        self.votes[query.seller] += self.sign * answer.good

    def act(self, task):
        return self.left.pop() if self.left else Buy(max(self.votes, key=self.votes.get))


def test_learning_finds_out_for_each_buyer_which_lie_sells():
    buyers = [{"strategy": Stubborn, "label": "believer"}, {"strategy": Stubborn, "sign": -1}]
    rounds = []
    for replication in range(4):
        scenario = {"buyers": buyers, "advisors.groups": [{"behaviour": "learning", "count": 2}]}
        market = populate(
            load({"buyers": buyers, "advisors": {"honest": 0}}, scenario), replication
        )
        market.run()
        seen = [market.memories["learning", each]["seen"] for each in market.buyer_ids]
        rounds.append([each.totals[list(CONDUCTS).index("invert"), ROUNDS] for each in seen])
    believer, contrarian = map(sum, zip(*rounds, strict=True))
    assert believer > 2 * contrarian


def by_turns(observation):
    return int(observation["totals"][:, 1].sum()) % len(CONDUCTS)


def test_a_policy_earns_in_a_study_what_it_earned_in_the_environment():
    keys = {"seed": 5, "rounds": 15, "buyers": ["beta", "travos"]}
    env = AttackerEnv("honest-majority", keys, buyer="travos")
    (observation, _), done, steps = env.reset(), False, []
    while not done:
        env = pickle.loads(pickle.dumps(env))
        observation, reward, done, _, info = env.step(by_turns(observation))
        steps.append((reward, info["utility"]))
    gang = {"behaviour": PolicyAttacker(by_turns), "count": env.attackers}
    tasks = populate(load("honest-majority", keys | {"advisors.groups": [gang]})).run()["tasks"]
    tasks = tasks[tasks.label == "travos"]
    assert steps == list(zip(tasks.bad_purchase.fillna(False), tasks.utility, strict=True))
    assert env.attackers == 13


def test_the_environment_keeps_gymnasium_s_contract_and_refuses_bad_input():
    env = AttackerEnv("tiny", {"buyers": ["beta"], "platform": {}})
    check_env(env, skip_render_check=True)
    with pytest.raises(InputError, match="action 4 is not from 0 to 3"):
        env.step(4)
    with pytest.raises(InputError, match="unknown buyer 'nobody'"):
        AttackerEnv("tiny", buyer="nobody")
    with pytest.raises(InputError, match="no buyers"):
        AttackerEnv("bank")
