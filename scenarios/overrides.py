"""Changing one key of a scenario, as `--set advisors.deceptive=10` does."""

import re
import tomllib
from collections.abc import Iterable
from contextlib import suppress
from copy import deepcopy
from typing import Any

import tomli_w

from agents.settings import fold
from market.support.errors import InputError, unknown
from scenarios.schema.base import stated
from scenarios.schema.buyers import BuyerEntry

TEXT_KEYS = ("title", "description", "label")
"""These hold free text, which is never read as a number, a list or the name of a file."""
_NAMING_KEYS = ("label", "name", "strategy", "behaviour", "confidence")
_LISTS_OF_TABLES = ("buyers", "bankers", "groups", "types")
_QUOTED_OR_BARE = re.compile(r""""(?:\\.|[^"])*"|'[^']*'|(?P<bare>[^][{},="'\s][^][{},=]*+)(?!=)""")


def parse(assignments: Iterable[str]) -> dict[str, Any]:
    """Read KEY=VALUE pairs. A value is TOML, except that text needs no quotes, even in a list."""
    overrides = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals or not key.strip():
            raise InputError(f"--set {assignment}: write it as KEY=VALUE, such as rounds=20")
        key, text = key.strip(), text.strip()
        if fold(key.rpartition(".")[2]) in TEXT_KEYS and not key.startswith("sweep."):
            overrides[key] = value if isinstance(value := _value(text), str) else text
        elif text.startswith(("[", "{")):
            overrides[key] = _value(_QUOTED_OR_BARE.sub(_with_quotes, text))
            if isinstance(overrides[key], str):
                raise InputError(
                    f"--set {assignment}: this is no list such as [a, b] or table such as "
                    "{a = 1}. If it holds a space, put all of KEY=VALUE in quotes"
                )
        else:
            overrides[key] = _value(text)
    return overrides


def _value(text: str) -> Any:
    """What the text means in TOML, or else as a number such as .5, or else the text itself."""
    with suppress(tomllib.TOMLDecodeError):
        return tomllib.loads(f"value = {text}")["value"]
    return float(text) if re.fullmatch(r"[+-]?\.\d+", text) else text


def _with_quotes(word: re.Match[str]) -> str:
    """A value in a list or table as TOML wants it, since shells take quotation marks away."""
    return as_toml(_value(word[0].strip())) if word["bare"] else word[0]


def as_toml(value: Any) -> str:
    """A single value as a file spells it."""
    return tomli_w.dumps({"": value}).partition("=")[2].strip()


def assign(table: dict[str, Any], key: str, value: Any, above: str = "") -> None:
    """Set a dotted key in place; None restores its default. Listed tables go by their labels.

    Where no buyer has the label, it stands for all the buyers with a strategy of that name.
    """
    head, _, rest = key.partition(".")
    head = next((known for known in table if fold(known) == fold(head)), head)
    if not rest:
        if value is None:
            table.pop(head, None)
        else:
            table[head] = value
        return
    if table.get(head) is None:
        table[head] = [] if fold(head) in _LISTS_OF_TABLES and "sweep" not in above else {}
    inner, path = table[head], above + head
    if isinstance(inner, list):
        entries, label = _entries(inner, rest, path)
        path, rest = f"{path}.{label}", rest[len(label) + 1 :]
        if not rest:
            raise InputError(f"{path}: name one of its keys too, as in {path}.count")
    for entry in entries if isinstance(inner, list) else [inner]:
        if not isinstance(entry, dict):
            raise InputError(f"{above}{key}: {path} is a single value, with no keys of its own")
        assign(entry, rest, deepcopy(value), path + ".")


def label_of(entry: Any) -> str:
    """What an entry in a list of tables goes by, before it is checked."""
    if isinstance(entry, dict):
        table = {fold(str(key)): value for key, value in entry.items()}
        entry = next((table[key] for key in _NAMING_KEYS if key in table), "")
        if "label" in table:
            return str(entry)
        if isinstance(entry, int | float):
            return f"fixed {entry}"  # a banker's confidence
    return str(entry).rpartition(":")[2]


def within(key: str, table: str) -> bool:
    """Whether a dotted key is this table, or lies in it."""
    return f"{fold(key)}.".startswith(f"{fold(table)}.")


def _entries(entries: list[Any], key: str, path: str) -> tuple[list[Any], str]:
    """The entries whose name starts the key, and that name. The longest such name wins."""
    names = labels = [label_of(entry) for entry in entries]
    if fold(path) == "buyers" and not any(within(key, label) for label in labels):
        names = [strategy_of(entry) for entry in entries]
    name = max((name for name in names if within(key, name)), key=len, default=None)
    if name is None:
        raise InputError(f"{path}.{key}: {unknown('label', key.partition('.')[0], labels)}")
    places = [place for place, each in enumerate(names) if fold(each) == fold(name)]
    for place in places:
        if isinstance(entries[place], str):
            entries[place] = {"behaviour" if "." in path else "strategy": entries[place]}
    return [entries[place] for place in places], name


def strategy_of(buyer: Any) -> str:
    """The strategy that an entry of `buyers` names, before it is checked."""
    name = stated(buyer, "strategy") if isinstance(buyer, dict) else buyer
    return label_of(name or BuyerEntry.model_fields["strategy"].default)
