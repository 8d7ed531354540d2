import pandas as pd
import pytest
from scipy import stats

from analysis.platform import ANSWERS, RATIOS, answers, differences
from analysis.report.findings import headline
from analysis.report.platform import gains_and_losses, platform_tables, verdict
from analysis.study import analyse
from market import InputError
from scenarios import load, run
from scenarios.browser.recording.recorder import Recorder
from scenarios.browser.views.platform import draw_platform
from scenarios.populate import populate

SHORT = {"rounds": 12, "replications": 3}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    out = tmp_path_factory.mktemp("platform") / "run"
    return run("platform-verified", SHORT, out=out, jobs=1, report=False, quiet=True)


def test_the_answers_agree_with_the_tasks(results):
    summary = results.platform_summary.set_index("platform.reviews")
    for reviews, tasks in results.tasks.groupby("platform.reviews"):
        row, means = summary.loc[reviews], tasks.groupby("replication").expected_utility.mean()
        assert row.welfare == pytest.approx(means.mean())
        assert row.welfare_high - row.welfare == pytest.approx(4.3027 * means.sem(), rel=1e-4)
        assert row.bad_share == pytest.approx(tasks.bad_purchase.mean())
    assert (results.folder / "platform.csv").is_file()
    assert results.at(1).platform_summary.welfare.item() == summary.welfare["verified"]
    assert {"platform", "platform-sellers"} <= results.figures().keys()
    assert any("bad sellers: from" in sentence for sentence in results.findings)


def test_the_points_are_compared_by_a_paired_test_of_the_buyers_utility(results):
    means = results.tasks.groupby(["platform.reviews", "replication"]).expected_utility.mean()
    lower, higher = means.groupby("platform.reviews").mean().sort_values().index
    test = stats.ttest_rel(means[higher], means[lower])
    (pair,) = differences(results.analysis).query("measure == 'welfare'").itertuples()
    assert (pair.low, pair.high, pair.p) == pytest.approx(
        (*test.confidence_interval(), test.pvalue), rel=1e-4
    )
    ((*names, gap, span, _, _, _),) = list(platform_tables(results.analysis))[1].rows
    assert names == [higher, lower]
    said = verdict(results.analysis)
    assert f"is {higher}: {gap} ({span}) a task more than where platform.reviews is {lower}" in said
    assert ("may be luck" in said) == (test.pvalue >= 0.05)
    assert said in results.findings
    assert "averaged" not in headline(results.analysis, "buyer")[0]
    assert not verdict(results.at(1).analysis)


def test_each_group_of_sellers_is_tested_and_is_in_the_files(results):
    sums = results.platform.groupby(["seller_group", "platform.reviews", "replication"]).sum()
    profit = (sums.profit / sums.sellers)["good"]
    pairs = pd.read_csv(results.folder / "platform-comparisons.csv")
    (pair,) = pairs[pairs.seller_group == "good"].itertuples()
    test = stats.ttest_rel(profit[pair.label], profit[pair.other])
    assert (pair.low, pair.high, pair.p) == pytest.approx(
        (*test.confidence_interval(), test.pvalue), rel=0.05
    )
    stored = pd.read_csv(results.folder / "sellers.csv")
    assert list(stored.profit) == pytest.approx(list(results.seller_summary.profit))


@pytest.mark.parametrize("name", ["summary", "leaders", "platform_summary", "seller_summary"])
def test_changing_a_table_of_results_leaves_the_next_one_whole(results, name):
    table = getattr(results, name)
    point = table.pop("point")
    assert getattr(results, name).point.equals(point)


def test_words_say_who_gains_and_who_loses(tmp_path):
    """A fee of 40 over 4 rounds costs each seller 10 a round, and changes nothing else."""
    keys = {"rounds": 4, "replications": 6, "buyers": ["follower"], "sellers": {"count": 9}}
    keys |= {"platform": {}, "sweep": {"platform.account_fee": [40, 0]}}
    results = run(keys, {"sellers.high_quality": 1}, out=tmp_path, jobs=1, report=False, quiet=True)
    (said,) = gains_and_losses(results.analysis)
    assert "honest sellers gain 10.0 a round" in said
    assert "For buyers, any change may be luck" in said
    assert said in results.findings


def test_words_name_a_group_of_sellers_as_a_group(tmp_path):
    sellers = {"count": 3, "high_quality": 1, "groups": [{"label": "shops", "high_quality": 1}]}
    keys = {"rounds": 4, "replications": 6, "buyers": ["follower"], "sellers": sellers}
    keys |= {"platform": {}, "sweep": {"platform.account_fee": [40, 0]}}
    results = run(keys, out=tmp_path, jobs=1, report=False, quiet=True)
    (said,) = gains_and_losses(results.analysis)
    assert "sellers in the group “shops” gain 10.0 a round" in said


def test_the_answers_of_a_market_that_can_be_worked_out():
    """One whitewasher sells to 10 buyers in each of 4 rounds, under a new name each time."""
    seller = {"behaviour": "whitewasher", "lifetime": 1}
    keys = {"rounds": 4, "sellers": {"groups": [seller]}, "platform": {"account_fee": 100}}
    scenario = load(keys | {"buyers": [{"strategy": "follower", "count": 10}]})
    row = answers(analyse(populate(scenario).run())).iloc[0]
    assert (row.welfare, row.bad_share) == (pytest.approx(-70), 1)
    assert (row.dishonest_profit, row.attack_return, row.restart_rate) == (300, 3, 0.75)

    recorder = Recorder(populate(scenario))
    assert "<b>–</b>" in draw_platform(recorder)
    while recorder.market.running:
        recorder.step()
    assert "<b>100.0%</b>Sales that go to bad sellers" in draw_platform(recorder)


def test_an_axis_cannot_take_a_columns_name(tmp_path):
    sweep = {"together": {"name": "fees", "platform.account_fee": [0, 1]}}
    with pytest.raises(InputError, match="'fees' is a column"):
        run("platform-fee", {"sweep": sweep}, out=tmp_path / "run", jobs=1, quiet=True)


def test_a_platform_with_no_sweep_has_a_report(tmp_path):
    keys = {"buyers": ["follower"], "rounds": 3, "replications": 2, "platform": {}}
    run(keys, out=tmp_path, jobs=1, quiet=True)
    assert "Sales that go to bad sellers" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize("fee", [0, 60, 10_000])
def test_every_share_is_within_0_and_1_where_sellers_turn_honest_and_dishonest(fee):
    sellers = {"behaviour": "drifting", "count": 20, "high_quality": 0.1, "rate": 0.3}
    keys = {
        "buyers": [{"strategy": "follower", "count": 10}],
        "platform": {"ban_below": 0.6, "ban_after": 10, "account_fee": fee},
        "sellers": {"groups": [sellers | {"turnover": 0.05}]},
    }
    for replication in range(3):
        sums = populate(keys, replication).run()["platform"].sum(numeric_only=True)
        for name, metric in ANSWERS.items():
            if metric.percent:
                part, whole = RATIOS[name](sums)
                assert 0 <= part <= whole, name
