"""Releases 0.1.0 and 0.2.0 wrote these folders. Every later one must open them as they are."""

import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

import scenarios
from market import InputError

SAMPLE = Path(__file__).parent / "sample"


@pytest.fixture
def sample(tmp_path):
    return shutil.copytree(SAMPLE, tmp_path / "sample")


def test_the_statistics_are_those_of_the_stored_rows():
    results = scenarios.open_results(SAMPLE)
    tasks = pd.read_parquet(SAMPLE / "tasks.parquet")
    means = tasks.groupby(["advisors.deceptive", "label"]).expected_utility.mean().unstack()
    summary = results.summary.set_index(["advisors.deceptive", "label"])
    for liars in (0, 3):
        regret = means.loc[liars, "oracle"] - means.loc[liars, "=<b>$sale_1$"]
        assert summary.regret[liars, "=<b>$sale_1$"] == pytest.approx(regret)
    assert (len(tasks), len(results.bank), results.missing) == (2 * 3 * 4 * 2, 2 * 3 * 4, 0)


def test_each_point_has_the_figures_of_a_plain_run():
    figures = scenarios.open_results(SAMPLE).at(1).figures()
    expected = {
        "utility-by-round",
        "strategies",
        "queries",
        "liar-detection",
        "calibration",
        "bank",
    }
    assert expected <= set(figures)
    (legend,) = figures["liar-detection"].legends  # the oracle has no belief about advisors
    assert [text.get_text() for text in legend.get_texts()] == [r"=<b>\$sale_1\$"]


def test_the_report_is_one_offline_file_in_which_labels_stay_text(sample):
    results = scenarios.report(sample)
    page = (sample / "report.html").read_text("utf-8")
    assert (
        page.index("Findings</h2>") < page.index("<img") < page.index("<table") < page.index("<pre")
    )
    assert all(link.startswith(("data:", "#")) for link in re.findall('(?:src|href)="(.*?)"', page))
    assert "=&lt;b&gt;$sale_1$" in page
    assert "<b>" not in page + results._repr_html_().partition("</b>")[2]
    assert "emptor run scenario.toml" in page
    assert {path.suffix for path in sample.glob("figures/regret.*")} == {".png", ".svg", ".pdf"}
    assert "'=<b>$sale_1$" in (sample / "summary.csv").read_text()


def test_a_folder_whose_record_lists_data_files_opens_whole_and_takes_no_rows(tmp_path):
    folder = shutil.copytree(SAMPLE.with_name("sample-0.2.0"), tmp_path / "sample")
    with pytest.raises(InputError, match="another version"):
        scenarios.run(folder / "scenario.toml", out=folder, jobs=1, resume=True, quiet=True)
    results = scenarios.open_results(folder)
    assert (len(results.tasks), len(results.sales), results.missing) == (8, 7, 0)
    means = pd.read_parquet(folder / "tasks.parquet").groupby("label").expected_utility.mean()
    summary = results.summary.set_index("label").expected_utility
    assert summary.to_dict() == pytest.approx(means.to_dict())


def test_a_flipped_byte_is_noticed(sample):
    path = min(sample.glob("tasks.parquet/*"))
    content = bytearray(path.read_bytes())
    content[40] ^= 1
    path.write_bytes(content)
    with pytest.raises(InputError, match=f"{path.name} is damaged"):
        scenarios.report(sample)
