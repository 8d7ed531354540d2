import re
import time
from contextlib import suppress
from queue import SimpleQueue

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from analysis.text import amount
from market import InputError
from scenarios.browser import frame
from scenarios.browser.config import PageConfig
from scenarios.browser.controls.fields import Choice, Seed, Slider
from scenarios.browser.controls.settings import Settings
from scenarios.browser.page import view
from scenarios.browser.player import Player
from scenarios.browser.recording.history import TurningPoint
from scenarios.browser.session import PageSession
from scenarios.catalogue import builtins
from scenarios.loading import load
from scenarios.runner.running import run

MINE = """
from market import *

class Fussy(Strategy):
    def act(self, task):
        return Buy(task.sellers[0]) if task.round < 3 else 1 / 0
"""


def opened(scenario, **overrides):
    session = PageSession(PageConfig(scenario, overrides))
    session.open()
    return session


def play_out(session):
    session.choose_speed("full")
    session.play()
    while session.playing:
        session.advance()


def assert_download_replays(session, folder):
    play_out(session)
    folder.mkdir()
    for name, text in session.settings.files().items():
        (folder / name).write_text(text, encoding="utf-8")
    (file,) = folder.glob("*.toml")
    results = run(file, {"replications": 1}, out=folder / "out", jobs=1, report=False, quiet=True)
    for name in {"tasks", "bank", "platform"} & session.recorder.market.tables().keys():
        watched = session.recorder.market.tables()[name]
        first = getattr(results, name).query("replication == 0")[watched.columns]
        assert_frame_equal(first, watched, check_dtype=False, check_categorical=False)


def test_the_download_runs_as_what_was_watched(tmp_path):
    session = opened("deceptive-majority")
    session.round()
    for key, value in {"advisors.random": 11, "sellers.high_quality": 0.3, "seed": "12"}.items():
        session.set_key(key, value)
    session.set_key("rounds", 6)
    session.set_key("with.noaq", False)
    session.set_key("with.blade", True)
    assert {"blade", "noaq"} & session.recorder.groups.keys() == {"blade"}
    assert len(session.recorder.market.advisors.names) == 9 + 11 + 18
    assert_download_replays(session, tmp_path / "saved")


def test_a_point_of_a_sweep_downloads_alone_with_the_users_own_file(tmp_path):
    (tmp_path / "mine.py").write_text(MINE)
    buyers = [f"{tmp_path / 'mine.py'}:Fussy", {"strategy": "brs", "label": "v1.5", "budget": 2}]
    session = opened({"rounds": 2, "buyers": buyers, "sweep": {"advisors": {"honest": [1, 4]}}})
    session.set_key("point", "1")
    session.set_key("with.v1.5", False)
    session.set_key("with.v1.5", True)
    assert len(session.recorder.market.advisors.names) == 4 + 8 + 7
    assert session.recorder.groups["v1.5"][0].strategy.budget == 2
    assert_download_replays(session, tmp_path / "saved")


TYPES = [{"name": name, "count": 2, "about_sellers": [[1, 0], [0, 1]]} for name in ("a.b", "c")]
MARKETS = [
    {
        "buyers": [
            "hierarchy",
            {"strategy": "brs", "label": "v1.5", "count": 2, "advises": "honest"},
        ],
        "bankers": [{"confidence": "wang"}],
        "sweep": {"advisors": {"honest": [1, 4]}},
    },
    {
        "buyers": [{"strategy": "follower", "count": 3}, "travos"],
        "sellers": {"count": 6, "groups": [{"label": "a & b", "high_quality": 0.2}]},
        "platform": {"score": {"model": "brs", "quantile": 0.1}},
        "sweep": {"platform": {"account_fee": [0, 20]}},
    },
    {
        "buyers": ["majority"],
        "advisors": {
            "types": TYPES,
            "groups": [{"label": "late.comers", "type": "c", "arrives": 2}],
        },
    },
]
SOLVED = {"sale", "noaq", "advisor-pomdp", "adaptive", "oracle"}  # each new setting takes seconds


def values_of(field):
    if isinstance(field, Slider):
        steps = int(
            (min(field.max, 6 if field.label == "rounds" else 600) - field.min) / field.step
        )
        return st.integers(0, steps).map(lambda n: f"{field.min + n * field.step:g}")
    if isinstance(field, Choice):
        return st.sampled_from(list(field.options))
    return st.integers(-1, 2**63).map(str) if isinstance(field, Seed) else st.booleans()


@pytest.mark.parametrize("market", MARKETS)
@settings(max_examples=8)
@given(data=st.data())
def test_whatever_is_set_the_download_and_the_link_give_the_rows_shown(
    market, tmp_path_factory, data
):
    session = opened(market, rounds=3)
    for _ in range(8):
        sections = [fields for fields in session.settings.sections.values() if fields]
        fields = data.draw(st.sampled_from(sections))
        key = data.draw(st.sampled_from([k for k in fields if fields[k].label not in SOLVED]))
        with suppress(InputError):
            session.set_key(key, data.draw(values_of(fields[key])))
        if data.draw(st.integers(0, 3)) == 3:
            session.set_key("point", data.draw(st.integers(0, len(session.settings.points) - 1)))
        session.tick()
    assert_download_replays(session, tmp_path_factory.mktemp("set") / "saved")
    again = PageSession(PageConfig(market, {"rounds": 3}))
    again.open(session.link)
    assert again.settings.files() == session.settings.files()


@pytest.mark.parametrize("market", MARKETS)
def test_every_slider_sets_its_own_key(market):
    first = opened(market).settings
    for key, field in first.fields.items():
        if isinstance(field, Slider) and key != "point":
            value = field.min if field.value == field.max else field.max
            assert Settings(PageConfig(first.with_key(key, value).scenario)).values[key] == value


def test_a_point_overrules_only_the_keys_that_it_sets_and_says_so():
    session = opened(MARKETS[0])
    session.set_key("advisors.honest", 9)
    session.set_key("advisors.random", 2)
    assert frame.controls(session)["points"][0] == "changed from 1"
    assert frame.controls(session)["axes"] == "advisors.honest"
    session.set_key("point", 1)
    advisors = session.settings.scenario.advisors
    assert (advisors.honest, advisors.random) == (4, 2)
    assert session.notice.endswith("honest: the sweep sets this.")


@pytest.mark.parametrize("name", [name for name in builtins() if name.startswith("bank")])
def test_the_picker_opens_a_bank_on_its_own_tab(name):
    session = opened({"buyers": ["random"]})
    session.set_key("scenario", name)
    session.round()
    last = min(len(session.recorder.market.bank.customers), 1000) - 1
    session.set_key("customer", last)
    with pytest.raises(InputError, match=f"customer: should be a whole number from 0 to {last}"):
        session.set_key("customer", last + 1)
    assert session.selection.tabs == ["bank"]
    assert session.selection.values["customer"] == last
    assert "Round 1: offer “" in frame.views(session)["customer"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda session: session.set_key("seed", "lucky"), "seed: should be a whole number"),
        (lambda session: session.set_key("with.random", False), "The market needs a buyer"),
    ],
)
def test_an_impossible_setting_is_refused_and_the_run_goes_on(change, message):
    session = opened({"buyers": ["random"]})
    session.round()
    before = session.settings
    with session.reporting():
        change(session)
    session.round()
    assert message in session.problem
    assert (session.settings, session.recorder.market.round) == (before, 2)


@pytest.mark.parametrize(
    ("name", "banker", "words"),
    [
        ("bank", "variable", "a fixed chance"),
        ("bank-adversary", "adaptive", "“adversaries”"),
        ("bank-drift", "adaptive", "“drifting”"),
        ("bank-segments", "stereotypes", "“salaried”"),
        ("bank-turning", "adaptive", "“turncoats”"),
    ],
)
def test_each_bank_opens_on_its_own_point(name, banker, words):
    session = opened(name)
    views, sentences = (
        frame.views(session),
        re.findall(r"</b> ([^<]+)</p>", frame.views(session)["game"]),
    )
    assert (session.selection.values["banker"], words in views["customer"]) == (banker, True)
    assert len(set(sentences)) == len(session.settings.scenario.bankers)
    assert frame.controls(session)["description"] == builtins("description")[name]


@pytest.mark.parametrize(("count", "member", "rounds"), [(6, 3, 16), (23, 22, 3)])
def test_a_buyer_is_the_same_whenever_it_is_picked(count, member, rounds):
    buyers = [{"strategy": "travos", "count": count, "advises": "honest"}]
    market = {"buyers": buyers, "advisors": {"honest": 0}, "sellers": {"count": 10}}
    early, late = PageSession(PageConfig(market)), opened(market)
    early.open(f"buyer={member}")
    early.reset()
    for _ in range(rounds):
        early.round()
        frame.views(early)
        late.round()
    late.set_key("buyer", member)
    assert frame.views(early) == frame.views(late)
    tasks = late.recorder.market.tables()["tasks"]
    utility = tasks[tasks.buyer == member].utility.iloc[-1]
    assert f"no. {member}: {amount(utility)}" in frame.views(late)["market"]


def test_a_click_during_a_rebuild_opens_the_buyer_that_was_clicked():
    session = opened({"buyers": ["beta", "brs", "travos"]})
    (clicked,) = re.findall(r'data-buyer="([^"]*)"', frame.views(session)["market"])[1:2]
    session.set_key("with.beta", False)
    session.set_key("watch", clicked)
    assert session.buyer.group.label == "brs"


def test_a_strategy_that_raises_stops_the_run_until_a_reset(tmp_path):
    (tmp_path / "mine.py").write_text(MINE)
    session = opened({"buyers": [f"{tmp_path / 'mine.py'}:Fussy"]})
    with session.reporting():
        play_out(session)
    assert "ZeroDivisionError" in session.problem
    assert not (session.playing or session.can_step)
    session.reset()
    assert session.can_step


def test_solving_reports_progress():
    reports = []
    session = PageSession(
        PageConfig({"buyers": ["sale", "noaq"]}), lambda: reports.append(session.progress)
    )
    session.reset()
    assert [doing for doing, _ in reports[:2]] == ["Solving policy 1 of 2", "Solving policy 2 of 2"]
    assert session.progress is None


def test_a_burst_of_slider_moves_opens_one_market():
    player, pictures = Player(PageConfig({"buyers": ["random"]})), SimpleQueue()
    for count in range(1, 20):
        player.send(["set_key", "advisors.honest", count])
    stop, openings = player.start(pictures.put), 0
    while "views" not in pictures.get(timeout=60):
        openings += 1
    stop()
    assert openings == 3  # the blank page, the start, and the last move
    assert player.session.settings.scenario.advisors.honest == 19


def test_the_first_minute_tells_the_story():
    session, seconds = opened(None), 0
    session.play()
    while seconds < 55:
        seconds += session.advance()
    turning_points = [
        turning_point
        for turning_point in session.recorder.histories[session.buyer].firsts
        if turning_point is not TurningPoint.SPOTS
    ]
    assert turning_points == [TurningPoint.FOOLED, TurningPoint.BURNED, TurningPoint.TURNS]


def test_a_named_scenario_keeps_its_own_seed_and_buyers():
    session = opened("deceptive-majority")
    assert session.settings.scenario == load("deceptive-majority")


def test_the_notebook_widget_plays_while_on_show_and_never_reports_home(monkeypatch):
    from solara.server import telemetry

    reported, ticks = [], []
    monkeypatch.setattr(telemetry, "jupyter_start", lambda: reported.append(True))
    box = view({"buyers": ["random"]}, components=[lambda market: ticks.append(market.tick)])
    assert not hasattr(box, "_ipython_display_")  # by which Solara's elements report
    box._view_count = 1  # as the notebook's front end does
    (template,) = [w for w in box.children[0].children if hasattr(w, "vue_send")]
    template.vue_send({"number": 1, "seen": 0, "command": ["round"]})
    for _ in range(600):
        if template.status["tick"] == 2 and ticks[-1:] == [2]:
            break
        time.sleep(0.05)
    assert (ticks[-1], template.status["tick"], reported) == (2, 2, [])
    box._view_count = 0
    assert not box.children


def test_a_wrong_scenario_is_refused_before_any_page():
    with pytest.raises(InputError, match="in the sweep"):
        view({"buyers": ["random"], "sweep": {"rounds": [0, 1]}})
