"""Attacks on the page, and what a link or a file from a stranger can make the server do."""

import json
from urllib.parse import urlencode

import pytest

from market import InputError
from scenarios.browser import frame
from scenarios.browser.config import PageConfig
from scenarios.browser.controls.attacks import MAX_FILE_BYTES, found_in
from scenarios.browser.session import PageSession
from scenarios.loading import load
from scenarios.runner.points import points_of
from scenarios.search.attacking import attack

MARKET = {"rounds": 3, "buyers": ["majority", "beta"], "sellers": {"count": 8}}
SHOP = MARKET | {"platform": {}}


def opened(scenario, /, **link):
    session = PageSession(PageConfig(scenario))
    with session.reporting():
        session.open(urlencode(link))
    return session


@pytest.mark.parametrize(
    ("market", "labels"), [(MARKET, ["beta"]), (MARKET, ["majority", "beta"]), (SHOP, ["platform"])]
)
def test_an_opened_attack_is_the_one_that_was_found(market, labels, tmp_path, short_races):
    search = {"trials": 1, "runs": 2, "attackers": 70, "jobs": 1, "quiet": True}
    file = attack(market, labels, out=tmp_path / "worst.toml", **search).files[0]
    session = opened(market)
    session.open_attack(file.name, file.read_text(encoding="utf-8"))
    written = points_of(load(file))[0].scenario
    assert load(session.settings.scenario, {"title": written.title}).to_toml() == written.to_toml()
    again = PageSession(PageConfig(market))
    again.open(session.link)
    assert again.settings.files() == session.settings.files()
    viewed = opened(file)  # as in `emptor view worst.toml`
    assert viewed.harm
    assert viewed.settings.fields["attack"].options[""] == "the scenario’s own"
    description = frame.controls(session)["attack_description"]
    assert frame.controls(viewed)["attack_description"] == description != ""
    viewed.set_key("attack", "sybil")
    assert frame.controls(viewed)["attack_description"].endswith("the scenario’s own attackers.")


def test_an_opened_attack_brings_its_victim(tmp_path, short_races):
    search = {"trials": 1, "runs": 2, "jobs": 1, "quiet": True}
    file = attack(MARKET, ["travos"], out=tmp_path / "worst.toml", **search).files[0]
    session = opened(MARKET)
    session.open_attack(file.name, file.read_text(encoding="utf-8"))
    assert list(session.recorder.groups) == ["majority", "beta", "travos"]
    assert session.buyer.group.label == "travos"


def test_the_size_of_an_attack_stays_with_its_kind_of_attacker():
    session = opened(SHOP, attack="sybil", **{"attack.size": 40})
    session.set_key("attack", "shill")
    assert session.settings.values["attack.size"] == 40
    assert frame.views(session)["market"].split("</svg>")[0].count("▲") == 40
    session.set_key("attack", "boosting (sellers)")
    assert session.settings.values["attack.size"] == 1


def test_a_link_keeps_what_is_looked_at():
    market = {"buyers": ["beta", {"strategy": "brs", "count": 3}]}
    market["bankers"] = [{"confidence": "wang"}, {"confidence": 1}]
    session, again = opened(market), PageSession(PageConfig(market))
    chosen = {"watch": "brs", "buyer": 2, "tab": "bank", "banker": "fixed 1", "customer": 7}
    for key, value in chosen.items():
        session.set_key(key, value)
    again.open(session.link)
    assert again.selection.values == chosen


def test_a_wrong_point_keeps_the_scenario():
    session = opened(MARKET, scenario="bank", point=7, rounds=5)
    assert (session.settings.name, session.recorder.market.rounds) == ("bank", 5)
    assert "point: should be" in session.problem


def test_every_named_attack_plays_and_is_described():
    session = opened(SHOP)
    for name in list(session.settings.fields["attack"].options)[1:]:
        session.set_key("attack", name)
        session.set_key("attack.size", 2)
        session.round()
        market = session.recorder.market
        assert len(market.advisors.everybody) + len(market.sellers.everybody) == 31 + 8 + 2
        assert frame.controls(session)["attack_description"].endswith(".")


def test_an_attack_by_sellers_and_one_by_advisors_may_share_a_name():
    options = opened(SHOP).settings.fields["attack"].options
    assert {"whitewashing", "whitewashing (sellers)"} <= set(options.values())


def test_no_link_or_file_reaches_a_file_or_a_module(tmp_path, monkeypatch):
    (tmp_path / "trap.py").write_text("raise SystemExit('it ran')")
    (tmp_path / "trap.toml").write_text('buyers = ["trap.py:Trap"]')
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    read, usual = [], opened(SHOP).settings
    monkeypatch.setattr("scenarios.user_code.plugins.read_text", read.append)
    keys = ["scenario", "point", "buyers", "platform.score.model", *usual.fields]
    for name in ("trap.py:Trap", "trap:Trap", "trap.toml"):
        groups = [{"behaviour": name}, {"behaviour": "attacker", "redraw": name}]
        groups += [
            {"behaviour": "attacker", " Behaviour": name},
            {"behaviour": "sybil", "x": [name]},
        ]
        links = [{key: name} for key in keys if not key.startswith("with.")]
        links += [{f"with.{name}": "true"}, *({"attack": json.dumps(group)} for group in groups)]
        for link in links:
            session = opened(SHOP, **link)
            assert "link" in session.problem
            assert session.settings.files() == usual.files()
        for group in groups:
            lines = "".join(f'"{key}" = {json.dumps(value)}\n' for key, value in group.items())
            with pytest.raises(InputError, match="attack: "):
                session.open_attack("x.toml", f'[[advisors.groups]]\nlabel = "attackers"\n{lines}')
        own = f'buyers = ["{name}"]\n[[advisors.groups]]\nlabel = "attackers"\nbehaviour = "sybil"'
        session.open_attack("x.toml", own)
        assert session.settings.scenario.advisors.groups[0].behaviour == "sybil"
    assert read == []


@pytest.mark.parametrize(
    ("link", "reason"),
    [
        ({"rounds": "1000000"}, "from 1 to 200"),
        ({"advisors.accuracy": "nan"}, "from 0 to 1"),
        ({"attack": '{"behaviour":"attacker","count":99999}'}, "from 1 to 10000"),
        ({"attack": '{"behaviour":"attacker","gangs":0}'}, "gangs: should be greater"),
        ({"attack": '{"behaviour":"fraudster"}'}, "an attack on a platform"),
        ({"attack": '{"behaviour":"atta'}, "cut short"),
        ({"watch": "nobody"}, "watch: should be one of majority, beta"),
        ({"buyer": "4"}, "buyer: should be 0, not “4”"),
        ({"banker": "wang"}, "banker: should be absent"),
        ({"seed": ""}, "seed: should be a whole number"),
        (dict.fromkeys("abcdef", "1"), "f: this market has no such control"),
        ({"with.majority": "false", "with.beta": "false"}, "needs a buyer"),
    ],
)
def test_a_wrong_link_opens_a_market_and_names_the_cause(link, reason):
    session = opened(MARKET, **link)
    assert reason in session.problem
    assert session.can_step


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("a,b\n1,2", "not valid TOML"),
        ("a = " + "[" * 9999, "not valid"),
        ("#" * (MAX_FILE_BYTES + 1), "limit"),
    ],
    ids=["csv", "nested", "large"],
)
def test_a_wrong_file_is_refused(text, reason):
    with pytest.raises(InputError, match=reason):
        found_in("x.toml", text)
