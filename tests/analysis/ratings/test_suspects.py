import numpy as np
import pandas as pd
import pytest
from campaigns import Campaign, plant

from agents.attacker import Attacker
from analysis.ratings.detectors import burst, fairness
from analysis.ratings.report import page
from analysis.ratings.rings import FLAGGED
from analysis.ratings.suspects import Suspects
from market.ratings.reading import read_log
from scenarios.commands.replay import _show
from scenarios.ratings.replaying import replay


@pytest.fixture(scope="module")
def honest():
    rng = np.random.default_rng(0)
    user, item = rng.integers(0, [[800], [200]], (2, 5000))
    stars = rng.normal(rng.normal(3.7, 0.7, 200)[item], 0.8).round().clip(1, 5)
    time = 1.5e9 + 1e8 * rng.random(5000)
    return read_log(pd.DataFrame({"user": user, "item": item, "stars": stars, "time": time}))


def flagged(log):
    return {log.names[rater] for rater in np.flatnonzero(Suspects(log).suspicion > FLAGGED)}


def test_nobody_is_flagged_where_nothing_was_planted(honest):
    assert flagged(honest) == set()


@pytest.mark.parametrize("history", ["fresh", "aged", "bought"])
@pytest.mark.parametrize(("span", "camouflage"), [(0.02, False), (0.5, True)])
def test_a_planted_gang_tops_the_list(honest, history, span, camouflage):
    campaign = Campaign(Attacker(invert_good=1, invert_bad=1), 30, 4, span, history, camouflage)
    log, liars = plant(honest, campaign, seed=1)
    assert len(liars) == 30
    top = {log.names[rater] for rater in np.argsort(-Suspects(log).suspicion)[:30]}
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
    for reason in "new accounts", "short time", "no verified purchase":
        assert reason in result.raters["reasons"][0]
    page = (tmp_path / "report.html").read_text()
    assert "&lt;b&gt;7" in page
    assert "<b>" not in page
    assert page.count("targets over time") == 1


def test_a_reason_names_the_target_and_claims_no_dissent_where_nobody_else_rated(honest):
    table = honest.table().drop(columns="good").rename(columns={"ratee": "item"})
    paid = pd.DataFrame([(f"p{n}", "lone", 1, 1.55e9 + n) for n in range(20)], columns=[*table])
    suspects = Suspects(read_log(pd.concat([table, paid])))
    reason = suspects.raters()["reasons"][0]
    assert reason.startswith("It is in ring 1, whose 20 members smear lone. They ")
    assert "against" not in reason


def test_a_stray_mark_does_not_move_the_end_of_the_scale(honest):
    table = honest.table().drop(columns="good").rename(columns={"ratee": "item"})
    table.loc[0, "rating"] = 0
    log = read_log(table, good_from=4)
    assert set(log.ratings[log.extreme]) == {0, 1, 5}


def test_rev2_gives_the_fairness_of_the_public_implementation():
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
    assert "<details open>" in ratees
