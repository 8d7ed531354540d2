"""The record of what buyers did and heard, and of how their beliefs compared with the truth."""

from bisect import bisect_left
from collections import Counter, defaultdict
from functools import cache, partial
from math import nan, sqrt
from typing import Any

import numpy as np
import pandas as pd

from market.actions import AskAdvisor, AskSeller, Survey
from market.advisors import Advisor
from market.buyer import Buyer
from market.support.arrays import Floats
from market.support.errors import InputError
from market.support.jit import cached_njit
from market.traders import Roster, Seller

Row = tuple[Any, ...]

BINS = 10
_MOST_LOOSE_ROWS = 4000
_dtype = cache(pd.api.types.pandas_dtype)

TASKS = {
    "round": "int64",
    "label": "string",
    "strategy": "string",
    "buyer": "int64",
    "queries": "int64",
    "advisor_queries": "int64",
    "query_cost": "float64",
    "decision": "string",
    "seller": "Int64",
    "seller_group": "string",
    "satisfied": "boolean",
    "bad_purchase": "boolean",
    "dishonest_seller": "boolean",
    "utility": "float64",
    "expected_utility": "float64",
    "expected_reward": "float64",
    "quality_error": "float64",
    "liar_mcc": "float64",
    "judged_right": "float64",
    "ceiling": "float64",
}
BELIEFS = {
    "label": "string",
    "about": "string",
    "bin": "int64",
    "count": "int64",
    "belief": "float64",
    "truth": "float64",
}
SALES = {
    "label": "string",
    "seller": "int64",
    "seller_group": "string",
    "sales": "int64",
    "share": "float64",
}
QUERIES = {
    "round": "int64",
    "label": "string",
    "buyer": "int64",
    "tick": "int64",  # of the task, from 1; a survey's answers share one, and a broadcast's have 0
    "advisor": "int64",
    "about": "string",
    "subject": "int64",
    "answer": "float64",  # from 0 (worst) to 1 (best); NaN for "don't know"
    "good": "float64",
    "bad": "float64",
    "advisor_group": "string",
    "advisor_type": "string",
    "subject_group": "string",
    "subject_truth": "string",  # a seller's level, or an advisor's type
}


class Table:
    """A table that grows by rows. Now and then they are packed into columns, to save memory."""

    def __init__(self, dtypes: dict[str, str]) -> None:
        self._dtypes = dtypes
        self._packed: list[pd.DataFrame] = []
        self._loose: list[Row] = []

    def extend(self, rows: list[Row]) -> None:
        if len(self._loose) >= _MOST_LOOSE_ROWS:
            self._packed.append(table_of(self._loose, self._dtypes))
            self._loose = []
        self._loose += rows

    def frame(self) -> pd.DataFrame:
        last = table_of(self._loose, self._dtypes)
        return pd.concat([*self._packed, last], ignore_index=True) if self._packed else last


def table_of(rows: list[Row], dtypes: dict[str, str]) -> pd.DataFrame:
    """Rows as a table with these columns."""
    columns = {
        name: pd.array([row[place] for row in rows], _dtype(dtype))
        for place, (name, dtype) in enumerate(dtypes.items())
    }
    return pd.DataFrame(columns, copy=False)


class Ledger:
    """Keeps a row for each task, and tallies of sales and of beliefs."""

    def __init__(self, sellers: Roster[Seller], advisors: Roster[Advisor]) -> None:
        self._sellers, self._advisors = sellers, advisors
        self.tasks = Table(TASKS)
        self._met: dict[Buyer, tuple[int, tuple[int, ...], Floats]] = {}
        self._sales: dict[str, Counter[tuple[int | None, str]]] = defaultdict(Counter)
        # [bin, (count, sum of beliefs, sum of truths)] for each label and subject
        self._bins: dict[tuple[str, str], Floats] = defaultdict(partial(np.zeros, (BINS, 3)))

    def score_beliefs(self, buyer: Buyer) -> tuple[float, float, float]:
        """`quality_error`, `liar_mcc` and `judged_right` of the beliefs that a buyer decided on.

        The advisors scored are those still present that the buyer has heard from or about.
        """
        try:
            return self._score_sellers(buyer), *self._score_advisors(buyer)
        except InputError as error:
            raise InputError(f"buyer '{buyer.group.label}': {error}") from error

    def _score_sellers(self, buyer: Buyer) -> float:
        if (beliefs := buyer.strategy.seller_beliefs(buyer.task)) is None:
            return nan
        return self._compare(buyer, "sellers", beliefs, buyer.offer.satisfaction)[0]

    def _score_advisors(self, buyer: Buyer) -> tuple[float, float]:
        # With real raters alone, there are no known liars to find.
        if not buyer.met or not self._advisors.everybody:
            return nan, nan
        names, liars = self._met_by(buyer)
        if not names or (beliefs := buyer.strategy.liar_chances(buyer.task, names)) is None:
            return nan, nan
        _, mcc = self._compare(buyer, "advisors", beliefs, liars)
        asked = {query.advisor for query, answer in buyer.heard if answer}
        places = [bisect_left(names, name) for name in asked]
        right = [(float(beliefs[place]) > 0.5) == liars.item(place) for place in places]
        return mcc, sum(right) / len(right) if right else nan

    def _met_by(self, buyer: Buyer) -> tuple[tuple[int, ...], Floats]:
        """Their names, and whether each is a liar. Both hold until it meets more or they change."""
        present, changed_in = self._advisors.by_name, self._advisors.changed_in
        if buyer in self._met:
            as_of, names, liars = self._met[buyer]
            if as_of == changed_in and len(names) == len(buyer.met):
                return names, liars
        buyer.met = {name for name in buyer.met if name in present}
        names = tuple(sorted(buyer.met))
        advisors = [present[name] for name in names]
        liars = np.array([each.is_liar(self._sellers, buyer.unique_id) for each in advisors], float)
        if all(advisor.speaks_by_type for advisor in advisors):
            self._met[buyer] = changed_in, names, liars
        return names, liars

    def _compare(self, buyer: Buyer, about: str, given: Any, truth: Floats) -> tuple[float, float]:
        stated = np.ascontiguousarray(given, float)
        if stated.shape == truth.shape:
            error, mcc = _score(stated, truth, self._bins[buyer.group.label, about])
            if error >= 0:
                return error, mcc
        raise InputError(f"its beliefs about {about} must be {len(truth)} chances from 0 to 1")

    def record(self, buyer: Buyer, scores: tuple[float, float, float]) -> Row:
        """Tally a finished task's sale, and return its row of `tasks`."""
        rules, group, outcome = buyer.model.rules, buyer.group, buyer.outcome
        assert outcome is not None
        queries = len(buyer.actions) - 1
        cost, weight = rules.cost_of(queries), rules.discount**queries
        name = sold_by = bad = dishonest = None
        if seller := outcome.seller:
            name, sold_by = seller.name, seller.group.label
            bad, dishonest = not seller.acceptable, seller.dishonest
            self._sales[group.label][name, sold_by] += 1
        return (
            buyer.model.round,
            group.label,
            group.strategy_name,
            buyer.index,
            queries,
            list(map(type, buyer.actions)).count(AskAdvisor),
            cost,
            "buy" if seller else "decline",
            name,
            sold_by,
            outcome.satisfied,
            bad,
            dishonest,
            weight * outcome.reward - cost,
            weight * outcome.expected_reward - cost,
            outcome.expected_reward,
            *scores,
            buyer.offer.ceiling,
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        """The tables `tasks`, `beliefs` and `sales`."""
        beliefs = [
            (label, about, index, int(count), stated / count, truth / count)
            for (label, about), bins in self._bins.items()
            for index, (count, stated, truth) in enumerate(bins.tolist())
            if count
        ]
        sales = [
            (label, *seller, count, count / total)
            for label, tally in self._sales.items()
            for total in [tally.total()]
            for seller, count in sorted(tally.items())
        ]
        return {
            "tasks": self.tasks.frame(),
            "beliefs": table_of(beliefs, BELIEFS),
            "sales": table_of(sales, SALES),
        }


@cached_njit()
def _score(beliefs: Floats, truth: Floats, bins: Floats) -> tuple[float, float]:
    """Tally beliefs into their bins. Returns the mean absolute error and Matthews' correlation.

    The correlation is of "more likely than not". It is undefined (NaN) where the truth never
    varies, and 0 where only the beliefs never do.
    The error is -1 if a belief is no probability.
    """
    error = said = real = both = 0.0
    n = len(beliefs)
    for i in range(n):
        belief = beliefs[i]
        if not -1e-6 <= belief <= 1 + 1e-6:
            return -1.0, 0.0
        error += abs(belief - truth[i])
        said += belief > 0.5
        real += truth[i] > 0.5
        both += belief > 0.5 and truth[i] > 0.5
        index = min(int(belief * BINS), BINS - 1)
        bins[index, 0] += 1
        bins[index, 1] += belief
        bins[index, 2] += truth[i]
    if real in (0, n):
        return error / n, nan
    spread = said * real * (n - said) * (n - real)
    return error / n, (n * both - said * real) / sqrt(spread) if spread else 0.0


def trace_of(buyer: Buyer) -> list[Row]:
    """A row for each answer in a finished task. It only reads, and calls no behaviour."""
    rules, advisors, rows = buyer.model.rules, buyer.advisors.by_name, []
    ticks = [
        tick
        for tick, action in enumerate(buyer.actions[:-1], 1)
        for _ in range(len(buyer.offered) if isinstance(action, Survey) else 1)
    ]
    ticks = [0] * len(buyer.heard) if buyer.broadcast else ticks

    def truth_of(name: int) -> tuple[str, str]:
        return advisors[name].group.label, rules.types[advisors[name].kind_towards(buyer.unique_id)]

    for tick, (query, answer) in zip(ticks, buyer.heard, strict=True):
        if isinstance(query, AskSeller):
            seller = buyer.offered[query.seller]
            subject = "seller", query.seller
            truth = seller.group.label, rules.levels[seller.level]
        else:
            subject, truth = ("advisor", query.other), truth_of(query.other)
        good, bad = (answer.good, answer.bad) if answer else (0, 0)
        asked = buyer.task.round, buyer.group.label, buyer.index, tick, query.advisor, *subject
        said = good / (good + bad) if good + bad else None, good, bad
        rows.append((*asked, *said, *truth_of(query.advisor), *truth))
    return rows
