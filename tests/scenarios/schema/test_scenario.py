import tomllib

import pytest

from market import InputError
from scenarios import load
from scenarios.populate import populate
from scenarios.runner.points import points_of, require_unswept

BLIND = {"buyers": ["random"]}
WIDE_GAME = {
    "responses": [f"r{i}" for i in range(50)],
    "offers": {f"o{i}": [0] * 50 for i in range(50)},
}


def buyers(strategy, count, **keys):
    return {"strategy": strategy, "count": count, **keys}


def made(scenario, label):
    return scenario.factory(next(buyer for buyer in scenario.buyers if buyer.label == label))()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (
            {"buyers": [buyers("sale", 100_000), buyers("noaq", 100_000)]},
            "buyers: 200,000 buyers in all are past the limit of 100,000",
        ),
        (
            {"buyers": [buyers("sale", 100_000)], "sellers": {"count": 1000, "per_task": 1000}},
            "sellers.per_task: 100,000,000 offers",
        ),
        *[
            ({"buyers": [buyers(name, 100_000)]}, rf"memory \({name}\) .* limit of 20,000")
            for name in ("sale", "noaq", "advisor-pomdp", "adaptive", "hierarchy", "oracle")
        ],
        (
            {"buyers": [buyers("sale", 2000)], "sellers": {"count": 1000, "per_task": 1000}},
            "sellers.per_task: 2,000,000 offers a round",
        ),
        ({"buyers": [buyers("random", 1, label=i) for i in range(1001)]}, "at most 1000 items"),
        ({"bankers": [{}], "bank": WIDE_GAME, "rounds": 10**6}, "rounds: 2,500,000,000 counts"),
    ],
)
def test_limits_hold_for_products_too(keys, message):
    with pytest.raises(InputError, match=message):
        load({"rounds": 1} | keys)


@pytest.mark.parametrize(("panel", "most"), [(2, 20_000), (4, 20_000), (5, 6666), (6, 2222)])
def test_each_advisor_on_a_larger_panel_cuts_the_limit_to_a_third(panel, most):
    assert load({"buyers": [buyers("sale", most, panel=panel)]})
    with pytest.raises(InputError, match="limit of 20,000"):
        load({"buyers": [buyers("sale", most + 1, panel=panel)]})


@pytest.mark.parametrize(
    ("keys", "most"),
    [
        ({"advisors": {"honest": 4}}, 20_000),
        ({"advisors": {"honest": 5}}, 6666),
        ({"advisors": {"honest": 4}, "platform": {}}, 6666),
        ({"advisors": {"honest": 6}}, 20_000),
        ({"advisors": {"honest": 5}, "sellers": {"per_task": 100}}, 3333),
        ({"advisors": {"honest": 300}, "sellers": {"per_task": 50}}, 20_000),
    ],
)
def test_the_most_sale_buyers_allowed_fit_in_a_few_gigabytes(keys, most):
    assert load(keys | {"rounds": 1, "buyers": [buyers("sale", most)]})
    with pytest.raises(InputError, match="past the limit"):
        load(keys | {"rounds": 1, "buyers": [buyers("sale", most + 1)]})
    mixture = populate(keys | {"buyers": ["sale"]}).buyers[0].strategy.belief.mixture
    assert most * len(mixture.weights) * mixture.marginals.nbytes < 2.5e9


def test_the_largest_usual_market_is_within_the_limits():
    assert load({"buyers": [buyers("brs", 100_000)]}).rounds == 50


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (
            BLIND | {"advisors": {"groups": [{"behaviour": "liar", "arrives": 51}]}},
            "advisors.groups.liar.arrives: round 51 is after the last round, 50",
        ),
        (BLIND | {"sellers": {"count": 9, "groups": [{"arrives": 51}]}}, "steady.arrives: round"),
        (BLIND | {"sellers": {"turnover": 0.1, "groups": [{}]}}, "sellers.turnover: .* each group"),
        (BLIND | {"advisors": {"turnover": 0.1, "groups": [{}]}}, "advisors.turnover"),
        *[
            (
                BLIND | {"sellers": {"groups": [{"behaviour": name, "high_quality": 1}]}},
                "own quality",
            )
            for name in ("exit-scam", "whitewasher")
        ],
        (BLIND | {"advisors": {"experience": 3}}, 'experience: .* answers = "counts"'),
        (BLIND | {"customers": {"count": 5}}, r"customers: .* without \[\[bankers\]\]"),
        ({"bankers": [{}], "rewards": {"query_cost": 2}}, r"rewards: .* without \[\[buyers\]\]"),
    ],
)
def test_a_key_that_would_do_nothing_is_refused(keys, message):
    with pytest.raises(InputError, match=message):
        load(keys)


@pytest.mark.parametrize("nobody", [None, []])
def test_the_bankers_can_be_taken_out_of_a_scenario_with_customers(nobody):
    scenario = load("deceptive-majority", {"bankers": nobody})
    assert load(tomllib.loads(scenario.to_toml())).bankers == ()


def test_an_arrival_is_held_to_the_rounds_of_each_point():
    late = BLIND | {"advisors": {"groups": [{"arrives": 60}]}}
    assert len(points_of(load(late | {"sweep": {"rounds": [60, 70]}}))) == 2
    for sweep in {"rounds": [59, 70]}, {"cases": {"usual": {}, "long": {"rounds": 70}}}:
        with pytest.raises(InputError, match="after the last round"):
            points_of(load(late | {"sweep": sweep}))


@pytest.mark.parametrize(
    "change",
    [
        {"buyers.brs.label": "BRS (2002)"},
        {"buyers": [buyers("brs", 1, label="other"), buyers("BRS", 1, label="BRS (2002)")]},
    ],
)
def test_a_relabelled_buyer_keeps_the_settings_of_the_cases(change):
    def budgets(scenario, label):
        return [made(point.scenario, label).budget for point in points_of(scenario)]

    cases = {"usual": {}, "frugal": {"buyers.brs.budget": 2}}
    study = {"buyers": ["brs"], "sweep": {"cases": cases}}
    usual = budgets(load(study), "brs")
    assert len(set(usual)) > 1
    assert budgets(load(study, change), "BRS (2002)") == usual


def test_a_label_comes_before_a_strategy_of_the_same_name():
    rivals = {"buyers": [buyers("brs", 1, label="other", budget=3), "brs"]}
    scenario = load(rivals, {"buyers.brs.budget": 7})
    assert [made(scenario, label).budget for label in ("other", "brs")] == [3, 7]


def test_a_case_tunes_a_buyer_that_another_axis_brings():
    sweep = {"cases": {"a": {"buyers.brs.budget": 7}}, "buyers": [["brs"], ["majority"]]}
    present, absent = points_of(load(BLIND | {"sweep": sweep}))
    assert made(present.scenario, "brs").budget == 7
    assert absent.settings == {"buyers": ["majority"]}


def test_setting_a_table_does_not_undo_a_key_in_it():
    assert load(BLIND, {"rewards.query_cost": 3, "rewards": {"missed": 0}}).rewards.query_cost == 3


@pytest.mark.parametrize("swept", [{"buyers.brs.budget": [1, 2]}, {"buyers": [["brs"]]}])
def test_an_override_that_the_sweep_would_undo_is_refused(swept):
    label = "brs" if "buyers" in swept else "mine"
    points = points_of(load({"buyers": [buyers("brs", 1, label=label)], "sweep": swept}))
    with pytest.raises(InputError, match="the sweep sets this at every point"):
        require_unswept([f"buyers.{label}.budget"], points)


def test_a_changed_copy_works_out_its_own_rules():
    scenario = load(BLIND)
    assert scenario.rules() is scenario.rules()
    dear = scenario.rewards.model_copy(update={"query_cost": 9})
    assert scenario.model_copy(update={"rewards": dear}).rules().query_cost == 9
