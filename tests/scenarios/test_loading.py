import pickle
import subprocess
import sys
import tomllib

import numpy as np
import pytest

from market import InputError
from scenarios import builtins, load, new, run
from scenarios.overrides import parse
from scenarios.runner.identity import fingerprint
from scenarios.runner.points import points_of

CLEAN = """title = "Café"
rounds = 7

[advisors]
honest = 2

[[buyers]]
strategy = "advisor-pomdp"
"""


@pytest.fixture
def file(tmp_path):
    def write(content, name="mine.toml"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write


@pytest.mark.parametrize("name", builtins())
def test_a_resolved_scenario_loads_as_itself(name):
    resolved = load(name).to_toml()
    assert load(tomllib.loads(resolved)).to_toml() == resolved


@pytest.mark.parametrize(
    "variant",
    [
        ("\ufeff" + CLEAN.replace("\n", "\r\n")).encode(),
        CLEAN.replace("advisor-pomdp", " Advisor_POMDP"),
        CLEAN.replace("[advisors]", "[Advisors]").replace("strategy", "Strategy"),
        CLEAN.replace("= 7", '= "7"').replace("= 2", "= 2.0"),
        'buyers = ["advisor-pomdp"]\n' + CLEAN.partition("[[")[0],
    ],
)
def test_a_file_as_people_write_it_means_the_same(file, variant):
    assert load(file(variant)).to_toml() == load(file(CLEAN, "clean.toml")).to_toml()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[sellers]\ncuont = 3", "sellers.cuont: unknown key 'cuont'; did you mean 'count'?"),
        ("[sellers]\nrounds = 3", "sellers.rounds: unknown key here; it belongs at the top"),
        ("accuracy = 0.7", "accuracy: unknown key here; did you mean 'advisors.accuracy'?"),
        (
            "[advisors]\naccuracy = 1.5",
            "advisors.accuracy: should be less than or equal to 1, not 1.5",
        ),
        ("[advisors]\naccuracy = nan", "advisors.accuracy: should be a finite number"),
        (
            "[advisors]\nhonest = -1",
            "advisors.honest: should be greater than or equal to 0, not -1",
        ),
        (
            "[advisors]\nanswers = 'count'",
            "advisors.answers: unknown choice 'count'; did you mean 'counts'?",
        ),
        ("rounds = true", "rounds: expected a number, not true"),
        ("rounds = 2.5", "rounds: should be a valid integer, not 2.5"),
        ("[sellers]\ncount = 0", "sellers.count: the market is empty"),
        (
            "[sellers]\ncount = 2\nper_task = 3",
            "sellers.per_task: 3 is more than there are sellers (2)",
        ),
        ("[sellers]\ncount = 1e9", "sellers.count: 1,000,000,000 sellers are past the limit"),
        (
            "[[sellers.groups]]\nleaves = 9",
            "sellers.count: the market is empty: round 9 has no seller",
        ),
        (
            "[[buyers]]\nstrategy = 'sael'",
            "strategy: unknown strategy 'sael'; did you mean 'sale'?",
        ),
        ("[[buyers]]\nstrategy = 'adaptive'\npanel = 3", "unknown key 'panel'; choose from memory"),
        (
            "[[buyers]]\nmemry = 'none'",
            "buyers.sale.memry: unknown key 'memry'; did you mean 'memory'?",
        ),
        (
            "[[buyers]]\nmemory = 'evidense'",
            "buyers.sale.memory: unknown choice 'evidense'; did you",
        ),
        ("[[buyers]]\nstrategy = 'RANDOM'", "buyers: the label 'random' is used twice"),
        ("[[buyers]]\nadvises = 'honset'", "buyers.sale.advises: unknown advisor type 'honset'"),
        ("[[buyers]]\nstrategy = 'no.py:Such'", "there is no file"),
        ("[beliefs]\nadvisor_prior = [0.5, 0.5]", "beliefs.advisor_prior: expected 3 entries"),
        (
            "[beliefs]\nadvisor_prior = [1, 1, 1]",
            "beliefs.advisor_prior: the chances sum to 3, not 1",
        ),
        (
            "[[advisors.groups]]\nbehaviour = 'colluder'\nallies = ['seller']",
            "advisors.groups.colluder.allies: unknown seller group 'seller'; did you mean",
        ),
        ("[advisors]\naccuracy = 0,9", "(at line 2, column 13): accuracy = 0,9"),
    ],
)
def test_a_wrong_scenario_gets_one_message_with_the_file_and_the_key(file, text, message):
    with pytest.raises(InputError) as error:
        load(file(f'{text}\n[[buyers]]\nstrategy = "random"'))
    assert "mine.toml" in str(error.value)
    assert message in str(error.value)
    assert "\n" not in str(error.value)


def test_an_empty_file_and_another_encoding_are_refused_by_cause(file):
    with pytest.raises(InputError, match="the market is empty"):
        load(file(""))
    with pytest.raises(InputError, match="not UTF-8"):
        load(file(CLEAN.encode("cp1252")))


def test_naming_any_advisors_leaves_out_the_usual_ones():
    def mix(advisors, overrides=None):
        table = load({"buyers": ["random"], "advisors": advisors}, overrides).advisors
        return table.honest, table.random, table.deceptive

    assert mix({"accuracy": 0.8}) == (15, 8, 7)
    assert mix({"accuracy": 0.8, "groups": []}) == (0, 0, 0)
    assert mix({"honest": 3}) == (3, 0, 0)
    assert mix({}, {"advisors.deceptive": 10}) == (15, 8, 10)


@pytest.mark.parametrize("source", ["deceptive-majority", {"buyers": ["random"]}])
def test_types_given_as_an_override_replace_the_standard_ones(source):
    types = {"advisors.types": [{"name": "fan", "count": 4, "about_sellers": [[0.1, 0.9]] * 2}]}
    for given in source, load(source, {"advisors.accuracy": 0.7}):
        advisors = load(given, types).advisors
        assert (advisors.type_names, advisors.total) == (("fan",), 4)
    with pytest.raises(InputError, match=r"advisors\.honest: .* replace the standard types"):
        load(source, types | {"advisors.honest": 3})


def test_a_window_is_refused_under_the_usual_score_which_has_none():
    market = {"buyers": ["follower"], "platform": {"window": 8}}
    with pytest.raises(InputError, match=r"platform\.window: it applies only with a `score`"):
        load(market)
    assert load(market, {"platform.score": "brs"}).platform.window == 8
    assert load("platform-faking", {"sweep": {}})


def test_overrides_reach_any_key():
    typed = [
        "rounds=9",
        "title=A = B",
        "buyers.SALE.memory=none",
        "bankers.fixed 0.9.confidence=0.8",
    ]
    scenario = load("deceptive-majority", parse([*typed, "buyers.noaq.beliefs.accuracy=0.6"]))
    assert (scenario.rounds, scenario.title) == (9, "A = B")
    assert scenario.factory(scenario.buyers[0])().memory == "none"
    assert scenario.bankers[1].confidence == 0.8
    assert scenario.rules(scenario.buyers[1]).about_sellers[0, 1, 1] == 0.6
    assert scenario.rules().about_sellers[0, 1, 1] == 0.9
    with pytest.raises(InputError, match="unknown label 'sael'; did you mean 'sale'"):
        load("tiny", {"buyers.sael.count": 2})


def test_overrides_leave_their_source_alone():
    source = {"buyers": [{"strategy": "random"}]}
    load(source, {"buyers.random.count": 3, "sellers.count": 9})
    assert source == {"buyers": [{"strategy": "random"}]}


def test_buyers_are_not_told_the_true_mix():
    scenario = load("deceptive-majority", {"sellers.high_quality": 0.9})
    rules = scenario.rules(scenario.buyers[0])
    np.testing.assert_allclose(rules.seller_prior, [0.5, 0.5])
    np.testing.assert_allclose(rules.advisor_prior, [0.5, 0.25, 0.25])


def test_a_users_class_travels_with_the_scenario(file):
    code = file(
        "from dataclasses import dataclass\nfrom market import Decline, Strategy\n"
        "@dataclass\nclass Shy(Strategy):\n    nerve: int = 1\n"
        "    def act(self, task): return Decline()\n",
        "shy.py",
    )
    scenario = load(file('[[buyers]]\nstrategy = "shy.py:Shy"\nnerve = 4'))
    code.unlink()
    copy = load(pickle.loads(pickle.dumps(scenario)), {"buyers.Shy.nerve": 5})
    assert copy.factory(copy.buyers[0])().nerve == 5


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("class Mine(:", "own.py, line 1"),
        ("\nimport nothing_at_all", "own.py, line 2: ModuleNotFoundError"),
        ("class Mien: pass", "unknown class 'Mine'; did you mean 'Mien'?"),
        ("class Mine: pass", "not a subclass of market.Strategy"),
        ("import market\nclass Mine(market.Strategy): pass", "lacks the method act"),
    ],
)
def test_a_fault_in_a_users_file_is_named(file, code, message):
    file(code, "own.py")
    with pytest.raises(InputError) as error:
        load(file('buyers = ["own.py:Mine"]'))
    assert message in str(error.value)


def test_new_writes_a_commented_file_and_overwrites_nothing(tmp_path):
    path = new("Tiny", tmp_path / "sub" / "mine.toml")
    assert "#" in path.read_text()
    assert load(path).to_toml() == load("tiny").to_toml()
    new("bank", path)
    assert load(path.with_name("mine.old1.toml")).title == load("tiny").title


def test_the_command_shows_an_error_without_a_traceback(emptor):
    done = emptor("run", "deceptive-majorty")
    assert done.returncode == 2
    assert (
        done.stderr
        == "Error: unknown scenario 'deceptive-majorty'; did you mean 'deceptive-majority'?\n"
    )


def test_the_command_lists_scenarios_strategies_and_behaviours(emptor):
    names = [line.split()[0] for line in emptor("list").stdout.splitlines() if line[:1] == " "]
    assert {"tiny", "bank", "tournament", "sale", "travos", "adaptive"} <= set(names)
    assert {"exit-scam", "profit-seeker", "colluder", "sybil", "shill"} <= set(names)
    assert emptor("--version").stdout.startswith("emptor 0.")


def test_a_description_is_listed_and_reported_as_text_and_changes_no_row(emptor, tmp_path):
    listed = " ".join(emptor("list").stdout.split())
    assert len({text for text in builtins("description").values() if text in listed}) == len(
        builtins()
    )
    keys, said = {"buyers": ["random"], "rounds": 2, "replications": 2}, "<b>see mine.py:Mine"
    plain, described = load(keys), load(keys, parse([f"description={said}"]))
    assert fingerprint(points_of(plain)) == fingerprint(points_of(described))
    run(described, out=tmp_path / "out", jobs=1, quiet=True)
    assert "<p>&lt;b&gt;see mine.py:Mine</p>" in (tmp_path / "out/report.html").read_text("utf-8")


def test_a_description_says_when_the_market_has_been_changed():
    said = builtins("description")["sweep-liars"]
    assert points_of(load("sweep-liars", {"seed": 2}))[1].scenario.description == said
    changed = load("sweep-liars", {"advisors.accuracy": 0.6})
    assert changed.description.startswith(f"{said} (Some settings have been changed")
    assert load(changed, {"buyers": ["random"]}).description == changed.description
    assert load(changed, {"buyers": ["random"], "description": "Mine."}).description == "Mine."


def test_help_and_checking_a_scenario_import_nothing_heavy():
    code = (
        "import sys, scenarios.cli; from scenarios import load; load('tournament');"
        "print(*sorted({'mesa', 'pandas', 'matplotlib', 'solara'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_wrong_common_tables_do_not_weaken_the_oracle():
    scenario = load({"buyers": ["sale", "oracle"], "beliefs": {"accuracy": 0.6}})
    assert [scenario.rules(b).about_sellers[0, 1, 1] for b in scenario.buyers] == [0.6, 0.9]


@pytest.mark.parametrize(("text", "title"), [("", "my shop"), ('Title = "Ours"', "Ours")])
def test_a_file_with_no_title_goes_by_its_name(tmp_path, text, title):
    (file := tmp_path / "my shop.toml").write_text(text)
    assert load(file, {"buyers": ["random"]}).title == title
