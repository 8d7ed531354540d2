import json
import os
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

import scenarios
from market.support.errors import InputError
from scenarios.cli import app
from scenarios.populate import populate
from scenarios.runner.points import points_of
from scenarios.search import scoring
from scenarios.search.labels import for_measuring

BUYER = '''
from dataclasses import dataclass
from agents.settings import Probability
from market import AskSeller, Decline, Strategy

@dataclass
class Wasteful(Strategy):
    """Asks a question for each 0.05 by which its dial is off the market's, and declines."""

    dial: Probability = 0.1
    best: float = 0.7
    fails_above: float = 1.0

    def begin(self, task):
        assert self.dial <= self.fails_above, "too high"
        self.left = int(abs(self.dial - self.best) / 0.05)

    def act(self, task):
        self.left -= 1
        return AskSeller(task.advisors[0], task.sellers[0]) if self.left >= 0 else Decline()
'''
MARKET = {
    "rounds": 1,
    "sellers": {"count": 4},
    "advisors": {"honest": 2},
    "buyers": [{"strategy": "buyer.py:Wasteful", "label": "mine"}, "random"],
}
SMALL = {"trials": 25, "runs": 1, "jobs": 1, "quiet": True}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, short_races):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("EMPTOR_CACHE", str(tmp_path / "cache"))
    Path("buyer.py").write_text(BUYER)


def cases(**markets):
    return {**MARKET, "sweep": {"cases": markets}}


def test_it_finds_the_known_best_setting_and_writes_a_scenario_that_has_it():
    (tuned,) = scenarios.tune(MARKET, "mine", out="elsewhere/tuned.toml", **SMALL).labels
    assert tuned.settings["dial"] == pytest.approx(0.7, abs=0.05)
    assert [tuned.after - tuned.before, tuned.low, tuned.high] == pytest.approx([11] * 3)
    Path("buyer.py").unlink()
    written = scenarios.load("elsewhere/tuned.toml")
    assert [buyer.label for buyer in written.buyers] == ["mine", "random"]
    assert written.factory(written.buyers[0])().dial == tuned.settings["dial"]


def test_the_present_settings_stay_if_nothing_beats_them():
    start = {"buyers.mine.dial": 0.7}
    found = scenarios.tune(MARKET, "mine", start, ranges={"dial": (0, 0.5)}, **SMALL)
    (tuned,) = found.labels
    assert (tuned.settings, tuned.changed, tuned.after) == ({"dial": 0.7}, [], tuned.before)


@pytest.mark.parametrize(
    ("aim", "families", "best"),
    [("mean", "abc", 0.9), ("worst", "abc", 0.6), ("mean", "aab", None)],
)
def test_the_aim_is_the_mean_over_families_or_the_worst_market(aim, families, best):
    """A mean of distances is least at their median, and the greatest at their midrange."""
    markets = {
        str(place): {"buyers.mine.best": dial, "family": family}
        for place, (dial, family) in enumerate(zip([0.9, 0.9, 0.3], families, strict=True))
    }
    start = {"buyers.mine.dial": 0.301, "rewards.missed": 0}
    (tuned,) = scenarios.tune(cases(**markets), "mine", start, aim=aim, **SMALL).labels
    assert tuned.settings["dial"] == pytest.approx(best or 0.301, abs=0.06)
    assert best or tuned.before == pytest.approx(-11 / 2)


@pytest.mark.parametrize("grid", [{}, {"rounds": [1, 2]}])
def test_the_gain_on_drawn_markets_is_that_on_markets_like_them(grid):
    """The dial is fitted to the one market that was drawn, where it saves several questions.

    Over all markets, a dial at d asks 10 (d² + (1 − d)²) − ½ questions, which is least at 0.5.
    """
    cube = {"samples": 1, "buyers.mine.best": {"from": 0.0, "to": 1.0}}
    market = MARKET | {"sweep": grid | {"hypercube": cube}, "seed": 3}
    start = {"buyers.mine.dial": 0.5, "rewards.missed": 0}
    (tuned,) = scenarios.tune(market, "mine", start, **SMALL | {"trials": 13}).labels
    dial = tuned.settings["dial"]
    assert abs(dial - 0.5) > 0.2
    assert tuned.low < 5 - 10 * (dial**2 + (1 - dial) ** 2) < min(tuned.high, 0)


def test_random_markets_are_measured_on_twenty_others():
    scenario = scenarios.load({"buyers": ["random"], "sweep": {"random": {"markets": 10}}})
    points = points_of(scenario)
    unseen = for_measuring(scenario, points)
    assert len({market.family for market in unseen}) == 20
    assert not any(market.settings == point.settings for market in unseen for point in points)


def test_a_market_keeps_the_setting_that_its_case_gives(capsys):
    own = {"buyers.mine.dial": 0.0, "buyers.mine.best": 0.01}
    found = scenarios.tune(cases(a={}, b=own, c=own), "mine", **SMALL | {"quiet": False})
    assert found.labels[0].settings["dial"] == pytest.approx(0.7, abs=0.05)
    assert found.labels[0].after - found.labels[0].before == pytest.approx(11 / 3)
    assert found.scenario.sweep["cases"]["b"] == own
    assert "the sweep's own dial, best will stay, in 2 markets" in capsys.readouterr().err


def test_the_result_is_the_same_on_two_workers():
    market = {"rounds": 3, "sellers": {"count": 9}, "buyers": ["random"]}
    small = SMALL | {"trials": 14, "fresh": True}
    one, two = (scenarios.tune(market, "majority", **small | {"jobs": n}).labels for n in (1, 2))
    assert one == two


@pytest.fixture
def played(monkeypatch):
    """The replications that get played. Ctrl-C comes once there are `played.most` of them."""

    class Played(list):
        most = sys.maxsize

    dispatch, seen = scoring.dispatch, Played()

    def counting(*arguments, **options):
        for batch in dispatch(*arguments, **options):
            seen.extend(batch.played.replications)
            yield batch
            if len(seen) >= seen.most:
                raise KeyboardInterrupt

    monkeypatch.setattr(scoring, "dispatch", counting)
    return seen


def test_an_interrupted_search_plays_no_run_twice(played, capsys):
    whole, runs = scenarios.tune(MARKET, "mine", **SMALL).labels, len(played)
    played.clear()
    played.most = 30
    with pytest.raises(KeyboardInterrupt):
        scenarios.tune(MARKET, "mine", **SMALL | {"quiet": False})
    assert "repeat the command with --resume" in capsys.readouterr().err
    assert len(list(Path("cache").glob("search-*.old1.log"))) == 1
    stored = min(Path("cache").glob("search-*"))
    stored.write_text(stored.read_text() + '{"op_code": 2, "wor')  # as a crash leaves it
    played.most = sys.maxsize
    assert scenarios.tune(MARKET, "mine", resume=True, **SMALL).labels == whole
    assert len(played) == runs


def test_a_search_of_built_in_code_resumes_unasked(played):
    market, small = MARKET | {"buyers": ["majority"]}, SMALL | {"trials": 3}
    first, runs = scenarios.tune(market, "majority", **small).labels, len(played)
    assert scenarios.tune(market, "majority", **small).labels == first
    assert len(played) == runs > 0


def test_own_code_is_played_again_and_resuming_refuses_an_edit(played, capsys):
    small = SMALL | {"trials": 2, "quiet": False}
    scenarios.tune(MARKET, "mine", **small)
    runs = len(played)
    assert "--resume" not in capsys.readouterr().err
    scenarios.tune(MARKET, "mine", **small)
    assert len(played) == 2 * runs
    assert "only with --resume" in capsys.readouterr().err
    Path("buyer.py").write_text(BUYER.replace("0.05)", "0.1)"))
    with pytest.raises(InputError, match=r"before buyer\.py changed"):
        scenarios.tune(MARKET, "mine", resume=True, **small)


@pytest.mark.parametrize("fault", ["no folder", "a full disk", "garbage", "another shape", "empty"])
def test_no_fault_of_the_cache_ends_a_search(fault, monkeypatch, capsys):
    small = SMALL | {"trials": 2, "resume": True, "quiet": False}
    expected = scenarios.tune(MARKET, "mine", **small).labels
    (stored,) = Path("cache").glob("search-*")
    lines = stored.read_bytes().splitlines(keepends=True)
    damaged = {
        "garbage": b"".join([*lines[:2], b"\xff\0{\n", *lines[2:]]),
        "another shape": b"".join(lines).replace(b"[[0,", b"[0,["),
    }
    stored.write_bytes(damaged.get(fault, b""))
    if fault == "no folder":
        monkeypatch.setenv("EMPTOR_CACHE", str(Path("buyer.py", "cache").absolute()))
    elif fault == "a full disk":
        room = iter(range(3))
        monkeypatch.setattr(os, "fsync", lambda file: next(room, None) is None and os.close(-1))
    assert scenarios.tune(MARKET, "mine", **small).labels == expected
    assert ("will not resume" in capsys.readouterr().err) == (fault in ("no folder", "a full disk"))


def test_a_fresh_search_leaves_no_older_score_to_resume_from(monkeypatch):
    source = BUYER.replace("self.best)", "sys.best)")
    Path("buyer.py").write_text(f"import sys\n{source}")
    monkeypatch.setattr(sys, "best", 0.7, raising=False)
    scenarios.tune(MARKET, "mine", **SMALL)
    monkeypatch.setattr(sys, "best", 0.4)
    scenarios.tune(MARKET, "mine", fresh=True, **SMALL | {"trials": 1})
    (tuned,) = scenarios.tune(MARKET, "mine", resume=True, **SMALL).labels
    assert tuned.settings["dial"] == pytest.approx(0.4, abs=0.05)


@pytest.mark.parametrize("search", [scenarios.tune, scenarios.attack])
def test_a_search_cut_short_leaves_no_older_score_to_resume_from(search, played, monkeypatch):
    """The buyer asks less once its data has changed, also where the stopped search never came."""
    source = BUYER.replace("self.best)", "sys.best)")
    Path("buyer.py").write_text(f"import sys\n{source}")
    labels = ["beta", "mine"] if search is scenarios.tune else ["mine"]
    small = SMALL | {"trials": 1}
    monkeypatch.setattr(sys, "best", 0.7, raising=False)
    before = search(MARKET, labels, **small).labels[-1].before
    monkeypatch.setattr(sys, "best", 0.1)
    played.most = 1
    with pytest.raises(KeyboardInterrupt):
        search(MARKET, labels, fresh=True, **small)
    played.most = sys.maxsize
    assert search(MARKET, labels, resume=True, **small).labels[-1].before > before + 10


def test_a_search_that_fails_says_how_to_go_on(capsys):
    failing = {"buyers.mine.fails_above": 0}
    with pytest.raises(InputError, match="too high"):
        scenarios.tune(MARKET, "mine", failing, **SMALL | {"trials": 1, "quiet": False})
    assert "repeat the command with --resume" in capsys.readouterr().err


def test_a_trial_that_failed_once_plays_no_more_and_cannot_win(monkeypatch):
    """The better trial fails in the last world of the search, and in no other."""
    failed = []

    def failing(scenario, replication):
        if scenario.buyers[0].model_extra and replication == 2 and not failed:
            failed.append(replication)
            raise RuntimeError("rare")
        return populate(scenario, replication)

    monkeypatch.setattr("scenarios.populate.populate", failing)
    options = SMALL | {"trials": 2, "ranges": {"dial": (0.6, 0.7)}}
    (tuned,) = scenarios.tune(MARKET, "mine", **options).labels
    assert failed and tuned.changed == []


def test_a_trial_that_fails_is_told_of_and_passed_over(capsys):
    limit = {"buyers.mine.fails_above": 0.5}
    (tuned,) = scenarios.tune(MARKET, "mine", limit, **SMALL | {"quiet": False}).labels
    assert 0.3 < tuned.settings["dial"] <= 0.5
    assert "AssertionError: too high" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("label", "options", "message"),
    [
        ("mien", {}, "unknown label 'mien'; did you mean 'mine'"),
        ("random", {}, "random has nothing to tune"),
        ("mine", {"only": True}, "nothing to tune: --only .*--range dial=LOW:HIGH"),
        ("mine", {"ranges": {"dial": (0.8, 0.2)}}, "dial: the range 0.8:0.2 is empty"),
        ("mine", {"ranges": {"dial": (0, float("inf"))}}, "two finite numbers"),
        ("mine", {"ranges": {"mine.dial": (0, 2)}}, "out of bounds: buyers.mine.dial: .* to 1"),
        ("mine", {"ranges": {"dail": (0, 1)}}, "did you mean 'dial'"),
        ("mine", {"ranges": {"buyers.random.dial": (0, 1)}}, "'random' is not among the labels"),
        ("majority", {"ranges": {"depth": (1.5, 3)}}, "depth: should be a valid integer"),
        ("mine", {"aim": "best"}, "unknown aim"),
        ("mine", {"trials": 0}, "trials: should be 1 or more"),
        ("mine", {"out": "tuned.csv"}, "cannot be written as .csv"),
        ("mine", {"overrides": {"buyers.mine.fails_above": 0}}, "failed: AssertionError: too high"),
    ],
)
def test_a_wrong_request_is_refused_by_its_cause(label, options, message):
    with pytest.raises(InputError, match=message):
        scenarios.tune(MARKET, label, **SMALL | options)


def test_a_setting_that_every_market_sets_is_refused():
    swept = {**MARKET, "sweep": {"buyers.mine.dial": [0.1, 0.2]}}
    with pytest.raises(InputError, match="nothing to tune: the sweep sets"):
        scenarios.tune(swept, "mine", **SMALL)


def test_the_command_prints_json_alone():
    Path("market.toml").write_text(scenarios.load(MARKET).to_toml())
    small = ["--trials", "3", "--runs", "1", "--jobs", "1", "--range", "dial=0.68:0.72"]
    done = CliRunner().invoke(app, ["tune", "market.toml", "mine", "--json", *small])
    (tuned,) = json.loads(done.stdout)
    assert (tuned["label"], tuned["after"] - tuned["before"]) == ("mine", pytest.approx(11))
    assert 0.68 <= tuned["settings"]["dial"] <= 0.72
    assert Path("market-tuned.toml").exists()
