import numpy as np
import pandas as pd
import pytest
from burst import burst
from campaigns import Campaign, plant
from fairness import fairness

from agents.attacker import Attacker
from analysis.files import to_csv
from analysis.ratings.report import page
from analysis.ratings.rings import FLAGGED
from analysis.ratings.suspects import Suspects
from market import InputError
from market.ratings.reading import read_log
from scenarios.commands.ratings import _show
from scenarios.ratings.replaying import replay


@pytest.fixture(scope="module")
def honest():
    rng = np.random.default_rng(0)
    user, item = rng.integers(0, [[800], [200]], (2, 5000))
    stars = rng.normal(rng.normal(3.7, 0.7, 200)[item], 0.8).round().clip(1, 5)
    time = 1.5e9 + 1e8 * rng.random(5000)
    return read_log(pd.DataFrame({"user": user, "item": item, "stars": stars, "time": time}))


def flagged(log):
    return {log.names[rater] for rater in np.flatnonzero(Suspects(log).ranking[0] > FLAGGED)}


def test_nobody_is_flagged_where_nothing_was_planted(honest):
    assert flagged(honest) == set()


@pytest.mark.parametrize("history", ["fresh", "aged", "bought"])
@pytest.mark.parametrize(("span", "camouflage"), [(0.02, False), (0.5, True)])
def test_a_planted_gang_tops_the_list(honest, history, span, camouflage):
    campaign = Campaign(Attacker(invert_good=1, invert_bad=1), 30, 4, span, history, camouflage)
    log, liars = plant(honest, campaign, seed=1)
    assert len(liars) == 30
    top = {log.names[rater] for rater in np.argsort(-Suspects(log).ranking[0])[:30]}
    assert len(top & liars) >= 26
    assert camouflage or len(flagged(log) ^ liars) <= 3


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("accounts", "targets", "span"), [(10, 3, 0.02), (40, 1, 0.5)])
def test_a_small_gang_and_a_slow_one_are_flagged(honest, accounts, targets, span, seed):
    log, liars = plant(honest, Campaign(Attacker(praise_bad=1), accounts, targets, span), seed)
    assert len(flagged(log) ^ liars) <= accounts / 5


@pytest.mark.parametrize("accounts", [10, 20, 40, 90])
def test_a_gang_that_rates_one_target_within_minutes_is_flagged(honest, accounts):
    log, liars = plant(honest, Campaign(Attacker(praise_bad=1), accounts, 1, 1e-6), seed=0)
    assert len(flagged(log) ^ liars) <= 2


def test_an_attacker_that_waits_plants_nothing_meanwhile(honest):
    log, _ = plant(honest, Campaign(Attacker(praise_bad=1, camouflage=0.5), span=0.5), seed=1)
    times = log.table().query("rater.str.startswith('planted')")["time"]
    assert np.ptp(times) == pytest.approx(0.25e8, rel=0.05)


def test_a_ring_comes_with_its_targets_dates_scores_and_reasons(honest, tmp_path):
    table = honest.table().drop(columns="good").assign(verified=True)
    table = table.replace({"ratee": {"7": "<b>7"}}).rename(columns={"ratee": "item"})
    paid = [(f"p{n}", item, 1, 1.55e9 + n, False) for n in range(20) for item in ("<b>7", "9")]
    result = replay(pd.concat([table, pd.DataFrame(paid, columns=table.columns)]), out=tmp_path)
    row = pd.read_csv(tmp_path / "rings.csv").set_index("target").loc["9"]
    before = table.loc[table["item"] == "9", "rating"]
    assert tuple(row[["members", "push", "first", "last"]]) == (20, "smear", *["2019-02-12"] * 2)
    assert row["score_without"] == pytest.approx(before.mean())
    assert row["score_with"] == pytest.approx((before.sum() + 20) / (len(before) + 20))
    assert set(result.raters["rater"][:20]) == {f"p{n}" for n in range(20)}
    for reason in (
        "100% of its ratings came from new accounts",
        "came on 2019-02-12",
        "100% of its ratings have no verified purchase, against 1% in the log",
        "A member rates 2.0 of the targets",
    ):
        assert reason in row["reasons"]
    for reason in "It is in ring 1.", "account was new", "no verified purchase":
        assert reason in result.raters["reasons"][0]
    listed = pd.read_csv(tmp_path / "ring_ratings.csv")
    assert set(zip(listed["rater"], listed["ratee"], strict=True)) == {each[:2] for each in paid}
    assert listed["time"].iloc[-1] == "2019-02-12 19:33:39"
    page = (tmp_path / "report.html").read_text()
    assert "&lt;b&gt;7" in page
    assert "<b>" not in page
    assert page.count('alt="The ratings of ring') == 1


def test_a_reason_names_the_target_and_claims_no_dissent_where_nobody_else_rated(honest):
    table = honest.table().drop(columns="good").rename(columns={"ratee": "item"})
    paid = pd.DataFrame([(f"p{n}", "lone", 1, 1.55e9 + n) for n in range(20)], columns=[*table])
    suspects = Suspects(read_log(pd.concat([table, paid])))
    ring = suspects.rings().iloc[0]
    assert tuple(ring[["members", "push", "target"]]) == (20, "smear", "lone")
    assert "other" not in ring["reasons"] + suspects.raters()["reasons"][0]
    assert suspects.traders().set_index("trader")["chance_low_quality"]["lone"] > 0.9


def test_a_stray_mark_does_not_move_the_end_of_the_scale(honest):
    table = honest.table().drop(columns="good").rename(columns={"ratee": "item"})
    table.loc[0, "rating"] = 0
    log = read_log(table, good_from=4)
    assert set(log.ratings[log.extreme]) == {0, 1, 5}


def test_the_fairness_baseline_follows_the_equations_of_rev2():
    """The values are horizonly/Rev2-model's, counting each of a product's ratings as the paper
    does, with α₁ = β₁ = γ₁ = γ₂ = 1 and no behavioural priors."""
    rows = zip("abcacdb", "xxxyyyz", [5, 5, 1, 2, 5, 1, 4], range(7), strict=True)
    log = read_log(pd.DataFrame(rows))
    assert fairness(log)[np.unique(log.raters)] == pytest.approx(
        [0.66793, 0.70908, 0.52379, 0.59044], abs=1e-4
    )


def test_the_burst_detector_counts_new_accounts_that_agree():
    rows = [("old", "y", 5, 0), ("old", "x", 5, 600), *((n, "x", 5, 600) for n in "abc")]
    log = read_log(pd.DataFrame(rows))
    scores = dict(zip(log.names, burst(log), strict=True))
    assert (scores["a"], scores["old"]) == (pytest.approx(3 * 0.75**3), 1)


def test_the_burst_detector_puts_a_burst_above_a_busy_newcomer():
    rows = [*(("busy", f"i{n}", 5, 0) for n in range(9)), *((n, "x", 5, 600) for n in "abc")]
    log = read_log(pd.DataFrame(rows, columns=["user", "item", "stars", "time"]))
    assert burst(log)[np.unique(log.raters)].tolist() == [1, 3, 3, 3]


def test_the_burst_detector_finds_a_burst_of_fresh_accounts(honest):
    log, liars = plant(honest, Campaign(Attacker(praise_bad=1)), seed=1)
    top = {log.names[rater] for rater in np.argsort(-burst(log))[:90]}
    assert len(top & liars) >= 75


def test_a_ring_is_told_once_and_nobody_beyond_suspicion_is_listed(honest, capsys):
    campaign = Campaign(Attacker(invert_good=1, invert_bad=1), 30, 4, 0.02, "fresh", False)
    result = replay(plant(honest, campaign, seed=1)[0])
    _show(result)
    printed = capsys.readouterr().out
    assert printed.count("The most suspect rings") == 1
    assert "It is in ring" not in printed
    raters, ratees = page(result, {}).partition('id="raters"')[2].split('id="ratees"')
    assert "<td>0.00</td>" not in raters
    assert "chance low quality" in ratees


def with_rows(log, rows, **columns):
    table = log.table().drop(columns="good").rename(columns={"ratee": "item"})
    return pd.concat([table, pd.DataFrame(rows, columns=[*table])]).assign(**columns)


def test_one_review_shown_under_each_size_of_a_product_is_no_ring(honest):
    days = 1.5e9 + 1e8 * np.random.default_rng(1).random(15)
    rows = [(str(n), f"size{size}", 5, day) for n, day in enumerate(days) for size in range(8)]
    assert flagged(read_log(with_rows(honest, rows))) == set()
    apart = [(rater, item, 5, day + 9e4 * int(item[-1])) for rater, item, _, day in rows]
    assert flagged(read_log(with_rows(honest, apart))) == {str(n) for n in range(15)}


def test_a_ratees_ordinary_customers_are_no_ring(honest):
    rng = np.random.default_rng(2)
    times = 1.5e9 + 1e8 * rng.random(110)
    raters = honest.table()["rater"].drop_duplicates().sample(110, random_state=0)
    rows = zip(raters, ["divisive"] * 110, [5] * 88 + [1] * 22, times, strict=True)
    assert flagged(read_log(with_rows(honest, rows))) == set()


def test_panels_that_judge_the_same_batches_are_no_rings():
    rng = np.random.default_rng(0)
    truth = rng.random(400) < 0.5
    rows = [
        (f"w{batch}-{judge}", f"q{item}", int(truth[item] != (rng.random() < 0.1)))
        for batch, judge in np.ndindex(20, 8)
        for item in range(20 * batch, 20 * batch + 20)
    ]
    assert flagged(read_log(pd.DataFrame(rows, columns=["user", "item", "rating"]))) == set()


@pytest.mark.parametrize("seed", range(3))
def test_the_counts_of_flags_members_and_ratings_agree(honest, seed):
    campaign = Campaign(Attacker(praise_bad=1, gangs=3), 60, 2, 0.1, "bought")
    suspects = Suspects(plant(honest, campaign, seed)[0])
    raters, rings, ratings = suspects.raters(), suspects.rings(), suspects.ring_ratings()
    assert len(rings)
    assert raters["ring"].notna().equals(raters["suspicion"] > FLAGGED)
    sizes = rings.groupby("ring")["members"].first().to_dict()
    assert raters["ring"].value_counts().to_dict() == sizes
    assert ratings.groupby("ring")["rater"].nunique().to_dict() == sizes
    assert rings["ratings"].sum() == len(ratings)


def test_a_seller_is_judged_without_the_reviews_that_it_bought(honest):
    rows = [(str(n), "shop", 1 + n % 2, 1.5e9 + 9e6 * n) for n in range(10)]
    rows += [(f"p{n}", "shop", 5, 1.595e9 + 1e4 * n) for n in range(60)]
    shop = Suspects(read_log(with_rows(honest, rows))).traders().set_index("trader").loc["shop"]
    assert tuple(shop[["bad", "good", "left_out"]]) == (10, 60, 60)
    assert shop["chance_low_quality"] > 0.9


def hired(honest, mark):
    """A log with no times. Twenty hired raters form a ring, and 150 are spread over 300 items."""
    rng = np.random.default_rng(0)
    rows = [
        (f"ring{n}", f"t{item}", mark, 0) for n in range(20) for item in rng.choice(8, 6, False)
    ]
    rows += [(f"hired{n}", f"h{item}", mark, 0) for n in range(150) for item in rng.choice(300, 6)]
    return read_log(with_rows(honest, rows, time=0))


@pytest.mark.parametrize("mark", [1, 5])
def test_hired_raters_who_form_no_ring_rank_next(honest, mark):
    raters = Suspects(hired(honest, mark)).raters()
    assert raters["rater"][:20].str.startswith("ring").all()
    assert raters["rater"][20:170].str.startswith("hired").mean() > 0.9


def test_a_rater_among_others_who_only_praise_is_told_so():
    rows = [(f"paid{n}", f"bought{item}", 5) for n in range(3) for item in range(3)]
    rows += [(f"u{n}", f"item{item}", 1 + 4 * (item % 2)) for n in range(5) for item in range(3)]
    raters = Suspects(read_log(pd.DataFrame(rows, columns=["user", "item", "stars"]))).raters()
    told = raters["rater"][raters["reasons"].str.contains("rate one way only")]
    assert set(told) == {"paid0", "paid1", "paid2"}


def test_known_raters_teach_the_ranking_and_show_how_far_to_trust_it(honest):
    log, fans = hired(honest, 5), {f"ring{n}": 0 for n in range(8)}
    known = fans | {f"hired{n}": 1 for n in range(10)} | {str(n): 0 for n in range(10)}
    result = replay(log, known=known)
    rest = result.raters[result.raters["known"].isna()]
    assert rest["rater"][:140].str.startswith("hired").mean() > 0.9
    assert (rest["suspicion"] > FLAGGED).sum() <= 12
    assert tuple(result.known[["fraud", "honest"]]) == (10, 18)
    assert result.known["auc"] > 0.9
    assert "Members of rings who are known to be honest: 8." in result.summary()
    by_a_coin = replay(log, known={str(n): n % 2 for n in range(200)}).known
    assert by_a_coin["auc_low"] < 0.5 < by_a_coin["auc_high"]


def test_known_frauds_alone_help_but_give_no_auc(honest, tmp_path):
    (tmp_path / "known.csv").write_text("name,fraud\nhired0,yes\nhired1,1\nstranger,1\n")
    result = replay(hired(honest, 5), known=tmp_path / "known.csv")
    assert set(result.raters["rater"][:2]) == {"hired0", "hired1"}
    assert "AUC" not in " ".join(result.summary())
    assert "Known names that match no rater of the log: 1." in result.summary()
    assert not {"hired0", "hired1"} & set(result.suspects_in_no_ring()["rater"])


def test_known_raters_may_be_marked_in_a_copy_of_the_table_of_raters(tmp_path):
    names = ["+44 123", "Zoë", "c", "d", "e"]
    log = pd.DataFrame({"user": names, "item": "x", "stars": [1, 5, 5, 4, 2]})
    raters = replay(log).raters
    raters.insert(0, "Fraud", raters["rater"].map({"+44 123": 1, "Zoë": 0}))
    (tmp_path / "known.csv").write_text(to_csv(raters).decode("utf-8-sig"), "cp1252")
    ranked = replay(log, known=tmp_path / "known.csv", encoding="cp1252").raters
    assert ranked.set_index("rater")["known"].dropna().to_dict() == {"+44 123": 1, "Zoë": 0}


@pytest.mark.parametrize(
    ("known", "message"),
    [
        ({"a": -1}, "not 1 or 0"),
        ({"a": "good"}, "not 1 or 0"),
        (["a"], "give each rater 1 for fraud or 0"),
        (7, "expected a file's path or a DataFrame"),
        ({"x": 1}, "is a rater of the log"),
        (pd.DataFrame({"rater": ["a"], "is_honest": 1}), "1 must mean fraud"),
        (pd.DataFrame({"rater": ["a"], "spam": 1, "checked": 1}), "titled rater and fraud"),
    ],
)
def test_known_raters_that_make_no_sense_are_refused(known, message):
    with pytest.raises(InputError, match=message):
        replay(pd.DataFrame({"user": ["a", "b"], "item": "x", "stars": [1, 5]}), known=known)
