import json
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

import scenarios
from market.support.errors import InputError
from scenarios.cli import app
from scenarios.runner.points import points_of

BUYER = '''
from market import AskAdvisor, Buy, Decline, Strategy

class Flawed(Strategy):
    """Buys nothing, but panics in the round after a change of names, if no name changes."""

    names = before = None

    def begin(self, task):
        self.panics = self.before not in (None, self.names) and self.names == task.advisors
        self.before, self.names = self.names, task.advisors

    def act(self, task):
        asks = self.panics and task.queries_left
        return AskAdvisor(*task.advisors[:2]) if asks else Decline()

class Blind(Strategy):
    def act(self, task):
        return Buy(task.sellers[0])
'''
MARKET = {
    "rounds": 12,
    "sellers": {"count": 4},
    "advisors": {"honest": 7},
    "rewards": {"missed": 0, "max_queries": 3, "query_cost": 10},
    "buyers": ["buyer.py:Flawed", "majority"],
}
SMALL = {"trials": 1, "runs": 1, "jobs": 1, "quiet": True}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, short_races):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("EMPTOR_CACHE", str(tmp_path / "cache"))
    Path("buyer.py").write_text(BUYER)


def test_it_finds_a_planted_weakness_that_no_named_attack_hits():
    found = scenarios.attack(MARKET, "Flawed", out="attack.toml", **SMALL | {"trials": 60})
    (attacked,) = found.labels
    assert attacked.before == attacked.after_named == 0
    assert attacked.after <= -30 * 2 / 12
    assert "takes a new name" in attacked.description
    assert len(attacked.attack) <= 3  # what does no harm has been taken out
    written = scenarios.load("attack.toml", {"replications": 6})
    assert written.advisors.groups[0].count == 3  # of 10
    results = scenarios.run(written, out="results", jobs=1, report=False, quiet=True)
    utility = results.summary.set_index("label").expected_utility
    assert utility["Flawed"] == pytest.approx(attacked.after, abs=2)


def test_several_labels_get_the_table_the_figure_and_a_case_for_each_attack():
    market = scenarios.load(MARKET, {"rounds": 2, "rewards.query_cost": 1})
    Path("market.toml").write_text(market.to_toml())
    small = ["--trials", "1", "--runs", "1", "--jobs", "1", "--attackers", "7"]
    labels = ["majority", "buyer.py:Blind"]
    done = CliRunner().invoke(app, ["attack", "market.toml", *labels, "--json", *small])
    majority, blind = json.loads(done.stdout)
    assert majority["after"] < majority["before"]
    assert (blind["label"], blind["after"]) == ("Blind", blind["before"])
    table = pd.read_csv("market-attacks.csv").set_index(["label", "attack_on"]).expected_utility
    assert table["majority", "majority"] == pytest.approx(majority["after"])
    assert list(table["Blind"]) == pytest.approx([blind["before"]] * 2)
    curve = pd.read_csv("market-attacks-worst-case.csv").query("label == 'majority'")
    assert list(curve.attacker_share) == pytest.approx([n / (7 + n) for n in (0, 1, 3, 6, 7, 10)])
    assert curve.expected_utility.iloc[0] == pytest.approx(majority["before"])
    assert Path("market-attacks-worst-case.png").read_bytes().startswith(b"\x89PNG")
    first, _ = points_of(scenarios.load("market-attacks.toml"))
    (group,) = first.scenario.advisors.groups
    assert (group.count, group.model_extra) == (7, majority["attack"])


def test_an_attack_that_does_no_harm_is_not_described():
    Path("market.toml").write_text(scenarios.load(MARKET, {"rounds": 1}).to_toml())
    small = ["--trials", "1", "--runs", "1", "--jobs", "1"]
    done = CliRunner().invoke(app, ["attack", "market.toml", "buyer.py:Blind", *small])
    assert "Against Blind: the search found no attack that does harm." in done.stdout


def test_each_market_of_a_sweep_keeps_its_own_groups_and_gets_its_own_share():
    own = {"advisors.groups": [{"label": "attackers", "behaviour": "liar", "count": 7}]}
    swept = MARKET | {"rounds": 1, "sweep": {"cases": {"calm": {}, "rough": own}}}
    points = points_of(scenarios.attack(swept, "majority", **SMALL).scenario)
    groups = [{group.label: group.count for group in p.scenario.advisors.groups} for p in points]
    assert groups == [{"attackers 2": 3}, {"attackers": 7, "attackers 2": 6}]


def test_an_attack_on_drawn_markets_is_measured_on_others_like_them():
    """A blind buyer earns 150 q − 100 where sellers satisfy with chance q, so −25 on average."""
    cube = {"samples": 1, "sellers.high_quality": {"from": 0.0, "to": 1.0}}
    market = MARKET | {"rounds": 1, "sellers": {"count": 40, "satisfaction": [0, 1]}, "seed": 3}
    market["sweep"] = {"hypercube": cube}
    (searched,) = points_of(scenarios.load(market))
    assert abs(searched.scenario.sellers.high_quality - 0.5) > 0.4
    (found,) = scenarios.attack(market, "buyer.py:Blind", **SMALL).labels
    assert found.before == pytest.approx(-25, abs=35)


@pytest.mark.parametrize(
    ("label", "options", "message"),
    [
        ("nobody", {}, "unknown label 'nobody'"),
        ("majority", {"attackers": 0}, "attackers: should be 1 or more"),
        ("majority", {"attackers": 10**6}, "advisors are past the limit"),
    ],
)
def test_a_wrong_request_is_refused_by_its_cause(label, options, message):
    with pytest.raises(InputError, match=message):
        scenarios.attack(MARKET, label, **SMALL | options)
