"""Classes and instances given from Python, as a notebook's cells define them."""

import linecache
import pickle
import sys
import threading
from contextlib import closing
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from itertools import count
from pathlib import Path

import pytest
from pandas.testing import assert_frame_equal

import scenarios
from agents.buyers.sale import Sale
from agents.sellers import Drifting
from market import InputError
from scenarios.populate import populate
from scenarios.runner import workers
from scenarios.runner.running import FailedReplications
from scenarios.user_code.pickling import is_installed

POLL = """
from __future__ import annotations
import functools, numpy as np
from dataclasses import dataclass, field
from agents.settings import Probability
from market import AdvisorBehaviour, AskSeller, Buy, SellerBehaviour, Strategy

PLACE = 0
WORDS = {"red", "green", "blue", "yellow"}

@functools.cache
def pick(sellers):
    return sellers[int(np.abs(PLACE)) + ("red" not in WORDS)]

@dataclass
class Poll(Strategy):
    voters: int = 1
    doubt: Probability = 0.5
    notes: list[int] = field(default_factory=list)

    def begin(self, task):
        self.asked = 0

    def act(self, task):
        self.asked += 1
        if self.asked <= min(self.voters, len(task.advisors)) and task.queries_left:
            return AskSeller(task.advisors[0], task.sellers[0])
        return Buy(pick(task.sellers))

class Fixed(Strategy):
    def __init__(self, choose):
        self.choose = choose

    def act(self, task):
        return Buy(self.choose(task.sellers))

class Good(SellerBehaviour):
    def quality(self, level, now):
        return 1

class Liar(AdvisorBehaviour):
    def kind(self, now):
        return "deceptive"
"""
SMALL = {"replications": 4, "rounds": 3}
CELLS = count()


def cell(source, **names):
    """Run a source as a notebook would, and return its names."""
    file = f"<ipython-input-{next(CELLS)}>"
    linecache.cache[file] = (0, None, source.splitlines(keepends=True), file)
    names |= {"__name__": "__main__"}
    exec(compile(source, file, "exec"), names)
    return names


@pytest.fixture
def names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = cell(POLL)
    monkeypatch.setattr(sys.modules["__main__"], "Probability", names["Probability"], False)
    return names


@pytest.fixture(scope="module")
def pool():
    with closing(workers.Pool(2)) as started:
        yield started


@pytest.fixture
def shared_workers(pool, monkeypatch):
    """Runs with `jobs=2` use the same two processes, which are slow to start."""
    # This module subclasses `Pool`, so it must be loaded before that is replaced.
    import_module("scenarios.runner.calling")
    monkeypatch.setattr(workers, "Pool", lambda *arguments: pool)
    monkeypatch.setattr(pool, "close", lambda: None)


def run(buyers, jobs=1, **options):
    source = SMALL | (buyers if isinstance(buyers, dict) else {"buyers": buyers})
    return scenarios.run(source, jobs=jobs, report=False, quiet=True, **options)


def test_the_rows_are_the_same_with_one_worker_two_workers_and_dask(names, shared_workers):
    from distributed import LocalCluster

    study = {
        "buyers": [names["Poll"](voters=2), names["Fixed"](lambda sellers: sellers[-1])],
        "sellers": {"groups": [{"behaviour": names["Good"], "count": 5}]},
        "advisors": {"honest": 2, "groups": [names["Liar"]]},
    }
    one = run(study, out="one").tasks
    assert one.groupby("label")["queries"].mean().to_dict() == {"Poll": 2, "Fixed": 0}
    assert not one["bad_purchase"].any()
    assert_frame_equal(run(study, 2, out="two").tasks, one)
    with LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        assert_frame_equal(run(study, out="dask", scheduler=cluster.scheduler_address).tasks, one)


def test_a_class_resumes_on_request_after_its_cell_is_run_again(names):
    first = run([names["Poll"]], out="out")
    run([cell("\n# a remark\n" + POLL)["Poll"]], out="out", resume=True)
    assert not Path("out/run.old1").exists()
    run([names["Poll"]], out="out")
    assert_frame_equal(scenarios.open_results("out/run.old1").tasks, first.tasks)


@pytest.mark.parametrize(
    "edit",
    [
        ("self.asked = 0", "self.asked = 1"),
        ("not in", "in"),
        ("    def begin", "    a = 1\n    def begin"),
    ],
    ids=["a method", "a function that it calls", "a constant of the class"],
)
def test_resuming_refuses_an_edited_class(names, edit):
    run([names["Poll"]])
    with pytest.raises(InputError, match="before Poll changed"):
        run([cell(POLL.replace(*edit))["Poll"]], resume=True)


def test_resuming_refuses_an_instance_that_holds_another_function_or_number(names):
    def fixed(place, number):
        buyer = names["Fixed"](cell(f"choose = lambda sellers: sellers[{place}]")["choose"])
        buyer.number = number
        return [buyer]

    assert run(fixed(0, 1)).folder == run(fixed(0, 1), resume=True).folder
    for other in fixed(1, 1), fixed(0, 2):
        with pytest.raises(InputError, match="before Fixed changed"):
            run(other, resume=True)


def test_a_scenario_that_was_loaded_earlier_sees_a_changed_global(names):
    own = cell("def choose(sellers):\n    return sellers[PLACE]", PLACE=0)
    scenario = scenarios.load(SMALL | {"buyers": [names["Fixed"](own["choose"])]})
    first = scenarios.run(scenario, jobs=1, report=False, quiet=True)
    own["PLACE"] = 1
    second = scenarios.run(scenario, jobs=1, report=False, quiet=True)
    assert not second.tasks.equals(first.tasks)


def test_a_built_in_class_or_instance_is_its_name_and_its_settings():
    by_name = {
        "buyers": [{"strategy": "sale", "memory": "none"}],
        "sellers": {"groups": [{"behaviour": "drifting"}]},
    }
    given = {"buyers": [Sale(memory="none")], "sellers": {"groups": [Drifting]}}
    assert scenarios.load(given).to_toml() == scenarios.load(by_name).to_toml()
    overridden = scenarios.load("tiny", {"buyers.sale.strategy": Sale(memory="none")})
    assert overridden.factory(overridden.buyers[0])().memory == "none"
    restored = scenarios.load(overridden, {"buyers.sale.strategy": Sale()})
    assert restored.factory(restored.buyers[0])().memory == Sale().memory


def test_an_instance_keeps_what_it_was_given_and_each_buyer_gets_a_copy(names):
    poll = names["Poll"](voters=2)
    poll.trained = [7]
    market = populate({"buyers": [{"strategy": poll, "count": 2, "doubt": 0.1}]})
    first, second = (buyer.strategy for buyer in market.buyers)
    assert (first.voters, first.doubt, first.trained, poll.doubt) == (2, 0.1, [7], 0.5)
    assert first.trained is not second.trained


def test_instances_and_their_settings_can_be_swept(names):
    poll = names["Poll"]
    for sweep in {"buyers.Poll.voters": [1, 3]}, {"buyers.Poll.strategy": [poll(1), poll(3)]}:
        tasks = run({"buyers": [poll], "sweep": sweep}).tasks
        assert tasks.groupby("point")["queries"].mean().tolist() == [1, 3]


def test_a_wrong_setting_or_a_wrong_object_is_refused(names):
    with pytest.raises(InputError, match=r"buyers\.Poll\.doubt: should be less than or equal to 1"):
        scenarios.load({"buyers": [names["Poll"](doubt=2)]})
    with pytest.raises(InputError, match=r"Good is not a subclass of market\.Strategy"):
        scenarios.load({"buyers": [names["Good"]()]})


def test_customers_and_bankers_may_be_objects():
    own = cell(
        "import numpy as np\n"
        "from agents.bankers import BankStrategy\n"
        "from agents.customers import Steady\n"
        "class Mine(Steady): pass\n"
        "class Safe(BankStrategy):\n"
        "    def evaluate(self, identity): return np.diag([0, 0, 1.0]) @ np.ones((3, 3))\n"
    )
    customers = {"groups": [{"behaviour": own["Mine"], "count": 3}]}
    bank = populate({"bankers": [own["Safe"]()], "customers": customers}).run()["bank"]
    assert (bank["label"] == "Safe").all() and (bank["share_safe"] == 1).all()


def test_tune_takes_a_class_on_two_workers(names, shared_workers, short_races):
    options = {"ranges": {"voters": (0, 9)}, "trials": 6, "runs": 1, "jobs": 2, "quiet": True}
    market = {"rounds": 2, "buyers": ["random"]}
    tuning = scenarios.tune(market, names["Poll"](voters=9), fresh=True, out="t.toml", **options)
    assert tuning.labels[0].settings["voters"] < 9  # it ignores the answers that it pays for
    assert Path("t.toml").read_text().startswith("# This file does not run as it stands")


def test_check_takes_an_instance(names):
    assert not any(clause.breach for clause in scenarios.check(names["Poll"](voters=2)))


def test_a_stored_run_holds_no_pickle_and_says_what_it_cannot_rerun(names, monkeypatch):
    first = run([names["Poll"](voters=2)], out="out")
    assert Path("out/scenario.toml").read_text().startswith("# This file does not run as it stands")
    with pytest.raises(InputError, match="Poll was given as a Python object"):
        scenarios.load("out/scenario.toml")
    again = scenarios.load("out/scenario.toml", {"buyers.Poll.strategy": names["Poll"]})
    assert populate(again).run()["tasks"]["queries"].eq(2).all()
    assert {path.suffix for path in Path("out").rglob("[!.]*.*")} <= {
        *(".parquet", ".json", ".toml", ".csv", ".tex")
    }
    monkeypatch.setattr(pickle, "Unpickler", None)
    assert_frame_equal(scenarios.open_results("out").tasks, first.tasks)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("self.asked = 0", "self.asked = 0 * LOCK.locked()"),
        ("    voters: int", "    guard = LOCK\n    voters: int"),
    ],
)
def test_a_class_that_cannot_be_sent_is_named_and_runs_in_this_process(
    names, shared_workers, old, new
):
    poll = cell("import threading\nLOCK = threading.Lock()")
    poll = cell(POLL.replace(old, new), **poll)["Poll"]
    sound = cell(POLL.replace("Poll", "Sound"))["Sound"]
    with pytest.raises(InputError, match=r"^Poll cannot be sent to a worker: .*_thread.lock"):
        run([sound, poll], 2, out="out")
    assert not Path("out").exists()
    assert run([poll]).folder == run([poll], resume=True).folder
    edited = cell(POLL.replace(old, new).replace("not in", "in"), LOCK=threading.Lock())["Poll"]
    with pytest.raises(InputError, match="before Poll changed"):
        run([edited], resume=True)


def test_a_class_that_raises_is_named_with_its_line(names, shared_workers):
    poll = cell(POLL.replace("PLACE = 0", "PLACE = 9"))["Poll"]
    message = r"IndexError.*when Poll ran `return sellers\[.*` \(in a notebook cell, line 13\)"
    for jobs in 1, 2:
        with pytest.warns(FailedReplications, match=message):
            run([poll], jobs, fresh=True)


def test_a_file_names_a_class_in_a_module_and_an_edit_starts_anew(names, monkeypatch):
    Path("lab").mkdir()
    Path("study.toml").write_text('replications = 2\nrounds = 2\nbuyers = ["lab.buyers:Poll"]')
    monkeypatch.syspath_prepend(Path.cwd())
    queries = []
    for voters in 1, 11:
        Path("lab/buyers.py").write_text(POLL.replace("int = 1", f"int = {voters}"))
        results = scenarios.run("study.toml", jobs=1, report=False, quiet=True)
        queries.append(results.tasks["queries"].mean())
    assert queries == [1, 11]
    with pytest.raises(InputError, match="no module nowhere is installed"):
        scenarios.load({"buyers": ["nowhere.buyers:Poll"]})


def test_a_module_goes_by_value_unless_it_is_among_libraries(tmp_path):
    for name, installed in ("mine", False), ("theirs", True):
        (tmp_path / name / ("theirs-1.dist-info" if installed else "data")).mkdir(parents=True)
        spec = spec_from_file_location(name, tmp_path / name / f"{name}.py")
        assert is_installed(module_from_spec(spec)) == installed
