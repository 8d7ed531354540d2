"""Every wanted replication comes back once, whatever becomes of the jobs."""

import random
from concurrent.futures import BrokenExecutor, Future

import pytest

import scenarios
from analysis.results.parts import Part
from market import InputError
from scenarios.populate import populate
from scenarios.runner import batches, dispatch
from scenarios.runner.identity import software
from scenarios.runner.points import points_of
from scenarios.runner.workers import Workers

STUDY = {"rounds": 1, "sellers": {"count": 9}, "buyers": ["random"], "sweep": {"seed": [1, 2, 3]}}
WANTED = [Part(0, 0, 3), Part(0, 5, 9), Part(1, 0, 9), Part(2, 4, 9)]
RUNS = [(part.point, each) for part in WANTED for each in part.replications]


class Unreliable(Workers):
    """Three workers, which lose a job now and then."""

    deaths = (BrokenExecutor,)

    def __init__(self, seed):
        self.random = random.Random(seed)

    def slots(self):
        return 3

    def submit(self, function, *arguments):
        if self.random.random() > 0.4:
            return super().submit(function, *arguments)
        lost = Future()
        lost.set_exception(BrokenExecutor())
        return lost


def played_and_failed(workers):
    results = list(dispatch.dispatch(points_of(scenarios.load(STUDY)), WANTED, workers))
    played = [(p.point, r) for each in results for p in each.parts for r in p.replications]
    failed = [(each.played.point, r) for each in results for r in each.errors]
    return sorted(played), sorted(failed)


@pytest.mark.parametrize("seed", range(3))
def test_jobs_that_are_lost_or_stop_early_are_finished(monkeypatch, seed):
    monkeypatch.setattr(batches, "CHUNK_ROWS", 1)
    played, failed = played_and_failed(Unreliable(seed))
    assert sorted(played + failed) == RUNS
    assert len(failed) < len(RUNS) / 3  # to fail, a job is lost three times


def test_a_policy_is_solved_once_and_its_failure_fails_only_those_who_need_it(monkeypatch):
    solved = []
    monkeypatch.setattr(dispatch, "policy_specs", lambda each: ["odd"] * (each.seed % 2))
    monkeypatch.setattr(batches, "policy_for", lambda spec: solved.append(spec) or 1 / 0)
    played, failed = played_and_failed(Workers())
    assert solved == ["odd"]
    assert played == [run for run in RUNS if run[0] == 1]
    assert failed == [run for run in RUNS if run[0] != 1]


def test_a_failure_in_a_batch_fails_only_its_own_replication(monkeypatch):
    def failing(scenario, replication):
        return 1 / 0 if replication == 4 else populate(scenario, replication)

    monkeypatch.setattr("scenarios.populate.populate", failing)
    point, origin = points_of(scenarios.load(STUDY))[0], batches.Origin("")
    result = batches.play(point, Part(0, 0, 8), 1e6, origin)
    assert list(result.errors) == [4]
    assert list(result.parts) == [Part(0, 0, 4), Part(0, 5, 8)]


@pytest.mark.parametrize(("buyer", "times"), [("adaptive", 1), ("random", 0)])
def test_a_worker_compiles_adaptive_beside_the_other_work(monkeypatch, buyer, times):
    calls, workers = [], Workers()
    monkeypatch.setattr(workers, "slots", lambda: 2)
    monkeypatch.setattr(batches, "warm_up", lambda: calls.append("warm up"))
    monkeypatch.setattr(
        "scenarios.populate.populate", lambda *_: calls.append("play") or populate(STUDY)
    )
    points = points_of(scenarios.load(STUDY, {"buyers": [buyer]}))
    list(dispatch.dispatch(points, [Part(0, 0, 1)], workers))
    assert calls == ["warm up"] * times + ["play"]


@pytest.mark.parametrize("name", ["numpy", "jinja2", "build of Emptor"])
def test_a_worker_with_other_software_refuses_to_play(name):
    sources = ["import jinja2"]
    batches.Origin("", sources, software(sources)).join()
    with pytest.raises(InputError, match=f"a worker has another {name} .*, and 0 here"):
        batches.Origin("", sources, software(sources) | {name: "0"}).join()
