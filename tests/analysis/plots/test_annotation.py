"""Each figure stands alone."""

from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgb
from matplotlib.text import Text

from analysis.metrics import METRICS, meanings
from analysis.plots import heat_map
from analysis.plots.subplots import map_for_each_label
from analysis.report.gallery import gallery
from analysis.study import analyse
from analysis.style import STRATEGY_STYLES, buyer_styles, save
from scenarios.populate import populate

LONG = "a very long label that costs $5 and goes on"


@cache
def figures(replications):
    keys = {
        "rounds": 3,
        "sellers": {"count": 4, "groups": [{"behaviour": "exit-scam", "count": 4}]},
        "buyers": [{"strategy": "majority", "label": LONG}, "random", "oracle"],
        "bankers": [{"confidence": 1}],
    }
    runs = [populate(keys | {"seed": seed}).run() for seed in range(replications)]
    tables = {
        name: pd.concat(
            [run[name].assign(replication=n) for n, run in enumerate(runs)], ignore_index=True
        )
        for name in runs[0]
    }
    return {spec.name: spec.figure("The study") for spec in gallery(analyse(tables))}


def words(figure):
    return " ".join(" ".join(text.get_text() for text in figure.findobj(Text)).split())


def test_a_figure_says_what_its_bands_are_only_if_it_has_them():
    for name in figures(2).keys() - {"calibration", "market-share"}:
        assert "are 95% intervals" in words(figures(2)[name])
        assert "95%" not in words(figures(1)[name])
        assert "one replication" in words(figures(1)[name])


def test_a_figure_gives_its_units_its_source_and_which_way_is_better():
    for name, figure in figures(2).items():
        text = words(figure)
        assert "The study" in text
        assert "better" in text or name == "market-share"
        for key, metric in METRICS.items():
            if metric.title in text:
                assert meanings(key) in text
                assert not metric.better or f"{metric.title} ({metric.direction})" in text
    for name in "utility-by-round", "strategies", "queries", "metrics":
        assert words(figures(2)[name]).count("told whom to trust") == 1
    assert "money" in words(figures(2)["strategies"])


def test_the_market_share_says_whose_it_is():
    figure = figures(2)["market-share"]
    assert figure.legends[0].get_title().get_text() == "Group of sellers"
    assert figure.axes[0].get_xlabel() == "Share of that buyer’s purchases"
    assert figure.axes[0].get_ylabel() == "Buyer"


@pytest.mark.parametrize("name", ["utility-by-round", "metrics", "market-share"])
def test_nothing_is_cut_off_or_written_over(name, tmp_path):
    save(figure := figures(2)[name], tmp_path / name)
    boxes = [each.get_tightbbox() for each in (*figure.texts, *figure.legends, *figure.axes)]
    assert all(figure.bbox.padded(1).contains(*corner) for box in boxes for corner in box.corners())
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))


def test_a_heat_map_marks_both_of_two_that_differ_only_by_rounding():
    rows = {"label": ["a", "b", "c"], "expected_utility": [0.3, 0.1 + 0.2, 0.2]}
    summary = pd.DataFrame(rows).assign(role="buyer", strategy="sale", market="one")
    ax = heat_map(summary, "market", metric="expected_utility")
    assert [text.get_weight() for text in ax.texts] == ["bold", "bold", "normal"]


def test_maps_on_one_scale_show_the_same_digits():
    rows = {"label": ["a", "b"], "expected_utility": [-70, 2 / 3]}
    summary = pd.DataFrame(rows).assign(role="buyer", strategy="sale", x=1, y=1)
    figure = map_for_each_label(summary, "y", "x", "expected_utility")
    assert [text.get_text() for ax in figure.axes for text in ax.texts] == ["−70.0", "0.7"]


def test_no_spare_colour_is_like_a_built_in_strategys():
    spare = buyer_styles({f"mine {n}": f"mine {n}" for n in range(8)})
    colours = [to_rgb(style.colour) for style in (STRATEGY_STYLES | spare).values()]
    assert min(np.linalg.norm(np.subtract(*pair)) for pair in combinations(colours, 2)) > 0.1
