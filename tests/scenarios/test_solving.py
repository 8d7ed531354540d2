import json

import pytest
from typer.testing import CliRunner

from agents.planning.policy import Policy
from agents.planning.window_policy import WindowPolicy
from market import InputError
from scenarios.cli import app
from scenarios.solving import selection_problem


@pytest.fixture
def solve(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda line: CliRunner().invoke(app, ["solve", *line.split()], catch_exceptions=False)


def test_the_defaults_are_the_papers():
    problem = selection_problem(accuracy=0.7)
    assert (problem.states, problem.rules.discount) == (16, 0.95)
    assert problem.rules.about_sellers[0, 1, 1] == 0.7
    assert problem.rules.about_advisors[0, 0, 1] == 0.9


def test_json_is_all_that_goes_to_standard_output(solve):
    result = json.loads(solve("--advisors 1 --advisor-prior 0,1,0 --json --save p").stdout)
    assert (result["lower"], result["upper"]) == pytest.approx((-20, -20), abs=1e-4)
    assert result["seconds"] > 0


def test_a_large_problem_gets_a_value_an_interval_a_bound_and_a_file(solve):
    line = "--sellers 200 --advisors 800 --advisor-prior 1,0,0 --accuracy 1 --seconds 0.5"
    result = json.loads(solve(f"{line} --json --save p.npz").stdout)
    assert result["method"] == "window"
    assert result["low"] <= result["value"] <= result["high"]
    assert result["upper"] >= 8.5 / 0.525  # V = −1 + 0.95 (20 + V) / 2
    assert WindowPolicy.load("p.npz").problem.advisors == 800
    assert "95% interval" in solve(line).stdout


def test_it_says_when_a_policy_never_decides(solve):
    assert "never decides:" in solve("--advisors 1 --advisor-prior 0,1,0").stdout
    assert "never" not in solve("--advisors 1 --advisor-prior 0,1,0 --discount 1").stdout


def test_a_file_of_tables_is_solved_and_flags_override_it(solve, tmp_path):
    (tmp_path / "mine.toml").write_text(
        """
        sellers.satisfaction = [0, 0.5, 1]
        rewards = {query_cost = 2, missed = 0}
        [[advisors.types]]
        name = "infallible"
        about_sellers = [[1, 0, 0], [0, 1, 0], [0, 0, 1]]
        """
    )
    for flags, value in [("", -2 + 50 / 3), ("--discount 0.5", -2 + 25 / 3)]:
        result = json.loads(solve(f"mine.toml --advisors 1 --json {flags}").stdout)
        assert (result["lower"], result["upper"]) == pytest.approx((value, value), abs=1e-4)


def test_files_are_written_and_what_was_there_is_kept(solve, tmp_path):
    (tmp_path / "a.pomdp").write_text("mine")
    line = "--advisors 1 --advisor-prior 1,0,0 --export a.pomdp --graph new/a.SVG --save a.npz"
    assert "a.old1.pomdp" in solve(line).stderr
    assert (tmp_path / "a.old1.pomdp").read_text() == "mine"
    assert "Buy from seller 0" in (tmp_path / "new/a.SVG").read_text()
    assert Policy.load(tmp_path / "a.npz").start().value == pytest.approx(5.7534, abs=2e-4)


def test_a_depth_cuts_the_picture(solve, tmp_path):
    solve("--advisors 1 --advisor-prior 1,0,0 --graph a.svg --depth 1")
    picture = (tmp_path / "a.svg").read_text()
    assert "90% high" in picture
    assert "Buy from" not in picture


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("--sellers 10 --advisors 10 --method exact", "1,048,576 joint states"),
        ("--depth 2", "--graph"),
        ("--sellers 20 --advisors 80 --survey", "takes no survey"),
        ("--method window --survey", "takes no survey"),
        ("--sellers 20 --advisors 80 --graph a.png", "--graph needs the exact method"),
        ("--method window --export a.pomdp", "--export needs the exact method"),
        ("--sellers 1000000 --advisors 1", "the limit is 1,000,000"),
        ("--sellers 0 --advisors 80", "at least one seller"),
        ("--sellers 20 --advisors 80 --seconds -1", "seconds"),
        ("--method windows", "window"),
        ("--advisor-prior 0.5,0.6,0", "advisor_prior"),
        ("--advisor-prior half", "advisor-prior"),
        ("--accuracy 90", "accuracy"),
        ("--discount 0", "discount"),
        ("--graph a.dot", "png"),
        ("--save a --export a", "of their own"),
        ("--set advisors.coverage=0.5", "coverage"),
    ],
)
def test_bad_input_names_its_cause(solve, line, words):
    with pytest.raises(InputError, match=words):
        solve(line)


@pytest.mark.parametrize(("power", "shown"), [(-6, " 0.000005753"), (0, " 5.753"), (7, " 5753")])
def test_the_printed_bounds_keep_their_digits_in_any_money(solve, power, shown):
    amounts = {"satisfied": 50, "unsatisfied": -100, "missed": -50, "query_cost": 1}
    money = " ".join(f"--set rewards.{name}={x}e{power}" for name, x in amounts.items())
    assert solve(f"--advisors 1 --advisor-prior 1,0,0 {money}").stdout.count(shown) == 2
