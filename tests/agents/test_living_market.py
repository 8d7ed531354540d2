from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from scenarios import load
from scenarios.populate import populate


def history(read, rounds=10, **keys):
    """What `read` sees of the market in each round."""
    market, seen = populate({"rounds": rounds, "buyers": ["random"], **keys}), []
    while market.running:
        market.step()
        if not market.round_is_open:
            seen.append(read(market))
    return seen


def one_seller(what, **group):
    sellers = {"groups": [group], "high_quality": 1}
    return history(lambda market: getattr(market.sellers.everybody[0], what), sellers=sellers)


def one_advisor(what, **group):
    advisors = {"groups": [group]}
    return history(lambda market: getattr(market.advisors.everybody[0], what), advisors=advisors)


def test_an_exit_scam_starts_halfway():
    assert one_seller("level", behaviour="exit-scam") == [1] * 5 + [0] * 5


def test_an_oscillating_seller_swings_each_period():
    assert one_seller("level", behaviour="oscillating", period=3) == [1, 1, 1, 0, 0, 0, 1, 1, 1, 0]


def test_a_whitewashing_seller_comes_back_under_a_new_name():
    assert one_seller("name", behaviour="whitewasher", lifetime=4) == [0] * 4 + [1] * 4 + [2] * 2


def test_sellers_drift_at_their_rate():
    sellers = {"groups": [{"behaviour": "drifting", "count": 500, "rate": 0.2}]}
    levels = history(lambda market: [s.level for s in market.sellers.everybody], sellers=sellers)
    assert np.abs(np.diff(levels, axis=0)).mean() == pytest.approx(0.2, abs=0.02)


def test_turnover_replaces_sellers_and_never_reuses_a_name():
    names = history(lambda m: set(m.sellers.names), sellers={"count": 500, "turnover": 0.1})
    assert {len(present) for present in names} == {500}
    assert np.mean([len(now - last) for last, now in pairwise(names)]) == pytest.approx(50, abs=7)
    assert all(min(now - last) > max(last) for last, now in pairwise(names))


def test_a_sybil_flood_arrives_and_leaves():
    flood = {"behaviour": "liar", "count": 7, "arrives": 3, "leaves": 5}
    sizes = history(lambda m: len(m.advisors.names), 6, advisors={"honest": 3, "groups": [flood]})
    assert sizes == [3, 3, 10, 10, 3, 3]


def test_camouflage_ends_after_its_share_of_the_rounds():
    assert one_advisor("kind", behaviour="liar", camouflage=0.3) == [0] * 3 + [2] * 7


def test_a_whitewasher_renames_after_each_round_in_which_it_lied():
    names = one_advisor("name", behaviour="liar", camouflage=0.2, whitewash=True)
    assert names == [0, 0, 0, 1, 2, 3, 4, 5, 6, 7]


@pytest.mark.parametrize(("rivals", "others"), [({}, "slander"), ({"rivals": ["rival"]}, "honest")])
def test_colluders_praise_allies_and_run_down_rivals(rivals, others):
    def stances(market):
        colluder = market.advisors.everybody[0]
        return [colluder.stance(seller) for seller in market.sellers.everybody]

    sellers = {"groups": [{"label": label} for label in ("ally", "rival", "other")]}
    colluder = {"behaviour": "colluder", "allies": ["ally"], "camouflage": 0.5, **rivals}
    seen = history(stances, 2, sellers=sellers, advisors={"groups": [colluder]})
    assert seen == [["honest"] * 3, ["praise", "slander", others]]


def test_a_disclosure_is_the_same_whatever_quality_a_seller_was_dealt():
    def told(replication):
        sellers = {"groups": [{"label": "ally", "behaviour": "oscillating", "period": 1}]}
        advisors = {"honest": 1, "groups": [{"behaviour": "colluder", "allies": ["ally"]}]}
        keys = {"rounds": 2, "sellers": sellers, "advisors": advisors, "buyers": ["oracle"]}
        market = populate(keys, replication)
        market.run()
        (seller,) = market.buyers[0].task.disclosure.sellers.values()
        tables = [model.table.round(9).tolist() for model in seller.advisors]
        return market.sellers.everybody[0].level, (seller.prior, seller.levels, tables)

    by_level = dict(map(told, range(6)))
    assert by_level[0] == by_level[1] == ((0.5, 0.5), (1, 0), [[[0.1, 0.9], [0.9, 0.1]]])


def test_a_buyer_that_advises_reports_its_own_purchases():
    buyers = [{"strategy": "random", "advises": "deceptive"}]
    keys = {"sellers": {"count": 1}, "advisors": {"honest": 0, "accuracy": 1}, "buyers": buyers}
    market = populate({"rounds": 20, **keys})
    satisfied = market.run()["tasks"]["satisfied"].sum()
    advisor, seller = market.advisors.everybody[0], market.sellers.everybody[0]
    report = advisor.on_seller(seller, (), 0, survey=False)
    assert (report.good, report.bad) == (20 - satisfied, satisfied)


def test_word_of_mouth_takes_trade_from_bad_sellers():
    def late_bad_share(advises):
        buyers = [{"strategy": "sale", "count": 12, **advises}]
        scenario = load("word-of-mouth", {"rounds": 20, "buyers": buyers})
        tasks = pd.concat(populate(scenario, r).run()["tasks"] for r in range(10))
        return tasks[tasks["round"] > 10]["bad_purchase"].mean()

    assert late_bad_share({"advises": "honest"}) < 0.6 * late_bad_share({})


def test_a_users_own_seller_and_advisor_take_part(tmp_path):
    (tmp_path / "own.py").write_text(
        "from market import AdvisorBehaviour, SellerBehaviour\n"
        "class Moody(SellerBehaviour):\n"
        "    def quality(self, level, now): return now.round % 2\n"
        "class Fickle(AdvisorBehaviour):\n"
        "    def kind(self, now): return 'random' if now.round > 8 else 'honest'\n"
    )
    assert one_seller("level", behaviour=f"{tmp_path}/own.py:Moody") == [1, 0] * 5
    assert one_advisor("kind", behaviour=f"{tmp_path}/own.py:Fickle") == [0] * 8 + [1] * 2


@pytest.mark.parametrize(
    ("group", "opinions"),
    [({"turnover": 1}, 2), ({"behaviour": "liar", "whitewash": True}, 1)],
)
def test_a_newcomer_has_its_own_opinions_but_a_whitewasher_keeps_them(group, opinions):
    def opinion(market):
        advisor, seller = market.advisors.everybody[0], market.sellers.everybody[0]
        return advisor.on_seller(seller, (), 0, survey=False)

    advisors = {"answers": "consistent", "groups": [group | {"type": "random"}]}
    assert len(set(history(opinion, 20, advisors=advisors))) == opinions
