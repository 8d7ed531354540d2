"""The narrator, on markets so certain that the right caption can be worked out by hand."""

import re

import pytest

from analysis.text import amount, numbered, short
from scenarios.browser.recording.history import TurningPoint
from scenarios.browser.recording.recorder import Recorder
from scenarios.browser.views.captions import caption, truth_about
from scenarios.browser.views.drawing.colours import BAD, shade
from scenarios.browser.views.inside import draw_inside, task_so_far
from scenarios.browser.views.market import draw_market
from scenarios.populate import populate

GULL = '''
from market import *

class Gull(Strategy):
    """Asks advisor 0 about each seller, and believes it until it is let down."""
    liar = 0.1

    def begin(self, task):
        self.chances = dict.fromkeys(task.sellers, 0.5)
        self.unasked = sorted(task.sellers)

    def act(self, task):
        return AskSeller(0, self.unasked.pop(0)) if self.unasked else self.decide(task)

    def hear(self, query, answer):
        self.chances[query.seller] = 1 - self.liar if answer.good else self.liar

    def learn(self, seller, satisfied):
        self.liar = self.liar if satisfied else 0.9

    def seller_beliefs(self, task):
        return list(self.chances.values())

    def advisor_beliefs(self, task):
        return [self.liar]

    def explain(self, task):
        weights = {"hearsay": 0.75, "prejudice": 0.25}
        return Reasons(ask=1.5, buy=-2.5, weights=weights, why="It asks while 1 < 2.")
'''


@pytest.fixture
def watching(tmp_path):
    """One good seller, one bad one, and one advisor that never slips."""
    (tmp_path / "gull.py").write_text(GULL)

    def start(advisor, **keys):
        groups = [{"label": "good", "high_quality": 1}, {"label": "bad", "high_quality": 0}]
        market = populate(
            {
                "rounds": 3,
                "sellers": {"satisfaction": [0, 1], "groups": groups},
                "advisors": {advisor: 1, "accuracy": 1},
                "buyers": [f"{tmp_path / 'gull.py'}:Gull"],
                **keys,
            }
        )
        recorder = Recorder(market)
        names = {seller.group.label: seller.name for seller in market.sellers.everybody}
        return recorder, recorder.histories[market.buyers[0]], names

    return start


def captions(recorder, history, ticks):
    told = []
    for _ in range(ticks):
        recorder.step()
        told.append(caption(recorder, history))
    return told


def test_a_buyer_is_fooled_and_burned_and_then_turns_the_tables(watching):
    recorder, history, names = watching("deceptive")
    told = captions(recorder, history, 8)
    assert told[0].headline == "“Gull” asks liar 0 about seller 0"
    assert told[0].detail.endswith("Its suspicion of liar 0 was 10%.")
    assert told[2].headline == f"Fooled: “Gull” buys from seller {names['bad']}"
    assert f"“good”, its belief in seller {names['bad']} rose from 50% to 90%" in told[2].detail
    assert told[3].headline == "Burned: “Gull” loses 102"
    assert "rises from 10% to 90%" in told[3].detail
    assert "suspicion of liar 0 was 90%" in told[4].detail
    assert told[6].headline == f"Turning the tables: “Gull” buys from seller {names['good']}"
    assert told[7].headline == "Satisfied: “Gull” earns 48"
    assert history.firsts == {
        TurningPoint.FOOLED: 1,
        TurningPoint.BURNED: 1,
        TurningPoint.SPOTS: 1,
        TurningPoint.TURNS: 2,
    }
    assert captions(recorder, history, 4)[-1].headline == "The end: “Gull” earned −2.0 a task"


def test_the_introduction_states_the_stakes(watching):
    recorder, history, _ = watching("deceptive", rewards={"satisfied": 7, "query_cost": 0.5})
    told = caption(recorder, history)
    assert told.headline == "The only advisor lies"
    assert re.findall(r"[+−][\d.]*\d", told.detail) == ["+7", "−100", "−50", "−0.5"]


def test_earnings_are_told_as_they_are_scored_under_a_discount(watching):
    recorder, history, _ = watching("honest", rewards={"discount": 0.5})
    assert captions(recorder, history, 4)[-1].headline == "Satisfied: “Gull” earns 11"  # 12.5 − 1.5
    assert history.utility == recorder.market.tables()["tasks"].utility.item()


def test_an_attacker_that_bides_its_time_is_not_called_harmless(watching):
    groups = [{"label": "attackers", "behaviour": "betrayal", "count": 1}]
    recorder, history, _ = watching("honest", advisors={"honest": 0, "groups": groups})
    (told,) = captions(recorder, history, 1)
    assert "asks attacker 0" in told.headline


def test_an_answer_given_before_a_betrayal_is_not_called_a_liars(watching):
    groups = [{"behaviour": "betrayal", "count": 1, "reliance": 1}]
    recorder, history, _ = watching("honest", advisors={"accuracy": 1, "groups": groups})
    told = captions(recorder, history, 5)
    assert told[3].detail.startswith("When attacker 0 said “good”")
    assert "asks liar 0" in told[4].headline


def test_the_platform_is_no_liar_at_any_accuracy():
    keys = {"buyers": ["beta"], "platform": {}, "advisors": {"deceptive": 2, "accuracy": 0.3}}
    assert Recorder(populate(keys)).market.liars.tolist() == [False] * 3


def test_the_platform_is_never_called_an_advisor():
    keys = {"buyers": ["blade"], "platform": {}, "advisors": {"honest": 2}}
    recorder = Recorder(populate(keys | {"rounds": 8, "sellers": {"count": 20}}))
    (history,), told = recorder.histories.values(), ""
    while recorder.market.running:
        recorder.step()
        told += caption(recorder, history).html() + draw_inside(history, "", "")
    assert "<span>platform</span>" in told and "its suspicion of the platform" in told
    assert "advisor 1" in told and "advisor 2" not in told


def test_no_drama_is_told_where_none_happens(watching):
    recorder, history, _ = watching("honest")
    assert "bad" not in {told.mood for told in captions(recorder, history, 12)}
    assert not history.firsts


def test_the_inside_shows_the_task_the_reasons_and_what_moved(watching):
    recorder, history, names = watching("deceptive")
    captions(recorder, history, 4)
    lines = [line.striptags() for line in task_so_far(history)]
    assert f"Asks advisor 0 about seller {names['bad']}: “good”" in lines
    assert lines[-1] == "Is not satisfied: −100, and −2 for asking."
    words = " ".join(re.sub("<.*?>", " ", draw_inside(history, "#000", "")).split())
    assert "advisor 0 90% ▲ 80 deceptive" in words
    assert "ask +1.5 buy −2.5 decline not weighed" in words
    assert "It asks while 1 &lt; 2." in words
    assert "hearsay 75% prejudice 25%" in words


def test_the_beliefs_picture_gives_no_truth_away(watching):
    recorder, history, _ = watching("deceptive")
    truth, beliefs = (
        draw_market(recorder, history, truth=t).split("</svg>")[0] for t in (True, False)
    )
    assert BAD in truth
    assert BAD not in beliefs


def test_an_advisor_is_drawn_as_the_panel_rates_it_even_if_it_was_never_asked(watching):
    recorder, history, _ = watching("deceptive")
    assert "advisor 0 10%" in " ".join(re.sub("<.*?>", " ", draw_inside(history, "", "")).split())
    picture = draw_market(recorder, history, truth=False).split("</svg>")[0]
    assert shade(1 - 2 * 0.1) in picture


@pytest.mark.parametrize(
    ("kind", "accuracy", "word"),
    [
        ("honest", 0.9, "honest"),
        ("deceptive", 0.9, "deceptive"),
        ("honest", 0.3, "liar"),
        ("deceptive", 0.3, "not lying"),
        ("deceptive", 0.5, "not lying"),
    ],
)
def test_no_advisor_has_a_name_that_belies_what_it_does(watching, kind, accuracy, word):
    _, history, _ = watching(kind, advisors={kind: 1, "accuracy": accuracy})
    assert truth_about(history, 0)[0] == word


def test_at_the_limit_of_questions_asking_is_no_option(watching):
    recorder, history, _ = watching("honest", rewards={"max_queries": 2})
    recorder.step()
    assert history.reasons.ask == 1.5
    recorder.step()
    assert (history.reasons.ask, history.buyer.task.queries_left) == (None, 0)


def test_words():
    assert numbered("liar", [3]) == "liar 3"
    assert numbered("liar", [1, 2, 3, 4, 5]) == "liars 1, 2, 3, 4 and 5"
    assert numbered("liar", range(1, 8)) == "liars 1, 2, 3, 4 and 3 more"
    assert [amount(x) for x in (50, -0.25, 0, 1234.5)] == ["+50", "−0.25", "0", "+1,234.5"]
    assert short("hierarchy, budget 12", 11) == "hiera…et 12"


@pytest.mark.parametrize(("unit", "earned"), [(1e-6, "50e−6"), (1e7, "0.50e9")])
def test_the_ending_keeps_its_digits_in_any_unit(watching, unit, earned):
    rewards = {"query_cost": 0, "satisfied": 50 * unit, "unsatisfied": -100 * unit}
    recorder, history, _ = watching("honest", rewards=rewards | {"missed": -50 * unit})
    while recorder.market.running:
        recorder.step()
    assert f"earned {earned} a task" in caption(recorder, history).headline
    assert [amount(-2.5e-6), amount(5e8)] == ["−2.5e−6", "+500e6"]
