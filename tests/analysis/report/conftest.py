"""Studies whose scores are given, and their reports as a reader gets them."""

import re
from html import unescape
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from analysis.report import publishing
from analysis.results.aggregation import aggregate, reduce_rows
from analysis.results.record import Place, Record
from analysis.study import Analysis


def _study(utility, families=None):
    """`utility` has each label's scores as [replication] or [replication, market]."""
    scores = {
        label: np.array(each, float).reshape(len(each), -1) for label, each in utility.items()
    }
    rows = [
        (market, replication, label, label, value)
        for label, table in scores.items()
        for (replication, market), value in np.ndenumerate(table)
    ]
    tasks = pd.DataFrame(
        rows, columns=["point", "replication", "label", "strategy", "expected_utility"]
    )
    tasks = tasks.assign(
        round=1,
        queries=2,
        query_cost=2.0,
        decision="buy",
        bad_purchase=False,
        dishonest_seller=False,
    )
    points = pd.DataFrame(index=pd.RangeIndex(tasks.point.max() + 1, name="point"))
    if len(points) > 1:
        points["market"] = [f"m{number}" for number in points.index]
    totals = aggregate([reduce_rows({"tasks": tasks})])
    return Analysis(totals, points, families=families and pd.Series(families))


def _text(markup):
    return " ".join(unescape(re.sub("<[^>]*>", "", markup)).replace("−", "-").split())


def _read(folder):
    body = (folder / "report.html").read_text("utf-8").partition("<main>")[2]
    tables = {}
    for title, table in re.findall(
        r'(?s)<h3 id="table-\d+">(.*?)</h3>.*?<table(.*?)</table>', body
    ):
        rows = re.findall("<tr>(.*?)</tr>", table)
        header, *cells = ([*map(_text, re.findall("<t[hd].*?</t[hd]>", row))] for row in rows)
        tables[_text(title)] = pd.DataFrame(cells, columns=header)
    return SimpleNamespace(
        markup=body,
        text=_text(body),
        brief=_text(body.partition("</section>")[0]),
        findings=[_text(item) for item in re.findall("<li>(.*?)</li>", body)],
        tables=tables,
    )


@pytest.fixture
def study():
    return _study


@pytest.fixture
def read():
    return _read


@pytest.fixture
def no_figures(monkeypatch):
    monkeypatch.setattr(publishing, "gallery", lambda analysis: [])


@pytest.fixture
def reported(tmp_path):
    """The report of such a study, less its figures."""

    def report(utility, families=None, sources=None):
        study = _study(utility, families)
        places = [Place(coordinates={}, settings={}, replications=1, rounds=1)] * len(study.points)
        blank = {"versions": {}, "code": "", "fingerprint": "", "files": [], "sampled": []}
        record = Record(title="Study", seed=0, points=places, sources=sources or {}, **blank)
        publishing.write_report(study, record, tmp_path, figures=(), warnings=[])
        return _read(tmp_path)

    return report
