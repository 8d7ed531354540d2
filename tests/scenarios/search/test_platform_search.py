import json

import pytest
import tomli_w
from typer.testing import CliRunner

from market import InputError
from scenarios import attack, load, tune
from scenarios.cli import app
from scenarios.runner.points import points_of
from scenarios.search.labels import alone

SMALL = {"runs": 1, "jobs": 1, "quiet": True}
BLIND = {  # every buyer takes the one offer, so only a ban can cost a seller its sales
    "rounds": 5,
    "platform": {},
    "sellers": {"count": 3, "per_task": 1, "satisfaction": [0, 1]},
    "advisors": {"honest": 0},
    "buyers": [{"strategy": "follower", "count": 4}],
}


def test_low_quality_is_the_best_attack_on_buyers_with_no_choice(tmp_path):
    (tmp_path / "s.toml").write_text(tomli_w.dumps(BLIND))
    command = f"attack {tmp_path}/s.toml platform --trials 6 --runs 1 --jobs 1 --json"
    options = ["--set", "platform.ranking=random", "--out", f"{tmp_path}/out.toml"]
    (found,) = json.loads(CliRunner().invoke(app, command.split() + options).stdout)
    assert (found["attack"]["cheats"], found["attack"]["reviews"]) == (True, 0)
    assert found["after"] == pytest.approx(found["before"] * (50 - 10) / (50 - 30))
    assert load(tmp_path / "out.toml").sellers.groups[0].behaviour == "fraudster"


def test_tuning_finds_that_bans_protect_buyers_with_no_choice():
    ranges = {"ban_below": (0, 0.6)}
    random = {"platform.ranking": "random"}
    found = tune(BLIND, "platform", random, trials=4, ranges=ranges, only=True, **SMALL)
    assert found.labels[0].low > 0
    assert found.scenario.platform.ban_below == found.labels[0].settings["ban_below"] > 0.2


def test_a_search_on_a_buyer_keeps_the_others_who_review():
    (market,) = alone(points_of(load(BLIND, {"buyers": ["follower", "brs"]})), "brs")
    assert len(market.scenario.buyers) == 2


@pytest.mark.parametrize("search", [attack, tune])
def test_a_search_needs_a_platform_and_no_other_label(search):
    with pytest.raises(InputError, match="platform: the scenario has none"):
        search({"buyers": ["brs"]}, "platform", **SMALL)
    with pytest.raises(InputError, match="on its own"):
        search(BLIND, ["platform", "follower"], **SMALL)
