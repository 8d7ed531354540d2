"""The record of every question and answer, beside the hidden truth."""

from market.actions import AskSeller, Survey
from market.buyer import Buyer
from market.ledger import Row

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
