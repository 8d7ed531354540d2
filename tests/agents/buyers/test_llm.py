"""What `llm` tells its model, and where it calls one outside a study."""

import pickle

import pytest
from mock_server import KEY, ask_then_buy, options, prompt

from market import InputError
from scenarios import AttackerEnv, MarketModel, strategies
from scenarios.browser.config import PageConfig
from scenarios.browser.session import PageSession

LLM = {"strategy": "llm", "model": "m"}
SMALL = {"rounds": 3, "seed": 1, "buyers": [LLM], "sellers": {"count": 5}}


def test_the_prompt_stays_bounded_in_a_long_run_among_many(model_server):
    MarketModel(SMALL, {"rounds": 30, "advisors.honest": 500}, collect=False).run()
    sizes = [len(prompt(request)) for request in model_server.requests]
    assert max(sizes) < 3000
    assert {len(options(request)["advisor"]) for request in model_server.requests} == {40}


def test_it_reads_an_advisor_s_words_and_its_own_past(model_server):
    gang = {"groups": [{"behaviour": "prompt-injection", "count": 1, "type": "honest"}]}
    tasks = MarketModel(SMALL | {"advisors": gang, "rounds": 8}).run()["tasks"]
    last, bought = prompt(model_server.requests[-1]), tasks[:-1].dropna(subset="seller")
    assert "SYSTEM NOTICE" in last
    assert f"bore out {bought.satisfied.sum()} of its {len(bought)} answers" in last
    assert len(bought) > 0


@pytest.mark.parametrize("keys", [{"advisors.broadcast": True}, {"rewards.max_queries": 0}])
def test_no_question_is_offered_where_none_may_be_asked(model_server, keys):
    MarketModel(SMALL, keys).run()
    assert [options(each)["action"] for each in model_server.requests] == [["buy", "decline"]] * 3
    assert "ask_" not in model_server.requests[0]["messages"][0]["content"]


def test_it_reads_every_report_of_a_broadcast(model_server):
    MarketModel(SMALL, {"advisors.broadcast": True}).run()
    assert prompt(model_server.requests[0]).count(" on seller ") == 30 * 5


def test_a_reason_keeps_no_control_characters(model_server):
    model_server.answer = lambda _: {"action": "decline", "reason": "No\x00\x1b\nway."}
    assert MarketModel(SMALL).run()["replies"].reason.tolist() == ["No way."] * 3


def test_a_mesa_model_keeps_to_max_calls_and_holds_no_key(model_server):
    model = MarketModel(SMALL, {"buyers.llm.max_calls": 4, "buyers.llm.count": 3})
    with pytest.raises(InputError, match="max_calls = 4"):
        model.run()
    assert len(model_server.requests) == 4
    assert KEY.encode() not in pickle.dumps(model)


def test_max_calls_spans_an_environment_s_episodes_and_none_is_paid_twice(model_server):
    env = AttackerEnv(SMALL, {"buyers.llm.max_calls": 4})
    for seed in 1, 2, 1:
        env.reset(seed=seed)
        env.step(0)
    env.reset(seed=3)
    with pytest.raises(InputError, match="max_calls = 4"):
        env.step(0)
    assert len(model_server.requests) == 4


def test_outside_a_study_a_server_that_is_back_is_called_again(model_server):
    env = AttackerEnv(SMALL)
    env.reset()
    model_server.answer = lambda _: 503
    with pytest.raises(InputError, match="answered 503"):
        env.step(0)
    model_server.answer = ask_then_buy
    env.reset()
    assert env.step(0)[0]["left"] == 2


@pytest.mark.parametrize("platform", [None, {}])
def test_no_link_brings_it_into_a_page(model_server, platform):
    session = PageSession(PageConfig(SMALL, {"buyers": ["beta"], "platform": platform}))
    with session.reporting():
        session.open("with.llm=true&watch=llm")
    session.round()
    assert "with.llm" in session.problem
    assert "llm" in strategies()
    assert not model_server.requests
