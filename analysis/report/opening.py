"""What was run, in figures that are read from the scenario's stored text."""

import tomllib
from collections.abc import Iterator, Mapping
from typing import Any

from analysis.metrics import coordinate_text
from analysis.results.record import counted
from analysis.study import Analysis
from analysis.text import listed

_MOST_VALUES = 8
_Keys = Mapping[str, Any]


def read_scenario(sources: Mapping[str, str]) -> _Keys:
    """The scenario's keys. They are not checked, since a stored one may be of another release."""
    try:
        return tomllib.loads(sources.get("scenario.toml", ""))
    except tomllib.TOMLDecodeError:
        return {}


def market_facts(scenario: _Keys) -> Iterator[str]:
    """Who trades and what is at stake, as far as the scenario says."""
    sellers, advisors = scenario.get("sellers", {}), scenario.get("advisors", {})
    if "count" in sellers:
        groups = [f"{sellers['count']:,} ordinary"] * bool(sellers["count"]) + _groups(sellers)
        plain = f"The market has {counted(sellers['count'], 'seller')}."
        yield f"The sellers are {listed(groups)}." if _groups(sellers) else plain
    kinds = {"honest": "honest", "random": "answering at random", "deceptive": "lying"}
    if advisors.keys() >= kinds.keys():
        groups = [f"{advisors[key]:,} {words}" for key, words in kinds.items() if advisors[key]]
        if groups := groups + _groups(advisors):
            yield f"The advisors are {listed(groups)}."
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
        return "The markets differ in their settings, which the scenario at the end gives."
    axes = []
    for axis, column in analysis.points.items():
        values = [coordinate_text(value) for value in column.unique()]
        if len(values) > _MOST_VALUES:
            ends = f" from {coordinate_text(column.min())} to {coordinate_text(column.max())}"
            values = [f"{len(values):,} values" + ends * (column.dtype.kind in "if")]
        axes.append(f"{axis} ({', '.join(values)})")
    return f"The study varies {listed(axes)}."


def _groups(keys: _Keys) -> list[str]:
    return [
        f"{group['count']:,} in the group “{group.get('label') or group.get('behaviour')}”"
        for group in keys.get("groups", [])
        if isinstance(group, dict) and group.get("count")
    ]
