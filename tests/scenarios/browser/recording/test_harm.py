from types import SimpleNamespace
from xml.etree import ElementTree

import pytest
from scipy.stats import ttest_rel

from scenarios.browser import frame
from scenarios.browser.config import PageConfig
from scenarios.browser.recording.harm import REPLICATIONS
from scenarios.browser.session import PageSession
from scenarios.browser.views.comparison import draw_harm
from scenarios.runner.running import run


def shown(market, link):
    """By name: the verdict and the change on the page."""
    session = PageSession(PageConfig(market))
    session.open(link)
    while not session.harm.finished:
        session.harm.step()
    cells = ElementTree.fromstring(frame.views(session)["harm"]).find("div")
    return {c[0].text: (c.get("class"), float(c[1].text.replace("−", "-"))) for c in cells}


def test_the_harm_is_the_paired_difference_of_two_batches(tmp_path):
    market = {"rounds": 4, "replications": REPLICATIONS, "buyers": ["majority", "random"]}
    attack = {"advisors.groups": [{"label": "attackers", "behaviour": "sybil", "count": 60}]}
    before, after = (
        run(market, keys, out=tmp_path / str(len(keys)), jobs=1, report=False, quiet=True)
        .tasks.query("label == 'majority'")
        .groupby("replication")
        .expected_utility.mean()
        for keys in ({}, attack)
    )
    assert ttest_rel(after, before).pvalue < 0.05
    assert shown(market, "attack=sybil&attack.size=60") == {
        "majority": ("bad", pytest.approx((after - before).mean(), abs=0.051)),
        "random": ("unsure", 0),  # it asks nobody
    }


def test_a_rule_is_compared_with_the_same_attack_under_the_old_rule():
    market = {"rounds": 4, "buyers": ["random"], "sellers": {"count": 6}, "platform": {}}
    fee = {"sellers": ("bad", -25), "fraudsters (sellers)": ("bad", -25), "random": ("unsure", 0)}
    attack = "attack=fake reviews (sellers)"
    assert shown(market, f"{attack}&platform.account_fee=100") == fee
    swept = market | {"sweep": {"platform": {"account_fee": [0, 100]}}}
    assert shown(swept, f"{attack}&point=1") == fee


def test_a_fee_costs_each_seller_that_fee_once():
    market = {"rounds": 4, "buyers": ["random"], "sellers": {"count": 6}, "platform": {}}
    assert shown(market, "platform.account_fee=100") == {
        "sellers": ("bad", -100 / 4),
        "random": ("unsure", 0),
    }


def test_a_rule_that_does_nothing_is_not_the_comparison():
    session = PageSession(PageConfig({"buyers": ["random"], "platform": {}}))
    session.open("attack=sybil&platform.ban_after=9")
    assert session.harm.words == "without the attack"


def test_a_group_that_a_rule_keeps_out_has_lost_its_profit():
    before, after = {("buyers", "beta"): 1, ("sellers", "cheats"): 7}, {("buyers", "beta"): 1}
    harm = SimpleNamespace(before=[before] * 2, after=[after] * 2, words="", finished=True)
    assert "cheats (sellers)</span><b>−7.0" in draw_harm(harm, 100)
