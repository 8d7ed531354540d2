"""Who took part in a study, for a reader who has not seen the docs."""

import ast
import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from importlib.resources import files
from typing import Any

from agents.registry import ADVISORS, BUYERS, SELLERS, TRUST_MODELS
from analysis.study import Analysis
from analysis.text import listed

_OWN = "A strategy of this study’s own."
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
_Keys = Mapping[str, Any]


def participants(
    analysis: Analysis, scenario: _Keys, sources: Mapping[str, str]
) -> dict[str, dict[str, str]]:
    """For each role, a sentence or two on each label. `sources` holds the user's own files."""
    found: dict[str, dict[str, str]] = {}
    for role in analysis.roles:
        rows = analysis.summary[analysis.summary.role == role]
        strategies = rows.groupby("label", sort=False).strategy.unique()
        entries = [entry for entry in scenario.get(f"{role}s", []) if isinstance(entry, dict)]
        keys = {entry.get("label", entry.get("strategy")): entry for entry in entries}
        found[role] = {
            str(label): _buyer(str(label), list(used), keys, sources)
            if role == "buyer"
            else describe_banker(keys.get(label, {}), sources)
            for label, used in strategies.items()
        }
    return found


def behaviours(
    scenario: _Keys, settings: Iterable[_Keys], sources: Mapping[str, str]
) -> dict[str, dict[str, str]]:
    """For sellers and for advisors, a sentence on each behaviour that a group has at any point."""
    found = {}
    for kind, registry in {"sellers": SELLERS, "advisors": ADVISORS}.items():
        lists = [scenario.get(kind, {}).get("groups", [])]
        lists += [keys.get(f"{kind}.groups", []) for keys in settings]
        names = [
            group if isinstance(group, str) else group.get("behaviour", "steady")
            for groups in lists
            for group in groups
        ]
        found[kind] = {
            name: line.replace("`", "")
            for name in dict.fromkeys(names)
            if name != "steady" and (line := _docstring(name, registry, sources))
        }
    return found


def _buyer(
    label: str, used: list[str], entries: Mapping[Any, _Keys], sources: Mapping[str, str]
) -> str:
    if len(used) > 1:
        return "Its strategy is swept. " + " ".join(
            f"{name}: {describe_strategy(name, sources)}" for name in used
        )
    return describe_strategy(used[0], sources) + _settings(label, used[0], entries)


def describe_strategy(name: str, sources: Mapping[str, str]) -> str:
    """A sentence on a strategy. `sources` holds the user's own files."""
    return _docstring(name, {**BUYERS, **TRUST_MODELS}, sources) or _OWN


def _docstring(name: str, registry: Mapping[str, str], sources: Mapping[str, str]) -> str:
    """The first line of a class's docstring. It is read from the source, which is not run."""
    home, _, class_name = registry.get(name, name).rpartition(":")
    source = sources.get(home, "")
    if name in registry:
        package, _, path = home.replace(".", "/").partition("/")
        source = (files(package) / f"{path}.py").read_text("utf-8")
    with suppress(SyntaxError, ValueError):
        for node in ast.parse(source).body:
            if isinstance(node, ast.ClassDef) and node.name == class_name:
                return (ast.get_docstring(node) or "").partition("\n")[0]
    return ""


def _settings(label: str, strategy: str, entries: Mapping[Any, _Keys]) -> str:
    """A label's strategy if its name hides that, and what sets it apart from others that use it."""
    peers = [entry for entry in entries.values() if entry.get("strategy") == strategy]
    own = [
        f"{key} = {json.dumps(value, ensure_ascii=False, default=str)}"
        for key, value in entries.get(label, {}).items()
        if key not in ("label", "count") and any(peer.get(key) != value for peer in peers)
    ]
    if own:
        return f" It is {strategy} with {listed(own)}."
    return f" It is {strategy}." * (label != strategy)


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
