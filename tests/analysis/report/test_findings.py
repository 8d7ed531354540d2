"""The report's sentences, against its own tables."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import scenarios
from analysis.platform import ANSWERS

NUMBER = r"(-?[\d,.]*\d)"


def tournament(markets=38, labels=15, replications=3, seed=1, noise=3):
    rng = np.random.default_rng(seed)
    shape = (replications, markets)
    luck = rng.normal(0, 5, shape)
    utility = {f"b{i}": luck + rng.normal(-0.2 * i, noise, shape) for i in range(labels)}
    return utility | {"oracle": luck + rng.normal(6, 1, shape)}


def test_the_gap_to_the_oracle_has_one_interval_in_the_text_the_tables_and_the_files(
    reported, study
):
    utility = tournament(markets=1)
    best = max(list(utility)[:-1], key=lambda label: utility[label].mean())
    test = stats.ttest_rel(utility["oracle"][:, 0], utility[best][:, 0])
    low, high = test.confidence_interval()
    report = reported(utility)
    (sentence,) = [each for each in report.findings if "than the oracle" in each]
    assert f"(95% interval {low:.1f} to {high:.1f})" in sentence
    assert not any("“oracle”" in each for each in report.findings)
    cell = report.tables["Buyers’ earnings"].set_index("buyer").regret[best]
    assert cell == f"{(low + high) / 2:.1f} ± {(high - low) / 2:.1f}"
    assert "oracle" not in report.tables["Buyers’ paired differences"].to_numpy()
    pair = study(utility).comparisons.set_index(["label", "other"]).loc["oracle", best]
    assert (pair.low, pair.high, pair.p) == pytest.approx((low, high, test.pvalue))


def test_the_standings_and_the_averages_give_one_regret_where_markets_form_families(reported):
    utility = tournament(markets=5, labels=3)
    tables = reported(utility, ["a", "a", "a", "b", None]).tables
    ranks = tables["Standings over all markets"].set_index("buyer").regret
    means = tables["Buyers’ earnings, averaged over all markets"].set_index("buyer").regret
    assert ranks.to_dict() == means.drop("oracle").to_dict()
    regret = np.average((utility["oracle"] - utility["b0"]).mean(axis=0), weights=[1, 1, 1, 3, 3])
    assert ranks["b0"].startswith(f"{regret:.2f} ±")


@pytest.mark.parametrize("seed", range(4))
def test_every_verdict_is_that_of_the_table(reported, seed):
    report = reported(tournament(1, labels=5, replications=12, seed=seed, noise=0.3))
    pairs = report.tables["Buyers’ paired differences"].set_index(["higher", "lower"])
    checked = 0
    for sentence in report.findings:
        if found := re.search(
            rf"(beats|cannot be told apart from) .*?{NUMBER} \((.*?)\)",
            re.sub("“.*?”", "_", sentence),
        ):
            label, *others = re.findall("“(.*?)”", sentence)
            assert (
                tuple(pairs.loc[label, others[0]][["difference", "interval"]]) == found.groups()[1:]
            )
            verdicts = {pairs["told apart"][label, other] for other in others}
            assert verdicts == {"yes" if found[1] == "beats" else "no"}
            row = pairs.loc[label, others[0]]
            if found[1] == "beats":
                assert f"wins {row.wins} of" in sentence
            else:
                assert f"about {row['replications needed']} replications" in sentence
            checked += 1
    assert checked
    lows = pairs.interval.str.partition(" to ")[0].astype(float)
    assert list(lows > 0) == list(pairs["told apart"] == "yes")


def test_a_share_of_wins_counts_ties_as_the_report_says_and_is_never_rounded_up_to_all(reported):
    report = reported({"a": [20] * 4 + [30] * 16, "b": [20] * 20})
    assert "wins 90% of replications" in report.text
    assert report.text.index("a tie counts as half") < report.text.index("wins 90%")
    assert "replications needed" not in report.text
    assert "wins 99% of" in reported({"a": [19] + [30] * 2999, "b": [20] * 3000}).text


def test_the_opening_does_not_claim_replications_that_a_market_lacks(reported):
    assert "Each was played 3 times" in reported(tournament(2, labels=2)).brief
    assert "played up to 3 times" in reported({"a": [1, 2, 3], "b": [1, 2]}).brief


def test_a_platforms_findings_are_its_tables_cells_in_the_order_of_the_sweep(
    tmp_path, read, no_figures
):
    keys = {"replications": 2, "rounds": 12, "sweep": {"platform.account_fee": [0, 1, 2, 50, 400]}}
    report = read(scenarios.run("platform-fee", keys, out=tmp_path, jobs=1, quiet=True).folder)
    table = report.tables["The platform"].set_index("platform.account_fee")
    pairs, checked = pd.read_csv(tmp_path / "platform-comparisons.csv"), 0
    for sentence in report.findings:
        if found := re.fullmatch(
            r"(.*?)(?:, by .*)?: from (.*) .at (\d+). to (.*) .at (\d+)..( That .*)?", sentence
        ):
            title, first, start, last, end, doubt = found.groups()
            (name,) = [name for name, ratio in ANSWERS.items() if ratio.title == title]
            heading, extremes = ANSWERS[name].heading, [int(start), int(end)]
            tested = pairs[pairs.label.isin(extremes) & pairs.other.isin(extremes)]
            assert tested.distinct[tested.measure == name].item() == (not doubt)
            assert (table[heading][start], table[heading][end]) == (first, last)
            assert int(start) < int(end)
            checked += 1
    assert checked > 4
    assert "“Welfare”: buyers’ utility per task." in report.text
    assert "settings of platform.account_fee" in report.brief
    assert not re.search("beats", report.text)
    assert "±" not in report.brief


def test_a_win_never_shows_an_interval_from_zero(reported):
    gaps = 1.3 + np.array([-1, 1] * 3) * 1.29 * 5**0.5 / 2.570582  # its interval starts at 0.01
    assert "by 1.30 (0.01 to 2.59)" in reported({"a": 20 + gaps, "b": [20] * 6}).text


@pytest.mark.parametrize("replications", [1, 4])
def test_an_exact_tie_is_called_a_tie(reported, replications):
    same = 0.3 + np.arange(replications)
    report = reported({"a": same, "b": np.nextafter(same, 0), "c": same - 9, "oracle": same + 1})
    assert "“a” and “b” tie for the highest mean among the 3 buyers" in report.brief
    assert report.findings[0].startswith("“a” and “b” tie for the highest mean")
    assert not re.search("earns most|has the highest|told apart from “b”", report.text)


def test_a_tie_in_one_market_is_nobodys_win(reported, study):
    utility = {"a": [[1, 5, 2]] * 2, "b": [[1, 4, 3]] * 2}
    assert "“a” in 1, “b” in 1 and an exact tie in 1" in reported(utility).text
    assert list(study(utility).leaders().tied) == [True, False, False]


def test_a_gap_that_is_the_same_in_every_replication_is_a_win_once_it_has_repeated(reported):
    assert "“a” cannot be told apart from “b”" in reported({"a": [20, 21], "b": [15, 16]}).text
    report = reported({"a": range(20, 26), "b": range(15, 21)})
    assert "“a” beats “b” by 5.0 in each replication" in report.text
    assert "“a” cannot be told apart" not in report.text
    assert report.tables["Buyers’ paired differences"].interval.item() == "–"


@pytest.mark.parametrize("markets", [1, 3])
def test_one_replication_promises_no_intervals(reported, markets):
    text = reported(tournament(markets, labels=3, replications=1)).text
    assert "One replication gives no intervals" in text
    assert not re.search("95%|±|beats|earns most|told apart", text)


@pytest.mark.parametrize("markets", [38, 90])
def test_a_tournament_has_a_few_findings_and_every_market_in_its_tables(reported, markets):
    report = reported(tournament(markets))
    assert len(report.findings) <= 12
    assert " ".join(report.findings).count("cannot be told apart") == 1
    tables = [table for title, table in report.tables.items() if "market by market" in title]
    assert {"difference", "regret"} <= {column for table in tables for column in table}
    assert [table.market.nunique() for table in tables] == [markets] * len(tables)
    assert "more rows" not in report.text


@pytest.mark.parametrize("replications", [2, 8, 10])
def test_the_replications_needed_are_not_estimated_from_a_few(reported, replications):
    text = reported({"a": [30, 12] * (replications // 2), "b": [20] * replications}).text
    assert "cannot be told apart" in text
    assert ("replications would show" in text) == (replications >= 10)
    assert ("about 710" in text) == (replications >= 10)  # 90 × (1.960 + 0.842)² + 1.9, rounded up
