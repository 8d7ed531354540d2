"""The record of every question and answer, beside the hidden truth."""

from typing import Any

import pandas as pd

from market.actions import AskSeller, Survey
from market.advisors import Advisor
from market.buyer import Buyer
from market.ledger import table_of
from market.rules import Rules
from market.traders import Roster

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


class Trace:
    """Keeps a row for each answer. It only reads what happened, and calls no behaviour."""

    def __init__(self, rules: Rules, advisors: Roster[Advisor]) -> None:
        self._rules, self._advisors = rules, advisors
        self._rows: list[tuple[Any, ...]] = []

    def record(self, buyer: Buyer) -> None:
        """Add the questions of a finished task, before the next round changes anybody."""
        rules, advisors = self._rules, self._advisors.by_name
        ticks = [
            tick
            for tick, action in enumerate(buyer.actions[:-1], 1)
            for _ in range(len(buyer.offered) if isinstance(action, Survey) else 1)
        ]
        ticks = [0] * len(buyer.heard) if buyer.broadcast else ticks
        for tick, (query, answer) in zip(ticks, buyer.heard, strict=True):
            if isinstance(query, AskSeller):
                seller = buyer.offered[query.seller]
                subject = "seller", query.seller
                truth = seller.group.label, rules.levels[seller.level]
            else:
                other = advisors[query.other]
                subject = "advisor", query.other
                truth = other.group.label, rules.types[other.kind_towards(buyer.unique_id)]
            good, bad = (answer.good, answer.bad) if answer else (0, 0)
            speaker = advisors[query.advisor]
            kind = speaker.kind_towards(buyer.unique_id)
            self._rows.append(
                (
                    *(buyer.task.round, buyer.group.label, buyer.index, tick, query.advisor),
                    *(*subject, good / (good + bad) if good + bad else None, good, bad),
                    *(speaker.group.label, rules.types[kind], *truth),
                )
            )

    def table(self) -> pd.DataFrame:
        """The table `queries`."""
        return table_of(self._rows, QUERIES)
