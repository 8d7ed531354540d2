"""A study with `llm`, against a mock server on loopback."""

import csv
import json
import os
import socket
import subprocess
import sys
import traceback
from itertools import count
from threading import Barrier, Event, Lock

import pytest
from mock_server import KEY, ask_then_buy, options, prompt
from pandas.testing import assert_frame_equal

import scenarios
from agents.llm import calls
from market import Decline, InputError, Strategy
from scenarios.runner.running import FailedReplications

# The mock asks once and then decides, so a replication takes four calls.
SMALL = {"replications": 3, "rounds": 2, "sellers": {"count": 6}, "advisors": {"honest": 3}}
LLM = {"strategy": "llm", "model": "m"}


@pytest.fixture
def run(model_server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(keys=(), *, out="out", fresh=False, quiet=True, **settings):
        keys = {"buyers": [LLM | settings], **dict(keys)}
        return scenarios.run(SMALL, keys, out=out, fresh=fresh, report=False, quiet=quiet)

    return run


def holds_key(folder):
    return any(KEY.encode() in path.read_bytes() for path in folder.rglob("*") if path.is_file())


def test_a_run_says_what_it_may_spend_and_what_it_spent(run, model_server, capsys):
    results = run(quiet=False, max_calls=50, temperature=0.5, instructions="Be thrifty.")
    results.show()
    said = " ".join(capsys.readouterr().out.split())
    assert "llm may make up to 50 calls" in said
    assert "12 calls answered, with 1,200 prompt tokens and 84 completion tokens" in said
    assert list(results.tasks.queries) == [1] * 6
    first = model_server.requests[0]
    assert (first["model"], first["temperature"]) == ("m", 0.5)
    assert first["messages"][0]["content"].startswith("Be thrifty.\n")
    lines = list(map(json.loads, (results.folder / "calls.jsonl").read_text().splitlines()))
    stored = [line["request"] for line in lines if "request" in line]
    assert sorted(map(prompt, stored)) == sorted(map(prompt, model_server.requests))


def test_lost_rows_are_made_again_with_no_server_and_no_key(run, model_server, monkeypatch):
    first = run()
    tasks, replies = first.tasks, first.replies
    for path in first.folder.glob("*.parquet/*"):
        path.unlink()
    monkeypatch.delenv("OPENAI_API_KEY")
    again = run()
    assert_frame_equal(again.tasks, tasks)
    assert_frame_equal(again.replies, replies)
    assert len(model_server.requests) == 12


def test_equal_prompts_are_asked_anew_in_each_place(run, model_server):
    numbers = count()
    model_server.answer = lambda _: {"action": "decline", "reason": str(next(numbers))}
    buyers = [LLM | {"label": label, "count": 2} for label in "ab"]
    market = {"rounds": 1, "sellers": {"count": 1}, "sweep": {"advisors.coverage": [0.5, 1]}}
    results = run({"buyers": buyers, **market})
    assert len({json.dumps(request) for request in model_server.requests}) == 1
    assert results.replies.reason.nunique() == 2 * 3 * 2 * 2


def test_calls_overlap_and_change_no_row_of_other_buyers(run, model_server):
    everybody = Barrier(32, timeout=60)

    def when_all_have_called(request):
        everybody.wait()
        return ask_then_buy(request)

    model_server.answer = when_all_have_called
    beside = run({"replications": 32, "rounds": 1, "buyers": [LLM, "travos"]}).tasks
    keys = {"replications": 32, "rounds": 1, "buyers": ["travos"]}
    alone = scenarios.run(SMALL, keys, jobs=1, report=False, quiet=True).tasks
    assert_frame_equal(beside[beside.label == "travos"].reset_index(drop=True), alone)


@pytest.mark.parametrize(
    "reply",
    [
        "I would rather not.",
        None,
        {"action": "buy", "seller": 99},
        {"action": "buy"},
        {"action": "haggle"},
        {"action": "ask_advisor", "advisor": 1, "other": 1},
        '{"action": "decline", "reason": "\\ud800"}',
    ],
)
def test_an_illegal_reply_is_asked_for_once_more_and_then_declines(run, model_server, reply):
    model_server.answer = lambda _: reply
    results = run({"replications": 1})
    assert list(results.tasks.decision) == ["decline"] * 2
    assert list(results.replies.action) == ["illegal"] * 4
    assert ["no legal action" in prompt(each) for each in model_server.requests] == [0, 1, 0, 1]


@pytest.mark.parametrize(("most", "cut"), [(7, True), (8, False)])
def test_a_reply_that_ran_out_of_tokens_says_so(run, model_server, most, cut):
    model_server.answer = lambda _: ""
    reasons = run({"replications": 1}, max_tokens=most).replies.reason
    assert list(reasons.str.contains("max_tokens")) == [cut] * 4


def test_no_calls_are_foreseen_for_questions_under_broadcast(run, capsys):
    run({"advisors.broadcast": True}, quiet=False, retries=0)
    assert "llm may make up to 12 calls" in capsys.readouterr().out


def test_a_second_reply_counts(run, model_server, capsys):
    def at_second_try(request):
        buy = json.dumps({"action": "buy", "seller": options(request)["seller"][0]})
        return f"```json\n{buy}\n```" if "Try again" in prompt(request) else "?"

    model_server.answer = at_second_try
    results = run()
    results.show()
    assert set(results.tasks.decision) == {"buy"}
    said = " ".join(capsys.readouterr().out.split())
    assert "Illegal replies: 6. Tasks declined after two of them: 0." in said


@pytest.mark.parametrize("fault", [429, 500, 503, "timeout"])
def test_a_passing_fault_is_retried(run, model_server, fault):
    over = Event()

    def at_first(request):
        if len(model_server.requests) > 1:
            over.set()
        elif fault == "timeout":
            over.wait(60)
        else:
            return fault
        return ask_then_buy(request)

    model_server.answer = at_first
    results = run({"replications": 1}, timeout=0.3 if fault == "timeout" else 60)
    assert len(results.replies) == 4 < len(model_server.requests)


@pytest.mark.parametrize("fault", [400, 401, 429, 500, b"<html>"])
def test_a_lasting_fault_loses_nothing_and_shows_no_key(run, model_server, fault, capsys):
    model_server.answer = lambda r: fault if len(model_server.requests) > 6 else ask_then_buy(r)
    with pytest.warns(FailedReplications, match="the server at OPENAI_BASE_URL") as warned:
        failed = run(concurrency=1, retries=1, quiet=False)
    assert KEY not in f"{warned[0].message}{capsys.readouterr()}"
    assert not holds_key(failed.folder)
    model_server.requests, model_server.answer = [], ask_then_buy
    resumed = run()
    assert len(model_server.requests) == 12 - 6
    assert_frame_equal(resumed.tasks, run(out="unbroken").tasks)


def test_a_server_that_is_down_is_not_tried_by_every_replication(run, model_server):
    model_server.answer = lambda _: 503
    with pytest.warns(FailedReplications):
        run({"replications": 10}, concurrency=1, retries=2)
    assert len(model_server.requests) == 3


def test_a_server_that_cannot_be_reached_uses_up_no_calls(run, model_server, monkeypatch):
    with socket.socket() as deaf, monkeypatch.context() as patch:
        # The port is ours, and nothing listens on it.
        deaf.bind(("127.0.0.1", 0))
        patch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{deaf.getsockname()[1]}/v1")
        with pytest.warns(FailedReplications, match="could not be reached"):
            run(max_calls=12, retries=0)
    assert len(run(max_calls=12).replies) == len(model_server.requests) == 12


@pytest.mark.parametrize("buyer", ["llm", LLM | {"model": ""}, LLM | {"model": " "}])
def test_the_model_must_be_named(buyer):
    with pytest.raises(InputError, match=r"buyers\.llm\.model"):
        scenarios.load({"buyers": [buyer]})


def test_max_calls_holds_across_threads_retries_and_resuming(run, model_server):
    model_server.answer = lambda r: 429 if len(model_server.requests) < 3 else ask_then_buy(r)
    for _ in range(2):
        with pytest.warns(FailedReplications, match="max_calls = 7"):
            run(max_calls=7)
        assert len(model_server.requests) == 7
    assert len(run(max_calls=20).replies) == 12


def test_a_killed_run_repeats_only_the_call_under_way(run, model_server, tmp_path):
    def kill(request):
        if len(model_server.requests) == 7:
            process.kill()
            process.wait()
        return ask_then_buy(request)

    model_server.answer = kill
    keys = {"buyers": [{"strategy": "llm", "model": "m", "concurrency": 1}]}
    script = f"import scenarios; scenarios.run({SMALL}, {keys}, out='out', quiet=True)"
    process = subprocess.Popen([sys.executable, "-c", script], env=os.environ)
    assert process.wait() != 0
    with (tmp_path / "out" / "calls.jsonl").open("a") as file:
        file.write('{"id": "cut sho')
    assert len(run().replies) == 12
    assert len(model_server.requests) == 13
    assert calls.Calls(tmp_path / "out" / "calls.jsonl").sent == {"llm": 13}


def test_fresh_calls_again_and_keeps_the_old_calls(run, model_server):
    old = (run().folder / "calls.jsonl").read_text()
    assert (run(fresh=True).folder / "run.old1" / "calls.jsonl").read_text() == old
    assert len(model_server.requests) == 24


@pytest.mark.parametrize("out", ["out", None])
def test_own_code_plays_again_but_pays_once(run, model_server, tmp_path, out):
    (tmp_path / "own.py").write_text("from agents.advisors import Liar\nclass Own(Liar): pass")
    keys = {"advisors.groups": [{"behaviour": "own.py:Own", "count": 1}]}
    tasks = run(keys, out=out).tasks
    assert_frame_equal(run(keys, out=out).tasks, tasks)
    assert len(model_server.requests) == 12


def test_a_reason_stays_text_and_never_holds_the_key(run, model_server):
    model_server.answer = lambda r: ask_then_buy(r) | {"reason": f"=1+1\n{KEY}"}
    results = run({"trace": True, "buyers": [LLM, "beta"]})
    trace = results.queries.fillna({"reason": ""})
    assert set(zip(trace.label, trace.reason, strict=True)) == {("llm", "=1+1 [key]"), ("beta", "")}
    with (results.folder / "replies.csv").open() as file:
        assert {row["reason"] for row in csv.DictReader(file)} == {"'=1+1 [key]"}
    assert not holds_key(results.folder)


@pytest.mark.parametrize("name", ["OPENAI_BASE_URL", "OPENAI_API_KEY"])
def test_a_missing_variable_is_named(run, monkeypatch, name):
    monkeypatch.delenv(name)
    with pytest.raises(InputError, match=f"set {name}"):
        run()


def test_a_misspelt_address_is_refused_and_not_repeated(run, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{KEY}/v1")
    with pytest.raises(InputError, match="set OPENAI_BASE_URL") as raised:
        run()
    assert KEY not in "".join(traceback.format_exception(raised.value))


def test_a_missing_client_is_named(run, monkeypatch):
    calls._client.cache_clear()
    monkeypatch.setitem(sys.modules, "openai", None)
    with pytest.raises(InputError, match='pip install "openai'):
        run()


@pytest.mark.parametrize("key", ["base_url", "api_key"])
def test_a_scenario_cannot_name_a_server(run, key):
    with pytest.raises(InputError, match=key):
        run(**{key: "x"})


WITH_LLM = SMALL | {"buyers": [LLM, "beta"]}
REFUSED = {
    "attack": lambda: scenarios.attack(WITH_LLM, "llm", jobs=1),
    "tune": lambda: scenarios.tune(WITH_LLM, "llm", jobs=1),
    "tune beside it": lambda: scenarios.tune(WITH_LLM | {"platform": {}}, "beta", jobs=1),
    "tune a platform": lambda: scenarios.tune(WITH_LLM | {"platform": {}}, "platform", jobs=1),
    "attack a platform": lambda: scenarios.attack(WITH_LLM | {"platform": {}}, "platform", jobs=1),
    "check": lambda: scenarios.check("llm", {"model": "m"}),
    "ratings": lambda: scenarios.run(WITH_LLM, {"platform": {}}, ratings="log.csv"),
    "cluster": lambda: scenarios.run(WITH_LLM, scheduler="no address"),
}


@pytest.mark.parametrize("work", REFUSED)
def test_work_that_could_not_store_its_calls_is_refused(run, model_server, work):
    with pytest.raises(InputError, match=r"does not play llm|llm keeps its key"):
        REFUSED[work]()
    assert not model_server.requests


def test_a_buyer_that_no_worker_could_get_plays_beside_a_model(run):
    class Locked(Strategy):
        lock = Lock()

        def act(self, task):
            return Decline()

    results = run({"buyers": [LLM, Locked]})
    assert set(results.tasks.label) == {"llm", "Locked"}
