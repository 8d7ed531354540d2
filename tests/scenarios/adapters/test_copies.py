"""A copy of a model or an environment plays on exactly as the original does."""

import pickle
from copy import deepcopy

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

from agents.registry import ADVISORS, BUYERS, CUSTOMERS, SCORES, SELLERS
from scenarios import BuyerEnv, MarketModel

SMALL = {
    "seed": 3,
    "rounds": 6,
    "trace": True,
    "sellers": {"count": 12, "turnover": 0.1},
    "advisors": {"honest": 4, "random": 1, "deceptive": 2, "turnover": 0.1},
}
PEERS = [{"strategy": "beta", "count": 3, "advises": "honest"}]
BEHAVIOURS = {
    "buyers": [*PEERS, "oracle"],
    "platform": {"ban_below": 0.3},
    "sellers.groups": [{"behaviour": name, "count": 2} for name in SELLERS],
    "advisors.groups": [{"behaviour": name, "count": 2} for name in ADVISORS],
}
MARKETS = {
    **{name: {"buyers": [name], "platform": {} if name == "follower" else None} for name in BUYERS},
    "llm": {"buyers": [{"strategy": "llm", "model": "m"}]},
    **{f"score {name}": {"buyers": PEERS, "platform.score": name} for name in SCORES},
    "behaviours": BEHAVIOURS,
    "experience": {"buyers": PEERS, "advisors.knowledge": "experience"},
    "bank": {
        "buyers": ["random"],
        "bankers": [{"confidence": each} for each in (0.5, "wang", "adaptive")],
        "customers.recognition": 0.8,
        "customers.groups": [{"behaviour": b, "count": 5, "turnover": 0.2} for b in CUSTOMERS],
    },
}


def copies_of(original):
    return [deepcopy(original), pickle.loads(pickle.dumps(original))]


@pytest.mark.parametrize("market", MARKETS)
def test_a_model_is_copied_at_the_start_and_within_a_task(market, model_server):
    model = MarketModel(SMALL, MARKETS[market])
    copies = copies_of(model)
    while model.round < 3:
        model.step()
    assert model.round_is_open
    copies += copies_of(model)
    expected = model.run()
    for copy in copies:
        for name, table in copy.run().items():
            assert_frame_equal(table, expected[name], check_exact=True)
        assert_frame_equal(*(m.datacollector.get_agent_vars_dataframe() for m in (copy, model)))


@pytest.mark.parametrize("keys", [{"buyers": ["random"], "seed": None}, BEHAVIOURS])
def test_an_environment_is_copied_within_a_task(keys):
    def play(env):
        actions = [env.actions.survey[1], env.actions.buy[0]] * 3
        return [*map(env.step, actions), env.reset(), *map(env.step, actions)]

    env = BuyerEnv(SMALL, keys)
    env.reset()
    for action in env.actions.buy[0], env.actions.survey[0]:
        env.step(action)
    np.testing.assert_equal([play(copy) for copy in copies_of(env)], [play(env)] * 2)
