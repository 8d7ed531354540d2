"""What was run, in figures that are read from the scenario's stored text."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from analysis.metrics import coordinate_text
from analysis.report.tables import TextTable
from analysis.study import Analysis
from analysis.text import listed
from market.support.words import counted

_MOST_VALUES = 8
_Keys = Mapping[str, Any]


def market_facts(scenario: _Keys, settings: Iterable[_Keys]) -> Iterator[str]:
    """Who trades and what is at stake, as far as the scenario says and no swept key changes it."""
    swept = {key for keys in settings for key in keys}
    varied = {key.partition(".")[0] for key in swept}
    if scenario.get("advisors", {}).get("broadcast") and "advisors.broadcast" not in swept:
        yield "Here nobody asks: each buyer hears all reports on the sellers on offer, for nothing."
    scenario = {name: keys for name, keys in scenario.items() if name not in varied}
    sellers, advisors = scenario.get("sellers", {}), scenario.get("advisors", {})
    if recorded := scenario.get("recorded"):
        truth = "a file of true ratings" if "truth" in recorded else "one rater’s own taste"
        yield f"The advisors are the raters of a real log, and the sellers’ quality is {truth}."
    elif "count" in sellers and _all_counted(sellers):
        groups = _groups(sellers, "seller")
        total = sellers["count"] + sum(group["count"] for group in sellers.get("groups", []))
        duopoly = "two duopolists and " * bool(sellers.get("duopoly"))
        yield f"The market has {duopoly}{counted(total, 'seller')}" + (
            f", with {listed(groups)}." if groups else "."
        )
    match sellers.get("satisfaction"):
        case [int() | float() as worst, *between, int() | float() as best]:
            good, bad = ("the best", "the worst") if between else ("a good", "a bad")
            yield (
                f"A purchase from {good} seller satisfies {100 * best:g}% of the time, and one "
                f"from {bad} seller {100 * worst:g}%."
            )
    kinds = {"honest": "honest", "random": "random", "deceptive": "lying"}
    if advisors.keys() >= kinds.keys() and _all_counted(advisors):
        groups = [
            counted(advisors[key], f"{kind} advisor")
            for key, kind in kinds.items()
            if advisors[key]
        ]
        if groups := groups + _groups(advisors, "advisor"):
            yield f"Advice {'also ' * bool(recorded)}comes from {listed(groups)}."
    rewards = scenario.get("rewards", {})
    stakes = [rewards.get(key) for key in ("query_cost", "satisfied", "unsatisfied", "missed")]
    if all(isinstance(stake, int | float) for stake in stakes):
        yield (
            "A query costs {:g}. A purchase brings {:g} if it satisfies and {:g} if not, and "
            "declining when a good seller was on offer brings {:g}."
        ).format(*stakes)


def sweep_facts(analysis: Analysis) -> str:
    """What differs between the points."""
    if analysis.unit == "market":
        return "The last of the tables says how the markets differ."
    axes = []
    for axis, column in analysis.points.items():
        values = [coordinate_text(value) for value in column.unique()]
        if len(values) > _MOST_VALUES:
            ends = f" from {coordinate_text(column.min())} to {coordinate_text(column.max())}"
            values = [f"{len(values):,} values" + ends * (column.dtype.kind in "if")]
        axes.append(f"{axis} ({', '.join(values)})")
    return f"The study varies {listed(axes)}."


def markets_table(analysis: Analysis, settings: Sequence[_Keys]) -> TextTable:
    """What each named market changes in the scenario."""
    columns = {"market": analysis.points.market.map(coordinate_text)}
    if analysis.families is not None:
        columns["family"] = analysis.families.fillna("–")
    rows = [
        [*names, "; ".join(f"{key} = {_value(value)}" for key, value in keys.items()) or "nothing"]
        for *names, keys in zip(*columns.values(), settings, strict=True)
    ]
    header = [*columns, "what it changes in the scenario below"]
    return TextTable("The markets", header, rows, len(header))


def _value(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str).replace('"', "")


def _all_counted(keys: _Keys) -> bool:
    """Whether each group states its size. One that is only a behaviour's name does not."""
    return all(isinstance(group, dict) and "count" in group for group in keys.get("groups", []))


def _groups(keys: _Keys, noun: str) -> list[str]:
    return [
        f"{counted(group['count'], noun)} in the group “{group.get('label', 'unnamed')}”"
        for group in keys.get("groups", [])
        if group.get("count")
    ]
