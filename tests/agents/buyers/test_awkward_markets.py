"""Markets in which a buyer could freeze, beat its reference, or be scored on the wrong thing."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from agents.buyers.planners.trials import TrialSchedule
from scenarios import load
from scenarios.populate import populate

CASES = Path(__file__).parent / "cases"


def tasks_of(source, replications, **overrides):
    scenario = load(source, overrides)
    runs = (populate(scenario, r).run()["tasks"] for r in range(replications))
    return pd.concat(runs, ignore_index=True)


def means(tasks):
    return tasks.groupby("label")["expected_utility"].mean()


def assert_nobody_beats_the_oracle(tasks):
    assert (tasks["expected_utility"] <= tasks["ceiling"] + 1e-9).all()
    scores = tasks.pivot_table("expected_utility", "replication", "label")
    lead = scores.drop(columns="oracle").sub(scores["oracle"], axis=0)
    assert (lead.mean() <= 3 * lead.sem() + 0.1).all(), lead.mean()


@pytest.mark.parametrize("case", ["one-expert", "exit-scam"])
def test_the_oracle_uses_every_advisor_and_knows_how_sellers_change(case):
    tasks = tasks_of(CASES / f"{case}.toml", 12)
    assert_nobody_beats_the_oracle(tasks)
    assert means(tasks)["oracle"] > 10


def random_market(seed):
    pick = np.random.default_rng(seed).choice
    sellers = pick(["steady", "drifting", "oscillating", "exit-scam", "whitewasher"])
    attackers = [
        {"behaviour": "liar", "camouflage": 0.3},
        {"behaviour": "liar", "whitewash": True},
        {"behaviour": "colluder", "allies": ["others"]},
    ]
    return {
        "seed": seed,
        "rounds": 20,
        "buyers": ["oracle", "noaq", "advisor-pomdp", "hierarchy", "brs", "majority", "random"],
        "sellers": {
            "count": int(pick([5, 30, 100])),
            "high_quality": pick([0.2, 0.5, 0.9]),
            "groups": [{"label": "others", "behaviour": str(sellers), "count": 10}],
        },
        "advisors": {
            "honest": int(pick([1, 10])),
            "random": int(pick([0, 5])),
            "deceptive": int(pick([0, 5])),
            "answers": str(pick(["independent", "consistent"])),
            "turnover": pick([0, 0.1]),
            "groups": [attackers[pick(3)] | {"count": int(pick([1, 6]))}],
        },
    }


@pytest.mark.parametrize("seed", range(10))
def test_nobody_beats_the_oracle_in_a_random_market(seed):
    assert_nobody_beats_the_oracle(tasks_of(random_market(seed), 6))


MIXED = {"behaviour": "attacker", "praise_bad": 0.5, "invert_good": 0.3, "guess_good": 0.3}
ATTACKS = [
    MIXED | {"redraw": "question"},
    MIXED | {"redraw": "round", "targets": 0.6, "gangs": 2, "lies_for": 2, "rests_for": 1},
    MIXED | {"reliance": 1, "rename_after": 6},
]


def attacked_market(attack, knowledge):
    return {
        "rounds": 12,
        "buyers": ["oracle", "hierarchy", "brs", "majority"],
        "sellers": {
            "count": 10,
            "turnover": 0.05,
            "groups": [{"behaviour": "drifting", "count": 8}],
        },
        "advisors": {"honest": 2, "knowledge": knowledge, "groups": [attack | {"count": 5}]},
    }


@pytest.mark.parametrize("knowledge", ["truth", "experience"])
@pytest.mark.parametrize("attack", ATTACKS)
def test_nobody_beats_the_oracle_under_a_parametric_attack(attack, knowledge):
    assert_nobody_beats_the_oracle(tasks_of(attacked_market(attack, knowledge), 6))


@pytest.mark.parametrize("knowledge", ["truth", "experience"])
@pytest.mark.parametrize("attack", ATTACKS)
def test_the_oracle_is_told_the_true_chances_of_answers(attack, knowledge):
    """Each answer less its stated mean, in standard deviations, has mean 0 and variance 1."""
    keys = {"buyers": ["oracle"], "sellers.count": 600, "sellers.per_task": 300, "rounds": 3}
    market = populate(load(attacked_market(attack, knowledge), keys))
    (buyer,) = market.buyers
    market.open_round()
    market.advisors.everybody[-1].relied[buyer.unique_id] += 1
    market.open_round()
    errors = []
    for name, told in buyer.task.disclosure.sellers.items():
        seller = buyer.offered[name]
        for model, advisors in told.advisors.items():
            chances = model.table[told.levels.index(seller.level)]
            values = np.arange(len(chances))
            mean = chances @ values
            for advisor in map(market.advisors.by_name.get, advisors):
                answer = advisor.on_seller(seller, (1,), buyer.unique_id, survey=False)
                errors.append((answer.good - mean) / np.sqrt(chances @ (values - mean) ** 2))
    assert len(errors) > 1000
    assert (np.mean(errors), np.var(errors)) == pytest.approx((0, 1), abs=0.2)


@pytest.mark.parametrize("knowledge", ["truth", "experience"])
@pytest.mark.parametrize("attack", ATTACKS)
def test_what_the_oracle_is_told_does_not_depend_on_the_real_levels(attack, knowledge):
    def told(high_quality):
        keys = {"buyers": ["oracle"], "sellers.high_quality": high_quality}
        market = populate(load(attacked_market(attack, knowledge), keys))
        for _ in range(6):
            market.open_round()
        return [
            (seller.levels, [(m.table.tolist(), names) for m, names in seller.advisors.items()])
            for seller in market.buyers[0].task.disclosure.sellers.values()
        ]

    assert told(0.001) == told(0.999)


def test_the_ceiling_is_what_the_best_seller_on_offer_earns():
    ceiling = tasks_of({"rounds": 400, "sellers": {"count": 9000}, "buyers": ["random"]}, 3).ceiling
    assert set(ceiling.round(9)) == {0, 20}
    assert ceiling.mean() == pytest.approx(20 * (1 - 0.5**5), abs=0.3)


def test_where_every_seller_is_good_no_learner_declines_for_ever():
    tasks = tasks_of(CASES / "all-good.toml", 100, buyers=["sale", "adaptive"])
    assert (means(tasks) > 17).all()
    # After f failed trials, the next waits for 2f + 4 rounds. One of these runs has five.
    late = tasks[tasks["round"] > 30]
    assert (late["decision"] == "buy").groupby([late.label, late.replication]).any().all()


def test_where_every_seller_is_good_no_trust_buyer_declines_for_ever():
    tasks = tasks_of(CASES / "all-good.toml", 20, buyers=["hierarchy"])
    late = tasks[tasks["round"] > 40]
    assert (late["decision"] == "buy").groupby(late.replication).any().all()


def test_with_no_advisors_a_trust_buyer_finds_a_good_seller_by_trial():
    """A stranger is worth −13.75 and declining 0, but a good seller is worth 42.5."""
    sellers = {"count": 5, "satisfaction": [0.2, 0.95]}
    market = {"advisors": {"honest": 0}, "sellers": sellers, "rewards": {"missed": 0}}
    assert (means(tasks_of(market, 8, buyers=["brs", "hierarchy"])) > 42.5 / 2).all()


@pytest.mark.parametrize("strategy", ["sale", "hierarchy"])
def test_where_every_seller_is_bad_trials_are_few(monkeypatch, strategy):
    """A trial satisfies with chance p, so n of them leave some f = (1 − 2p)n failures.

    The share 1 − p that are no follow-ups each wait more than 2f rounds. In sum, T rounds hold
    n trials only if T > (1 − p)(1 − 2p)n². A purchase that the buyer believes in is no trial.
    """
    forced, is_due, p, rounds, runs = set(), TrialSchedule.is_due, 0.2, 100, 5

    def noted(schedule, task):
        if due := is_due(schedule, task):
            forced.add((schedule, task.round))
        return due

    monkeypatch.setattr(TrialSchedule, "is_due", noted)
    sellers = {"high_quality": 0, "satisfaction": [p, 0.8]}
    tasks_of({"sellers": sellers, "buyers": [strategy]}, runs, rounds=rounds)
    assert 1 < len(forced) / runs < np.sqrt(rounds / ((1 - p) * (1 - 2 * p)))


def test_between_two_mirror_types_planners_ask_and_learn():
    assert (means(tasks_of(CASES / "two-types.toml", 30)) > 10).all()


def test_what_is_planned_for_is_what_is_scored():
    tasks = tasks_of(CASES / "discounted.toml", 2, rounds=20)
    bought = tasks[tasks["decision"] == "buy"]
    weight = 0.9 ** bought["queries"]
    reward = np.where(bought["satisfied"], 50, -100)
    assert bought["utility"].tolist() == pytest.approx(weight * reward - (1 - weight) / 0.1)
    utility = means(tasks)
    assert utility["oracle"] > utility[["sale", "noaq"]].max()
    assert utility[["sale", "noaq"]].min() > -11  # asking for ever costs 1 / (1 − 0.9)


@pytest.mark.parametrize("unit", [1e-6, 0.37, 1e7])
@pytest.mark.parametrize("per_task", [1, 5])
def test_moneys_unit_changes_no_choice(unit, per_task):
    def play(unit):
        usual = {"query_cost": 1, "satisfied": 50, "unsatisfied": -100, "missed": -50}
        keys = {"rewards": {key: amount * unit for key, amount in usual.items()}}
        return tasks_of(CASES / "small-money.toml", 2, sellers={"per_task": per_task}, **keys)

    usual, scaled = play(1), play(unit)
    choices = ["queries", "advisor_queries", "decision", "seller"]
    pd.testing.assert_frame_equal(scaled[choices], usual[choices])
    assert scaled["utility"].tolist() == pytest.approx((usual["utility"] * unit).tolist())
