"""Who took part in a study and in what market, read from the stored text of its scenario."""

import ast
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pkgutil import resolve_name
from typing import Any

from agents.registry import ADVISORS, BUYERS, SELLERS, TRUST_MODELS
from analysis.report.tables import TextTable, tabulate
from analysis.results.record import Record
from analysis.study import Analysis
from analysis.text import listed
from market.support.words import counted

_CONFIDENCE = {
    0: "Assumes that every customer cheats, whatever their record.",
    1: "Goes by each customer’s own record alone.",
    "wang": "First assumes that a customer cheats, and relies more on their record as it grows.",
    "adaptive": "Relies on a customer’s record only while it predicts them well, and otherwise "
    "assumes that they cheat.",
}
_MODELS = {
    "profile": "their own record",
    "stereotype": "the pooled record of other customers",
    "assumption": "a fixed assumption",
    "worst-case": "the worst that they could do",
    "action-values": "what each offer has earned",
}
_HEADS = {
    "seller": {"count": "ordinary seller"},
    "advisor": {"honest": "honest advisor", "random": "random advisor", "deceptive": "liar"},
}
"""The keys that count the traders who are in no group."""
_Keys = Mapping[Any, Any]


def participants(analysis: Analysis, record: Record) -> dict[str, dict[Any, str]]:
    """For each role, a sentence or two on each label."""
    found, scenario = {}, record.scenario
    for role in analysis.roles:
        rows = analysis.summary[analysis.summary.role == role]
        strategies = rows.groupby("label", sort=False).strategy.unique()
        entries = [entry for entry in scenario.get(f"{role}s", []) if isinstance(entry, dict)]
        keys = {entry.get("label", entry.get("strategy")): entry for entry in entries}
        found[role] = {
            label: _buyer(label, used, keys, record.sources)
            if role == "buyer"
            else describe_banker(keys.get(label, {}), record.sources)
            for label, used in strategies.items()
        }
    return found


def behaviours(record: Record) -> dict[str, dict[str, str]]:
    """For sellers and for advisors, a sentence on each behaviour that a group has at any point."""
    found, scenario = {}, record.scenario
    for kind, registry in {"sellers": SELLERS, "advisors": ADVISORS}.items():
        lists = [scenario.get(kind, {}).get("groups", [])]
        lists += [place.settings.get(f"{kind}.groups", []) for place in record.points]
        names = [
            group if isinstance(group, str) else group.get("behaviour", "steady")
            for groups in lists
            for group in groups
        ]
        found[kind] = {
            name: line.replace("`", "")
            for name in dict.fromkeys(names)
            if name != "steady" and (line := _docstring(name, registry, record.sources))
        }
    return found


def _buyer(label: Any, used: Sequence[str], entries: _Keys, sources: Mapping[str, str]) -> str:
    """What a label's strategy does, and what sets it apart from other labels that use it."""
    if len(used) > 1:
        described = (f"{name}: {describe_strategy(name, sources)}" for name in used)
        return f"Its strategy is swept. {' '.join(described)}"
    peers = [entry for entry in entries.values() if entry.get("strategy") == used[0]]
    own = [
        f"{key} = {_value(value)}"
        for key, value in entries.get(label, {}).items()
        if key not in ("label", "count") and any(peer.get(key) != value for peer in peers)
    ]
    settings = f" with {listed(own)}" if own else ""
    named = f" It is {used[0]}{settings}." if own or label != used[0] else ""
    return describe_strategy(used[0], sources) + named


def describe_strategy(name: str, sources: Mapping[str, str]) -> str:
    """A sentence on a strategy. `sources` holds the user's own files."""
    line = _docstring(name, {**BUYERS, **TRUST_MODELS}, sources)
    return line or "A strategy of this study’s own."


def _docstring(name: str, registry: Mapping[str, str], sources: Mapping[str, str]) -> str:
    """The first line of a class's docstring. A user's is read from its source, which is not run."""
    if name in registry:
        return resolve_name(registry[name]).__doc__.partition("\n")[0]
    home, _, class_name = name.rpartition(":")
    with suppress(SyntaxError, ValueError):
        for node in ast.parse(sources.get(home, "")).body:
            if isinstance(node, ast.ClassDef) and node.name == class_name:
                return (ast.get_docstring(node) or "").partition("\n")[0]
    return ""


def describe_banker(keys: _Keys, sources: Mapping[str, str]) -> str:
    """A sentence or two on the banker that has these keys."""
    if not keys:
        return "A banker that the scenario below sets up."
    if "strategy" in keys:
        return describe_strategy(keys["strategy"], sources)
    if models := keys.get("models"):
        kinds = [_MODELS.get(model.get("kind"), "a model of its own") for model in models]
        kinds += ["a prior guess"] * any(model.get("prior") for model in models)
        return (
            f"Predicts each customer from {listed(dict.fromkeys(kinds))}."
            + " It tells their segments apart." * any(model.get("segments") for model in models)
            + " Old rounds count for less." * any(model.get("memory", 1) != 1 for model in models)
        )
    confidence = keys.get("confidence", "wang")
    return _CONFIDENCE.get(confidence) or (
        f"Gives a customer’s record a weight of {confidence}, and the rest to the assumption "
        "that they cheat."
    )


def market_facts(record: Record) -> Iterator[str]:
    """Who trades and what is at stake, as far as the scenario says and no swept key changes it."""
    scenario, swept = record.scenario, {key for place in record.points for key in place.settings}
    varied = {key.partition(".")[0] for key in swept}
    if scenario.get("advisors", {}).get("broadcast") and "advisors.broadcast" not in swept:
        yield "Here nobody asks: each buyer hears all reports on the sellers on offer, for nothing."
    scenario = {name: keys for name, keys in scenario.items() if name not in varied}
    if recorded := scenario.get("recorded"):
        truth = "a file of true ratings" if "truth" in recorded else "one rater’s own taste"
        yield f"The advisors are the raters of a real log, and the sellers’ quality is {truth}."
    if traders := list(_traders(scenario)):
        yield f"The market {'also ' * bool(recorded)}has {listed(traders)}."
    # The scenario is not checked, so a sentence is left out if it lacks one of its numbers.
    with suppress(KeyError, TypeError, ValueError):
        worst, *_, best = (f"{100 * chance:g}%" for chance in scenario["sellers"]["satisfaction"])
        yield f"The best seller satisfies {best} of the time, and the worst {worst}."
    with suppress(KeyError, TypeError, ValueError):
        yield (
            "A query costs {query_cost:g}. A purchase brings {satisfied:g} if it satisfies and "
            "{unsatisfied:g} if not, and declining a good seller brings {missed:g}."
        ).format_map(scenario["rewards"])


def _traders(scenario: _Keys) -> Iterator[str]:
    """The head counts of the sellers and of the advisors, where all of them are stated."""
    for noun, heads in _HEADS.items():
        keys = scenario.get(f"{noun}s", {})
        groups = keys.get("groups", [])
        stated = all(isinstance(group, dict) and "count" in group for group in groups)
        if stated and keys.keys() >= heads.keys():
            yield from ["two duopolists"] * bool(keys.get("duopoly"))
            yield from (counted(keys[key], kind) for key, kind in heads.items() if keys[key])
            sizes = ((group.get("label", "unnamed"), group["count"]) for group in groups)
            yield from (f"{counted(n, noun)} in the group “{label}”" for label, n in sizes if n)


def markets_table(analysis: Analysis, record: Record) -> TextTable:
    """What each named market changes in the scenario."""
    table = analysis.places.fillna("–")
    table["what it changes in the scenario below"] = [
        "; ".join(f"{key} = {_value(value)}" for key, value in place.settings.items()) or "nothing"
        for place in record.points
    ]
    return tabulate("The markets", table, list(table), {}, most=None)


def _value(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str).replace('"', "")
