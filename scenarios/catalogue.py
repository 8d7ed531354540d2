"""The built-in scenarios, strategies and behaviours."""

import tomllib
from pathlib import Path
from pkgutil import resolve_name

from agents.registry import ADVISORS, BUYERS, SELLERS
from agents.settings import pick
from analysis.files import require_format, write_output
from market.support.errors import InputError

_FILES = {path.stem: path for path in (Path(__file__).parent / "builtin").glob("*.toml")}


def builtins(key: str = "title") -> dict[str, str]:
    """By name, each built-in scenario's "title" or "description"."""
    return {name: tomllib.loads(_FILES[name].read_text("utf-8"))[key] for name in sorted(_FILES)}


def strategies() -> dict[str, str]:
    """A line on each built-in strategy, by name."""
    return _first_lines(BUYERS)


def behaviours() -> dict[str, dict[str, str]]:
    """For "sellers" and for "advisors", a line on each built-in behaviour, by name."""
    return {"sellers": _first_lines(SELLERS), "advisors": _first_lines(ADVISORS)}


def _first_lines(registry: dict[str, str]) -> dict[str, str]:
    return {name: resolve_name(home).__doc__.splitlines()[0] for name, home in registry.items()}


def builtin_file(name: str) -> Path:
    """The file of the built-in scenario with this name, in any letter case."""
    try:
        return _FILES[pick("scenario", name, sorted(_FILES))]
    except ValueError as error:
        raise InputError(str(error)) from None


def new(name: str, file: str | Path) -> Path:
    """Write a built-in scenario out as a commented file to edit."""
    text, path = builtin_file(name).read_bytes(), Path(file)
    require_format(path, ".toml", ".txt")
    write_output(path, text)
    return path
