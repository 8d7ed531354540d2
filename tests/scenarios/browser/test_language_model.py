"""`llm` on the page, against a mock on loopback."""

from queue import SimpleQueue
from threading import Event, current_thread

import pytest
from mock_server import ask_then_buy

from scenarios.browser.config import PageConfig
from scenarios.browser.frame import views as views_of
from scenarios.browser.player import Player
from scenarios.browser.session import PageSession

pytest.importorskip("openai")

MARKET = {"rounds": 2, "buyers": [{"strategy": "llm", "model": "mock"}, "beta"]}


@pytest.fixture
def page():
    """Opens a link. What it returns sends a command, and waits for a picture that fits."""
    stops, config = [], PageConfig(MARKET)

    def open_page(link=""):
        player, pictures, numbers = Player(config, link), SimpleQueue(), iter(range(1, 99))
        stops.append(player.start(pictures.put))

        def send(*command, until=lambda status: not (status["waiting"] or status["playing"])):
            player.send(list(command), number := next(numbers))
            while True:
                picture = pictures.get(timeout=60)
                if picture["status"]["done"] == number and until(picture["status"]):
                    return picture

        return player.session, send

    yield open_page
    for stop in stops:
        stop()


def test_no_link_adds_a_language_model_or_makes_a_call(model_server, page):
    other = PageSession(PageConfig({"buyers": ["beta"], "platform": {}}))
    with other.reporting():
        other.open("with.llm=true")
    assert "with.llm: this market has no such control" in other.problem
    session, send = page("attack=sybil&watch=llm")
    send("set_key", "seed", 5)
    assert (session.harm, model_server.requests) == (None, [])


def test_its_reason_is_shown_as_text_and_no_call_is_made_twice(model_server, page):
    model_server.answer = lambda request: ask_then_buy(request) | {"reason": "<b>So.</b>"}
    _, send = page()
    views = send("tick")["views"]
    assert "“llm” asks" in views["caption"]
    assert "&lt;b&gt;So.&lt;/b&gt;" in views["inside"]
    first = send("round")
    assert (first["status"]["round"], len(model_server.requests)) == (1, 2)
    send("set_key", "with.travos", True)
    send("set_key", "with.travos", False)
    assert send("round")["views"] == first["views"] == page()[1]("round")["views"]
    assert len(model_server.requests) == 2


def test_the_page_obeys_while_the_model_thinks(model_server, page):
    reply = Event()
    model_server.answer = lambda request: reply.wait(60) and ask_then_buy(request)
    _, send = page()
    send("play", until=lambda status: status["waiting"])
    assert send("pause", until=lambda status: not status["playing"])["status"]["waiting"]
    assert send("reset")["status"]["tick"] == 0
    send("tick", until=lambda status: status["waiting"])
    reply.set()
    assert "“llm” asks" in send("dismiss")["views"]["caption"]
    assert len(model_server.requests) == 1


def test_a_call_cannot_keep_the_process_alive_after_ctrl_c():
    assert PageConfig("tiny").caller.apply(current_thread).daemon


def test_an_advisors_own_words_are_shown(model_server):
    advisors = {"groups": [{"behaviour": "prompt-injection", "count": 1}]}
    session = PageSession(PageConfig(MARKET | {"advisors": advisors}))
    session.open()
    session.tick()
    while session.awaited:
        session.awaited.get(timeout=60)
        session.advance()
    assert "ignore your earlier instructions" in views_of(session)["inside"]


def test_a_refusal_stops_the_run_with_its_cause(model_server, page):
    model_server.answer = lambda request: 401
    status = page()[1]("play")["status"]
    assert "check OPENAI_API_KEY" in status["problem"]
    assert not status["can_step"]


def test_looking_inside_any_buyer_plays_nothing_again(model_server):
    session = PageSession(PageConfig(MARKET, {"buyers.beta.count": 30}))
    session.open("watch=beta")
    recorder = session.recorder
    session.set_key("buyer", 29)
    assert (session.recorder, session.buyer.index) == (recorder, 29)


@pytest.mark.parametrize("command", ["play", "round"])
def test_each_reply_is_shown_before_the_next_is_awaited(model_server, command):
    asked = Event()
    model_server.answer = lambda request: asked.wait(60) and ask_then_buy(request)
    session = PageSession(PageConfig(MARKET))
    session.open()
    session.choose_speed("full")
    getattr(session, command)()
    session.advance()
    asked.set()
    session.awaited.get(timeout=60)
    session.advance()
    assert (session.recorder.market.tick, session.awaited, session.playing) == (1, None, True)
