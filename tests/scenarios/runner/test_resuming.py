"""Rows are reused only if the same code made them, a user's only on request, and none is lost."""

import json
import shutil
import sys
from importlib import metadata
from pathlib import Path

import pytest
from typer.testing import CliRunner

import scenarios
from market import InputError
from scenarios.cli import app
from scenarios.runner import identity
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
    ("whether", "top"), [(READ, ""), ("BUY", f"BUY = {READ}")], ids=["in a task", "at import"]
)
@pytest.mark.parametrize(
    ("out", "kept"), [("out", "out/run.old1"), (None, "results/untitled-market")]
)
def test_own_code_plays_again_and_the_earlier_rows_are_kept(whether, top, out, kept, capsys):
    write_buyer(whether, top)
    assert decisions(run(out=out)) == {"buy"}
    assert "--resume" not in capsys.readouterr().out
    Path("data.txt").write_text("decline")
    assert decisions(run(out=out)) == {"decline"}
    assert "--resume" in capsys.readouterr().out
    assert decisions(scenarios.open_results(kept)) == {"buy"}
    assert decisions(run({"replications": 3}, out=out, resume=True)) == {"decline"}


def test_resuming_plays_only_what_is_missing_or_failed_whatever_the_code_imports(capsys):
    top = """
import sqlite3, urllib, zlib

def call():
    with open("calls", "a") as file:
        file.write("x")
    assert Path("calls").read_text() != "xx", "the second call fails"
    return True
"""
    write_buyer("call()", top)
    with pytest.warns(FailedReplications):
        assert run({"replications": 3}, resume=True).missing == 1
    assert "repeat the command with --resume" in capsys.readouterr().out
    command = "run out/scenario.toml --set replications=4 --out out --jobs 1 --no-report --resume"
    assert "Reusing 2 runs" in CliRunner().invoke(app, command.split()).output
    assert scenarios.open_results("out").missing == 0
    assert len(Path("calls").read_text()) == 3 + 2


@pytest.mark.parametrize("out", ["out", None])
@pytest.mark.parametrize(("edited", "name"), [("mine.py", "mine.py"), ("helper.py", "helper")])
def test_resuming_refuses_a_changed_source_file(out, edited, name):
    Path("helper.py").write_text("BUY = True")
    write_buyer("helper.BUY and True", "import helper")
    first = run(out=out)
    record = (first.folder / "run.json").read_text()
    Path(edited).write_text(Path(edited).read_text().replace("True", "False"))
    with pytest.raises(InputError, match=f"before {name} changed"):
        run(out=out, resume=True)
    assert (first.folder / "run.json").read_text() == record
    assert decisions(run(out=out, fresh=True)) == {"decline"}


def test_fresh_and_resume_exclude_each_other():
    with pytest.raises(InputError, match="give only one"):
        run(fresh=True, resume=True)


def test_a_scenario_that_was_loaded_earlier_reads_its_data_again():
    write_buyer("BUY", f"BUY = {READ}")
    scenario = scenarios.load(STUDY)
    Path("data.txt").write_text("decline")
    assert decisions(run(source=scenario)) == {"decline"}


@pytest.mark.parametrize("library", ["numpy", "pydantic", "jinja2"])
def test_rows_are_not_reused_after_a_library_changes(monkeypatch, library):
    write_buyer(top="import jinja2")
    run()
    installed = metadata.version
    monkeypatch.setattr(metadata, "version", lambda n: "99" if n == library else installed(n))
    with pytest.raises(InputError, match=f"another {library} .*99 here|{library} changed"):
        run(resume=True)


def test_an_edit_to_the_schema_changes_the_code_and_one_to_a_plot_does_not(monkeypatch):
    before, ignore = identity.code_digest(), shutil.ignore_patterns("__pycache__")
    clone = [shutil.copytree(p, Path("clone", p.name), ignore=ignore) for p in identity.PACKAGES]
    monkeypatch.setattr(identity, "PACKAGES", clone)
    for edited, same in ("analysis/plots/lines.py", True), ("scenarios/schema/scenario.py", False):
        Path("clone", edited).write_text("# edited")
        assert (identity.code_digest.__wrapped__() == before) == same


def test_fresh_without_a_folder_takes_a_new_one():
    names = [run(out=None, fresh=fresh).folder.name for fresh in (False, True)]
    assert names == ["untitled-market", "untitled-market-2"]


def test_a_users_edits_to_the_stored_scenario_stay():
    run()
    stored = Path("out/scenario.toml")
    stored.write_text(edited := "# my notes\n" + stored.read_text())
    run({"replications": 3}, resume=True)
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
