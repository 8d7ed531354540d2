"""Runs in other processes, some of which die."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import psutil
import pytest
from pandas.testing import assert_frame_equal

import scenarios
from market import InputError
from scenarios.populate import populate
from scenarios.runner.running import FailedReplications
from scenarios.runner.workers import start_workers

# A buyer that meets the fate in $FATE, if there is one, in the replication that gives it DRAW.
MORTAL = """
import os, time
from pathlib import Path
from market import Buy, Strategy

class Mortal(Strategy):
    def act(self, task):
        if task.round == 1 and self.briefing.random.random() == DRAW:
            exec(os.environ.get("FATE", ""))
        return Buy(task.sellers[0])
"""
DOOMED = 11
STUDY = """
replications = 12
rounds = 2
buyers = ["mine.py:Mortal", "majority"]
"""


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    buyer = populate({"buyers": ["random"]}, DOOMED).buyers[0].strategy
    Path("mine.py").write_text(MORTAL.replace("DRAW", repr(buyer.briefing.random.random())))
    Path("study.toml").write_text(STUDY)


@pytest.fixture
def start():
    """Starts Python processes, and ends them after the test."""
    started = []

    def python(*arguments, cwd=None, **environment):
        command = [sys.executable, *map(str, arguments)]
        started.append(subprocess.Popen(command, cwd=cwd, env=os.environ | environment))
        return started[-1]

    yield python
    for process in started:
        process.kill()
        process.wait()


def run(out, overrides=None, **options):
    return scenarios.run("study.toml", overrides, out=out, report=False, quiet=True, **options)


def until(condition):
    deadline = time.monotonic() + 120
    while not (outcome := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return outcome


def assert_same_rows(one, other):
    for table in ("tasks.parquet", "beliefs.parquet", "sales.parquet"):
        assert_frame_equal(*(pd.read_parquet(Path(folder, table)) for folder in (one, other)))
    assert Path(one, "summary.csv").read_text() == Path(other, "summary.csv").read_text()


def test_two_jobs_in_an_unguarded_script_survive_kill_9_with_the_rows_of_one(start):
    Path("script.py").write_text(
        "import scenarios\nscenarios.run('study.toml', out='out', jobs=2, quiet=True)"
    )
    script = start("script.py", FATE="Path('stuck').touch(); time.sleep(600)")
    until(lambda: Path("stuck").exists() and any(Path("out").glob("sales.parquet/p*")))
    with pytest.raises(InputError, match="another Emptor process"):
        run("out", jobs=1)
    children = psutil.Process(script.pid).children()
    script.kill()
    script.wait()
    assert len(children) >= 2
    until(lambda: not any(map(is_alive, children)))
    assert 0 < scenarios.open_results("out").missing < 12
    run("out", jobs=1, resume=True)
    run("unbroken", jobs=1)
    assert_same_rows("out", "unbroken")


def test_the_command_gives_the_same_rows_with_two_jobs(emptor):
    options = ["--jobs", "2", "--out", "out", "--no-report"]
    Path("study.toml").write_text(STUDY.replace('"mine.py:Mortal", ', ""))
    ending = emptor("run", "study.toml", *options)
    assert (ending.returncode, ending.stderr) == (0, "")
    run("one", jobs=1)
    assert_same_rows("out", "one")


def test_a_worker_is_no_fork_of_its_parent(monkeypatch):
    monkeypatch.setattr(sys, "only_in_the_parent", True, raising=False)
    with start_workers(2, None, calls=2) as workers:
        assert not workers.submit(lambda: hasattr(sys, "only_in_the_parent")).result()


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_only_the_replication_that_kills_its_worker_fails(monkeypatch):
    with monkeypatch.context() as patch, pytest.warns(FailedReplications):
        patch.setenv("FATE", "1 / 0")
        (doomed,) = run("raised", jobs=1).failures
        patch.setenv("FATE", "os._exit(1)")
        (died,) = run("out", jobs=2).failures
    assert died.replications == doomed.replications == [DOOMED]
    assert "worker process died" in died.error
    assert_same_rows("out", "raised")
    assert not run("out", jobs=1, resume=True).failures
    run("unbroken", jobs=1)
    assert_same_rows("out", "unbroken")


def test_a_cluster_that_loses_a_worker_gives_the_local_rows_and_solves_once(start, tmp_path):
    pytest.importorskip("distributed")
    loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    start("-m", "dask", "scheduler", *loopback, "--port", 0, "--scheduler-file", "scheduler.json")
    card = Path("scheduler.json")
    address = json.loads(until(lambda: card.exists() and card.read_text()))["address"]
    fate = f"p = Path({str(tmp_path / 'died')!r})\nif not p.exists(): p.touch(); os._exit(1)"
    workers = []
    for name in "ab":  # each has a folder and a policy cache of its own
        Path(name).mkdir()
        worker = ["-m", "dask", "worker", address, *loopback, "--no-nanny", "--nthreads", 1]
        workers.append(start(*worker, cwd=name, EMPTOR_CACHE="cache", FATE=fate))
    buyers = {"buyers": ["mine.py:Mortal", "advisor-pomdp"]}
    run("local", buyers, jobs=1)
    assert not run("cluster", buyers, scheduler=address).failures
    assert [worker.poll() for worker in workers].count(1) == 1
    assert_same_rows("cluster", "local")
    assert len(list(Path().glob("[ab]/cache/policy-*"))) == 1


def test_the_process_that_hands_out_the_work_does_not_import_mesa(start):
    script = "import sys, scenarios.runner.running, scenarios.runner.execution"
    assert start("-c", f"{script}; sys.exit('mesa' in sys.modules)").wait() == 0
