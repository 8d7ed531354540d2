import tomllib
from collections import Counter
from fractions import Fraction
from math import floor

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

from agents.trust import Beta, TrustModel
from market import AskSeller, Buy, Decline, InputError, SellerBehaviour, Strategy
from market.platform.platform import weighted_samples
from scenarios import check, load, rating_log, read_log
from scenarios.populate import populate

FOLLOWERS = [{"strategy": "follower", "count": 10}]
BUSY = {
    "rounds": 25,
    "platform": {"ban_below": 0.3, "account_fee": 40, "price": 70, "costs": [5, 32]},
    "sellers": {
        "count": 8,
        "turnover": 0.1,
        "groups": [
            {"behaviour": "profit-seeker", "count": 3},
            {"behaviour": "fraudster", "count": 2, "reviews": 1, "restart_below": 0.4},
            {"behaviour": "whitewasher"},
            {"label": "ring", "high_quality": 0},
        ],
    },
    "advisors": {
        "honest": 4,
        "groups": [{"behaviour": "colluder", "count": 2, "allies": ["ring"]}],
    },
    "buyers": [*FOLLOWERS, {"strategy": "beta", "count": 2}],
}


def certain(*groups, buyers=FOLLOWERS, rounds=12, **platform):
    """A market with no advisors, where good sellers always satisfy and bad ones never."""
    sellers = {"satisfaction": [0, 1], "groups": list(groups)}
    keys = {"rounds": rounds, "sellers": sellers, "advisors": {"honest": 0}, "buyers": buyers}
    return keys | {"platform": platform}


def books(keys, overrides=None, replication=0):
    return populate(load(keys, overrides), replication).run()["platform"]


class Abstainer(Strategy):
    def act(self, task):
        return Decline()


class LateFaker(SellerBehaviour):
    def quality(self, level, now):
        return 0

    def fake_reviews(self, now):
        return int(now.round > 1 and now.account.score <= 0.77)


@pytest.mark.parametrize("target", ["0.5", "0.7", "0.83", "0.9"])
def test_the_fake_reviews_that_lift_a_beta_score_from_nothing(target):
    """(f + 1) / (f + 2) > t once f > t / (1 − t) − 1."""
    seller = {"behaviour": "fraudster", "reviews": 1, "target": float(target)}
    table = books(certain(seller, buyers=[Abstainer], score="beta", window=3))
    assert table.fake_reviews.sum() == floor(Fraction(target) / (1 - Fraction(target)))


def test_the_fake_reviews_that_lift_a_beta_score_after_bad_ones():
    """After s bad reviews, (f + 1) / (f + s + 2) > t once f > t (s + 1) / (1 − t) − 1."""

    class Once(Strategy):
        def act(self, task):
            return self.decide(task) if task.round > 1 else Buy(task.sellers[0])

        def decide(self, task):
            return Decline()

    buyers = [{"strategy": Once, "count": 6}]
    table = books(certain({"behaviour": LateFaker}, buyers=buyers, rounds=40))
    assert table.fake_reviews.sum() == floor(0.77 * 7 / 0.23) == 23


@pytest.mark.parametrize(("fee", "pays"), [(0, True), (399, True), (401, False)])
def test_the_fee_at_which_starting_again_stops_paying(fee, pays):
    """A name sells to all 10 buyers once and is banned, so it is worth 10 × (50 − 10)."""
    keys = {"ban_below": 0.3, "account_fee": fee, "costs": [50 - 40, 60]}
    scripted = books(
        certain({"behaviour": "fraudster", "reviews": 0, "restart_below": 0.1}, **keys)
    )
    assert scripted.profit.tolist() == [400 - fee] * 12
    seeker = {"behaviour": "profit-seeker", "reviews": 0, "exploration": 0}
    assert books(certain(seeker, **keys)).restarts.sum() == (11 if pays else 0)


@pytest.mark.parametrize("reviews", ["anyone", "verified"])
@pytest.mark.parametrize("replication", range(3))
def test_the_money_adds_up_in_every_round(reviews, replication):
    market = populate(load(BUSY, {"platform.reviews": reviews}), replication)
    tables = market.run()
    rows = tables["platform"].set_index(["round", "seller_group"])
    bought = tables["tasks"].dropna(subset="seller")
    cost = bought.bad_purchase.map({True: 5, False: 32})
    by_row = cost.groupby([bought["round"], bought.seller_group]).agg(["size", "sum"])
    by_row = by_row.reindex(rows.index, fill_value=0)
    assert rows.sales.tolist() == by_row["size"].tolist()
    assert rows.costs.tolist() == by_row["sum"].tolist()
    assert (rows.revenue == 70 * rows.sales).all()
    assert (rows.fees == 40 * rows.new_names).all()
    assert (rows.attack_cost == rows.fake_reviews * (71 if reviews == "verified" else 1)).all()
    assert (rows.profit == rows.revenue - rows.costs - rows.fees - rows.attack_cost).all()
    log = market.platform.reviews.table()
    assert log.groupby("time").fake.sum().tolist() == list(rows.fake_reviews.groupby("round").sum())
    assert rows.xs("ring", level=1).fake_reviews.sum() > 0
    if reviews == "verified":
        assert len(log) == rows.sales.sum() + rows.fake_reviews.sum()
    else:
        assert len(log) - rows.sales.sum() - rows.fake_reviews.drop("ring", level=1).sum() == 6 * 25


def test_a_follower_buys_from_the_best_beta_mean_of_earlier_reviews():
    market = populate(load(BUSY, {"platform.score": "beta", "platform.window": 2}))
    while market.round < 20:
        market.step()
    log = market.platform.reviews.table().groupby("ratee").rating.agg(["sum", "size"])
    means = (log["sum"] + 1) / (log["size"] + 2)
    for buyer in market.buyers[:10]:
        expected = [means.get(f"seller-{name}", 0.5) for name in buyer.task.sellers]
        assert buyer.task.scores == pytest.approx(expected)
        assert buyer.actions[-1].seller == buyer.task.sellers[np.argmax(expected)]


def test_labels_meet_the_same_offers_and_scores():
    market = populate(BUSY)
    while market.running:
        market.step()
        first, other = market.buyers[1].task, market.buyers[11].task
        assert (first.sellers, first.scores) == (other.sellers, other.scores)


@pytest.mark.parametrize("cheats", [True, False])
def test_a_fraudster_that_will_cheat_is_not_among_the_honest_meanwhile(cheats):
    seller = {"behaviour": "fraudster", "cheats": cheats, "honest_for": 5, "reviews": 0}
    table = books(certain(seller))
    assert table.honest_profit.sum() == (0 if cheats else 12 * 10 * (50 - 30))


def test_a_banned_seller_sells_no_more():
    good, bad = ({"label": k, "count": 2, "high_quality": q} for k, q in [("good", 1), ("bad", 0)])
    table = books(certain(good, bad, buyers=[{"strategy": "random", "count": 40}], ban_below=0.4))
    bad = table[table.seller_group == "bad"]
    assert bad.bans.tolist() == [2] + [0] * 11
    assert bad.sales.iloc[1:].sum() == table.honest_bans.sum() == 0


def test_the_fee_keeps_out_its_share_of_a_newcomers_expected_profit():
    """Each stays for one round, and expects 20 × 20 buyers / 200 sellers."""
    group = {"count": 200, "high_quality": 1, "turnover": 1}
    keys = certain(group, buyers=[{"strategy": "follower", "count": 20}], account_fee=0.5)
    table = books(keys)[1:]
    assert (table.kept_out + table.newcomers == 200).all()
    assert table.kept_out.mean() / 200 == pytest.approx(0.5 / 2, abs=0.03)
    assert (table.waiting + table.first_sales == table.newcomers).all()


def test_a_profit_seeker_is_honest_only_where_that_pays():
    def bad_share(buyer):
        seekers = {"behaviour": "profit-seeker", "count": 5, "reviews": 0, "restarts": False}
        rivals = {"label": "rivals", "count": 5, "high_quality": 1}
        buyers = [{"strategy": buyer, "count": 20}]
        keys = certain(seekers, rivals, buyers=buyers, rounds=80, ranking="random", memory=0.5)
        late = books(keys, {"advisors.honest": 20}).query(
            "round > 40 and seller_group == 'profit-seeker'"
        )
        return late.bad_sales.sum() / late.sales.sum()

    assert bad_share("follower") < 0.3 < 0.7 < bad_share("random")


def test_ranking_draws_in_proportion_to_what_is_left():
    weights, samples = np.array([8, 1.5, 0.5]), 6000
    pairs = Counter(map(tuple, weighted_samples(weights, 2, samples, np.random.default_rng(1))))
    for (first, second), count in pairs.items():
        chance = weights[first] / 10 * weights[second] / (10 - weights[first])
        assert count / samples == pytest.approx(chance, abs=0.015)


def test_the_platform_answers_as_an_advisor():
    class Asker(Strategy):
        def act(self, task):
            return AskSeller(task.advisors[0], task.sellers[0])

    keys = certain({"high_quality": 1}, buyers=[Asker, *FOLLOWERS], rounds=2)
    market = populate(load(keys, {"rewards.max_queries": 1, "rewards.missed": 0}))
    market.run()
    ((_, answer),) = market.buyers[0].heard
    assert (answer.good, answer.bad) == (9, 1)  # a score of 11/12, as ten purchases


class Broken(TrustModel):
    def trust(self, seller):
        return float("nan")


class Silent(TrustModel):
    def trust(self, seller):
        pass


def test_a_users_own_model_is_the_score(tmp_path):
    (tmp_path / "mine.py").write_text("from agents.trust import Beta\nclass Mine(Beta): ...")
    for score in f"{tmp_path}/mine.py:Mine", Beta, {"model": "Beta", "prior": [1, 1]}:
        assert_frame_equal(books(BUSY, {"platform.score": score}), books(BUSY))
    with pytest.raises(InputError, match=r"platform.score: trust\(\) gave nan"):
        books(BUSY, {"platform.score": Broken})
    with pytest.raises(InputError, match=r"platform.score: trust\(\) gave None"):
        books(BUSY, {"platform.score": Silent})


def test_the_rating_log_is_the_platforms_reviews():
    log, table = rating_log(BUSY), books(BUSY)
    assert (log.verified.sum(), log.fake.sum()) == (table.sales.sum(), table.fake_reviews.sum())
    assert read_log(log).verified.sum() == table.sales.sum()


def test_a_platform_that_does_nothing_changes_no_row():
    plain = {"rounds": 10, "buyers": ["brs", "random"], "sellers": {"turnover": 0.1}}
    idle = plain | {"platform": {"ranking": "random", "advises": False}}
    without, beside = populate(plain).run(), populate(idle).run()
    assert set(beside) - set(without) == {"platform"}
    for name, table in without.items():
        assert_frame_equal(table, beside[name])

    def by_rater(log):
        ratings = log.groupby("rater")[["time", "ratee", "rating"]]
        return sorted(each.to_numpy().tolist() for _, each in ratings)

    assert by_rater(rating_log(idle).query("not verified")) == by_rater(rating_log(plain))


def test_the_oracle_counts_each_reviewed_purchase_once():
    """Each satisfied purchase multiplies the odds by 0.8 / 0.2, and an advisor's by 0.74 / 0.26."""
    buyers = ["oracle", {"strategy": "follower", "count": 3}]
    keys = {"rounds": 4, "sellers": {"count": 1}, "platform": {}, "buyers": buyers}
    market = populate(keys | {"advisors": {"deceptive": 1, "honest": 0, "random": 0}})
    tasks = market.run()["tasks"].query("round < 4 and label == 'follower'")
    lies = market.platform.reviews.table().query("time < 4 and not verified").rating
    odds = 4.0 ** (2 * tasks.satisfied.sum() - 9) * (26 / 74) ** (2 * lies.sum() - 3)
    told = market.buyers[0].task.disclosure.sellers[0].likelihood
    assert told[1] / told[0] / odds == pytest.approx(1)


@pytest.mark.parametrize(
    "platform",
    [{}, {"score": "blade", "memory": 0.9}, {"ban_below": 0.4, "account_fee": 100}],
    ids=str,
)
def test_no_follower_beats_the_oracle(platform):
    buyers = [{"strategy": name, "count": 15} for name in ("follower", "oracle")]
    sellers = {"count": 40, "turnover": 0.03}
    keys = {"rounds": 25, "sellers": sellers, "advisors": {"honest": 0}, "buyers": buyers}
    tasks = populate(keys | {"platform": platform}).run()["tasks"]
    earned = tasks.pivot(index=["round", "buyer"], columns="label", values="expected_utility")
    regret = earned.oracle - earned.follower
    assert regret.mean() > -2 * regret.sem()


def test_a_reviewers_name_tells_only_the_order_of_arrival():
    market = populate(load(BUSY, {"platform.score": "brs", "platform.window": 10_000}))
    market.run()
    names = market.platform.reviews.table().rater.unique().tolist()
    assert names == [f"reviewer-{number}" for number in range(len(names))]
    told = {name for reports in market.platform.scoring.reports.values() for name in reports}
    assert told == set(range(1, 2 * len(names), 2))


def test_a_log_with_no_platform_needs_no_buyers():
    assert len(rating_log({"rounds": 2, "advisors": {"honest": 3}})) == 6


def test_the_written_scenario_gives_the_same_books():
    scenario = load(BUSY, {"platform.score": {"model": "brs", "quantile": 0.2}})
    assert_frame_equal(books(tomllib.loads(scenario.to_toml())), books(scenario))


def test_a_follower_keeps_the_contract():
    assert [clause for clause in check("follower") if clause.breach] == []


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"platform.costs": [10]}, "platform.costs: expected 2 entries"),
        ({"platform.costs": [10, -1]}, "platform.costs"),
        ({"platform.ban_below": 1}, "platform.ban_below"),
        ({"platform.account_fee": -1}, "platform.account_fee"),
        ({"platform.reviews": "verifed"}, "platform.reviews: .*verified"),
        ({"platform.score": "betta"}, "platform.score.*beta"),
        ({"platform.score": {"model": "brs", "quantile": 2}}, "platform.score.quantile"),
        ({"platform.purchase_cost": 5}, "platform.purchase_cost: it applies only"),
        ({"platform": None}, "buyers.follower: follower needs a platform"),
        ({"platform": None, "buyers": ["brs"]}, "profit-seeker needs a platform"),
        ({"rounds": 400_000, "advisors.honest": 100}, "rounds: .* reviews a replication"),
    ],
)
def test_a_senseless_setting_is_refused_by_name(overrides, message):
    with pytest.raises(InputError, match=message):
        load(BUSY, overrides)
