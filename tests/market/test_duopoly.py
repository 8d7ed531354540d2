from dataclasses import dataclass

import pytest

import scenarios
from market import Buy, InputError, Strategy
from scenarios.populate import populate
from scenarios.runner.points import points_of

ATTACKS = {
    point.coordinates["attack"]: point.scenario for point in points_of(scenarios.load("duopoly"))
}


def heard_of(attack, group, rounds=100):
    keys = {"buyers": ["random"], "trace": True, "rounds": rounds}
    heard = populate(scenarios.load(ATTACKS[attack], keys)).run()["queries"]
    return heard[heard.subject_group == group]


def test_half_of_the_tasks_offer_the_duopolists_and_the_rest_one_other_seller():
    market = populate({"buyers": ["random"], "rounds": 400, "sellers": {"duopoly": 0.5}})
    offers = []
    for _ in range(400):
        market.open_round()
        offers.append(tuple(seller.group.label for seller in market.buyers[0].offered.values()))
    pair = ("honest duopolist", "dishonest duopolist")
    shares = [offers.count(offer) / 400 for offer in (pair, pair[::-1], ("sellers",))]
    assert shares == pytest.approx([0.25, 0.25, 0.5], abs=0.07)
    assert sum(shares) == 1


@pytest.mark.parametrize("attack", ATTACKS)
def test_each_advisor_rates_a_duopolist_once_in_four_rounds_and_attackers_lie(attack):
    heard = heard_of(attack, "honest duopolist")
    latest = heard.drop_duplicates("advisor", keep="last")
    attackers = 28 if "sybil" in attack else 12
    assert latest.good.sum() == pytest.approx((39 - attackers) * 25, rel=0.2)
    assert latest.bad.sum() == pytest.approx(attackers * 25, rel=0.3)
    assert (heard.bad[heard["round"] <= 20].sum() == 0) == ("camouflage" in attack)
    assert (len(latest) > 39) == ("whitewashing" in attack)


def test_robustness_is_the_honest_duopolists_lead_in_sales(tmp_path):
    @dataclass
    class First(Strategy):
        def act(self, task):
            return Buy(task.sellers[0])

    keys = {"buyers": [First, "oracle"], "sweep": {}, "replications": 1, "rounds": 30}
    results = scenarios.run("duopoly", keys, out=tmp_path, jobs=1, report=False, quiet=True)
    sales = results.sales.query("label == 'First'").groupby("seller_group").sales.sum()
    honest, dishonest = sales["honest duopolist"], sales["dishonest duopolist"]
    found = results.summary.set_index("label").robustness
    assert found["First"] == pytest.approx((honest - dishonest) / (honest + dishonest))
    assert found["oracle"] == 1


@pytest.mark.parametrize(
    "changes",
    [{"sellers.per_task": 3}, {"sellers.duopoly": 1}, {"sellers.count": 0}, {"platform": {}}],
)
def test_a_duopoly_that_makes_no_sense_is_refused(changes):
    with pytest.raises(InputError, match="duopoly"):
        scenarios.load("duopoly", changes)
