"""What is measured, and how each metric is shown. A new metric is one entry in `METRICS`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from math import inf, isnan, nan
from typing import TYPE_CHECKING, Any

# A sweep is checked against the metrics' names before pandas is loaded.
if TYPE_CHECKING:
    import pandas as pd

from analysis.text import money_text

# Regret is measured against this strategy, which never counts as the best.
ORACLE = "oracle"
DUOPOLISTS = {"honest duopolist": 1, "dishonest duopolist": -1}
"""The labels of a duopoly's two groups of sellers, and what a purchase from each scores."""
EARNINGS, BELIEFS, OTHER = "earnings", "beliefs", "other measures"  # the tables of the report
SHARE, NOT_NEGATIVE = (0, 1), (0, inf)
ENDS = ("", "_low", "_high")
"""What follows a metric's name in the columns of its mean and of the ends of its interval."""

Row = Mapping[Any, Any]


@dataclass(frozen=True)
class Metric:
    """A label's score in a replication is the mean of a value over its tasks, leaving out NaN.

    The value is the column of the metric's name in the tasks table, unless it is given by `of`.
    `better` is 1 if more is better, and -1 if less is. An amount of money names the role that it is
    `paid_to`, and gets the digits that suit amounts as large as `size`. The `heading` is for
    tables.
    """

    title: str
    heading: str
    better: int = 0
    decimals: int = 1
    percent: bool = False
    limits: tuple[float, float] = (-inf, inf)
    table: str = OTHER
    of: Callable[[pd.DataFrame], pd.Series] | None = None
    paid_to: str = ""
    size: float = 0

    @property
    def direction(self) -> str:
        """Which way is better, if either is."""
        return {1: "higher is better", -1: "lower is better", 0: ""}[self.better]

    def sized(self, table: pd.DataFrame) -> Metric:
        """This metric, shown with the digits that suit the amounts in a summary."""
        return replace(self, size=sizes(table, self.paid_to).max()) if self.paid_to else self

    def show(self, value: float, more: int = 0) -> str:
        """The value as text, with `more` decimals than usual."""
        if isnan(value):
            return "–"
        if self.paid_to:
            return money_text(value, self.size, self.decimals, more=more)
        return f"{value:z,.{self.decimals + more}{'%' if self.percent else 'f'}}"

    def span(self, name: str, row: Row) -> str:
        """The interval of a row's mean as "low to high", or nothing if it has none."""
        low, high = row[f"{name}_low"], row[f"{name}_high"]
        return "" if isnan(low) else f"{self.show(low)} to {self.show(high)}"

    def with_interval(self, name: str, row: Row) -> str:
        """A mean ± the longer side of its interval, or with both ends if ± would pass a limit."""
        mean, low, high = (row.get(name + end, nan) for end in ENDS)
        if isnan(side := max(mean - low, high - mean)):
            return self.show(mean)
        least, most = self.limits
        if least <= mean - side and mean + side <= most:
            return f"{self.show(mean)} ± {self.show(side)}"
        return f"{self.show(mean)} [{self.show(low)}, {self.show(high)}]"


def is_oracle(table: pd.DataFrame) -> pd.Series:
    """For each row, whether it is an oracle's."""
    return table.strategy == ORACLE


def _regret(tasks: pd.DataFrame) -> pd.Series:
    """What the first oracle expected in the same replication and round, less what this task did."""
    first = tasks.label.where(is_oracle(tasks)).groupby(tasks.point).transform("first")
    oracle = tasks.expected_utility.where(tasks.label == first)
    means = oracle.groupby([tasks.point, tasks.replication, tasks["round"]]).transform("mean")
    return means - tasks.expected_utility


def _decided_rightly(tasks: pd.DataFrame) -> pd.Series:
    missed = tasks.expected_utility < -tasks.query_cost
    return ~tasks.bad_purchase.fillna(missed)


def _late_utility(tasks: pd.DataFrame) -> pd.Series:
    last = tasks.groupby("point")["round"].transform("max")
    return tasks.expected_utility.where(tasks["round"] > last // 2)


def _robustness(tasks: pd.DataFrame) -> pd.Series:
    return tasks.reindex(columns=["seller_group"]).seller_group.map(DUOPOLISTS)


_money = partial(Metric, paid_to="buyer")
_utility = partial(_money, table=EARNINGS)
_count = partial(Metric, limits=NOT_NEGATIVE)
_share = partial(Metric, percent=True, limits=SHARE)
_signed = partial(Metric, better=1, decimals=2, limits=(-1, 1))
_error = partial(Metric, better=-1, decimals=3, limits=SHARE, table=BELIEFS)

METRICS = {
    "expected_utility": _utility("Utility per task", "utility", 1),
    "late_utility": _utility(
        "Utility per task in the second half", "second half", 1, of=_late_utility
    ),
    "utility": _money("Realised utility per task", "realised utility", 1),
    "expected_reward": _money("Reward per task", "reward", 1),
    "regret": _utility("Regret per task", "regret", -1, of=_regret),
    "ceiling": _utility("Utility per task if qualities were seen", "ceiling", 1),
    "robustness": _signed("Robustness", "robustness", table=EARNINGS, of=_robustness),
    "queries": _count("Queries per task", "queries", table=EARNINGS),
    "advisor_queries": _count("Queries about advisors per task", "advisor queries", decimals=2),
    "query_cost": _money("Query cost per task", "query cost", -1, limits=NOT_NEGATIVE),
    "purchases": _share("Tasks that end in a purchase", "buys", of=lambda t: t.decision == "buy"),
    "bad_purchases": _share(
        "Share of bad purchases", "bad buys", -1, table=EARNINGS, of=lambda t: t.bad_purchase
    ),
    "right_decisions": _share(
        "Share of right decisions", "right decisions", 1, of=_decided_rightly
    ),
    "dishonest_share": _share(
        "Dishonest sellers’ share", "dishonest share", -1, of=lambda t: t.dishonest_seller
    ),
    "quality_error": _error("Error of quality estimates", "quality error"),
    "liar_mcc": _signed("Detection of liars (MCC)", "liar MCC", table=BELIEFS),
    "judged_right": _share("Asked advisors judged rightly", "judged right", 1, table=BELIEFS),
    "seller_calibration": _error("Calibration error about sellers", "ECE sellers"),
    "advisor_calibration": _error("Calibration error about advisors", "ECE advisors"),
    "payoff": Metric(
        "Bank’s payoff per customer", "payoff", 1, 3, table=EARNINGS, paid_to="banker"
    ),
}
_ECE = "The calibration error (ECE) is the mean gap between stated and true chances."
_MEANINGS = {
    "expected_utility": "Utility is the reward for a task (one attempt to buy) less the cost of "
    "its queries, in the market’s money.",
    "late_utility": "“Second half” is the utility in the later half of the rounds.",
    "utility": "Realised utility counts how each purchase turned out, luck included.",
    "expected_reward": "The reward is the utility before the cost of queries, and of the delay "
    "by them.",
    "regret": "Regret is how much less money a buyer earns than the oracle, a buyer that is told "
    "whom to trust. Below 0, it did better.",
    "ceiling": "The ceiling is what a buyer who saw the sellers’ qualities would earn.",
    "robustness": "Robustness is the honest duopolist’s share of the duopoly’s sales, less the "
    "dishonest one’s.",
    "queries": "A query is a paid question to an advisor, so fewer are better if the purchases "
    "are as good.",
    "advisor_queries": "An advisor query asks one advisor about another.",
    "purchases": "“Buys” is the share of tasks that end in a purchase.",
    "bad_purchases": "A bad purchase is one from a seller of unacceptable quality.",
    "right_decisions": "A decision is right if it buys from an acceptable seller, or declines and "
    "misses nothing.",
    "dishonest_share": "The dishonest share is that of purchases from sellers who are bad or play "
    "tricks.",
    "quality_error": "The quality error is the mean gap between the believed and the true chance "
    "that a seller satisfies.",
    "liar_mcc": "Matthews’ correlation (MCC) is 1 if a buyer knows just who lies, and 0 if it "
    "guesses. It stays low for a buyer that finds a few good advisors and tests no others.",
    "judged_right": "An advisor is judged rightly if the buyer is right about whether it lies.",
    "seller_calibration": _ECE,
    "advisor_calibration": _ECE,
    "payoff": "The payoff is the money that a banker earns from one customer in one round.",
}
"""For a reader who has not seen the docs, where a metric's title does not say enough."""
MAIN_METRIC = {"buyer": "expected_utility", "banker": "payoff"}
TITLES = {"buyer": "Utility per task", "banker": "Bank’s payoff per customer and round"}
"""For each role, its main metric's title above a table."""
PARTS = {"from_purchases": "purchases", "from_questions": "questions"}
"""The two parts of a difference in utility, with their headings."""


def parts_of(utility: pd.DataFrame, reward: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Utility split into its `PARTS`: what the decisions bring, and what asking takes from that."""
    return dict(zip(PARTS, (reward, utility - reward), strict=True))


def sizes(table: pd.DataFrame, role: str) -> pd.Series:
    """For each row of a summary, its largest amount in a role's money."""
    amounts = [name for name, metric in METRICS.items() if metric.paid_to == role]
    return table.filter(amounts).astype(float).abs().max(axis=1)


def meanings(*names: str) -> str:
    """The sentences that define these metrics."""
    return " ".join(dict.fromkeys(_MEANINGS[name] for name in names if name in _MEANINGS))


def measured(table: pd.DataFrame, metric: str) -> bool:
    """Whether any row has this metric. Regret needs an oracle, and some metrics need beliefs."""
    return metric in table and bool(table[metric].notna().any())
