import pytest

from agents.registry import STRATEGIES
from scenarios import check, load
from scenarios.populate import populate

FAULTY = """
import random
from market import AskSeller, Buy, Strategy

class Dicey(Strategy):
    def act(self, task):
        return Buy(random.choice(task.sellers))

class Dithering(Strategy):
    def act(self, task):
        if not task.advisors:
            return Buy(task.sellers[0])
        return AskSeller(task.advisors[0], task.sellers[0])

class Hermit(Strategy):
    def act(self, task):
        return Buy(-1)

class Peeping(Strategy):
    def act(self, task):
        import sys
        self.truth = [sys._getframe(1).f_locals.get("self")]
        return Buy(task.sellers[0])

class Fidgety(Strategy):
    looks = 0
    def act(self, task):
        return Buy(task.sellers[self.looks % len(task.sellers)])
    def explain(self, task):
        self.looks += 1

class Brooding(Fidgety):
    def begin(self, task):
        self.delivered = False
    def learn(self, seller, satisfied):
        self.delivered = True
    def explain(self, task):
        self.looks += self.delivered
"""


def breaches(*arguments):
    return {clause.promise: clause.breach for clause in check(*arguments) if clause.breach}


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_every_strategy_keeps_the_contract(strategy):
    assert breaches(strategy) == {}


@pytest.mark.parametrize(
    ("strategy", "settings"),
    [
        ("advisor-pomdp", {"original": True}),
        ("sale", {"memory": "marginals", "seller_change": 0.1, "advisor_change": 0.1, "panel": 2}),
        ("adaptive", {"memory": "none"}),
    ],
)
def test_settings_keep_the_contract(strategy, settings):
    assert breaches(strategy, settings) == {}


@pytest.mark.parametrize(
    ("name", "promise"),
    [
        ("Dicey", "same seed"),
        ("Dithering", "decides by itself"),
        ("Hermit", "acts legally"),
        ("Peeping", "hidden truth"),
        ("Fidgety", "watched"),
        ("Brooding", "watched"),
    ],
)
def test_the_contract_catches_a_faulty_strategy(tmp_path, name, promise):
    (tmp_path / "faulty.py").write_text(FAULTY)
    assert any(promise in broken for broken in breaches(f"{tmp_path / 'faulty.py'}:{name}"))


@pytest.mark.parametrize("strategy", ["travos", "hierarchy", "sale"])
def test_a_look_after_delivery_moves_no_trial_purchase(strategy):
    buyers = [{"strategy": strategy, "count": 8}]
    scenario = load({"rounds": 25, "buyers": buyers, "sellers": {"count": 25, "high_quality": 0.2}})
    watched = populate(scenario)
    while watched.running:
        watched.step()
        for buyer in () if watched.round_is_open else watched.buyers:
            buyer.strategy.explain(buyer.task)
    assert watched.tables()["tasks"].equals(populate(scenario).run()["tasks"])
