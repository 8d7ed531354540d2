"""Any scenario that is accepted runs, prints its summary and writes its report."""

import re
from math import inf
from random import Random

import pytest
import tomli_w
from drawing import LOG, LONG_SEARCH, TRUTH, draw_scenario
from matplotlib.collections import FillBetweenPolyCollection
from small import simulated_log

import scenarios
from analysis.metrics import METRICS
from analysis.platform import ANSWERS, BY_GROUP
from analysis.report.gallery import FigureSpec

SEEDS = range(*map(int, LONG_SEARCH.split(":"))) if LONG_SEARCH else range(20)

MEASURES = METRICS | ANSWERS | BY_GROUP
SHARES = [name for name, measure in MEASURES.items() if measure.percent]
SHARES += ["quality_error", "seller_calibration", "advisor_calibration"]
SHARES += ["share", "belief", "truth", "wins", "p"]
COUNTS = ["queries", "advisor_queries", "query_cost", "newcomer_wait", "sales", "fake_reviews"]
RANGES = dict.fromkeys(SHARES, (0, 1)) | dict.fromkeys(COUNTS, (0, inf)) | {"liar_mcc": (-1, 1)}
ROUNDING = 1e-9


@pytest.fixture
def figures(monkeypatch, request, seed):
    """The figures that a report draws. A long search also paints those of every tenth seed."""
    if not LONG_SEARCH or seed % 10:
        request.getfixturevalue("blank_figures")
    drawn, draw = [], FigureSpec.figure
    monkeypatch.setattr(
        FigureSpec, "figure", lambda *given: drawn.append(draw(*given)) or drawn[-1]
    )
    return drawn


def assert_within_range(values, name):
    least, most = RANGES.get(name, (-inf, inf))
    values = values[values == values]
    assert ((least - ROUNDING <= values) & (values <= most + ROUNDING)).all(), name
    assert (abs(values) < inf).all(), name


def assert_tables_are_within_range(results):
    tables = [results.tasks, results.scores, results.summary, results.comparisons]
    tables += [results.calibration, results.shares, results.analysis.curves]
    for table in [*tables, results.platform_summary, results.seller_summary]:
        for column in table:
            if (name := re.sub("_(low|high)$", "", column)) in RANGES | MEASURES:
                assert_within_range(table[column].to_numpy(float), name)


def assert_bands_are_within_range(figure):
    for ax in figure.axes:
        heading = " ".join(f"{ax.get_ylabel()} {ax.get_title('left')}".split())
        bands = [band for band in ax.collections if isinstance(band, FillBetweenPolyCollection)]
        for name in (name for name, measure in MEASURES.items() if measure.title in heading):
            for path in (path for band in bands for path in band.get_paths()):
                assert_within_range(path.vertices[:, 1], name)


def assert_text_is_within_range(text):
    assert not re.search(r"\bnan\b", text)
    for mean, half in re.findall(r"([-−]?[\d,.]+)% ± ([\d,.]+)%", text):
        mean, half = (float(each.replace(",", "").replace("−", "-")) for each in (mean, half))
        assert half - 0.11 <= mean <= 100.11 - half  # each is rounded to one decimal


@pytest.mark.parametrize("seed", SEEDS)
def test_a_drawn_scenario_runs_and_its_measures_are_within_their_ranges(
    seed, tmp_path, monkeypatch, capsys, figures, rough_policies
):
    monkeypatch.chdir(tmp_path)
    simulated_log().to_csv(LOG, index=False)
    simulated_log().groupby("ratee").rating.first().to_csv(TRUTH)
    draft = draw_scenario(Random(seed), recorded=seed % 4 == 3)
    (tmp_path / "drawn.toml").write_text(tomli_w.dumps(draft), encoding="utf-8")
    results = scenarios.run("drawn.toml", out="out", jobs=1, quiet=True)
    assert not results.failures, results.failures[0].traceback
    results.show()
    summary, report = capsys.readouterr().out, (tmp_path / "out/report.html").read_text("utf-8")
    assert "mean" in summary
    assert report.count("<figure") == len(figures) > 0
    assert_tables_are_within_range(results)
    assert_text_is_within_range(summary + re.sub("<[^>]*>", " ", report))
    for figure in figures:
        assert_bands_are_within_range(figure)
