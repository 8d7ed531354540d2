import json
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
import typer
from typer.testing import CliRunner

from agents.buyers.baselines import TravosBuyer
from agents.registry import TRUST_MODELS
from agents.trust import TrustModel
from agents.trust.replay.history import History
from agents.trust.replay.logistic import calibrate
from agents.trust.replay.prequential import BASELINES, prequential
from market import InputError
from market.ratings.reading import read_log
from scenarios.commands import ratings
from scenarios.populate import populate
from scenarios.rating_logs import rating_log
from scenarios.ratings.replaying import replay

MINE = """
from agents.trust import TrustModel

class Latest(TrustModel):
    def trust(self, seller):
        reports = list(self.reports[seller].values())
        return reports[-1].mean if reports else 0.5
"""


def random_log(size, seed=0):
    """Signed scores with tied times, repeat ratings, and traders who play both parts."""
    rng = np.random.default_rng(seed)
    raters, ratees = rng.integers(0, 20, (2, size))
    ratings = np.where(rng.random(size) < 0.2 + 0.7 * (ratees % 2), 1, -1) * rng.integers(
        1, 4, size
    )
    times = np.sort(rng.integers(0, size // 3 + 1, size))
    return pd.DataFrame({"rater": raters, "ratee": ratees, "rating": ratings, "time": times})


def chances(result):
    return result.predictions.sort_values(["time", "rater", "ratee"]).drop(
        columns=["rating", "good"]
    )


@pytest.fixture(scope="module")
def simulated():
    market = {
        "rounds": 60,
        "buyers": ["random"],
        "sellers": {"count": 60},
        "advisors": {"honest": 20, "deceptive": 6},
    }
    return market, replay(rating_log(market))


@pytest.mark.parametrize("row", [5, 140, 250])
def test_changing_a_rating_changes_no_prediction_at_or_before_its_time(row):
    log = random_log(330)
    changed = log.copy()
    changed.loc[row, "rating"] *= -4
    before, after = chances(replay(log)), chances(replay(changed))
    past = before["time"].to_numpy() <= log.loc[row, "time"]
    assert (before[past].to_numpy() == after[past].to_numpy()).all()
    assert (before["stacked"].to_numpy() != after["stacked"].to_numpy())[~past].any()


def test_the_beta_rows_follow_their_formulas_over_any_number_of_raters():
    log = pd.DataFrame({"a": range(12), "b": 99, "c": [1, 1, 0] * 4, "d": range(12)})
    table = replay(log).predictions
    good = bad = 0
    for place, rating in enumerate(log["c"]):
        assert table["beta"][place] == pytest.approx((log["c"][:place].sum() + 1) / (place + 2))
        assert table["beta-forgetting"][place] == pytest.approx((good + 0.9) / (good + bad + 1))
        good, bad = 0.7 * good + rating, 0.7 * bad + 1 - rating


def test_history_matches_a_plain_search():
    log = read_log(random_log(120))
    history = History(log, log.ratees, log.raters)
    sums = history.faded_sum(log.ratings, 0.8)
    for i in range(len(log)):
        past = log.ratings[(log.ratees == log.raters[i]) & (log.times < log.times[i])]
        assert history.count[i] == len(past)
        assert sums[i] == pytest.approx(past[::-1] @ 0.8 ** np.arange(len(past)))


def test_calibration_turns_a_backward_score_into_the_true_chance():
    log = read_log(random_log(4000))
    odd = np.array(log.names, int)[log.ratees] % 2
    found = calibrate(log, 0.6 - 0.3 * odd)
    assert found[-500:] == pytest.approx((0.2 + 0.7 * odd)[-500:], abs=0.03)


def test_the_bayesian_model_nears_the_best_possible_loss_in_a_simulated_market(simulated):
    scores = simulated[1].scores.set_index("model")["second_half_log_loss"]
    entropy = -(0.74 * np.log(0.74) + 0.26 * np.log(0.26))  # for one who knows everybody
    assert scores["bayesian"] < entropy + 0.06
    assert scores["bayesian"] < scores["beta"] - 0.04


def test_a_notebook_shows_the_models(simulated):
    html = simulated[1]._repr_html_()
    assert "1,560 ratings" in html and "<td>travos</td>" in html


def test_the_least_trusted_are_the_liars_and_the_bad_sellers(simulated):
    scenario, result = simulated
    market = populate(scenario)
    market.open_round()
    liars = {f"advisor-{n}" for n, a in market.advisors.by_name.items() if a.kind == 2}
    bad = {f"seller-{n}" for n, seller in market.sellers.by_name.items() if seller.level == 0}
    assert set(result.raters["rater"][:6]) == liars
    assert set(result.traders["trader"][:10]) <= bad
    assert result.traders[["good", "bad"]].sum().sum() == result.raters["ratings"].sum() == 26 * 60


@pytest.mark.parametrize(
    "rows",
    [
        [("a", "b", 1, 1), ("a", "b", 0, 2)],
        [(rater, "b", 1, rater) for rater in range(70)],
        [(rater % 7, rater % 5, rater % 2, rater // 69) for rater in range(70)],
    ],
    ids=["two ratings", "all good", "nearly all at once"],
)
def test_degenerate_logs_get_finite_losses(rows):
    assert np.isfinite(replay(pd.DataFrame(rows)).scores["log_loss"]).all()


@pytest.mark.parametrize("size", [1, 80])
def test_a_log_with_no_times_gets_suspects_and_a_reason_for_no_scores(size, tmp_path):
    log = random_log(size).drop(columns="time")
    result = replay(log, out=tmp_path, good_from=1)
    assert result.scores.empty
    assert "have no order" in repr(result)
    assert "have no order" in result._repr_html_()
    assert "have no order" in (tmp_path / "report.html").read_text()
    assert result.raters["suspicion"].between(0, 1).sum() == log["rater"].nunique()


def test_own_models_come_as_files_classes_or_buyers(tmp_path):
    (tmp_path / "mine.py").write_text(MINE)
    result = replay(random_log(200), models=[f"{tmp_path}/mine.py:Latest", TravosBuyer])
    scores = result.scores.set_index("model")["auc"]
    assert scores["Latest"] > 0.65
    assert scores["TravosBuyer"] > 0.65


def test_a_faulty_model_is_named():
    @dataclass
    class Loud(TrustModel):
        def trust(self, seller):
            return 7

    with pytest.raises(InputError, match="'Loud' gave a trust of 7"):
        replay(random_log(20), models=[Loud])
    with pytest.raises(InputError, match="the name 'beta' is taken"):
        replay(random_log(20), models={"beta": Loud()})


def test_the_command_prints_json_writes_files_and_spares_other_work(tmp_path):
    app, out = typer.Typer(), tmp_path / "out"
    app.command()(ratings.replay)
    random_log(60).replace({"ratee": {2: "=1+1"}}).to_csv(tmp_path / "log.csv", index=False)
    result = CliRunner().invoke(app, [str(tmp_path / "log.csv"), "--json", "--out", str(out)])
    scores = {row["model"]: row for row in json.loads(result.stdout)}
    assert {"brs", "travos", "eigentrust", "bayesian"} < set(scores)
    assert (
        scores["brs"]["log_loss_low"] < scores["brs"]["log_loss"] < scores["brs"]["log_loss_high"]
    )
    assert "'=1+1" in set(pd.read_csv(out / "traders.csv")["trader"])
    assert len(pd.read_parquet(out / "predictions.parquet")) == 59  # one row is a repeat
    assert (out / "calibration.png").stat().st_size
    with pytest.raises(InputError, match="holds other work"):
        replay(random_log(61), out=out)
    assert "of low quality" in CliRunner().invoke(app, [str(tmp_path / "log.csv")]).stdout


def test_every_registered_model_is_scored_by_its_name():
    scores = replay(random_log(60), models=list(TRUST_MODELS)).scores.set_index("model")
    assert np.isfinite(scores.loc[list(TRUST_MODELS), "log_loss"]).all()
    assert scores.loc["brs-buyer", "log_loss"] != scores.loc["brs", "log_loss"]


def test_the_filter_of_brs_drops_a_slanderer():
    ratings = [(f"fan{n}", "shop", 1) for n in range(7) for _ in range(3)]
    ratings += [("liar", "shop", 0)] * 3 + [("next", "shop", 1)]
    log = read_log(pd.DataFrame([(*row, time) for time, row in enumerate(ratings)]))
    filtered, fans_alone = BASELINES["brs"](), BASELINES["brs"]()
    prequential(log, filtered)
    liar, shop, latest = (log.names.index(name) for name in ("liar", "shop", "next"))
    fans_alone.quantile = 0
    prequential(log, fans_alone)
    for model in filtered, fans_alone:
        model.retract(latest, shop)
    assert filtered.trust(shop) > fans_alone.trust(shop)
    fans_alone.retract(liar, shop)
    assert filtered.trust(shop) == pytest.approx(fans_alone.trust(shop))


def test_leaving_out_the_baselines_changes_nothing_else():
    whole, quick = (replay(random_log(60), baselines=wanted) for wanted in (True, False))
    assert quick.predictions.equals(whole.predictions.drop(columns=list(BASELINES)))
    assert quick.raters.equals(whole.raters)
    assert quick.traders.equals(whole.traders)
