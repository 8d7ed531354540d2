import re
from xml.etree import ElementTree

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

from agents.registry import STRATEGIES
from scenarios.browser.recording.recorder import COMPARED, Recorder
from scenarios.browser.views.bank import bank_caption, draw_customer, draw_game
from scenarios.browser.views.captions import caption, story_so_far
from scenarios.browser.views.comparison import draw_comparison
from scenarios.browser.views.drawing.colours import BAD, BOUGHT, GOOD
from scenarios.browser.views.inside import draw_inside
from scenarios.browser.views.market import draw_market
from scenarios.browser.views.platform import BARS_HEIGHT, REVIEWS, draw_platform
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
    "a platform with odd names": {
        "platform": {"ban_below": 0.45, "ban_after": 1, "account_fee": 50},
        "sellers": {
            "count": 6,
            "turnover": 0.3,
            "groups": [{"label": ODD, "category": ODD, "behaviour": "fraudster"}],
        },
        "buyers": [{"strategy": "follower", "label": ODD, "count": 3}, "beta"],
    },
    "odd customers": {
        "customers": {"groups": [{"label": ODD, "segment": ODD, "turnover": 0.5}]},
        "bankers": [{"confidence": "wang"}],
    },
    "bank only": {"bankers": [{"confidence": "adaptive"}, {"confidence": 1}]},
}


def every_view(recorder):
    views = []
    for label, group in recorder.groups.items():
        history = recorder.histories[group[-1]]
        views += [
            caption(recorder, history).html(),
            story_so_far(history),
            draw_inside(history, "#000", ODD),
        ]
        views.append(draw_market(recorder, history, truth=bool(recorder.market.tick % 2)))
        if not recorder.market.round_is_open:
            views.append(draw_comparison(recorder.buyers, recorder.market.rounds, 100, label))
    bank = recorder.bank
    for label in bank.scores.styles if bank else ():
        views += [bank_caption(bank).html(), draw_comparison(bank.scores, bank.rounds, 100, label)]
        views += [draw_game(bank, {label: ODD}), draw_customer(bank, label, 3)]
    views.append(draw_platform(recorder))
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

    batch = populate(scenario).run()
    assert batch.keys() == recorder.market.tables().keys()
    for table, rows in recorder.market.tables().items():
        assert_frame_equal(rows, batch[table], check_exact=True)


def test_users_text_is_shown_as_typed():
    recorder = Recorder(populate(MARKETS["odd names"]))
    recorder.step()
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
    (payoffs,) = recorder.bank.scores.means("payoff", list(range(1, 13)), 1).values()
    np.testing.assert_allclose(payoffs, tables["bank"].payoff)


def test_a_customers_confidence_follows_wangs_rule():
    recorder = Recorder(populate({"rounds": 4, "bankers": [{"confidence": "wang"}]}))
    while recorder.market.running:
        recorder.step()
    kept = [each.confidences["wang"]["profile"].take(5, mode="clip") for each in recorder.bank.kept]
    assert kept == pytest.approx([1 / 2, 2 / 3, 3 / 4, 4 / 5])


def test_a_long_run_keeps_its_first_and_last_rounds_at_the_bank():
    bank = finished(150).bank
    rounds = [each.round for each in bank.kept]
    assert (len(rounds), rounds[:20], rounds[-1]) == (100, list(range(1, 21)), 150)
    assert bank.bank.history("fixed 0.9", 0)["round"].tolist() == rounds


@pytest.mark.parametrize("behaviour", ["steady", "drifting", "turning"])
def test_the_hidden_policies_are_those_that_customers_respond_by(behaviour):
    groups = [{"count": 1000, "behaviour": behaviour, "likeness": 0.2}]
    recorder = Recorder(
        populate({"rounds": 20, "customers": {"groups": groups}, "bankers": [{"confidence": 1}]})
    )
    while recorder.market.running:
        recorder.step()
    chances = np.array([each.policies for each in recorder.bank.kept])
    responses = np.array([dealt.responses[0] for dealt in recorder.bank.bank.dealings])
    happened = responses[:, None] == np.arange(3)[:, None]
    for low in (0, 0.25, 0.5, 0.75):
        band = (chances >= low) & (chances <= low + 0.25)
        assert happened[band].mean() == pytest.approx(chances[band].mean(), abs=0.025)


def test_the_ranking_shows_each_score_and_the_rounds_reviews():
    recorder = Recorder(populate("platform-faking"))
    while recorder.market.round < 3 or recorder.market.round_is_open:
        recorder.step()
    market, history = recorder.market, recorder.histories[recorder.market.buyers[0]]
    picture = ElementTree.fromstring(draw_market(recorder, history, truth=True).split("<div")[0])

    def heights(colour):
        (path,) = [p for p in picture.find("g").iter("path") if p.get("stroke") == colour]
        return [-float(height) for height in re.findall(r"v(-[\d.]+)", path.get("d"))]

    for colour, good in (GOOD, True), (BAD, False):
        sellers = [seller for seller in market.sellers.everybody if seller.acceptable == good]
        scores = sorted((seller.score for seller in sellers), reverse=True)
        assert np.divide(heights(colour), BARS_HEIGHT) == pytest.approx(scores, abs=0.002)
    reviews = market.platform.reviews.table().query("time == 3")
    drawn = {kind: sum(heights(colour)) for kind, colour in REVIEWS.items()}
    assert drawn["bought"] / sum(drawn.values()) == pytest.approx(reviews.fake.mean(), abs=0.02)
    assert BOUGHT not in draw_market(recorder, history, truth=False)


def test_a_long_run_draws_no_more_than_a_short_one():
    short, long = (sum(map(len, every_view(finished(rounds)))) for rounds in (100, 500))
    assert long < 1.1 * short
