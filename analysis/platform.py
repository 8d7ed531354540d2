"""A platform's answers. Each is a ratio of two sums over the rows of a run."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import pandas as pd

from analysis.metrics import NOT_NEGATIVE, SHARE, Metric
from analysis.results.statistics import paired_differences, summarise, within_limits
from analysis.study import Analysis, remembered

MOST_COMPARED = 50  # The pairs of points grow with the square of their number.

_money = partial(Metric, paid_to="platform")
_share = partial(Metric, percent=True, limits=SHARE)
_count = partial(Metric, decimals=2, limits=NOT_NEGATIVE)

ANSWERS = {
    "welfare": _money("Buyers’ utility per task", "welfare", 1),
    "bad_share": _share("Sales that go to bad sellers", "bad sales", -1),
    "honest_profit": _money("Honest seller’s profit a round", "honest profit", 1),
    "dishonest_profit": _money("Dishonest seller’s profit a round", "dishonest profit", -1),
    "attack_return": Metric("Attackers’ profit per unit spent", "attack return", -1, decimals=2),
    "top_share": _share("Attackers’ rounds as top sellers", "at top", -1),
    "top_cost": _money("Spending per round at the top", "cost of top", 1),
    "restart_rate": _share("Sellers who start again in a round", "restarts"),
    "wrongly_banned": _share("Honest sellers banned", "wrongly banned", -1),
    "newcomer_wait": _count("Honest newcomer’s rounds with no sale", "newcomer’s wait", -1),
    "newcomers_selling": _share("Honest newcomers who ever sell", "newcomers selling", 1),
    "kept_out": _share("Honest newcomers kept out", "kept out", -1),
}
BY_GROUP = {
    "profit": _money("Profit per seller and round", "profit"),
    "sales": _count("Sales per seller and round", "sales"),
    "fake_reviews": _count("Fake reviews per seller and round", "fake reviews"),
    "bad_share": ANSWERS["bad_share"],
    "restart_rate": ANSWERS["restart_rate"],
}
RATIOS: dict[str, Callable[[Any], tuple[Any, Any]]] = {
    "welfare": lambda s: (s.utility, s.tasks),
    "bad_share": lambda s: (s.bad_sales, s.sales),
    "honest_profit": lambda s: (s.honest_profit, s.honest_sellers),
    "dishonest_profit": lambda s: (s.profit - s.honest_profit, s.sellers - s.honest_sellers),
    "attack_return": lambda s: (s.attacker_profit, s.attacker_spending),
    "top_share": lambda s: (s.top_attackers, s.attackers),
    "top_cost": lambda s: (s.attacker_spending, s.top_attackers),
    "restart_rate": lambda s: (s.restarts, s.sellers),
    "wrongly_banned": lambda s: (s.honest_bans, s.honest_names),
    "newcomer_wait": lambda s: (s.waiting, s.newcomers),
    "newcomers_selling": lambda s: (s.first_sales, s.newcomers),
    "kept_out": lambda s: (s.kept_out, s.newcomers + s.kept_out),
    "profit": lambda s: (s.profit, s.sellers),
    "sales": lambda s: (s.sales, s.sellers),
    "fake_reviews": lambda s: (s.fake_reviews, s.sellers),
}
"""Each measure's numerator and denominator, from the sums of the platform table's columns."""


@remembered
def answers(analysis: Analysis, axes: Sequence[str] | None = None) -> pd.DataFrame:
    """The `ANSWERS` with 95% intervals: at each point, or pooled along these axes."""
    return _estimates(analysis, axes, [], ANSWERS)


@remembered
def by_group(analysis: Analysis, axes: Sequence[str] | None = None) -> pd.DataFrame:
    """`BY_GROUP` for each group of sellers, in the form of `answers`."""
    return _estimates(analysis, axes, ["seller_group"], BY_GROUP)


@remembered
def differences(analysis: Analysis) -> pd.DataFrame:
    """The `paired_differences` between the points, which `label` and `other` number.

    The `measure` is one of the `ANSWERS`, or the "profit" of a `seller_group`. It is empty for a
    single point, and for more than `MOST_COMPARED`.
    """
    sums, by = analysis.aggregates.platform, ["measure", "seller_group"]
    if sums.empty or not 1 < sums.point.nunique() <= MOST_COMPARED:
        return paired_differences(pd.DataFrame()).assign(measure="", seller_group="")
    whole = _linearised(analysis, ["point"], ANSWERS).assign(seller_group="")
    groups = _linearised(analysis, ["point", "seller_group"], ["profit"])
    values = pd.concat([whole, groups]).drop(columns="_all")
    values = values.melt(["point", "replication", "seller_group"], var_name="measure").dropna()
    pairs = {
        names: paired_differences(rows.pivot(index="replication", columns="point", values="value"))
        for names, rows in values.groupby(by, sort=False)
    }
    return pd.concat(pairs, names=by).reset_index(by).dropna(subset="difference")


def _estimates(
    analysis: Analysis, axes: Sequence[str] | None, within: list[str], metrics: dict[str, Metric]
) -> pd.DataFrame:
    if not analysis.has_platform:
        return pd.DataFrame()
    by = [*(["point", *analysis.axes] if axes is None else axes), *within]
    table = summarise(_linearised(analysis, by, metrics), ["_all", *by], list(metrics))
    return analysis.tidy(within_limits(table.drop(columns="_all"), metrics))


def _linearised(analysis: Analysis, by: list[str], names: Iterable[str]) -> pd.DataFrame:
    """R + (x − Ry) / ȳ for each replication. Its mean is R = Σx / Σy, and gives R's interval.

    So a replication with y = 0, such as one in which no attacker reaches the top, still counts.
    """
    sums = analysis.aggregates.platform
    sums = sums[sums.seller_group != ""] if "seller_group" in by else sums
    rows = analysis.placed(sums).assign(_all=0).sort_values("point", kind="stable")
    columns = list(sums.columns.difference(["point", "replication", "seller_group"]))
    rows = rows.groupby(["_all", *by, "replication"], sort=False)[columns].sum()
    values = {}
    for name in names:
        x, y = RATIOS[name](rows)
        mean_x, mean_y = (side.groupby(["_all", *by]).transform("mean") for side in (x, y))
        mean_y = mean_y.where(mean_y > 0)
        pooled = mean_x / mean_y
        values[name] = pooled + (x - pooled * y) / mean_y
    return pd.DataFrame(values).reset_index()
