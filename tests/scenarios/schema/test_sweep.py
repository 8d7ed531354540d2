import tomllib

import numpy as np
import pytest

from market import InputError
from scenarios.loading import load
from scenarios.runner.identity import fingerprint, scenario_file
from scenarios.runner.points import points_of


def scenario(sweep, **keys):
    sweep = tomllib.loads(sweep) if isinstance(sweep, str) else sweep
    return load({"buyers": ["majority"], "sweep": sweep, **keys})


def coordinates(sweep):
    return [tuple(point.coordinates.values()) for point in points_of(scenario(sweep))]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ("[2, 0.5]", [2, 0.5]),
        ("{from = 0, to = 0.3, step = 0.1}", [0, 0.1, 0.2, 0.3]),
        ("{from = 9, to = 2, step = 3}", [9, 6, 3]),
        ("{from = 0, to = 1, points = 5}", [0, 0.25, 0.5, 0.75, 1]),
        ("{from = 0.1, to = 10, points = 3, log = true}", [0.1, 1, 10]),
    ],
)
def test_lists_and_ranges(values, expected):
    points = points_of(scenario(f"rewards.query_cost = {values}"))
    assert [point.scenario.rewards.query_cost for point in points] == expected


def test_axes_cross_and_keys_together_do_not():
    sweep = "seed = [1, 2]\ntogether = {advisors.honest = [9, 1], advisors.deceptive = [0, 8]}"
    assert coordinates(sweep) == [(1, 9), (1, 1), (2, 9), (2, 1)]
    assert [p.scenario.advisors.deceptive for p in points_of(scenario(sweep))] == [0, 8, 0, 8]


def test_a_case_changes_only_the_keys_that_it_names():
    cases = "[cases]\nname = 'market'\ncalm = {}\nhostile = {advisors = {deceptive = 20}}"
    calm, hostile = points_of(scenario(cases, advisors={"honest": 4}))
    assert hostile.coordinates == {"market": "hostile"}
    assert (calm.scenario.advisors.deceptive, hostile.scenario.advisors.deceptive) == (0, 20)
    assert hostile.scenario.advisors.honest == 4


def test_a_hypercube_samples_each_slice_once_and_knows_counts_from_chances():
    sweep = """[hypercube]
    samples = 10
    sellers.high_quality = {from = 0, to = 1}
    advisors.deceptive = {from = 1, to = 10}"""
    chances, counts = zip(*coordinates(sweep), strict=True)
    assert sorted(int(10 * chance) for chance in chances) == list(range(10))
    assert sorted(counts) == list(range(1, 11))
    assert coordinates(sweep) == coordinates(sweep)


def test_python_users_may_give_arrays_and_ranges():
    assert coordinates({"rounds": range(1, 3), "advisors.accuracy": np.array([0.7])}) == [
        (1, 0.7),
        (2, 0.7),
    ]


def test_values_of_mixed_kinds_become_text():
    points = points_of(
        scenario("bankers.b.confidence = [0.5, 'wang']", bankers=[{"label": "b", "confidence": 1}])
    )
    assert [point.coordinates for point in points] == [
        {"bankers.b.confidence": t} for t in ["0.5", "wang"]
    ]


@pytest.mark.parametrize(
    "sweep",
    [
        "rounds = {from = 1, to = 2, step = 1}\nseed = [3, 4]",
        "buyers.me.strategy = ['random', 'travos']",
        "buyers.me.memory = ['none', 'marginals']",
        "advisors = [{honest = 1}, {deceptive = 2}]\nsellers.count = [2, 50]",
    ],
)
def test_the_saved_file_gives_the_same_points(sweep):
    given = scenario(sweep, buyers=[{"label": "me", "strategy": "sale"}])
    saved = load(tomllib.loads(scenario_file(given, points_of(given))))
    assert fingerprint(points_of(saved)) == fingerprint(points_of(given))


@pytest.mark.parametrize(
    ("sweep", "message"),
    [
        ("rounds = 5", "rounds: expected a list"),
        ("rounds = []", "rounds: expected a list"),
        ("rounds = [1, 1]", "listed twice"),
        ("rounds = {from = 1, to = 5}", "either 'step' or 'points'"),
        ("rounds = {from = 1, to = 5, stpe = 1}", "did you mean 'step'"),
        ("rounds = {from = 1, to = 5, step = 0}", "must not be 0"),
        ("rounds = {from = 1, to = nan, step = 1}", r"rounds\.to: expected a number"),
        ("seed = {from = 1, to = 1e9, step = 1}", "1,000,000,000 points.*seed"),
        ("seed = {from = 1, to = 1000, step = 1}\nrounds = {from = 1, to = 1000, step = 1}", "×"),
        ("hypercube = {samples = 1_000_000_000, seed = {from = 1, to = 2}}", "limit"),
        ("together = {seed = [1, 2], rounds = [1]}", "seed has 2, rounds has 1"),
        ("seed = [1]\ncases.a.seed = 2", "'seed' is swept twice"),
        ("random.markets = 1\nadvisors.honest = [1]", r"swept twice; \[sweep.random\] sets"),
        ("seed = [1]\ncases = {name = 'seed', a = {}}", "two axes are called 'seed'"),
        ("advisors.accuracy = [0.5, 1.5]", r"advisors\.accuracy.*at advisors\.accuracy = 1\.5"),
        ("advisors.acuracy = [0.5]", "did you mean 'accuracy'"),
    ],
)
def test_a_wrong_sweep_is_refused_by_name(sweep, message):
    with pytest.raises(InputError, match=message):
        points_of(scenario(sweep))


def test_a_billion_runs_are_refused():
    with pytest.raises(InputError, match=r"sweep.*1,000,000,000 runs"):
        points_of(scenario("seed = {from = 1, to = 1000, step = 1}", replications=1_000_000))


def test_the_share_of_liars_is_what_it_says():
    for point in points_of(load("sweep-liars")):
        advisors = point.scenario.advisors
        everyone = advisors.honest + advisors.random + advisors.deceptive
        assert (everyone, advisors.deceptive / 30) == (30, point.coordinates["share of liars"])


def test_cases_that_tune_buyers_take_any_choice_of_them():
    cases = {"scam": {"buyers.travos.memory": 0.7, "buyers.sale.seller_change": 0.05}}
    study = scenario({"cases": cases}, buyers=["sale", "travos"])
    scam = points_of(load(study, {"buyers": ["travos", "oracle"]}))[0].scenario
    assert [buyer.label for buyer in scam.buyers] == ["travos", "oracle"]
    assert scam.factory(scam.buyers[0])().memory == 0.7
