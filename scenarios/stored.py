"""Reading back a scenario that was stored with every default written out.

Some defaults follow from another key: a buyer's settings from its `preset`, an attack's from its
`behaviour`, and a label from what it labels. Once written out they would stay as they were when
that key is changed, so they are taken out again.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from agents.settings import fold
from analysis.results.record import Record
from market.support.errors import InputError
from scenarios.overrides import assign, label_of
from scenarios.schema.roles import Factory
from scenarios.schema.scenario import USERS_OF_TABLES, Scenario
from scenarios.user_code.plugins import Code

_ALWAYS_WRITTEN = {"buyers", "bankers", *USERS_OF_TABLES["buyers"], *USERS_OF_TABLES["bankers"]}
"""A file with all of these was written out. In any other, each key is the user's own choice."""


def drop_written_defaults(
    data: dict[str, Any], code: Code, folder: Path, changes: Iterable[str]
) -> None:
    """Remove such defaults in place, from a file in `folder` whose keys `changes` are to be set.

    What is wrong in the file is left for the check to report.
    """
    if not data.keys() >= _ALWAYS_WRITTEN:
        return
    try:
        scenario = Scenario.model_validate(data)
    except ValueError:
        return
    scenario.carry(code)
    changed = set(map(fold, changes))
    for key, entry in scenario.role_entries():
        try:
            factory, values = scenario.factory(entry), entry.model_extra or {}
        except ValueError:
            continue
        defaults = _defaults_as_written(factory, values)
        own = [name for name, value in values.items() if (name, value) not in defaults.items()]
        for name in values.keys() - own:
            assign(data, f"{key}.{name}", None)
        if changed & {fold(f"{each}.preset") for each in (key, f"buyers.{entry.role_name}")}:
            _require_same_version(folder, key, [name for name in own if name != "preset"])
    groups = [data[table].get("groups", ()) for table in ("sellers", "advisors", "customers")]
    for entries in data["buyers"], data["bankers"], *groups:
        for table in entries:
            if isinstance(table, dict):
                unlabelled = {key: value for key, value in table.items() if key != "label"}
                if table.get("label") == label_of(unlabelled):
                    del table["label"]


def _defaults_as_written(factory: Factory, values: Mapping[str, Any]) -> dict[str, Any]:
    """The defaults under the stated preset, or under the other if `preset` was edited by hand.

    It was if no value is the stated preset's, where the two differ, and most are the other's.
    """
    stated = factory.defaults()
    if not hasattr(factory.role, "with_preset"):
        return stated
    preset = "tuned" if factory.given.get("preset") == "published" else "published"
    other = replace(factory, given={"preset": preset}).defaults()
    apart = [(name, values.get(name)) for name in stated if stated[name] != other[name]]
    of_stated, of_other = (sum(pair in each.items() for pair in apart) for each in (stated, other))
    return other if not of_stated and 2 * of_other > len(apart) else stated


def _require_same_version(folder: Path, key: str, kept: list[str]) -> None:
    """Refuse to keep values under a new preset that may be another version's defaults."""
    if kept and (folder / "run.json").is_file():
        then = Record.read(folder).versions.get("emptor")
        if then != version("emptor"):
            raise InputError(
                f"{key}: its {', '.join(kept)} may be the defaults of Emptor {then}, and would "
                "outlast the preset. Delete them from the file, and --set any that you chose"
            )
