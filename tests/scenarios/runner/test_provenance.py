"""Rows are reused only if the same code, libraries and data made them, and nothing is lost."""

import json
import shutil
import sys
from importlib import metadata
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import scenarios
from market import Buy, Decline, InputError, Strategy
from scenarios.runner import provenance
from scenarios.runner.running import FailedReplications

# A buyer that buys if WHETHER is true, and else declines.
BUYER = """
import os
from pathlib import Path
from market import Buy, Decline, Strategy
{top}

class Mine(Strategy):
    def act(self, task):
        return Buy(task.sellers[0]) if {whether} else Decline()
"""
STUDY = {"replications": 2, "rounds": 1, "sellers": {"count": 9}, "buyers": ["mine.py:Mine"]}
READ = "Path('data.txt').read_text() == 'buy'"


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    Path("data.txt").write_text("buy")
    write_buyer()
    yield
    sys.modules.pop("helper", None)


def write_buyer(whether="True", top=""):
    Path("mine.py").write_text(BUYER.format(whether=whether, top=top))


def run(overrides=None, source=STUDY, **options):
    usual = {"out": "out", "jobs": 1, "report": False}
    return scenarios.run(source, overrides, **usual | options)


def decisions(results):
    return set(results.tasks.decision)


@pytest.mark.parametrize(
    ("whether", "top"),
    [(READ, ""), ("BUY", f"BUY = {READ}"), ("helper.BUY", "import helper")],
    ids=["in a task", "at import", "as a helper is imported"],
)
def test_rows_are_not_reused_after_a_data_file_changes(whether, top):
    Path("helper.py").write_text(f"from pathlib import Path\nBUY = {READ}")
    write_buyer(whether, top)
    run(out="earlier")
    assert decisions(run({"replications": 1})) == decisions(run()) == {"buy"}
    record = Path("out/run.json").read_text()
    Path("data.txt").write_text("decline")
    with pytest.raises(InputError, match=r"before data\.txt changed.*--fresh"):
        run()
    assert Path("out/run.json").read_text() == record
    assert decisions(run(fresh=True)) == {"decline"}
    assert decisions(scenarios.open_results("out/run.old1")) == {"buy"}


def test_a_data_file_that_only_workers_read_is_recorded():
    write_buyer(READ)
    run(jobs=2)
    assert list(json.loads(Path("out/run.json").read_text())["inputs"]) == ["data.txt"]


def test_a_scenario_that_was_loaded_earlier_reads_its_data_again():
    write_buyer("BUY", f"BUY = {READ}")
    scenario = scenarios.load(STUDY)
    Path("data.txt").write_text("decline")
    assert decisions(run(source=scenario)) == {"decline"}


@pytest.mark.parametrize(
    ("name", "whether", "top"),
    [
        ("read_parquet", "len(pd.read_parquet(Path('.') / 'w.parquet'))", "import pandas as pd"),
        ("pyarrow", "q.read_table(Path('.') / 'w.parquet')", "import pyarrow.parquet as q"),
        ("sqlite3", "True", "import sqlite3"),
        ("concurrent", "True", "from concurrent.futures import ThreadPoolExecutor"),
        ("glob", "list(Path().glob('*.flag'))", ""),
        ("exists", "there('flag')", "from os.path import exists as there"),
        ("environ", "helper.BUY", "import helper"),
    ],
)
def test_rows_of_code_that_reads_unseen_are_never_reused(name, whether, top, capsys):
    pd.DataFrame({"buy": [1]}).to_parquet("w.parquet")
    Path("helper.py").write_text("import os\nBUY = 'BUY' in os.environ")
    write_buyer(whether, top)
    assert run().missing == 0
    assert (
        f"cannot be resumed or added to: it has code that uses `{name}`" in capsys.readouterr().out
    )
    again = run()
    assert again.missing == 0
    assert "Reusing" not in capsys.readouterr().out
    assert (again.folder / "run.old1" / "tasks.parquet").exists()


def test_a_class_given_as_an_object_is_searched_too():
    read = pd.read_parquet

    class Reader(Strategy):
        def act(self, task):
            return Buy(task.sellers[0]) if read(Path() / "w.parquet").buy[0] else Decline()

    for buy, decision in (1, "buy"), (0, "decline"):
        pd.DataFrame({"buy": [buy]}).to_parquet("w.parquet")
        assert decisions(run({"buyers": [Reader]}, out=None)) == {decision}


def test_a_file_that_changes_during_a_run_stops_it():
    write_buyer(f"{READ} and os.system('echo no > data.txt') == 0")
    with pytest.raises(InputError, match="changed during the run"):
        run()
    assert decisions(scenarios.open_results("out")) == {"buy"}


def test_a_file_that_the_strategy_writes_is_no_input(capsys):
    write_buyer("Path('log').write_text(str(os.urandom(9))) and Path('log').read_text()")
    run()
    run({"replications": 3})
    assert "Reusing 2 runs" in capsys.readouterr().out


def test_a_cached_policy_is_no_input():
    top = "from agents.solvers.library import cache_folder"
    write_buyer("np.load(cache_folder() / f'policy-{0:032}.npz')", f"{top}\nimport numpy as np")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EMPTOR_CACHE", ".")
        np.savez(f"policy-{0:032}.npz", [1])
        assert run().missing == 0
    assert json.loads(Path("out/run.json").read_text())["inputs"] == {}


def test_a_run_that_failed_for_want_of_a_file_resumes_with_it():
    write_buyer(READ)
    Path("data.txt").rename("away.txt")
    with pytest.warns(FailedReplications):
        run()
    Path("away.txt").rename("data.txt")
    assert run().missing == 0


def test_an_edited_helper_module_gets_a_new_folder_and_new_rows(capsys):
    Path("helper.py").write_text("BUY = True")
    write_buyer("helper.BUY", "import helper")
    first = run(out=None)
    Path("helper.py").write_text("BUY = False")
    second = run(out=None)
    assert (decisions(first), decisions(second)) == ({"buy"}, {"decline"})
    assert "another module helper" in capsys.readouterr().out


@pytest.mark.parametrize("library", ["numpy", "pydantic", "jinja2", "markupsafe"])
def test_rows_are_not_reused_after_a_library_changes(monkeypatch, library):
    write_buyer(top="import jinja2")  # which requires MarkupSafe
    run()
    installed = metadata.version
    monkeypatch.setattr(metadata, "version", lambda n: "99" if n == library else installed(n))
    with pytest.raises(InputError, match=f"another {library} .*99 here"):
        run()


def test_an_edit_to_the_schema_changes_the_code_and_one_to_a_plot_does_not(monkeypatch):
    before, ignore = provenance.code_digest(), shutil.ignore_patterns("__pycache__")
    clone = [shutil.copytree(p, Path("clone", p.name), ignore=ignore) for p in provenance.PACKAGES]
    monkeypatch.setattr(provenance, "PACKAGES", clone)
    for edited, same in ("analysis/plots/lines.py", True), ("scenarios/schema/scenario.py", False):
        Path("clone", edited).write_text("# edited")
        assert (provenance.code_digest.__wrapped__() == before) == same


def test_fresh_without_a_folder_takes_a_new_one():
    names = [run(out=None, fresh=fresh).folder.name for fresh in (False, True)]
    assert names == ["untitled-market", "untitled-market-2"]


def test_a_users_edits_to_the_stored_scenario_stay():
    run()
    stored = Path("out/scenario.toml")
    stored.write_text(edited := "# my notes\n" + stored.read_text())
    run({"replications": 3})
    assert stored.read_text() == edited
    assert (
        "replications = 3" in json.loads(Path("out/run.json").read_text())["sources"][stored.name]
    )
    stored.write_text(edited := edited.replace("seed = 1", "seed = 2"))
    assert run(source=stored, fresh=True).missing == 0
    assert stored.read_text() == edited


@pytest.mark.parametrize("out", ["out", None])
@pytest.mark.parametrize("at_import", [False, True])
def test_a_strategy_that_changes_directory_does_not_lose_the_run(tmp_path, out, at_import):
    Path("elsewhere").mkdir()
    leave = f"os.chdir({str(tmp_path / 'elsewhere')!r})"
    write_buyer(top=leave) if at_import else write_buyer(f"not {leave}")
    results = run(out=out)
    assert (results.folder, results.missing) == (tmp_path / (out or "results/untitled-market"), 0)
    assert Path.cwd() == tmp_path
    assert not any(Path("elsewhere").iterdir())
