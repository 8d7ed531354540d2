"""Reading back a scenario that was stored with every default written out.

Some defaults follow from another key: a buyer's settings from its `preset`, an attack's from its
`behaviour`, and a label from what it labels. Once written out they would stay as they were when
that key is changed, so they are taken out again.
"""

from contextlib import suppress
from typing import Any

from scenarios.overrides import assign, label_of
from scenarios.schema.scenario import USERS_OF_TABLES, Scenario
from scenarios.user_code.plugins import Code

_ALWAYS_WRITTEN = {"buyers", "bankers", *USERS_OF_TABLES["buyers"], *USERS_OF_TABLES["bankers"]}
"""A file with all of these was written out. In any other, each key is the user's own choice."""


def drop_written_defaults(data: dict[str, Any], code: Code) -> None:
    """Remove such defaults in place. What is wrong in the file is left for the check to report."""
    if not data.keys() >= _ALWAYS_WRITTEN:
        return
    try:
        scenario = Scenario.model_validate(data)
    except ValueError:
        return
    scenario.carry(code)
    for key, entry in scenario.role_entries():
        with suppress(ValueError):
            defaults = scenario.factory(entry).defaults()
            for name, value in (entry.model_extra or {}).items():
                if name in defaults and defaults[name] == value:
                    assign(data, f"{key}.{name}", None)
    groups = [data[table].get("groups", ()) for table in ("sellers", "advisors", "customers")]
    for entries in data["buyers"], data["bankers"], *groups:
        for table in entries:
            if isinstance(table, dict):
                unlabelled = {key: value for key, value in table.items() if key != "label"}
                if table.get("label") == label_of(unlabelled):
                    del table["label"]
