"""Taking the user's files, classes and instances out of a scenario's keys, which then name them."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np

from agents.registry import ADVISORS, BUYERS, CUSTOMERS, MODELS, SCORES, SELLERS, TRUST_MODELS
from agents.settings import fold
from market.support.errors import InputError
from scenarios.overrides import TEXT_KEYS
from scenarios.schema.base import Section
from scenarios.schema.fields import settings_schema, written
from scenarios.user_code import plugins
from scenarios.user_code.pickling import is_installed
from scenarios.user_code.plugins import Code

_ROLE_KEYS = ("strategy", "behaviour", "kind")
_ROLE_KEY_OF_LIST = {"buyers": "strategy", "bankers": "strategy", "groups": "behaviour"}
_REGISTRIES = BUYERS, SCORES, TRUST_MODELS, SELLERS, ADVISORS, CUSTOMERS, MODELS


def gather(value: Any, folders: Sequence[Path], code: Code, key: str = "") -> Any:
    """Add all that `value` refers to or holds to `code`, and return it as a file would give it.

    `key` is the last word of the key that `value` stands under.
    """
    if isinstance(value, Section):
        value = value.model_dump(exclude_unset=True)
    if isinstance(value, dict):
        return {
            name: item if name in TEXT_KEYS else gather(item, folders, code, _last(name))
            for name, item in _with_settings(value, overrides=not key).items()
        }
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, list | tuple):
        if role_key := _ROLE_KEY_OF_LIST.get(key):
            value = [{role_key: item} if _is_object(item) else item for item in value]
        return [gather(item, folders, code, key) for item in value]
    if key in (*_ROLE_KEYS, "score") and _is_object(value):
        return _installed_name(value) or code.add(value)
    return _read(value, folders, code.files) if plugins.kind_of(value) == "file" else value


def _last(key: Any) -> str:
    return fold(str(key).rpartition(".")[2])


def _is_object(value: Any) -> bool:
    """Whether a value is a class, or an instance of one that is not plain data."""
    package = type(value).__module__.partition(".")[0]
    plain = package in ("builtins", "collections", "datetime", "numpy", "pathlib", "scenarios")
    return isinstance(value, type) or not (plain or isinstance(value, str | dict))


def _installed_name(given: object) -> str | None:
    """The name of a class that is Emptor's or a library's, so that a file can name it too."""
    if not isinstance(given, type):
        return None
    module, name = sys.modules.get(given.__module__), given.__name__
    if not is_installed(module) or getattr(module, name, None) is not given:
        return None
    reference = f"{given.__module__}:{name}"
    names = (key for table in _REGISTRIES for key, home in table.items() if home == reference)
    return next(names, reference)


def _with_settings(table: dict[Any, Any], overrides: bool) -> dict[Any, Any]:
    """The table with each instance as its class and its settings, where those say all about it.

    An override also restores the defaults, since the entry that it changes may state other values.
    """
    stated = {fold(str(key)) for key in table}
    result: dict[Any, Any] = {}
    for key, value in table.items():
        if _last(key) in _ROLE_KEYS and _is_object(value) and not isinstance(value, type):
            above = key[: key.rfind(".") + 1]
            if (overrides or not above) and (settings := _settings_of(value)) is not None:
                value = type(value)
                for name, setting in settings.items():
                    if fold(above + name) not in stated and (above or setting is not None):
                        result[above + name] = setting
        result[key] = value
    return result


def _settings_of(instance: Any) -> dict[str, Any] | None:
    """The keys that make this instance again, with None for a default, if a file can hold them."""
    role: type = type(instance)
    try:
        schema = settings_schema(role)
        values = {name: getattr(instance, name) for name in schema.model_fields}
        keys = {
            name: written(schema, name, values[name])
            for name, field in schema.model_fields.items()
            if not _same(values[name], field.default)
        }
        again = role(**{name: values[name] for name in keys})
        compound = [name for name in keys if not isinstance(values[name], str | int | float)]
        read = schema.model_validate(keys) if compound else None
        kept = all(_same(getattr(read, name), values[name]) for name in compound)
        whole = _same(again.__getstate__(), instance.__getstate__())
    except Exception:  # such as a class whose own __init__ takes arguments
        return None
    return dict.fromkeys(values) | keys if kept and whole else None


def _same(one: Any, other: Any) -> bool:
    """Whether two values hold the same. `==` fails on arrays."""
    return cloudpickle.dumps(one) == cloudpickle.dumps(other)


def _read(reference: str, folders: Sequence[Path], files: dict[str, str]) -> str:
    """Read the file that a reference names, and return the reference with a bare file name."""
    file, _, name = reference.rpartition(":")
    if file not in files:
        path = Path(file.replace("\\", "/"))
        found = [folder / path for folder in folders if (folder / path).is_file()]
        if not found:
            raise InputError(f"{reference}: there is no file {folders[0] / path}")
        file, source = path.name, plugins.read_text(found[0])
        if files.setdefault(file, source) != source:
            raise InputError(f"{reference}: two different files are called {file}; rename one")
    return f"{file}:{name}"
