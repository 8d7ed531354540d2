"""Studies and searches on a recorded market."""

import json
from hashlib import sha256
from pathlib import Path

import pandas as pd
import pytest
from crowds import made_up_crowd

from market import InputError
from market.ratings import crowds
from scenarios import attack, load, open_results, run, tune
from scenarios.browser.config import PageConfig
from scenarios.browser.recording.recorder import Recorder
from scenarios.browser.session import PageSession
from scenarios.populate import populate


@pytest.fixture
def scenario(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    keys, *_ = made_up_crowd(tmp_path, raters=14, name="<b>answers")
    return {"buyers": ["dawid-skene"], "recorded": keys, "rounds": 5, "replications": 2}


def test_a_changed_file_is_never_resumed_and_results_open_without_it(scenario):
    options = {"out": "out", "jobs": 1, "report": False}
    first = run(scenario, **options).tasks
    files = [Path(path) for path in scenario["recorded"].values()]
    digests = {f"../{file.name}": sha256(file.read_bytes()).hexdigest() for file in files}
    assert json.loads(Path("out/run.json").read_text())["recorded"] == digests
    files[1].write_text(files[1].read_text().replace("q0,", "other,"))
    with pytest.raises(InputError, match=r"rows made before <b>answers-right\.csv changed"):
        run(scenario, **options, resume=True)
    for file in files:
        file.unlink()
    pd.testing.assert_frame_equal(open_results("out").tasks, first)


def test_a_folder_moved_with_its_data_names_no_home_and_is_resumed(tmp_path, capsys):
    (home := tmp_path / "private").mkdir()
    keys, *_ = made_up_crowd(home)
    logs = [keys["ratings"], made_up_crowd(home, each=3, name="fewer")[0]["ratings"]]
    scenario = {"buyers": ["beta"], "recorded": keys, "rounds": 3, "replications": 2}
    options = {"jobs": 1, "report": False}
    first = run(scenario, {"sweep": {"recorded.ratings": logs}}, out=home / "out", **options).tasks
    out = home.rename(tmp_path / "moved") / "out"
    assert "private" not in (out / "run.json").read_text() + (out / "scenario.toml").read_text()
    again = run(out / "scenario.toml", out=out, quiet=False, **options)
    assert "Reusing 4 runs" in capsys.readouterr().out
    pd.testing.assert_frame_equal(again.tasks, first)


def test_a_cluster_needs_no_shared_disk(scenario):
    from distributed import LocalCluster

    loaded = load(scenario)
    for path in scenario["recorded"].values():
        Path(path).unlink()
    crowds._read.cache_clear()
    loopback = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **loopback) as cluster:
        far = run(loaded, out="far", scheduler=cluster.scheduler_address, report=False)
    pd.testing.assert_frame_equal(far.tasks, run(loaded, out="near", jobs=1, report=False).tasks)


def test_the_page_plays_it_with_an_attack_added(scenario):
    session = PageSession(PageConfig(scenario, {}))
    session.open()
    attacked = session.settings.with_key("attack", "shill").scenario
    assert attacked.advisor_count == 14 + 6
    recorder = Recorder(populate(attacked))
    while recorder.market.running:
        recorder.step()
    expected = populate(attacked).run()["tasks"]
    pd.testing.assert_frame_equal(recorder.market.tables()["tasks"], expected)


def test_a_sweep_of_the_query_cost_shows_right_decisions_against_questions(scenario):
    sweep = {"rewards.query_cost": [1, 200]}
    keys = {"sellers.per_task": 1, "sellers.satisfaction": [0, 1], "sweep": sweep}
    results = run(scenario, keys, out="out", jobs=1)
    # Where quality is certain, a decision is right just if it reaches the ceiling.
    tasks = results.tasks
    right = (tasks.expected_utility + tasks.query_cost == tasks.ceiling).groupby(tasks.point).mean()
    assert results.summary.right_decisions.tolist() == pytest.approx(right.tolist())
    assert Path("out/figures/trade-off.png").exists()
    report = Path("out/report.html").read_text()
    assert "&lt;b&gt;answers.csv: 160 ratings by 14 raters" in report
    assert "<b>answers" not in report


def test_tuning_and_attacking_write_scenarios_that_run_from_another_folder(scenario):
    options = {"trials": 2, "runs": 1, "jobs": 1}
    tune(scenario, ["dawid-skene"], out="far/tuned.toml", **options)
    attack(scenario, ["dawid-skene"], out="far/attacked.toml", **options)
    assert 'ratings = "../<b>answers.csv"' in Path("far/tuned.toml").read_text()
    assert load("far/tuned.toml").advisor_count == 14
    assert load("far/attacked.toml").advisor_count == 14 + 6
