"""The report as a page: what it explains, and how it reads on screens and on paper."""

import re
import shutil
import subprocess

import numpy as np
import pytest
import tomli_w

import scenarios
from agents.registry import ADVISORS, BUYERS, SELLERS
from analysis.report import participants
from analysis.results.record import Place, Record

MARKET = {
    "title": "Liars and a bank",
    "replications": 3,
    "rounds": 4,
    "advisors": {"honest": 3, "random": 0, "deceptive": 5},
    "buyers": ["majority", "travos", "random"],
    "bankers": [{"confidence": 0.9}, {"label": "wary", "confidence": 0}],
    "sweep": {
        "cases": {"name": "market"}
        | {f"a market with a long name, {n}": {"sellers.count": 10 + n} for n in range(14)}
    },
}
LAYOUT = """() => ({
    overflow: document.documentElement.scrollWidth - innerWidth,
    smallest: Math.min(...[...document.images].flatMap(image => {
        const svg = atob(image.src.split(",")[1]), points = svg.match(/width="([\\d.]+)pt/)[1];
        const sizes = [...svg.matchAll(/font(?:-size)?: (?:\\d+ )?([\\d.]+)px/g)];
        return sizes.map(size => size[1] * image.width / points);
    })),
    cramped: [...document.querySelectorAll("figure .scroll")].filter(box =>
        box.scrollWidth > box.clientWidth + 1 && box.clientWidth < innerWidth / 2
    ).length,
    unreachable: [...document.querySelectorAll("main *")].filter(box =>
        getComputedStyle(box).overflowX != "visible" && box.tagName != "IMG" && box.tabIndex < 0
    ).length,
})"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("report") / "run"
    return scenarios.run(MARKET, out=out, jobs=1, quiet=True).folder


def test_it_opens_with_what_was_run_and_what_was_found(folder, read):
    report = read(folder)
    best = scenarios.open_results(folder).tasks.groupby("label").expected_utility.mean()
    assert re.search("3 kinds of buyer .* 2 kinds of banker .* 14 markets.* 3 times", report.brief)
    assert re.search(
        rf"“{best.idxmax()}” [a-z ]+ among the 3 buyers: {best.max():.1f}", report.brief
    )
    assert "The market has 3 honest advisors and 5 liars." in report.text
    assert "ordinary sellers" not in report.text  # which each market changes
    assert list(report.tables["The markets"].iloc[3])[-1] == "sellers.count = 13"
    assert 'alt="What each buyer earns, averaged over all markets.' in report.markup
    assert "fixed 0.9Gives a customer’s record a weight of 0.9" in report.text


def test_each_term_and_strategy_is_defined_where_it_first_appears(reported):
    rng = np.random.default_rng(1)
    report = reported({name: rng.normal(size=3) for name in BUYERS})
    for term in [
        *("replication", "task", "query", "utility", "oracle"),
        *("95% interval", "beats", "told apart", "wins"),
    ]:
        assert report.markup[: report.markup.index(term)].endswith("<dfn>"), term
    assert re.search(
        r"regret of “\S+”, which is how much less", report.text
    ).start() == report.text.lower().index("regret")
    for name in BUYERS:
        quoted, defined = (report.markup.find(form) for form in (f"“{name}”", f"<dfn>{name}</dfn>"))
        assert defined >= 0
        assert quoted < 0 or "</p>" not in report.markup[quoted:defined]


def test_each_behaviour_of_any_market_is_explained():
    scenario = tomli_w.dumps({"sellers": {"groups": [{"behaviour": name} for name in SELLERS]}})
    points = [Place.model_construct(settings={"advisors.groups": [name]}) for name in ADVISORS]
    record = Record.model_construct(sources={"scenario.toml": scenario}, points=points)
    found = participants.behaviours(record)
    assert found["sellers"].keys() == SELLERS.keys() - {"steady"}
    assert found["advisors"].keys() == ADVISORS.keys() - {"steady"}
    assert all(line.endswith(".") for lines in found.values() for line in lines.values())


def test_advisors_are_not_counted_where_a_group_has_no_count(reported):
    text = "[advisors]\nhonest = 3\nrandom = 0\ndeceptive = 0\ngroups = ['sybil']"
    report = reported({"random": [1]}, sources={"scenario.toml": text})
    assert "honest advisors" not in report.text
    assert "vouches for its own gang" in report.text


@pytest.mark.parametrize("name", BUYERS)
def test_each_built_in_strategy_is_described_in_a_whole_sentence(name):
    sentence = participants.describe_strategy(name, {})
    assert sentence.endswith(".")
    assert sentence != participants.describe_strategy("unknown", {})


def test_a_strategy_is_described_by_its_docstring_and_never_run(reported):
    source = 'raise SystemExit\nclass Poll:\n    """Asks <five>.\n\n    And more."""'
    report = reported({"poll.py:Poll": [1], "noaq": [0]}, sources={"poll.py": source})
    assert "<dd>Asks &lt;five&gt;.</dd>" in report.markup
    assert "<dd>The SALE POMDP without advisor queries" in report.markup


@pytest.mark.parametrize("width", [390, 820, 1440])
@pytest.mark.parametrize("engine", ["browser", "firefox"])
def test_it_fits_the_screen_and_its_figures_can_be_read(request, folder, engine, width):
    page = request.getfixturevalue(engine)
    page = page.new_page() if engine == "browser" else page
    page.set_viewport_size({"width": width, "height": 800})
    page.goto((folder / "report.html").as_uri())
    layout = page.evaluate(LAYOUT)
    assert layout["overflow"] <= 0
    assert 8.8 < layout["smallest"] < 16  # a heat map's numbers; all other text is an eighth larger
    assert layout["cramped"] == layout["unreachable"] == 0


def test_the_keyboard_reaches_the_end_of_a_long_table(browser, folder):
    page = browser.new_page()
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto((folder / "report.html").as_uri())
    for _ in range(40):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.querySelectorAll('tr').length > 40"):
            break
    assert page.evaluate(
        "document.activeElement.scrollHeight > document.activeElement.clientHeight"
    )
    page.keyboard.press("End")
    box = "document.activeElement"
    page.wait_for_function(f"() => {box}.scrollTop + {box}.clientHeight > {box}.scrollHeight - 2")
    assert page.evaluate(f"{box}.scrollLeft = 9999, {box}.scrollLeft") > 0
    assert page.locator(":focus td.name").last.bounding_box()["x"] > 0


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="there is no pdftotext on PATH")
def test_it_prints_whole(browser, folder, read):
    page = browser.new_page()
    page.goto((folder / "report.html").as_uri())
    command = ["pdftotext", "-raw", "-", "-"]
    printed = subprocess.run(command, input=page.pdf(format="A4"), capture_output=True, check=True)
    printed = "".join(printed.stdout.decode().replace("−", "-").split())
    rows = [row for table in read(folder).tables.values() for row in table.to_numpy()]
    assert len(rows) > 200
    assert [row for row in rows if "".join(row[-3:]).replace(" ", "") not in printed] == []
    assert printed.count("Liarsandabank:14markets") == page.locator("img").count() > 3
    assert (folder / "scenario.toml").read_text().splitlines()[-1].replace(" ", "") in printed


def test_the_opening_says_how_often_sellers_satisfy(reported):
    text = "[sellers]\nsatisfaction = [0.1, 0.5, 0.95]"
    told = reported({"random": [1]}, sources={"scenario.toml": text}).text
    assert "The best seller satisfies 95% of the time, and the worst 10%" in told
