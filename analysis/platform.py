"""A platform's answers. Each is a ratio of two sums over the rows of a run."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from analysis.metrics import NOT_NEGATIVE, SHARE, Metric, within_limits
from analysis.results.statistics import paired_differences, summarise
from analysis.study import Analysis, remembered

MOST_COMPARED = 50  # The pairs of points grow with the square of their number.


@dataclass(frozen=True)
class Ratio:
    """Σ `of` / Σ `per`, where each is a column of the platform table, or "a ± b" of two."""

    metric: Metric
    of: str
    per: str

    def sums(self, rows: Any) -> tuple[Any, Any]:
        """Its two sides, for a table of sums or for one row."""
        return _side(rows, self.of), _side(rows, self.per)

    def sized(self, values: pd.Series) -> Metric:
        """Its metric, with the digits that suit these values."""
        return replace(self.metric, size=values.abs().max())


def _side(rows: Any, formula: str) -> Any:
    first, *rest = formula.split()
    return rows[first] + int(f"{rest[0]}1") * rows[rest[1]] if rest else rows[first]


def _money(title: str, heading: str, of: str, per: str, better: int = 0) -> Ratio:
    return Ratio(Metric(title, heading, better, paid_to="platform"), of, per)


def _share(title: str, heading: str, of: str, per: str, better: int = 0) -> Ratio:
    return Ratio(Metric(title, heading, better, percent=True, limits=SHARE), of, per)


def _count(title: str, heading: str, of: str, per: str, better: int = 0) -> Ratio:
    return Ratio(Metric(title, heading, better, decimals=2, limits=NOT_NEGATIVE), of, per)


ANSWERS = {
    "welfare": _money("Buyers’ utility per task", "welfare", "utility", "tasks", 1),
    "bad_share": _share("Sales that go to bad sellers", "bad sales", "bad_sales", "sales", -1),
    "honest_profit": _money(
        "Honest seller’s profit a round", "honest profit", "honest_profit", "honest_sellers", 1
    ),
    "dishonest_profit": _money(
        "Dishonest seller’s profit a round",
        "dishonest profit",
        "profit - honest_profit",
        "sellers - honest_sellers",
        -1,
    ),
    "attack_return": Ratio(
        Metric("Attackers’ profit per unit spent", "attack return", -1, decimals=2),
        "attacker_profit",
        "attacker_spending",
    ),
    "top_share": _share(
        "Attackers’ rounds as top sellers", "at top", "top_attackers", "attackers", -1
    ),
    "top_cost": _money(
        "Spending per round at the top", "cost of top", "attacker_spending", "top_attackers", 1
    ),
    "restart_rate": _share("Sellers who start again in a round", "restarts", "restarts", "sellers"),
    "wrongly_banned": _share(
        "Honest sellers banned", "wrongly banned", "honest_bans", "honest_names", -1
    ),
    "newcomer_wait": _count(
        "Honest newcomer’s rounds with no sale", "newcomer’s wait", "waiting", "newcomers", -1
    ),
    "newcomers_selling": _share(
        "Honest newcomers who ever sell", "newcomers selling", "first_sales", "newcomers", 1
    ),
    "kept_out": _share(
        "Honest newcomers kept out", "kept out", "kept_out", "newcomers + kept_out", -1
    ),
}
BY_GROUP = {
    "profit": _money("Profit per seller and round", "profit", "profit", "sellers"),
    "sales": _count("Sales per seller and round", "sales", "sales", "sellers"),
    "fake_reviews": _count(
        "Fake reviews per seller and round", "fake reviews", "fake_reviews", "sellers"
    ),
    "bad_share": ANSWERS["bad_share"],
    "restart_rate": ANSWERS["restart_rate"],
}


@remembered
def answers(analysis: Analysis, axes: Sequence[str] | None = None) -> pd.DataFrame:
    """The `ANSWERS` with 95% intervals: at each point, or pooled along these axes."""
    return _estimates(analysis, analysis.aggregates.platform, axes, [], ANSWERS)


@remembered
def by_group(analysis: Analysis, axes: Sequence[str] | None = None) -> pd.DataFrame:
    """`BY_GROUP` for each group of sellers, in the form of `answers`."""
    sums = analysis.aggregates.platform
    sums = sums[sums.seller_group != ""] if len(sums) else sums
    return _estimates(analysis, sums, axes, ["seller_group"], BY_GROUP)


@remembered
def differences(analysis: Analysis) -> pd.DataFrame:
    """The `paired_differences` between the points, which `label` and `other` number.

    The `measure` is one of the `ANSWERS`, or the "profit" of a `seller_group`. It is empty for a
    single point, and for more than `MOST_COMPARED`.
    """
    sums, by = analysis.aggregates.platform, ["measure", "seller_group"]
    if sums.empty or not 1 < sums.point.nunique() <= MOST_COMPARED:
        return paired_differences(pd.DataFrame()).assign(measure="", seller_group="")
    whole = _linearised(analysis, sums, ["point"], ANSWERS).assign(seller_group="")
    profit = {"profit": BY_GROUP["profit"]}
    groups = _linearised(analysis, sums, ["point", "seller_group"], profit)
    values = pd.concat([whole, groups]).drop(columns="_all")
    values = values.melt(["point", "replication", "seller_group"], var_name="measure").dropna()
    pairs = {
        names: paired_differences(rows.pivot(index="replication", columns="point", values="value"))
        for names, rows in values.groupby(by, sort=False)
    }
    return pd.concat(pairs, names=by).reset_index(by).dropna(subset="difference")


def _estimates(
    analysis: Analysis,
    sums: pd.DataFrame,
    axes: Sequence[str] | None,
    within: list[str],
    ratios: dict[str, Ratio],
) -> pd.DataFrame:
    if sums.empty:
        return pd.DataFrame()
    by = [*(["point", *analysis.axes] if axes is None else axes), *within]
    table = summarise(_linearised(analysis, sums, by, ratios), ["_all", *by], list(ratios))
    metrics = {name: ratio.metric for name, ratio in ratios.items()}
    return analysis.tidy(within_limits(table.drop(columns="_all"), metrics))


def _linearised(
    analysis: Analysis, sums: pd.DataFrame, by: list[str], ratios: dict[str, Ratio]
) -> pd.DataFrame:
    """R + (x − Ry) / ȳ for each replication. Its mean is R = Σx / Σy, and gives R's interval.

    So a replication with y = 0, such as one in which no attacker reaches the top, still counts.
    """
    rows = analysis.placed(sums).assign(_all=0).sort_values("point", kind="stable")
    columns = list(sums.columns.difference(["point", "replication", "seller_group"]))
    rows = rows.groupby(["_all", *by, "replication"], sort=False)[columns].sum()
    values = {}
    for name, ratio in ratios.items():
        x, y = ratio.sums(rows)
        mean_x, mean_y = (side.groupby(["_all", *by]).transform("mean") for side in (x, y))
        mean_y = mean_y.where(mean_y > 0)
        pooled = mean_x / mean_y
        values[name] = pooled + (x - pooled * y) / mean_y
    return pd.DataFrame(values).reset_index()
