"""A scenario as a notebook shows it."""

from html import escape
from typing import Any

_LONGEST_ROW = 600


def scenario_html(title: str, keys: dict[str, Any]) -> str:
    """A row for each table of a scenario that has any effect, with its defaults written out."""
    unused = {"title", "description"}
    unused |= set() if keys["buyers"] else {"sellers", "advisors", "rewards", "beliefs"}
    unused |= set() if keys["bankers"] else {"bank", "customers"}
    used = {key: value for key, value in keys.items() if key not in unused}
    rows = [("", {k: v for k, v in used.items() if not isinstance(v, dict | list)})]
    for key, value in used.items():
        if isinstance(value, dict):
            rows.append((key, value))
        elif isinstance(value, list):
            rows += [(f"{key}.{entry.pop('label')}", entry) for entry in value]
    cells = "".join(
        f'<tr><th style="text-align: left; vertical-align: top">{escape(name)}</th>'
        f'<td style="text-align: left">{escape(_shortened(_words(table)))}</td></tr>'
        for name, table in rows
        if table
    )
    about = escape(_shortened(keys.get("description", "")))
    return f"<b>{escape(title)}</b> {about}<table>{cells}</table>"


def _words(table: dict[str, Any]) -> str:
    return ", ".join(f"{key} = {_value(each)}" for key, each in table.items() if each != [])


def _value(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{{_words(value)}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(_value, value))}]"
    return str(value).lower() if isinstance(value, bool) else str(value)


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_ROW else f"{text[:_LONGEST_ROW]}…"
