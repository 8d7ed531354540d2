import numpy as np
import pandas as pd
import pytest

from analysis.ratings import paid
from analysis.ratings.rings import Ring
from market import InputError
from market.ratings.reading import read_log
from scenarios.loading import load
from scenarios.populate import populate
from scenarios.rating_logs import rating_log
from scenarios.ratings.fitting import fit

MARKET = {
    "rounds": 80,
    "buyers": ["random"],
    "sellers": {"count": 300, "high_quality": 0.7, "satisfaction": [0.15, 0.85]},
    "advisors": {"honest": 60, "random": 25, "deceptive": 15, "accuracy": 0.95},
}


@pytest.fixture(scope="module")
def log():
    return rating_log(MARKET)


@pytest.fixture(scope="module")
def fitted(log):
    return fit(log, accuracy=0.95)


def test_a_fit_recovers_the_market_behind_a_simulated_log(fitted):
    truth = {
        "high_quality": 0.7,
        "satisfaction_low": 0.15,
        "satisfaction_high": 0.85,
        "honest": 0.6,
        "random": 0.25,
        "deceptive": 0.15,
    }
    for name, value in truth.items():
        estimate, low, high = fitted.estimates.loc[name]
        assert estimate == pytest.approx(value, abs=0.05)
        assert low < value < high


def test_known_satisfaction_gives_the_accuracy(log):
    estimates = fit(log, satisfaction=(0.15, 0.85)).estimates
    assert estimates.loc["accuracy", "estimate"] == pytest.approx(0.95, abs=0.02)


def test_the_scenario_runs_as_it_is_and_overwrites_nothing(fitted, tmp_path):
    path = fitted.save(tmp_path / "fitted.toml")
    scenario = load(path)
    assert (scenario.sellers.count, scenario.advisors.accuracy) == (300, 0.95)
    assert scenario.advisors.deceptive == pytest.approx(15, abs=2)
    assert "cannot tell which camp is honest" in path.read_text()
    assert len(populate(load(scenario, {"buyers": ["brs"]})).run()["tasks"]) == 50
    path.write_text("mine")
    fitted.save(path)
    assert (tmp_path / "fitted.old1.toml").read_text() == "mine"


@pytest.mark.parametrize(
    ("behaviour", "name"),
    [("ballot-stuffing", "praiser"), ("bad-mouthing", "smearer"), ("shill", "shill")],
)
def test_a_fit_recovers_a_share_of_attackers_and_writes_them_down(behaviour, name, tmp_path):
    advisors = {"honest": 77, "groups": [{"behaviour": behaviour, "count": 23}]}
    result = fit(rating_log(MARKET | {"sellers": {"count": 100}, "advisors": advisors}))
    assert result.estimates.loc[name, "estimate"] == pytest.approx(0.23, abs=0.05)
    groups = load(result.save(tmp_path / "fitted.toml")).advisors.groups
    assert max(group.count for group in groups) == pytest.approx(23, abs=5)


@pytest.mark.parametrize("seed", range(4, 10))
def test_a_small_ring_does_not_turn_honest_raters_into_shills(seed):
    rng = np.random.default_rng(seed)
    quality = np.repeat([2.2, 4.2], [5, 20])
    user, item = np.nonzero(rng.random((70, 25)) < 0.25)
    stars = rng.normal(quality[item], 0.8).round().clip(1, 5)
    ring = [(70 + account, target, 5) for account in range(10) for target in range(3)]
    rows = [*zip(user, item, stars, strict=True), *ring]
    estimates = fit(pd.DataFrame(rows, columns=["user", "item", "stars"])).estimates
    assert estimates.loc["honest", "low"] > 0.5
    low, high = estimates.loc[["praiser", "shill"], ["low", "high"]].sum()
    assert low < 10 / 80 < high
    assert estimates.loc["praised_low", "estimate"] < 0.25


def sought_out(marks, cover=0, seed=0):
    """Stars in which 230 of 1,000 raters give these marks to 4 of 15 items that others seldom
    rate, and that deserve the opposite. They also rate `cover` other items honestly."""
    rng = np.random.default_rng(seed)
    quality = np.append(np.full(15, 2.3 if np.mean(marks) > 3 else 4.4), rng.normal(3.8, 0.6, 185))
    appeal = np.repeat([0.2, 1], [15, 185])
    rows = []
    for user in range(1000):
        items = rng.choice(200, cover if user < 230 else 8, False, appeal / appeal.sum())
        stars = rng.normal(quality[items], 0.8).round().clip(1, 5)
        given = dict(zip(items, stars, strict=True))
        if user < 230:
            given |= dict(zip(rng.choice(15, 4, False), rng.choice(marks, 4), strict=True))
        rows += [(user, *rating) for rating in given.items()]
    return pd.DataFrame(rows, columns=["user", "item", "stars"])


@pytest.mark.parametrize(
    ("marks", "cover", "name", "behaviour"),
    [([5], 0, "shill", "shill"), ([4, 5], 8, "shill", "shill"), ([1], 8, "slanderer", "attacker")],
)
def test_a_fit_counts_raters_who_seek_out_their_targets(marks, cover, name, behaviour, tmp_path):
    result = fit(sought_out(marks, cover))
    assert result.estimates.loc[name, "estimate"] == pytest.approx(0.23, abs=0.03)
    scenario = load(result.save(tmp_path / "fitted.toml"), {"buyers": ["random"]})
    group = max(scenario.advisors.groups, key=lambda group: group.count)
    assert group.count == pytest.approx(23, abs=3)
    assert f'behaviour = "{behaviour}"' in result.toml
    assert len(populate(scenario).run()["tasks"]) == 50


def fitted_ring(members, targets, gain):
    """A ring that looks paid, and that is flagged if its gain is high."""
    measures = {"each": 1, "share": 0.95, "returned": 0, "lead": 0.5, "unanimity": 1, "related": 0}
    measures |= {"opposed": True, "breadth": len(members) / 1200}
    return Ring(members, np.ones(len(members)), np.array(targets), {}, gain, **measures)


def test_a_ring_counts_in_the_direction_of_its_ratings_and_without_bystanders(monkeypatch):
    rows = [(f"paid{n}", "a", 5, 0) for n in range(300)] + [("paid0", i, 1, 0) for i in "bc"]
    rows += [(f"other{n}", f"item{n % 9}", 1 + n % 5, 1) for n in range(900)]
    log = read_log(pd.DataFrame(rows, columns=["user", "item", "stars", "time"]))
    gang, wider = (np.unique(log.raters)[:count] for count in (300, 400))
    a, b, c = (2 * log.names.index(name) for name in "abc")
    rings = [fitted_ring(gang, [a + 1, b, c], 5), fitted_ring(wider, [a + 1], 0.3)]
    monkeypatch.setattr(paid, "find_large_rings", lambda log: rings)
    assert paid.find_paid(log)[0].tolist() == [0, 300]


def test_fans_who_are_sometimes_disappointed_are_no_shills():
    found = fit(sought_out([3, 4, 4, 5, 5, 5], cover=8)).estimates["estimate"]
    assert found[["praiser", "shill"]].sum() < 0.05


def test_taste_is_not_noise_and_five_stars_for_pay_are_not_taste():
    rng = np.random.default_rng(0)
    user, item = np.nonzero(rng.random((200, 150)) < 0.2)
    taste = rng.normal(0, 0.7, (200, 3)) @ rng.normal(0, 0.5, (3, 150))
    liking = rng.normal(3.6, 0.4, (200, 1)) + rng.normal(0, 0.5, 150) + taste
    stars = rng.normal(liking[user, item], 0.6).round().clip(1, 5)
    log = pd.DataFrame({"user": user, "item": item, "stars": np.where(user < 46, 5, stars)})
    found = fit(log).estimates["estimate"]
    assert found["praiser"] == pytest.approx(0.23, abs=0.05)
    assert found["random"] < 0.1


def test_a_fit_says_where_its_market_differs_from_the_log(log, fitted):
    assert not fitted.check["differs"].any()
    turned = log["time"] > 40  # every seller becomes its opposite
    result = fit(log.assign(rating=log["rating"].where(~turned, 1 - log["rating"])))
    assert result.check.loc["agreement with the ratee's last rating", "differs"]
    assert "differs from the log" in result.toml


def test_a_log_without_overlap_is_said_to_tell_little():
    lone = pd.DataFrame([(f"a{i}", f"s{i}", int(i % 3 > 0), i) for i in range(60)])
    assert any(
        "says little" in each and "high-quality sellers" in each for each in fit(lone).caveats
    )


def test_an_accuracy_that_the_ratings_rule_out_is_flagged(log):
    assert any("does not fit the log" in caveat for caveat in fit(log[:4000], accuracy=0.6).caveats)


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (5, {}, "needs 20"),
        (30, {}, "every rating is good"),
        (30, {"accuracy": 0.5}, "--accuracy"),
        (30, {"satisfaction": (0.8, 0.2)}, "the lower first"),
        (30, {"accuracy": 0.9, "satisfaction": (0.2, 0.8)}, "not both"),
    ],
)
def test_what_cannot_be_fitted_is_refused(rows, options, message):
    with pytest.raises(InputError, match=message):
        fit(pd.DataFrame([("a", "b", 1, time) for time in range(rows)]), **options)


def test_a_simulated_log_shows_attacks():
    colluders = {"behaviour": "colluder", "count": 50, "allies": ["sellers"], "camouflage": 0.5}
    sellers, advisors = {"high_quality": 0}, {"groups": [colluders], "accuracy": 1}
    log = rating_log({"rounds": 20, "buyers": ["random"], "sellers": sellers, "advisors": advisors})
    early, late = log.groupby(log["time"] > 10)["rating"].mean()
    assert (early, late) == (pytest.approx(0.2, abs=0.06), 1)


def test_a_fit_is_printed_in_words(fitted):
    text = repr(fitted)
    assert text.count("95% interval") == 2
    assert f"{fitted.estimates.estimate['honest']:.3f}" in text.partition("honest raters")[2][:40]
    assert not any(raw in text for raw in ("_", "True", "False"))


def test_a_small_log_with_repeats_and_no_times_gives_absent_types_no_share():
    market = {"rounds": 300, "sellers": {"count": 20}, "advisors": {"honest": 24, "deceptive": 6}}
    found = fit(rating_log(market | {"buyers": ["random"]}).drop(columns="time")).estimates
    assert list(found["estimate"][["honest", "deceptive"]]) == pytest.approx([0.8, 0.2], abs=0.04)
