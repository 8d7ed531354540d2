"""Statistics, findings, tables and plots of small runs whose answers can be worked out by hand."""

from io import StringIO
from itertools import product

import numpy as np
import pandas as pd
import pytest
from rich.console import Console

from agents.registry import STRATEGIES
from analysis import plots
from analysis.metrics import METRICS, Metric
from analysis.report.findings import findings
from analysis.report.gallery import gallery
from analysis.report.tables import latex, means
from analysis.report.terminal import brief, print_comparison
from analysis.results.aggregation import aggregate, reduce_rows
from analysis.study import Analysis, analyse
from analysis.style import STRATEGY_STYLES, new_axes
from market import InputError


def tasks(utility, labels, replications=4, rounds=2, points=1):
    """A tasks table, in which `utility(label, replication, round, point)` is what is earned."""
    keys = product(range(points), range(replications), range(1, rounds + 1), labels)
    table = pd.DataFrame(keys, columns=["point", "replication", "round", "label"])
    return table.assign(
        strategy=[label if label in STRATEGIES else "sale" for label in table.label],
        expected_utility=[utility(w, r, t, p) * 1.0 for p, r, t, w in table.values],
        queries=3,
        decision="buy",
        query_cost=0.0,
        bad_purchase=False,
        dishonest_seller=False,
    )


def three_buyers():
    means = {"oracle": 20, "sale": 10, "noaq": 9}

    def utility(label, replication, round, point):
        noise = {
            "oracle": 0.1 * (-1) ** (replication // 2),
            "sale": 0,
            "noaq": 3 * (-1) ** replication,
        }
        return means[label] + noise[label] + 50 * (replication - 1.5) + 2 * (round - 1.5)

    return tasks(utility, means)


def swept(utility, labels, **axes):
    points = pd.DataFrame(product(*axes.values()), columns=list(axes)).rename_axis("point")
    table = tasks(lambda w, r, t, p: utility(w, r, *points.loc[p]), labels, points=len(points))
    return Analysis(aggregate([reduce_rows({"tasks": table}, by_round=False)]), points)


def crossing():
    """`sale` earns x + 10y, and `noaq` 12 less that."""

    def utility(label, replication, x, y):
        return x + 10 * y if label == "sale" else 12 - x - 10 * y + 0.1 * (-1) ** replication

    return swept(utility, ["sale", "noaq"], x=[0, 3, 6], y=[0, 1])


def test_the_replication_is_the_unit_and_regret_is_paired():
    sale = analyse({"tasks": three_buyers()}).summary.set_index("label").loc["sale"]
    assert (sale.replications, sale.expected_utility, sale.late_utility) == (4, 10, 11)
    half = 3.182446 * np.std([-75, -25, 25, 75], ddof=1) / 2
    assert sale.expected_utility_high == pytest.approx(10 + half)
    assert sale.regret == pytest.approx(10)
    assert sale.regret_high - sale.regret < 0.2


def test_regret_is_against_the_first_oracle_whatever_the_counts():
    table = tasks(lambda w, *_: {"a": 5, "b": 9, "c": 1}[w], "abc")
    table["strategy"] = table.label.map({"a": "oracle", "b": "oracle", "c": "sale"})
    more_of_a = table[table.label == "a"].assign(expected_utility=7.0)
    summary = analyse({"tasks": pd.concat([table, more_of_a], ignore_index=True)}).summary
    assert summary.regret.tolist() == [0, -3, 5]


def test_the_ceiling_stands_above_the_oracle_wherever_utility_is_shown():
    analysis = analyse({"tasks": three_buyers().assign(ceiling=lambda t: 30.0 + t.replication)})
    assert analysis.summary.ceiling.tolist() == [31.5] * 3
    first, second, *_ = brief(analysis, "buyer", "").rows
    assert first[:3] == ["(ceiling)", "31.5", "29.4 to 33.6"]  # ± 3.182 × 1.291 / 2
    assert second[0] == "oracle"
    assert "31.5 ± 2.1" in means(analysis, "buyer", "", "earnings").rows[0]
    assert "would earn, is 31.5 a task" in " ".join(findings(analysis)[0][1])
    assert plots.compare(analysis.summary).texts[-1].get_text() == "ceiling 31.5"
    assert analysis.leaders().label.item() == "sale"


def test_rows_stored_without_a_ceiling_show_none():
    analysis = analyse({"tasks": three_buyers()})
    assert "ceiling" not in f"{brief(analysis, 'buyer', '')}{findings(analysis)}{latex(analysis)}"


def test_a_new_metric_is_one_entry(monkeypatch):
    monkeypatch.setitem(METRICS, "twice", Metric("Twice", "twice", of=lambda t: 2 * t.queries))
    analysis = analyse({"tasks": three_buyers()})
    assert means(analysis, "buyer", "", "other measures").rows[0][-1] == "6.0 ± 0.0"
    assert plots.by_round(analysis.curves, "twice").get_ylabel() == "Twice"


def test_bad_purchases_are_a_share_of_purchases_not_of_tasks():
    table = tasks(lambda *_: 0, ["sale"], replications=1, rounds=4).assign(
        decision=["buy", "buy", "decline", "decline"],
        bad_purchase=pd.array([True, False, None, None]),
    )
    (row,) = analyse({"tasks": table}).summary.itertuples()
    assert (row.bad_purchases, row.purchases) == (0.5, 0.5)
    assert not hasattr(row, "regret")


def test_calibration_pools_replications_before_taking_gaps():
    beliefs = pd.DataFrame(
        [(0, 7, 10, 0.7, 0.9), (1, 7, 10, 0.7, 0.5), (1, 1, 5, 0.1, 0.6)],
        columns=["replication", "bin", "count", "belief", "truth"],
    ).assign(label="sale", about="sellers")
    summary = analyse({"tasks": tasks(lambda *_: 0, ["sale"]), "beliefs": beliefs}).summary
    assert summary.seller_calibration.item() == pytest.approx(5 * 0.5 / 25)


def test_curves_are_the_same_however_the_run_is_cut_up():
    rng = np.random.default_rng(1)
    table = tasks(lambda *_: rng.normal(), ["sale", "noaq"], replications=9, rounds=3)
    curves = aggregate(
        reduce_rows({"tasks": rows}) for _, rows in table.groupby("replication")
    ).curves
    curves = curves.set_index(["label", "round"]).sort_index()
    groups = table.groupby(["label", "round"]).expected_utility
    expected = groups.mean() + 2.306004 * groups.sem()
    assert curves.expected_utility_high.tolist() == pytest.approx(expected.tolist(), abs=1e-6)


def test_a_long_run_has_curves_of_blocks_of_rounds():
    table = tasks(lambda w, r, round, p: round, ["sale"], replications=1, rounds=301)
    curves = analyse({"tasks": table}).curves.set_index("round").expected_utility
    assert curves[[4, 8, 300, 301]].tolist() == [2.5, 6.5, 298.5, 301]


def test_findings_say_who_wins_and_who_cannot_be_told_apart():
    ((heading, sentences),) = findings(analyse({"tasks": three_buyers()}))
    assert heading == "Buyers"
    assert sentences[0].startswith("“sale” has the highest mean, the oracle aside: 10.0 a task")
    assert sentences[1].startswith("“sale” cannot be told apart from “noaq”. Its lead is 1.0")
    assert "replications" not in sentences[1]  # four are too few to say how many are needed
    assert "than the oracle, is 10.0 a task" in sentences[2]


def test_a_sweep_is_averaged_within_replications_and_names_its_leaders():
    analysis = crossing()
    along = analysis.over("y").summary.query("label == 'sale'")
    assert along[["y", "expected_utility", "replications"]].values.tolist() == [
        [0, 3, 4],
        [1, 13, 4],
    ]
    leaders = analysis.leaders().set_index(["x", "y"])
    assert leaders.label[[(0, 0), (3, 0), (0, 1)]].tolist() == ["noaq", "noaq", "sale"]
    assert leaders.index[~leaders.clear].tolist() == [(6, 0)]


def test_a_replication_that_failed_at_one_point_is_left_out_of_averages():
    whole = crossing()
    scores = whole.aggregates.scores.query("not (point == 5 and replication == 0)")
    overall = Analysis(type(whole.aggregates)(scores), whole.points).over().summary
    assert overall[["replications", "expected_utility"]].values[0].tolist() == [3, 8]


def test_latex_keeps_labels_as_text():
    table = tasks(lambda w, r, *_: -r, ["[a]_$&<\\input{x}%"], replications=2)
    row = r"{[}a]\_\$\&\textless{}\textbackslash{}input\{x\}\% & $-0.500 \pm 6.353$ & "
    assert f"\n{row}" in latex(analyse({"tasks": table}))


def test_twelve_strategies_fit_80_columns_with_no_number_cut():
    labels = [*STRATEGIES, "[red]odd\x1b[2J"]
    table = tasks(lambda w, r, *_: -100 - len(w) - r, labels).assign(liar_mcc=-0.25)
    console = Console(file=StringIO(), width=80)
    print_comparison(analyse({"tasks": table}), console)
    lines = [line.split() for line in console.file.getvalue().splitlines()]
    assert ["advisor-pomdp", "-114.5", "-116.6", "to", "-112.4"] in [line[:5] for line in lines]
    assert ["[red]odd", "[2J"] in [line[:2] for line in lines]


def test_a_plot_draws_on_the_axes_given_in_each_strategys_colour():
    ax = new_axes()
    assert plots.by_round(analyse({"tasks": three_buyers()}).curves, ax=ax) is ax
    lines = {line.get_color(): line.get_ydata().tolist() for line in ax.lines}
    assert lines[STRATEGY_STYLES["sale"].colour] == [9, 11]
    assert len(ax.collections) == 3  # the bands


def test_a_label_keeps_its_style_in_a_selection_of_rows():
    summary = analyse({"tasks": tasks(lambda w, *_: len(w), ["a", "bb"])}).summary
    among_both, alone = plots.compare(summary), plots.compare(summary[summary.label == "bb"])
    assert among_both.lines[0].get_color() == alone.lines[0].get_color()
    assert alone.lines[0].get_color() != STRATEGY_STYLES["sale"].colour


def test_the_heat_map_of_regret_ranks_strategies_and_marks_the_best():
    earned = {"oracle": [20, 20], "noaq": [0, 18], "sale": [15, 17]}
    analysis = swept(lambda w, r, m: earned[w][m == "Sybil"], earned, market=["calm", "Sybil"])
    ax = plots.heat_map(analysis.summary.query("label != 'oracle'"), "market")
    assert [text.get_text() for text in ax.get_xticklabels()] == ["sale", "noaq"]
    assert [text.get_text() for text in ax.get_yticklabels()] == ["calm", "Sybil"]
    cells = [(text.get_text(), text.get_weight() == "bold") for text in ax.texts]
    assert cells == [("5.0", True), ("20.0", False), ("3.0", False), ("2.0", True)]


def test_a_heat_map_of_sixty_markets_names_every_row():
    markets = [f"market {number}" for number in range(60)]
    ax = plots.heat_map(
        swept(lambda w, r, m: len(m), ["sale"], market=markets).summary,
        "market",
        metric="expected_utility",
    )
    assert [text.get_text() for text in ax.get_yticklabels()] == markets
    assert len(ax.texts) == 60


def test_a_few_cases_get_intervals_and_many_get_a_heat_map():
    earned = {"noaq": [0, 18], "sale": [15, 17]}
    few = swept(lambda w, r, m: earned[w][m == "Sybil"] + r % 2, earned, market=["calm", "Sybil"])
    overall, by_market, *_ = gallery(few)
    assert [line.get_xdata() for line in overall.draw().lines[1::2]] == [16.5, 9.5]
    ax = by_market.draw()
    dots = sorted((*line.get_ydata(), *line.get_xdata()) for line in ax.lines[1:8:2])
    assert [mean for _, mean in dots] == [15.5, 0.5, 17.5, 18.5]  # sale leads in both groups
    assert [text.get_text() for text in ax.get_yticklabels()] == ["calm", "Sybil"]
    many = swept(lambda w, r, m: len(w + m), earned, market=["m" * n for n in range(1, 22)])
    assert gallery(many)[1].draw().collections[0].get_array().shape == (21, 2)


def test_two_keys_get_a_map_of_winners_and_a_heat_map_for_each_label():
    figures = {spec.name: spec.figure() for spec in gallery(crossing())}
    assert list(figures) == ["best-buyer", "utility-maps", "utility-by-x", "utility-by-y"]
    sale = figures["utility-maps"].axes[0].collections[0].get_array()
    assert sale.tolist() == [[6, 16], [3, 13], [0, 10]]


def test_a_plot_refuses_to_mix_points_or_to_draw_what_nobody_has():
    summary = crossing().summary
    with pytest.raises(InputError, match="one row for each label and x"):
        plots.sweep_lines(summary, "x")
    with pytest.raises(InputError, match="nobody"):
        plots.heat_map(summary, "x", "y", "regret")
