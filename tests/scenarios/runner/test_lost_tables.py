"""Folders whose tables were merged or lost, as the first release stored them and as this does."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import scenarios
from analysis.report import publishing
from market import InputError

SAMPLE = Path(__file__).parent / "sample"
STUDY = {"replications": 3, "rounds": 2, "sellers": {"count": 9}, "buyers": ["brs", "random"]}


@pytest.fixture(autouse=True)
def no_figures(monkeypatch):
    monkeypatch.setattr(publishing, "gallery", lambda analysis: [])


@pytest.fixture(params=["first release", "this release"])
def folder(request, tmp_path):
    if request.param == "first release":
        return scenarios.report(shutil.copytree(SAMPLE, tmp_path / "out")).folder
    return scenarios.run(STUDY, out=tmp_path / "out", jobs=1, quiet=True).folder


def merge(table, into=""):
    rows = pd.read_parquet(table)
    shutil.rmtree(table)
    (table / into).parent.mkdir(exist_ok=True)
    rows.to_parquet(table / into)


def reports(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*") if path.is_file()}


@pytest.mark.parametrize(("tables", "into"), [("tasks", ""), ("*", ""), ("*", "all.parquet")])
def test_merged_tables_give_the_same_report(folder, tables, into):
    before, tasks = reports(folder), pd.read_parquet(folder / "tasks.parquet")
    for table in folder.glob(f"{tables}.parquet"):
        merge(table, into)
    results = scenarios.report(folder)
    assert before.items() <= reports(folder).items()
    assert_frame_equal(results.tasks, tasks)
    assert len(results.at(0).tasks) == len(tasks) // len(results.points)


def lose_all(folder):
    for table in folder.glob("*.parquet"):
        shutil.rmtree(table)


def lose_a_table(folder):
    shutil.rmtree(folder / "beliefs.parquet")


def lose_a_part(folder):
    max(folder.glob("tasks.parquet/*")).unlink()


def merge_and_lose_the_tasks(folder):
    for table in folder.glob("*.parquet"):
        merge(table)
    (folder / "tasks.parquet").unlink()


@pytest.mark.parametrize("lose", [lose_all, lose_a_table, lose_a_part, merge_and_lose_the_tasks])
def test_a_report_is_not_replaced_by_one_of_fewer_rows(folder, lose):
    lose(folder)
    before = reports(folder)
    with pytest.raises(InputError, match="that its report was made from"):
        scenarios.report(folder)
    assert reports(folder) == before


def test_a_merged_table_is_reused_but_never_added_to(tmp_path):
    options = {"out": tmp_path, "jobs": 1, "quiet": True, "report": False}
    tasks = scenarios.run(STUDY, **options).tasks
    merge(tmp_path / "tasks.parquet")
    with pytest.raises(InputError, match="merged table"):
        scenarios.run(STUDY, {"replications": 4}, **options)
    assert_frame_equal(scenarios.run(STUDY, **options).tasks, tasks)


def test_a_folder_opens_whole_when_it_names_settings_that_are_gone(tmp_path):
    folder = shutil.copytree(SAMPLE, tmp_path / "out")
    scenario = folder / "scenario.toml"
    scenario.write_text("retired = 1\n" + scenario.read_text().replace('"oracle"', '"withdrawn"'))
    record = json.loads((folder / "run.json").read_text())
    record["points"][0]["settings"]["buyers.sale.retired"] = 1
    (folder / "run.json").write_text(json.dumps(record))
    results = scenarios.report(folder)
    assert_frame_equal(results.summary, scenarios.open_results(SAMPLE).summary)
    assert "retired = 1" in (folder / "report.html").read_text("utf-8")


def test_a_merged_table_may_have_columns_in_its_index(folder):
    before, path = reports(folder), folder / "tasks.parquet"
    merge(path)
    pd.read_parquet(path).set_index(["replication", "label"]).to_parquet(path)
    scenarios.report(folder)
    assert before.items() <= reports(folder).items()


def test_a_merged_table_that_lacks_a_column_is_refused(folder):
    merge(path := folder / "tasks.parquet")
    pd.read_parquet(path).drop(columns="expected_utility").to_parquet(path)
    with pytest.raises(InputError, match="no column `expected_utility`"):
        scenarios.report(folder)
