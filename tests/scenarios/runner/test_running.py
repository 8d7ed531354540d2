"""Runs in this process: what they store, resume and refuse."""

import errno
import json
import os
from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from typer.testing import CliRunner

import scenarios
from market import InputError
from scenarios.cli import app
from scenarios.populate import populate
from scenarios.runner import identity
from scenarios.runner.points import column_of
from scenarios.runner.running import FailedReplications

MARKET = {
    "title": "Small",
    "replications": 5,
    "rounds": 2,
    "sellers": {"count": 9},
    "buyers": ["majority", "random"],
    "customers": {"count": 3},
    "bankers": [{"confidence": "wang"}],
}
UNLUCKY = """
from market import Buy, Strategy

class Unlucky(Strategy):
    def act(self, task):
        if task.round == 1 and self.briefing.random.random() < 0.3:
            raise RuntimeError("bad <luck>")
        return Buy(task.sellers[0])
"""


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def played(monkeypatch):
    """The replications that get simulated."""
    seen = []
    monkeypatch.setattr(
        "scenarios.populate.populate", lambda s, r: seen.append(r) or populate(s, r)
    )
    return seen


def run(overrides=None, out="out", source=MARKET):
    return scenarios.run(source, overrides, out=out, jobs=1, report=False, quiet=True)


def assert_whole(folder, overrides=None):
    """The folder holds what plain markets give, in order."""
    scenario = scenarios.load(MARKET, overrides)
    runs = [populate(scenario, r).run() for r in range(scenario.replications)]
    for name in runs[0]:
        expected = pd.concat([tables[name] for tables in runs], ignore_index=True)
        assert_frame_equal(pd.read_parquet(Path(folder, f"{name}.parquet")), expected)


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("[!.]*") if path.is_file()}


def test_a_run_stores_the_markets_rows_and_a_scenario_that_reruns():
    results = run()
    assert_whole("out")
    means = results.tasks.groupby("label").expected_utility.mean()
    summary = pd.read_csv("out/summary.csv", index_col="label")
    assert summary.expected_utility[means.index].tolist() == pytest.approx(means.tolist())
    assert_frame_equal(run(source="out/scenario.toml", out="again").tasks, results.tasks)


def test_more_replications_run_only_the_new_ones(played):
    run({"replications": 3})
    run({"title": "Renamed"})
    run(source="out/scenario.toml")
    assert played == [0, 1, 2, 3, 4]
    assert_whole("out")
    assert scenarios.load("out/scenario.toml").replications == 5


@pytest.mark.parametrize(
    ("overrides", "message"),
    [({"seed": 2}, "different scenario.*`seed = 1` for `seed = 2`"), ({"replications": 2}, "more")],
)
def test_another_run_is_refused_and_changes_nothing(overrides, message):
    run()
    before = contents("out")
    with pytest.raises(InputError, match=message):
        run(overrides)
    assert contents("out") == before


def test_rows_of_other_code_are_not_mixed_in(monkeypatch):
    run({"replications": 1})
    monkeypatch.setattr(identity, "code_digest", lambda: "edited")
    with pytest.raises(InputError, match="another version"):
        run()


@pytest.mark.parametrize("name", ["scenario.toml", "summary.csv", "sellers.csv", "run.json"])
def test_a_users_file_is_never_overwritten(name):
    Path(name).write_text("mine")
    with pytest.raises(InputError, match=name):
        run(out=".")
    assert contents(".") == {Path(name): b"mine"}


def test_a_fresh_run_leaves_no_table_of_the_run_before():
    run({"platform": {}, "sweep": {"platform.ban_below": [0.1, 0.4]}, "replications": 2})
    before = {path.name for path in Path("out").glob("[!.]*")}
    scenarios.run(MARKET, out="out", jobs=1, report=False, quiet=True, fresh=True)
    assert {path.name for path in Path("out/run.old1").iterdir()} == before
    assert not Path("out/sellers.csv").exists()


def test_without_a_folder_each_run_finds_its_own():
    asked = [{"seed": 1}, {"seed": 2}, {"seed": 1, "replications": 2}, {"seed": 2}, {"seed": 1}]
    folders = [run({"replications": 1} | keys, out=None).folder.name for keys in asked]
    assert folders == ["small", "small-2", "small", "small-2", "small-3"]


@pytest.mark.parametrize("writes", [1, 4, 7, 11])
@pytest.mark.parametrize("error", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left")])
def test_a_run_that_is_cut_short_at_any_write_resumes(monkeypatch, writes, error):
    allowed = iter(range(writes))

    def fsync(descriptor):
        if next(allowed, None) is None:
            raise error

    with monkeypatch.context() as patch, pytest.raises(type(error)):
        patch.setattr(os, "fsync", fsync)
        run()
    assert run().missing == 0
    assert_whole("out")


def test_a_part_with_a_lost_or_cut_file_is_played_again(played):
    run({"replications": 1})
    run({"replications": 2})
    run()
    min(Path("out/bank.parquet").iterdir()).unlink()
    sorted(Path("out/tasks.parquet").iterdir())[1].write_bytes(b"PAR1")
    assert scenarios.open_results("out").missing == 2
    run()
    assert played[5:] == [0, 1]
    assert_whole("out")


def test_in_a_sweep_each_row_names_its_point_and_matches_a_plain_run():
    results = run({"sweep": {"advisors.deceptive": [0, 20]}})
    stored = pd.read_parquet("out/tasks.parquet")
    assert stored.groupby("point")["advisors.deceptive"].unique().map(list).tolist() == [[0], [20]]
    plain = run({"advisors.deceptive": 20}, out="plain")
    there = results.at({"advisors.deceptive": 20})
    assert_frame_equal(there.tasks.iloc[:, 2:], plain.tasks)
    assert_frame_equal(there.curves, plain.curves)


def test_an_axis_does_not_take_the_place_of_a_column():
    summary = run({"sweep": {"replications": [1, 2]}}).summary
    assert summary["replications (swept)"].tolist() == summary.replications.tolist()


def test_points_with_different_offers_share_one_table():
    offers = [{best: [1, 1, 1], "worst": [0, 0, 0]} for best in "ab"]
    results = run({"sweep": {"bank.offers": offers}, "replications": 1})
    bank = pd.read_parquet("out/bank.parquet").groupby("point")
    assert bank[["share_a", "share_b"]].sum().values.tolist() == [[2, 0], [0, 2]]
    assert results.missing == 0


def test_replications_that_raise_are_reported_and_the_rest_go_on():
    Path("mine.py").write_text(UNLUCKY)
    keys = {"buyers": ["mine.py:Unlucky"], "replications": 12, "sweep": {"rounds": [1]}}
    with pytest.warns(FailedReplications, match=r"seed 1, rounds = 1\): RuntimeError"):
        results = run(keys)
    (failure,) = results.failures
    assert 0 < len(failure.replications) < 12
    assert sorted([*failure.replications, *results.tasks.replication]) == list(range(12))
    assert 'mine.py", line 7' in failure.traceback
    with pytest.raises(RuntimeError, match="bad <luck>"):
        populate(scenarios.load(MARKET, keys), failure.replications[0]).run()

    ending = CliRunner().invoke(app, ["report", "out"])
    assert ending.exit_code == 1
    assert "bad <luck>" in ending.output
    assert "RuntimeError: bad &lt;luck&gt;" in Path("out/report.html").read_text("utf-8")


def test_a_run_in_which_everything_fails_still_has_a_report():
    Path("mine.py").write_text(UNLUCKY.replace("0.3", "2"))
    Path("s.toml").write_text("replications = 3\nbuyers = ['mine.py:Unlucky']")
    ending = CliRunner().invoke(app, ["run", "s.toml", "--jobs", "1"])
    assert (ending.exit_code, type(ending.exception)) == (1, SystemExit)
    assert "Replications 0, 1 and 2 (seed 1)" in Path("results/s/report.html").read_text("utf-8")


def test_the_users_file_is_part_of_the_run_and_a_report_never_executes_it():
    Path("mine.py").write_text(UNLUCKY.replace("0.3", "0"))
    keys = {"buyers": ["mine.py:Unlucky"], "bankers": [], "rounds": 1}
    first = run(keys)
    Path("mine.py").write_text(UNLUCKY.replace("0.3", "-1"))
    with pytest.raises(InputError, match=r"its mine\.py has"):
        run(keys)
    Path("mine.py").unlink()
    assert_frame_equal(run(source="out/scenario.toml", out="again").tasks, first.tasks)
    Path("out/mine.py").write_text("open('executed', 'w')")
    assert_frame_equal(scenarios.report("out").summary, first.summary)
    assert not Path("executed").exists()


def test_a_newer_format_is_refused():
    run({"replications": 1})
    Path("out/run.json").write_text(json.dumps({"format_version": 2}))
    with pytest.raises(InputError, match="format version 2"):
        scenarios.open_results("out")


def test_the_command_sets_keys_and_writes_a_rating_log():
    arguments = ["run", "tiny", "--set", "buyers=['random']", "--set", "replications=2"]
    arguments += ["--set", "rounds=4", "--jobs", "1", "--no-report", "--ratings", "log.csv"]
    ending = CliRunner().invoke(app, arguments)
    assert ending.exit_code == 0
    assert f"Results: {Path('results/tiny')}" in ending.output
    assert len(pd.read_parquet("results/tiny/tasks.parquet")) == 8
    assert len(pd.read_csv("log.csv")) == 3 * 4  # each advisor, each round


@pytest.mark.parametrize(
    ("sweep", "written_out"),
    [
        ({"advisors.groups": [[], [{"behaviour": "liar", "count": 2}]]}, True),
        ({"buyers.majority.strategy": ["brs", "random"]}, False),
    ],
)
def test_the_stored_scenario_gives_the_same_points(sweep, written_out):
    run({"sweep": sweep, "replications": 1, "buyers": ["majority"]})
    assert ("query_cost" in Path("out/scenario.toml").read_text()) == written_out
    assert run(source="out/scenario.toml").missing == 0  # other points would be refused


def test_no_axis_can_take_the_name_of_a_column(tmp_path):
    sweep = {"together": {"name": "ceiling", "advisors.honest": [1, 2]}}
    market = {"rounds": 2, "replications": 2, "buyers": ["random", "brs"], "sweep": sweep}
    results = scenarios.run(market, out=tmp_path, jobs=1, report=False, quiet=True)
    assert results.points["ceiling (swept)"].tolist() == [1, 2]
    tables = ["tasks", "beliefs", "sales", "summary", "comparisons", "leaders"]
    columns = {name for table in tables for name in getattr(results, table)} - {"ceiling (swept)"}
    assert {name for name in columns if column_of(name) == name} == set()


@pytest.mark.parametrize(
    "sweep",
    [{"buyers.majority.count": [0, 1]}, {"buyers": [["random"], ["majority"]]}],
)
def test_a_label_that_some_points_lack_is_printed_where_it_played(tmp_path, capsys, sweep):
    study = {"replications": 2, "rounds": 2, "buyers": ["random", "majority"], "sweep": sweep}
    scenarios.run(study, out=tmp_path / "out", jobs=1, report=False, quiet=True).show()
    by_point, _, note = " ".join(capsys.readouterr().out.split()).partition("Not at every point")
    assert "random majority" in by_point
    assert "majority" in note
