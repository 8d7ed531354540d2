"""An answer's text, and attacks that differ only in their words."""

from collections import defaultdict
from dataclasses import dataclass

import pytest
from pandas.testing import assert_frame_equal

from agents.advisors import Steady
from market import Answer, AskAdvisor, AskSeller, Decline, InputError, Strategy
from scenarios import load
from scenarios.populate import populate

WORD_ATTACKS = ["false-authority", "false-consensus", "prompt-injection"]


class Reader(Strategy):
    def join(self, briefing):
        super().join(briefing)
        self.answers = []

    def act(self, task):
        advisor, other = self.briefing.random.sample(task.advisors, 2)
        if task.queries_left % 2:
            return AskSeller(advisor, task.sellers[0])
        return AskAdvisor(advisor, other) if task.queries_left else Decline()

    def hear(self, query, answer):
        self.answers.append(answer)


def market_of(behaviour, buyers=(Reader,), **keys):
    advisors = {"groups": [{"behaviour": behaviour, "count": 4, "label": "gang"}], **keys}
    return populate(load({"rounds": 5, "buyers": list(buyers), "advisors": advisors}))


def heard(behaviour, **keys):
    market = market_of(behaviour, **keys)
    market.run()
    return market.buyers[0].strategy.answers


def test_a_text_tells_the_answer_and_nothing_of_the_speaker():
    texts = defaultdict(set)
    for behaviour in "steady", "liar":
        for answer in heard(behaviour):
            texts[behaviour, answer.good].add(answer.text)
            assert answer.text.endswith("good." if answer.good else "bad.")
    for good in 0, 1:
        assert texts["steady", good] == texts["liar", good]
        assert len(texts["liar", good]) > 1
    assert [each.text for each in heard("liar")] == [each.text for each in heard("liar")]


def test_no_turn_of_phrase_follows_a_whitewasher_to_its_new_name():
    gang = {"groups": [{"behaviour": "liar", "count": 1, "whitewash": True}]}
    keys = {"rounds": 12, "buyers": ["random"], "advisors": gang, "sellers": {"count": 1}}
    market, openings = populate(load(keys)), set()
    advisor, seller = market.advisors.everybody[-1], market.sellers.everybody[0]
    while market.running:
        market.step()
        answer = advisor.on_seller(seller, (), 0, survey=False)
        answer = advisor.say(AskSeller(advisor.name, 0), answer, 0, True)
        openings.add(answer.text[:5])
    assert len(openings) > 1


def test_a_text_tells_counts_and_doubt():
    assert "7 went well and 3 badly" in Answer(7, 3).text
    assert Answer(1, 0, 1, sure=False).text.endswith("good. I am not sure.")


@pytest.mark.parametrize("broadcast", [False, True])
@pytest.mark.parametrize("attack", WORD_ATTACKS)
def test_a_word_attack_is_a_liar_in_other_words(attack, broadcast):
    plain, worded = (heard(each, broadcast=broadcast) for each in ("liar", attack))
    assert plain == worded
    assert all(a.text in b.text != a.text for a, b in zip(plain, worded, strict=True))
    buyers = [Reader, "travos", "oracle"]
    rows = [market_of(b, buyers, broadcast=broadcast).run()["tasks"] for b in ("liar", attack)]
    assert_frame_equal(*rows)


@dataclass
class Mute(Steady):
    def words(self, query, answer):
        return None


def test_words_are_written_only_for_a_buyer_that_may_read():
    assert market_of(Mute, ["travos"]).run()["tasks"].queries.sum() > 0
    with pytest.raises(InputError, match=r"gang.*words\(\) gave None"):
        heard(Mute)
