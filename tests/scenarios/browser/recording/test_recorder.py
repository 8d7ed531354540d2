from xml.etree import ElementTree

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

from agents.registry import STRATEGIES
from scenarios.browser.recording.recorder import COMPARED, Recorder
from scenarios.browser.views.bank import bank_caption, draw_payoffs
from scenarios.browser.views.banker import draw_customer
from scenarios.browser.views.captions import caption, story_so_far
from scenarios.browser.views.comparison import draw_comparison
from scenarios.browser.views.inside import draw_inside
from scenarios.browser.views.market import draw_market
from scenarios.loading import load
from scenarios.populate import populate

ODD = '<i onload="x">&amp; {{ 1 }}'
PLAIN = ["hierarchy", "travos", "random"]  # these need no policy
COIN = [[0.5, 0.5]] * 3

MARKETS = {
    "every strategy": {"buyers": list(STRATEGIES), "bankers": [{"confidence": "wang"}]},
    "comings and goings": {
        "sellers": {"count": 6, "turnover": 0.4, "groups": [{"behaviour": "whitewasher"}]},
        "advisors": {"honest": 2, "turnover": 0.5, "groups": [{"count": 2, "arrives": 2}]},
        "buyers": ["sale", *PLAIN],
    },
    "nobody to ask": {"advisors": {"honest": 0}, "buyers": PLAIN},
    "buyers that advise": {
        "sellers": {"count": 20, "per_task": 15},
        "advisors": {"honest": 0},
        "buyers": [{"strategy": "brs", "count": 12, "advises": "deceptive"}],
    },
    "surveys": {"buyers": [{"strategy": "advisor-pomdp", "original": True}]},
    "past what is drawn": {
        "sellers": {"count": 5000},
        "advisors": {"honest": 3500},
        "buyers": ["majority"],
    },
    "odd names": {
        "sellers": {"satisfaction": [0.1, 0.5, 0.9], "levels": [ODD, "b", "c"]},
        "advisors": {"types": [{"name": ODD, "count": 3, "about_sellers": COIN}]},
        "buyers": [{"strategy": "hierarchy", "label": ODD}],
        "bank": {"offers": {ODD: [3, -9, 1], "safe": [1, -1, 0]}},
        "bankers": [{"label": ODD, "confidence": 0.5}],
    },
    "bank only": {"bankers": [{"confidence": "adaptive"}, {"confidence": 1}]},
}


def every_view(recorder):
    views = []
    for label, group in recorder.groups.items():
        history = recorder.history(group[-1])
        views += [
            caption(recorder, history).html(),
            story_so_far(history),
            draw_inside(history, "#000"),
        ]
        views.append(draw_market(recorder, history, truth=bool(recorder.market.tick % 2)))
        views += [draw_comparison(recorder, label)] if not recorder.market.round_is_open else []
    for label in recorder.bankers.styles:
        views += [bank_caption(recorder).html(), draw_payoffs(recorder, label)]
        views.append(draw_customer(recorder, label, 3))
    return views


@pytest.mark.parametrize("name", MARKETS)
def test_watching_gives_the_rows_of_a_batch_and_sound_markup(name):
    scenario = load(MARKETS[name], {"rounds": 3, "seed": 7})
    recorder = Recorder(populate(scenario))
    while True:
        for view in (
            every_view(recorder) if recorder.market.tick % 3 == 0 or not recorder.news else ()
        ):
            for element in ElementTree.fromstring(f"<div>{view}</div>").iter():
                assert "onload" not in element.attrib
                assert not any("nan" in value.lower() for value in element.attrib.values())
        if not recorder.market.running:
            break
        recorder.step()
        for group in recorder.groups.values():
            recorder.history(group[-1])

    batch = populate(scenario).run()
    assert batch.keys() == recorder.market.tables().keys()
    for table, rows in recorder.market.tables().items():
        assert_frame_equal(rows, batch[table], check_exact=True)


def test_users_text_is_shown_as_typed():
    recorder = Recorder(populate(MARKETS["odd names"]))
    page = ElementTree.fromstring(f"<div>{''.join(every_view(recorder))}</div>")
    assert f"“{ODD}”" in "".join(page.itertext())


def finished(rounds):
    buyers = [{"strategy": "travos", "count": 3}, "random"]
    recorder = Recorder(
        populate({"rounds": rounds, "buyers": buyers, "bankers": [{"confidence": 0.9}]})
    )
    while recorder.market.running:
        recorder.step()
    return recorder


def test_the_comparison_and_the_bank_show_the_tables_means():
    recorder = finished(12)
    tables = recorder.market.tables()
    late = tables["tasks"].query("round > 7").groupby("label", sort=False)[list(COMPARED)].mean()
    for metric in COMPARED:
        shown = recorder.buyers.means(metric, [12], 5)
        np.testing.assert_allclose([shown[label][0] for label in late.index], late[metric])
    (payoffs,) = recorder.bankers.means("payoff", list(range(1, 13)), 1).values()
    np.testing.assert_allclose(payoffs, tables["bank"].payoff)


def test_a_customers_confidence_follows_wangs_rule():
    recorder = Recorder(populate({"rounds": 4, "bankers": [{"confidence": "wang"}]}))
    while recorder.market.running:
        recorder.step()
    kept = [round["wang"]["profile"].take(5, mode="clip") for round in recorder.confidences]
    assert kept == pytest.approx([1 / 2, 2 / 3, 3 / 4, 4 / 5])


def test_a_long_run_draws_no_more_than_a_short_one():
    short, long = (sum(map(len, every_view(finished(rounds)))) for rounds in (100, 500))
    assert long < 1.1 * short
